//! `layoutlab inline train`

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use host::files;
use inliner::{Inputs, Job, Model, Rule, Training};
use tables::{Phases, corpus};
use terminal::output;
use walkdir::WalkDir;

use super::sizes::{self, Size};
use super::{ClangOption, check_output};
use crate::options::one_of;

const EXTENSIONS: [&str; 7] = ["c", "cc", "cpp", "cxx", "c++", "bc", "ll"];
/// One in so many of a user's modules is held out.
const VALIDATION_STRIDE: usize = 8;

/// Learn a policy that inlines for size, from the sizes of real object files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab inline train -o model.json
  layoutlab inline train -o model.json src lib/parser.cpp -- -Iinclude -DNDEBUG

An interrupted training resumes where it stopped. It ends with the sizes of held-out modules.")]
pub(crate) struct Args {
    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The C, C++, bitcode and IR files of one program, or folders of them
    /// [default: the built-in corpus]
    #[arg(value_name = "MODULE")]
    modules: Vec<PathBuf>,
    /// What the policy may use: the scalar cost and LLVM's 12 other inputs, the 25 cost features
    /// as well, or the facts of the module too
    #[arg(long, default_value = "all", ignore_case = true)]
    #[arg(value_parser = one_of(&[Inputs::Scalar, Inputs::Features, Inputs::All], Inputs::name))]
    inputs: Inputs,
    /// Rounds of measuring and fitting
    #[arg(long, value_name = "N", default_value_t = Training::default().rounds as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// The most compiles with experiments, for each module in each round
    #[arg(long, value_name = "N", default_value_t = Training::default().trials as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    trials: u16,
    /// The same seed and modules give the same model
    #[arg(long, value_name = "N", default_value_t = Training::default().seed)]
    seed: u64,
    #[command(flatten)]
    clang: ClangOption,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Flags for every MODULE, which follow -Oz
    #[arg(last = true, value_name = "CLANG_FLAGS", requires = "modules")]
    flags: Vec<OsString>,
}

/// Modules that are linked together.
struct Part {
    name: String,
    jobs: Vec<Job>,
    is_held_out: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let (clang, sources) = (args.clang.find()?, sources_in(&args.modules)?);
    check_output(&args.output, Model::read)?;
    probe::stop_on_signals();
    let parts = match sources.is_empty() {
        true => built_in_corpus(&clang)?,
        false => split(&clang, sources, args.flags)?,
    };

    let phases = Phases::default();
    let workshop = phases.workshop()?;
    let jobs: Vec<_> = parts.iter().flat_map(|part| part.jobs.clone()).collect();
    let mut modules = workshop.prepare(&jobs)?.into_iter();
    let (mut programs, mut held_out) = (Vec::new(), Vec::new());
    for part in parts {
        let modules: Vec<_> = modules.by_ref().take(part.jobs.len()).collect();
        match part.is_held_out {
            true => held_out.push((part.name, modules)),
            false => programs.push(modules),
        }
    }
    let mut training = Training::default();
    training.seed = args.seed;
    (training.rounds, training.trials) = (args.rounds.into(), args.trials.into());
    let measured = inliner::measure_decisions(&programs, &training, &workshop)?;
    let model = measured.fit(args.inputs);
    files::write_whole(&args.output, model.to_json())?;

    let mut sizes = Vec::new();
    for (name, modules) in &held_out {
        let rules = [("policy", Rule::Policy(&model))];
        sizes.extend(Size::under(&rules, name, modules, &workshop)?);
    }
    phases.end();
    let (path, decisions) = (args.output.display(), measured.decisions());
    output::message(format!("Wrote {path} from {decisions} measured decisions"));
    if held_out.is_empty() {
        output::note(format!(
            "with fewer than {VALIDATION_STRIDE} modules, none is held out to score the model on"
        ));
    }
    if sizes.iter().any(|size| size.ratio > 1.0) {
        output::note("some held-out code is smaller under plain clang; more modules may help");
    }
    sizes::print(&sizes, args.json)
}

fn built_in_corpus(clang: &Path) -> Result<Vec<Part>> {
    let part = |project: corpus::Project| {
        Ok(Part {
            jobs: project.jobs(clang)?,
            is_held_out: project.validation,
            name: project.name,
        })
    };
    corpus::corpus()?.into_iter().map(part).collect()
}

/// In a fixed order, each once.
fn sources_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_module = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it))
    };
    let mut sources = Vec::new();
    for path in paths {
        let before = sources.len();
        for entry in WalkDir::new(path) {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            if entry.path().is_file() && is_module(entry.path()) {
                // The dot keeps a name from being taken for a flag.
                sources.push(Path::new(".").join(entry.path()));
            }
        }
        ensure!(
            sources.len() > before,
            "{} is no module and holds none; their names end in .{}",
            path.display(),
            EXTENSIONS.join(", .")
        );
    }
    sources.sort();
    let mut seen = HashSet::new();
    sources.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    Ok(sources)
}

fn split(clang: &Path, sources: Vec<PathBuf>, flags: Vec<OsString>) -> Result<Vec<Part>> {
    let mut args = vec![OsString::from("-Oz"), "-c".into()];
    args.extend(flags);
    args.extend(sources.iter().map(OsString::from));
    let jobs = Job::list(clang, &args, Path::new("."))?;
    let compiled: HashSet<_> = jobs.iter().map(|job| Path::new(job.source())).collect();
    if let Some(source) = sources.iter().find(|it| !compiled.contains(it.as_path())) {
        bail!(
            "clang does not compile {}; give it a lower-case extension and a plain name",
            source.display()
        );
    }
    let mut parts =
        [("training modules", false), ("held-out modules", true)].map(|(name, is_held_out)| Part {
            name: name.to_owned(),
            jobs: Vec::new(),
            is_held_out,
        });
    for (job, number) in jobs.into_iter().zip(1..) {
        parts[usize::from(number % VALIDATION_STRIDE == 0)]
            .jobs
            .push(job);
    }
    Ok(parts.into_iter().filter(|it| !it.jobs.is_empty()).collect())
}
