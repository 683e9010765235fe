//! One way of running a program, and the one place that starts it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use host::text::describe;
use host::tools;

use crate::figures::{self, Figure, Metrics};
use crate::server::{Progress, Served, Server};
use crate::swap::Swap;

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
    pub server: Option<Server>,
    /// Those of its program.
    pub metrics: Arc<Metrics>,
    /// Set once it is known that runs load some images from where the build left them.
    pub swap: Option<Arc<Swap>>,
}

/// What a run left. Its streams are real files, as some programs do less work for `/dev/null`.
pub struct Outcome {
    pub stdout: File,
    pub stderr: File,
    pub served: Option<Served>,
    pub figures: Vec<Figure>,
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
            server: None,
            metrics: Arc::default(),
            swap: None,
        }
    }

    /// Runs the set-up, has `observe` run the workload on `binary`, and checks how it ended.
    /// `launcher` is a tool and its options to put in front, or nothing.
    pub fn run<T>(
        &self,
        binary: &Path,
        launcher: &[OsString],
        observe: impl FnOnce(Command) -> Result<(ExitStatus, T), probe::Error>,
    ) -> Result<(T, Outcome)> {
        let swapped = self.swap.as_ref().map(|it| it.enter(binary)).transpose()?;
        if let Some(script) = &self.setup {
            let setup = self.in_environment(tools::shell(script), binary);
            tools::run(
                setup,
                &format!("the set-up of workload `{}`", self.name),
                self.timeout,
            )?;
        }
        let subject = format!("workload `{}` on {}", self.name, binary.display());
        let (stdout, stderr) = (tools::scratch_file()?, tools::scratch_file()?);
        let has_script = self.driver.is_some() || self.server.is_some();
        let reported = has_script.then(tempfile::NamedTempFile::new).transpose()?;
        let reporting = |mut command: Command| {
            command.envs(reported.iter().map(|file| (figures::VARIABLE, file.path())));
            command
        };
        let mut command = reporting(self.command(binary, launcher)?);
        command
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        let (observed, progress) = match &self.server {
            None => (observe(command), None),
            Some(server) => {
                server.require_free_port().context(subject.clone())?;
                let script =
                    |text: &str| reporting(self.in_environment(tools::shell(text), binary));
                probe::accompanied(
                    || observe(command),
                    |it| server.accompany(it, [&stdout, &stderr], script),
                )
            }
        };
        let progress = progress.transpose().context(subject.clone())?;
        let observed = self.judge(observed, progress.as_ref(), &subject, [&stdout, &stderr])?;
        swapped.map(|it| it.leave()).transpose()?;
        let figures = reported
            .map(|file| self.metrics.read(file.path()))
            .transpose();
        let figures = figures.with_context(|| {
            format!(
                "workload `{}` wrote something wrong to ${}",
                self.name,
                figures::VARIABLE
            )
        })?;
        let served = match progress {
            Some(Progress::Stopped(served)) => Some(served),
            _ => None,
        };
        Ok((
            observed,
            Outcome {
                stdout,
                stderr,
                served,
                figures: figures.unwrap_or_default(),
            },
        ))
    }

    /// Fails unless the run ended as it should.
    fn judge<T>(
        &self,
        observed: Result<(ExitStatus, T), probe::Error>,
        progress: Option<&Progress>,
        subject: &str,
        [stdout, stderr]: [&File; 2],
    ) -> Result<T> {
        let last_words = |file: &File| file.try_clone().map(|mut it| tools::last_words(&mut it));
        let log = || anyhow::Ok(last_words(stdout)? + &last_words(stderr)?);
        let slow = format!(
            "if it is only slow, raise its limit of {} s (--timeout, or `timeout` in a manifest)",
            self.timeout.as_secs_f64()
        );
        let server = self.server.as_ref();
        let (status, observation) = match (observed, server.zip(progress)) {
            (Err(probe::Error::TimedOut { .. }), Some((server, Progress::NeverReady))) => {
                bail!(
                    "{subject} never became ready: {}; mend `ready`, or {slow}{}",
                    server.awaited(),
                    log()?
                )
            }
            (Err(probe::Error::TimedOut { .. }), Some((_, Progress::Stopped(_)))) => {
                bail!("{subject} did not end when it was told to; mend `stop`, or {slow}")
            }
            (Err(probe::Error::TimedOut { .. }), _) => {
                bail!("{subject} timed out and was stopped; {slow}")
            }
            (Ok((status, _)), Some((server, Progress::NeverReady))) => bail!(
                "{subject} ended ({status}) before it was ready: {}; mend its arguments, and keep it in the foreground{}",
                server.awaited(),
                log()?
            ),
            (Ok((status, _)), Some((_, Progress::Lost(load)))) => bail!(
                "{subject} ended ({status}) before it was told to; keep it in the foreground, and leave its end to `stop`{}{}",
                log()?,
                String::from_iter(load.iter().map(|error| format!("\n{}", describe(error))))
            ),
            (observed, _) => observed.context(subject.to_owned())?,
        };
        if status.code() != Some(self.status) && !server.is_some_and(|it| it.explains(status)) {
            bail!(
                "{subject} failed ({status}, where {} was expected); mend its arguments or, if that is \
                 how it ends, say so (--status, or `status` in a manifest){}",
                self.status,
                last_words(stderr)?,
            );
        }
        Ok(observation)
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
