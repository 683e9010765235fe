//! Each way in which the program is run. No one run could show all without changing the rest.

use std::cell::OnceCell;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use probe::{Counter, Entries, Marks, Mode, Obstacle, Reading, Startup};
use programs::Workload;
use serde::Serialize;

use crate::files::Files;

/// A kind of run is not repeated once it has taken so long.
const PATIENCE: Duration = Duration::from_millis(700);
const MOST_TIMED_RUNS: usize = 9;
const MOST_WATCHED_RUNS: usize = 3;
/// Added to the time limit, for the stops at breakpoints.
const TRACING_ALLOWANCE: Duration = Duration::from_secs(30);

pub(crate) struct Runner<'a> {
    workload: &'a Workload,
    program: &'a Path,
    may_trace: bool,
    /// Of the first run. All others must end alike.
    status: OnceCell<ExitStatus>,
    /// Before each run.
    pub evicted: Vec<PathBuf>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Totals {
    pub ms: f64,
    pub minor_faults: u64,
    pub major_faults: u64,
    pub bytes_read: u64,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(workload: &'a Workload, program: &'a Path, may_trace: bool) -> Self {
        Self {
            workload,
            program,
            may_trace,
            status: OnceCell::new(),
            evicted: Vec::new(),
        }
    }

    /// Of the program and its libraries, those that can be. Another process may be using some.
    pub(crate) fn evict_from_now_on(&mut self, files: &Files, notes: &mut Vec<String>) {
        let ours = fs::read_to_string("/proc/self/maps").unwrap_or_default();
        let (mut in_use, mut is_unproven) = (Vec::new(), false);
        for (_, file) in files.images() {
            let is_ours = ours
                .lines()
                .any(|line| line.ends_with(&format!(" {}", file.name())));
            match (!is_ours).then(|| probe::evict(&file.path)) {
                Some(Ok(())) => self.evicted.push(file.path.clone()),
                Some(Err(probe::Error::NotEvicted {
                    reason: Obstacle::NotOurs,
                    ..
                })) => {
                    self.evicted.push(file.path.clone());
                    is_unproven = true;
                }
                None
                | Some(Err(probe::Error::NotEvicted {
                    reason: Obstacle::InUse { .. },
                    ..
                })) => in_use.push(file.short_name()),
                Some(Err(why)) => notes.push(format!("This is no wholly cold start: {why}")),
            }
        }
        notes.extend((!in_use.is_empty()).then(|| {
            format!(
                "These are in use, and so stay in memory: {}.",
                in_use.join(", ")
            )
        }));
        notes.extend(
            is_unproven.then(|| {
                "The kernel does not tell what was read of files that are not yours.".into()
            }),
        );
        notes.extend(
            files
                .images()
                .next()
                .is_none()
                .then(|| "Nothing was evicted, since the program's files are unknown.".into()),
        );
    }

    pub(crate) fn totals(&self) -> Result<Totals> {
        let mut runs = repeat(MOST_TIMED_RUNS, || {
            self.run(|command| {
                probe::measure(command, self.workload.timeout).map(|it| (it.status, it))
            })
        })?;
        runs.sort_by_key(|run| run.wall);
        let typical = &runs[runs.len() / 2];
        let count = |wanted| match typical
            .counters
            .iter()
            .find(|(counter, _)| *counter == wanted)
        {
            Some((_, Reading::Exact(count))) => *count,
            _ => 0,
        };
        Ok(Totals {
            ms: typical.wall.as_secs_f64() * 1e3,
            minor_faults: count(Counter::MinorFaults),
            major_faults: count(Counter::MajorFaults),
            bytes_read: typical.bytes_read,
        })
    }

    pub(crate) fn watch(&self, marks: Option<&Marks>) -> Result<Startup> {
        self.run(|command| {
            probe::watch_startup(command, self.workload.timeout, self.may_trace, marks)
                .map(|it| (it.status, it))
        })
    }

    pub(crate) fn watch_typical(&self, marks: Option<&Marks>) -> Result<Startup> {
        let mut runs = repeat(MOST_WATCHED_RUNS, || self.watch(marks))?;
        runs.sort_by_key(|run| run.end);
        Ok(runs.swap_remove(runs.len() / 2))
    }

    /// Of the loader's time, by the account that glibc's loader gives of itself.
    pub(crate) fn share_of_relocation(&self) -> Result<Option<f64>> {
        let folder = tempfile::tempdir()?;
        self.run(|mut command| {
            command
                .env("LD_DEBUG", "statistics")
                .env("LD_DEBUG_OUTPUT", folder.path().join("loader"));
            probe::run(
                command,
                Mode::Supervised {
                    timeout: self.workload.timeout,
                },
            )
            .map(|status| (status, ()))
        })?;
        // Each process has a file, named after its id.
        let accounts = fs::read_dir(folder.path())?
            .flatten()
            .map(|entry| entry.path());
        let first = accounts.min_by_key(|path| (path.as_os_str().len(), path.clone()));
        let account = first
            .and_then(|path| fs::read_to_string(path).ok())
            .unwrap_or_default();
        let cycles = |title: &str| {
            account
                .rsplit_once(title)?
                .1
                .split_whitespace()
                .next()?
                .parse::<f64>()
                .ok()
        };
        let share = cycles("time needed for relocation:")
            .zip(cycles("total startup time in dynamic loader:"));
        Ok(share.map(|(part, whole)| (part / whole.max(1.0)).min(1.0)))
    }

    /// Up to so many runs with breakpoints at these offsets, which are all set again at one of them.
    pub(crate) fn trace(
        &self,
        most_runs: usize,
        images: &[&Path],
        offsets: &[u64],
        again_from: Option<u64>,
    ) -> Result<Vec<Entries>> {
        let mode = Mode::Supervised {
            timeout: self.workload.timeout + TRACING_ALLOWANCE,
        };
        let trace = |command| {
            probe::trace_again(command, images, offsets, again_from, mode).map(|it| (it.status, it))
        };
        repeat(most_runs, || self.run(trace))
    }

    fn run<T>(
        &self,
        observe: impl FnOnce(Command) -> Result<(ExitStatus, T), probe::Error>,
    ) -> Result<T> {
        // That they can be evicted has been seen to.
        self.evicted
            .iter()
            .for_each(|file| drop(probe::evict(file)));
        let expected = ExitStatus::from_raw(self.workload.status << 8);
        let (observed, _) = self.workload.run(self.program, &[], |command| {
            Ok((expected, observe(command)))
        })?;
        if let Err(probe::Error::TimedOut { timeout }) = observed {
            bail!(
                "the program did not end within {} s; give it arguments with which it starts and then exits, or raise --timeout",
                timeout.as_secs()
            );
        }
        let (status, seen) = observed?;
        let first = *self.status.get_or_init(|| status);
        ensure!(
            status == first,
            "the first run ended with {first}, and a later one with {status}; give the program arguments with which it can run again and again"
        );
        Ok(seen)
    }
}

/// At least once.
fn repeat<T>(most: usize, run: impl Fn() -> Result<T>) -> Result<Vec<T>> {
    let start = Instant::now();
    let in_time = (0..most).take_while(|&number| number == 0 || start.elapsed() < PATIENCE);
    in_time.map(|_| run()).collect()
}
