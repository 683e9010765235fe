//! The code size and run time of linked programs under each way of inlining.

mod page;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use catalog::Metric;
use host::{files, tools};
use inliner::{Model, Module, Rule, Tuning, Workshop};
use object::{Object, ObjectSection, SectionKind};
use programs::datasets;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use report::Source;

use crate::corpus::{self, Project};
use crate::lab::Lab;
use crate::phases::{CLANG, Phases};
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "inlining",
    summary: "code size and run time of programs under -Oz, learnt inlining policies and the tuner",
    measure,
    page: page::page,
};

const CODE: Metric = Metric::cost("code_bytes", "bytes", Source::Computed);
const READ_ONLY: Metric = Metric::cost("read_only_bytes", "bytes", Source::Computed);
const TIME: Metric = Metric::WALL_WARM;
const COMPILES: Metric = Metric::cost("tuning_compiles", "count", Source::Computed);

const OZ: &str = "-Oz";
const NEVER: &str = "never inline";
const BEST_THRESHOLD: &str = "best threshold";
const SCALAR: &str = "policy, scalar cost";
const FEATURES: &str = "policy, unpacked features";
const POLICY: &str = "policy, with facts";
const TUNER: &str = "tuner";

/// The workloads: of the main rows, and of the thresholds that the best is chosen from.
const MAIN: &str = "main";
const SWEEP: &str = "threshold sweep";

const THRESHOLDS: [i32; 7] = [-20, -10, -5, 0, 5, 10, 15];
const QUICK_THRESHOLDS: [i32; 1] = [-10];
const TIMED_RUNS: u32 = 21;
const TIMEOUT: Duration = Duration::from_secs(120);

/// A test program, on its way to being linked under each rule.
struct Subject<'a> {
    project: Project,
    modules: Vec<Module>,
    workshop: &'a Workshop<'a>,
    folder: PathBuf,
}

#[derive(Clone)]
struct Linked {
    path: PathBuf,
    code_bytes: u64,
    read_only_bytes: u64,
}

fn measure(lab: &Lab) -> Result<()> {
    lab.tool(CLANG)?;
    // The workshop names its files after their inputs, so one lasting folder serves every run.
    let kept = lab.lasting_step("Making room for the compiles", (), |it| Ok(it.to_owned()))?;
    let phases = Phases::default();
    let workshop = Workshop::open(&kept.join("steps"), &phases)?;
    let policy = Model::shipped();
    let features = policy.clone().without_facts();
    let scalar_path = kept.join("scalar-model.json");
    files::write_whole(&scalar_path, datasets::text("inlining/scalar-model.json")?)?;
    let scalar = Model::read(&scalar_path)?;
    let (mut tuning, mut thresholds) = (Tuning::default(), &THRESHOLDS[..]);
    let mut projects = corpus::test_programs()?;
    if lab.quick {
        (tuning.compiles, thresholds) = (Some(1), &QUICK_THRESHOLDS);
        projects.retain(|project| project.quick);
    }

    let mut built = Vec::new();
    for project in projects {
        let subject = Subject::new(project, &workshop, &kept)?;
        let oz = subject.link(OZ, Rule::Heuristic)?;
        let (expected, _) = subject.run(&oz)?;
        ensure!(
            !expected.is_empty(),
            "{} printed nothing",
            oz.path.display()
        );
        let checked = |name: &str, rule| -> Result<Linked> {
            let linked = subject.link(name, rule)?;
            let (is_same, path) = (subject.run(&linked)?.0 == expected, linked.path.display());
            ensure!(is_same, "{path} does not print what the {OZ} build does");
            Ok(linked)
        };
        let with_threshold = |&n: &i32| checked(&format!("threshold {n}"), Rule::Threshold(n));
        let sweep = thresholds.iter().map(with_threshold);
        let sweep = sweep.collect::<Result<Vec<_>>>()?;
        let tuned = inliner::tune(&subject.modules, &policy, &tuning, &workshop)?;
        let mut rows = vec![(OZ, oz)];
        for (name, rule) in [
            (NEVER, Rule::Never),
            (SCALAR, Rule::Policy(&scalar)),
            (FEATURES, Rule::Policy(&features)),
            (POLICY, Rule::Policy(&policy)),
            (TUNER, Rule::Replay(&tuned.decisions, &policy)),
        ] {
            rows.push((name, checked(name, rule)?));
        }
        built.push((subject, rows, sweep, tuned.compiles));
    }
    phases.end();

    // Chosen on the test programs themselves, which can only favour this rival.
    let log_size = |n: &usize| -> f64 {
        let sizes = built.iter().map(|(_, _, sweep, _)| sweep[*n].code_bytes);
        sizes.map(|bytes| (bytes as f64).ln()).sum()
    };
    let best = (0..thresholds.len()).min_by(|a, b| log_size(a).total_cmp(&log_size(b)));
    let best = best.expect("there are thresholds");
    let chosen = thresholds[best];
    lab.note(format!(
        "The best threshold of those tried is -inline-threshold={chosen}."
    ));

    for (subject, mut rows, sweep, compiles) in built {
        rows.insert(2, (BEST_THRESHOLD, sweep[best].clone()));
        let Project {
            name,
            package,
            version,
            ..
        } = &subject.project;
        lab.note(format!(
            "{name} comes from the package {package} {version}."
        ));
        let times = subject.time(lab, &rows)?;
        for ((strategy, linked), times) in rows.iter().zip(times) {
            let place = lab.at(name, MAIN, strategy);
            place.add(CODE, linked.code_bytes as f64);
            place.add(READ_ONLY, linked.read_only_bytes as f64);
            for (run, time) in (0..).zip(times) {
                place.run(run).add(TIME, time);
            }
        }
        lab.at(name, MAIN, TUNER).add(COMPILES, compiles as f64);
        lab.at(name, SWEEP, OZ)
            .add(CODE, rows[0].1.code_bytes as f64);
        for (threshold, linked) in thresholds.iter().zip(sweep) {
            let strategy = format!("threshold {threshold}");
            lab.at(name, SWEEP, &strategy)
                .add(CODE, linked.code_bytes as f64);
        }
    }
    Ok(())
}

impl<'a> Subject<'a> {
    fn new(project: Project, workshop: &'a Workshop<'a>, kept: &Path) -> Result<Self> {
        let folder = kept.join(&project.name);
        files::create_folder(&folder)?;
        let stdin = project.stdin.as_deref().map_or(Ok(""), datasets::text)?;
        files::write_whole(&folder.join("stdin"), stdin)?;
        Ok(Self {
            modules: workshop.prepare(&project.jobs(Path::new(CLANG))?)?,
            project,
            workshop,
            folder,
        })
    }

    /// Nothing is collected as garbage, so all of a library counts whatever its driver calls.
    fn link(&self, name: &str, rule: Rule) -> Result<Linked> {
        let title = format!("{}: {name}", self.project.name);
        let objects = self.workshop.build(&title, &self.modules, rule)?;
        let path = self.folder.join(files::stem_for(name));
        let mut link = Command::new(CLANG);
        link.args(["--driver-mode=g++", "-Wl,--as-needed", "-pthread"]);
        link.arg(format!("--ld-path={}", tools::lld()?.display()));
        link.args(objects).arg("-o").arg(&path);
        tools::run(link, &format!("linking {title}"), TIMEOUT)?;

        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (mut code_bytes, mut read_only_bytes) = (0, 0);
        for section in object::File::parse(&*bytes)?.sections() {
            let is_code = section.kind() == SectionKind::Text;
            let name = section.name()?;
            let is_read_only = [".rodata", ".eh_frame", ".gcc_except_table"]
                .iter()
                .any(|start| name.starts_with(start));
            code_bytes += if is_code { section.size() } else { 0 };
            read_only_bytes += if is_code || is_read_only {
                section.size()
            } else {
                0
            };
        }
        Ok(Linked {
            path,
            code_bytes,
            read_only_bytes,
        })
    }

    /// What the program printed, and its time in milliseconds.
    fn run(&self, linked: &Linked) -> Result<(Vec<u8>, f64)> {
        let printed = self.folder.join("stdout");
        let mut command = Command::new(&linked.path);
        command.args(&self.project.args).stderr(Stdio::inherit());
        command.stdin(File::open(self.folder.join("stdin"))?);
        command.stdout(File::create(&printed)?);
        let probe::Measurement { status, wall, .. } = probe::measure(command, TIMEOUT)?;
        ensure!(
            status.success(),
            "{} failed ({status})",
            linked.path.display()
        );
        Ok((fs::read(printed)?, wall.as_secs_f64() * 1000.0))
    }

    /// The times of each row's runs, which take turns in random order.
    fn time(&self, lab: &Lab, rows: &[(&str, Linked)]) -> Result<Vec<Vec<f64>>> {
        let digests = rows
            .iter()
            .map(|(_, linked)| files::digest_file(&linked.path));
        let digests = digests.collect::<Result<Vec<_>>>()?;
        let random = &mut ChaCha8Rng::seed_from_u64(lab.seed("order of runs", 1));
        lab.step(&format!("Timing {}", self.project.name), digests, |_| {
            let mut times = vec![Vec::new(); rows.len()];
            let mut order: Vec<_> = (0..rows.len()).collect();
            for _ in 0..if lab.quick { 3 } else { TIMED_RUNS } {
                order.shuffle(random);
                for &row in &order {
                    times[row].push(self.run(&rows[row].1)?.1);
                }
            }
            Ok(times)
        })
    }
}
