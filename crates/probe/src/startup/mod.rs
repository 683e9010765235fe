//! Watches a run from `exec` to exit while changing none of its memory.
//!
//! | module | what it gives |
//! |---|---|
//! | `marks` | when the program passed the end of its loader, its entry point and `main` |
//! | `areas` | the pages that each process had when it ended |

mod areas;
mod marks;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use nix::libc;

use crate::attach::attach;
use crate::procfs::Status;
use crate::ptrace::{self, Event, Tracee};
use crate::sampling::{self, FaultLog};
use crate::{Error, Faults, launch};
pub use areas::Area;
use marks::Armed;
pub use marks::{Marks, Passed};

/// What [`watch_startup`] saw. Times count from `exec`, and leave out our own stops.
#[derive(Debug)]
pub struct Startup {
    /// How the first process ended.
    pub status: ExitStatus,
    /// The last file that it ran.
    pub executable: Option<PathBuf>,
    /// When it passed what.
    pub passed: Passed,
    /// When it had ended.
    pub end: Duration,
    /// The memory of each process at its end.
    pub processes: Vec<Vec<Area>>,
    /// Or else why they cannot be had.
    pub faults: Result<Faults, Error>,
}

/// The times for which we held a thread still.
struct Clock {
    start: Duration,
    /// Each with the length of all before it.
    stops: Vec<(Range<Duration>, Duration)>,
}

#[derive(Default)]
struct Followed {
    executable: Option<PathBuf>,
    passed: Passed,
    processes: BTreeMap<i32, Vec<Area>>,
}

fn now() -> Duration {
    Duration::from_nanos(sampling::now())
}

/// Runs `command` supervised. Unless it `may_trace`, only the faults are seen.
pub fn watch_startup(
    command: Command,
    timeout: Duration,
    may_trace: bool,
    marks: Option<&Marks>,
) -> Result<Startup, Error> {
    let (status, usage, (log, clock, followed)) = launch::supervise(command, timeout, |held| {
        let log = FaultLog::attach(held.pid());
        let mut clock = Clock {
            start: now(),
            stops: Vec::new(),
        };
        let first = match may_trace {
            true => attach(held)?,
            false => held.release().map(|()| None)?,
        };
        let followed = first.map(|first| follow(first, marks, &mut clock));
        let followed = followed
            .transpose()
            .map_err(Error::system("follow the program"))?;
        Ok((log, clock, followed.unwrap_or_default()))
    })?;
    let mut faults = log.and_then(FaultLog::finish);
    for (time, ..) in faults.iter_mut().flat_map(|it| &mut it.events) {
        *time = clock.running_until(*time);
    }
    Ok(Startup {
        status,
        executable: followed.executable,
        passed: followed.passed,
        end: usage.wall.saturating_sub(clock.held_until(Duration::MAX)),
        processes: followed.processes.into_values().collect(),
        faults,
    })
}

fn follow(first: Tracee, marks: Option<&Marks>, clock: &mut Clock) -> io::Result<Followed> {
    let (mut followed, mut armed) = (Followed::default(), None);
    let (mut tracee, mut event) = (first, Event::Exec);
    while !(tracee == first && matches!(event, Event::Ended(_))) {
        let stopped = now();
        let time = clock.running_until(stopped);
        let mut handle = || {
            match event {
                Event::Exec if tracee == first => {
                    let executable = crate::Process::of(tracee).executable().ok();
                    let marks = marks.filter(|it| Some(&it.executable) == executable.as_ref());
                    armed = marks.and_then(|marks| Armed::set(tracee, marks));
                    followed.passed = Passed::at_exec(time, followed.executable.is_some());
                    followed.executable = executable;
                }
                Event::Signal(libc::SIGTRAP) if tracee == first => {
                    if let Some(armed) = &mut armed
                        && armed.take_stop(tracee, time, &mut followed.passed)?
                    {
                        return tracee.pass(Event::Paused);
                    }
                }
                // A thread that another one's exit kills need not stop, so any may have to stand for all.
                Event::Exiting => {
                    let process = Status::of(tracee.id())?.process;
                    if process == tracee.id().as_raw() || !followed.processes.contains_key(&process)
                    {
                        followed.processes.insert(process, areas::of(tracee)?);
                    }
                }
                _ => {}
            }
            tracee.pass(event)
        };
        ptrace::unless_vanished(handle())?;
        clock.note_stop(stopped..now());
        (tracee, event) = ptrace::wait(-1, 0)?;
    }
    Ok(followed)
}

impl Clock {
    fn note_stop(&mut self, stop: Range<Duration>) {
        self.stops.push((stop.clone(), self.held_until(stop.start)));
    }

    fn held_until(&self, time: Duration) -> Duration {
        let begun = &self.stops[..self.stops.partition_point(|(stop, _)| stop.start <= time)];
        (begun.last()).map_or(Duration::ZERO, |(stop, before)| {
            *before + (stop.end.min(time) - stop.start)
        })
    }

    fn running_until(&self, time: Duration) -> Duration {
        time.saturating_sub(self.start + self.held_until(time))
    }
}
