//! The program that `eval` and `optimize` work on: a name, a manifest, or a build and its runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use host::files;
use programs::{Build, DEFAULT_TIMEOUT_SECONDS, Program, Workload};

#[derive(clap::Args)]
pub(crate) struct ProgramArgs {
    /// A built-in data set, or the path of a manifest
    #[arg(
        value_name = "NAME|MANIFEST",
        required_unless_present_any = ["build", "binary"],
        conflicts_with = "own"
    )]
    program: Option<PathBuf>,
    /// Work on the named files alone, and not on the other libraries and programs of the build that the runs load
    #[arg(long)]
    only_named: bool,
    #[command(flatten)]
    own: OwnProgram,
}

#[derive(clap::Args)]
#[group(id = "own")]
#[command(next_help_heading = "Your own program")]
struct OwnProgram {
    /// The shell command that builds it
    #[arg(long, value_name = "CMD", requires = "binary")]
    build: Option<String>,
    /// The executable or shared library that the build makes; may be repeated; if all are libraries, each run is a whole command
    #[arg(long, value_name = "PATH")]
    binary: Vec<PathBuf>,
    /// Arguments of a run to train on, quoted as one word; no shell expands them; may be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    run: Vec<String>,
    /// Arguments of a run to score on; may be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    test: Vec<String>,
    /// A file that runs write, and that must come out alike; it is expected of the runs that name it, or else of all; may be repeated
    #[arg(long, value_name = "FILE")]
    writes: Vec<PathBuf>,
    /// Put no breakpoint in functions whose symbol matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// The longest that one run may take [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// The exit status with which every run ends [default: 0]
    #[arg(long, value_name = "N")]
    status: Option<u8>,
}

impl ProgramArgs {
    /// Whether a file is named, and no build. Its program then has an empty command.
    pub(crate) fn lacks_build(&self) -> bool {
        self.program.is_none() && self.own.build.is_none()
    }

    pub(crate) fn into_program(self) -> Result<Program> {
        let mut program = match &self.program {
            Some(name) => programs::find(name),
            None => self.own.into_program(),
        }?;
        program.build.only_named |= self.only_named;
        Ok(program)
    }
}

impl OwnProgram {
    fn into_program(self) -> Result<Program> {
        let name = files::file_name(self.binary.first().context("give --build and --binary")?);
        let build = self.build.unwrap_or_default();
        let folder = std::env::current_dir().context("cannot find the current folder")?;
        let timeout = Duration::from_secs(self.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into());
        let workloads = |lines: &[String], option: &str| -> Result<Vec<Workload>> {
            let workload = |(index, line): (usize, &String)| {
                let words = programs::split_arguments(line)
                    .with_context(|| format!("cannot split --{option} `{line}`"))?;
                let args = words.into_iter().map(OsString::from).collect();
                let name = format!("{option}{} {line}", index + 1)
                    .trim_end()
                    .to_owned();
                Ok(Workload {
                    status: self.status.unwrap_or(0).into(),
                    ..Workload::new(name, &folder, args, timeout)
                })
            };
            lines.iter().enumerate().map(workload).collect()
        };
        let (mut train, mut test) = (workloads(&self.run, "run")?, workloads(&self.test, "test")?);
        for file in &self.writes {
            let is_named = train.iter().chain(&test).any(|it| names(it, file));
            let writers = train
                .iter_mut()
                .chain(&mut test)
                .filter(|it| !is_named || names(it, file));
            writers.for_each(|workload| workload.outputs.push(file.clone()));
        }
        if let Some(seen) = test
            .iter()
            .find(|test| train.iter().any(|train| train.args == test.args))
        {
            terminal::output::note(format!(
                "`{}` is also a training run, so its scores will flatter the orders",
                seen.name
            ));
        }
        Ok(Program {
            name,
            description: None,
            folder,
            build: Build::new(build, self.binary),
            skip: self.skip,
            parallel: false,
            train,
            test,
            checks: Vec::new(),
        })
    }
}

/// As an argument of its own, or as the value in `--output=FILE` or `-oFILE`.
fn names(workload: &Workload, file: &Path) -> bool {
    let is_it = |text: &str| workload.folder.join(text) == workload.folder.join(file);
    workload
        .args
        .iter()
        .filter_map(|it| it.to_str())
        .any(|word| {
            let attached = word.strip_prefix('-').and_then(|it| it.get(1..));
            is_it(word)
                || attached.is_some_and(is_it)
                || word.split_once('=').is_some_and(|(_, it)| is_it(it))
        })
}
