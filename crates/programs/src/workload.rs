//! One way of running a program, and the one place that starts it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use host::tools;

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub folder: PathBuf,
    pub args: Vec<OsString>,
    /// A shell script that runs `$LAYOUTLAB_BINARY` itself, with `args` as its parameters.
    pub driver: Option<String>,
    /// A shell script to run, untimed, before each run.
    pub setup: Option<String>,
    pub stdin: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub timeout: Duration,
    pub status: i32,
    pub weight: f64,
    /// Files that a run reads, beyond those that its arguments name.
    pub inputs: Vec<PathBuf>,
    /// Files that a run writes, and that every layout must write alike.
    pub outputs: Vec<PathBuf>,
    pub quick: bool,
}

/// What a run printed. These are real files, as some programs do less work for `/dev/null`.
pub struct Streams {
    pub stdout: File,
    pub stderr: File,
}

impl Workload {
    pub fn new(name: String, folder: &Path, args: Vec<OsString>, timeout: Duration) -> Self {
        Self {
            name,
            folder: folder.to_owned(),
            args,
            driver: None,
            setup: None,
            stdin: None,
            env: BTreeMap::new(),
            timeout,
            status: 0,
            weight: 1.0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            quick: false,
        }
    }

    /// Runs the set-up, has `observe` run the workload on `binary`, and checks how it ended.
    /// `launcher` is a tool and its options to put in front, or nothing.
    pub fn run<T>(
        &self,
        binary: &Path,
        launcher: &[OsString],
        observe: impl FnOnce(Command) -> Result<(ExitStatus, T), probe::Error>,
    ) -> Result<(T, Streams)> {
        if let Some(script) = &self.setup {
            let setup = self.in_environment(tools::shell(script), binary);
            tools::run(
                setup,
                &format!("the set-up of workload `{}`", self.name),
                self.timeout,
            )?;
        }
        let mut streams = Streams {
            stdout: tools::scratch_file()?,
            stderr: tools::scratch_file()?,
        };
        let mut command = self.command(binary, launcher)?;
        command
            .stdout(streams.stdout.try_clone()?)
            .stderr(streams.stderr.try_clone()?);
        let subject = || format!("workload `{}` on {}", self.name, binary.display());
        let (status, observation) = match observe(command) {
            Err(probe::Error::TimedOut { .. }) => bail!(
                "{} timed out and was stopped; if it is only slow, raise its limit of {} s \
                 (--timeout, or `timeout` in a manifest)",
                subject(),
                self.timeout.as_secs_f64(),
            ),
            observed => observed.with_context(subject)?,
        };
        if status.code() != Some(self.status) {
            bail!(
                "{} failed ({status}, where {} was expected); mend its arguments or, if that is \
                 how it ends, say so (--status, or `status` in a manifest){}",
                subject(),
                self.status,
                tools::last_words(&mut streams.stderr),
            );
        }
        Ok((observation, streams))
    }

    fn command(&self, binary: &Path, launcher: &[OsString]) -> Result<Command> {
        let program: Vec<OsString> = match &self.driver {
            Some(script) => ["/bin/sh", "-c", script, "driver"].map(Into::into).into(),
            None => vec![binary.into()],
        };
        let words = [launcher, &program, &self.args].concat();
        let mut command = self.in_environment(Command::new(&words[0]), binary);
        let stdin = match &self.stdin {
            Some(file) => File::open(self.folder.join(file))
                .with_context(|| {
                    format!(
                        "cannot read {}, the `stdin` file of workload `{}`",
                        file.display(),
                        self.name
                    )
                })?
                .into(),
            None => Stdio::null(),
        };
        command.args(&words[1..]).stdin(stdin);
        Ok(command)
    }

    fn in_environment(&self, mut command: Command, binary: &Path) -> Command {
        command
            .current_dir(&self.folder)
            .envs(&self.env)
            .env("LAYOUTLAB_BINARY", binary);
        command
    }
}

/// Splits a line into arguments as a shell would, but refuses what only a real shell could do.
pub fn split_arguments(line: &str) -> Result<Vec<String>> {
    let words = shell_words::split(line)?;
    let is_operator = |word: &&String| ["<", ">", ">>", "2>", "|", "&&"].contains(&word.as_str());
    let is_unquoted = |word: &&String| line.split_whitespace().any(|typed| typed == *word);
    if let Some(operator) = words.iter().filter(is_operator).find(is_unquoted) {
        bail!(
            "no shell runs these arguments; quote `{operator}` if the program should get it, or use \
             `stdin` or `driver` in a manifest"
        );
    }
    Ok(words)
}
