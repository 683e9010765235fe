//! What a profile took to make: CPU time, and the most memory at any one moment.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use catalog::{Metric, Source};
use host::{tools, usage};
use measure::Place;
use probe::Mode;
use programs::Workload;
use serde::{Deserialize, Serialize};

pub(super) const CPU: Metric = Metric::cost("profile_cpu", "ms", Source::Kernel);
pub(super) const MEMORY: Metric = Metric::cost("profile_memory", "bytes", Source::Kernel);

/// Of a workload that is instrumented.
const SLOWDOWN: u32 = 10;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Cost {
    milliseconds: f64,
    bytes: u64,
}

/// A child of ours would count our own memory as its own, so GNU time starts each.
pub(super) fn require_time() -> Result<PathBuf> {
    which::which("time").context("the table fdo needs GNU time (Debian: apt-get install time)")
}

impl Cost {
    /// Of work in this process. `beside` is the cost of what it runs meanwhile, when that runs alone.
    pub(super) fn of_own<T>(beside: Self, work: impl FnOnce() -> Result<T>) -> Result<(T, Self)> {
        let before = usage::cpu_time();
        let (result, peak) = usage::peak_memory_during(work);
        let cost = Self {
            milliseconds: (usage::cpu_time() - before).as_secs_f64() * 1e3,
            bytes: beside.bytes + peak.context("/proc does not tell our peak memory")?,
        };
        Ok((result?, cost))
    }

    pub(super) fn of_tool(tool: &Command, what: &str) -> Result<Self> {
        Self::timed(|launcher| {
            let mut command = Command::new(&launcher[0]);
            command
                .args(&launcher[1..])
                .arg(tool.get_program())
                .args(tool.get_args());
            command.envs(
                tool.get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            );
            command.current_dir(tool.get_current_dir().unwrap_or(Path::new(".")));
            tools::run(command, what, tools::GENEROUS_TIMEOUT)
        })
    }

    /// Runs each of them once.
    pub(super) fn of_runs(
        workloads: &[Workload],
        binary: &Path,
        variables: &[(&str, &Path)],
    ) -> Result<Self> {
        workloads.iter().try_fold(Self::default(), |sum, workload| {
            let timeout = workload.timeout * SLOWDOWN;
            let run = |mut command: Command| {
                command.envs(variables.iter().copied());
                Ok((probe::run(command, Mode::Supervised { timeout })?, ()))
            };
            Ok(sum.then(Self::timed(|launcher| {
                workload.run(binary, launcher, run).map(drop)
            })?))
        })
    }

    fn timed(run: impl FnOnce(&[OsString]) -> Result<()>) -> Result<Self> {
        let report = tempfile::NamedTempFile::new()?;
        let before = usage::cpu_time();
        run(&[
            require_time()?.into(),
            "--quiet".into(),
            "--format=%M".into(),
            "-o".into(),
            report.path().into(),
        ])?;
        let kibibytes: u64 =
            (fs::read_to_string(&report)?.trim().parse()).context("`time` is not GNU's")?;
        Ok(Self {
            milliseconds: (usage::cpu_time() - before).as_secs_f64() * 1e3,
            bytes: kibibytes << 10,
        })
    }

    /// Of one piece of work after the other.
    pub(super) fn then(self, next: Self) -> Self {
        Self {
            milliseconds: self.milliseconds + next.milliseconds,
            bytes: self.bytes.max(next.bytes),
        }
    }

    /// For a sampler, which needs next to none of its own.
    pub(super) fn with_memory_of(self, other: Self) -> Self {
        Self {
            bytes: other.bytes,
            ..self
        }
    }

    pub(super) fn add_to(self, place: Place) {
        place
            .add(CPU, self.milliseconds)
            .add(MEMORY, self.bytes as f64);
    }
}
