//! Starting a program, letting an observer attach, and seeing it to its end.
//!
//! `gate` holds it before `exec`. `keeper` watches over it, within its `allowance`, and reports
//! its `usage`. A `companion` may work beside it.

mod allowance;
mod companion;
mod gate;
mod keeper;
mod usage;

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

use crate::signals::{self, Caught, Forwarding};
use crate::{Error, ptrace};
pub use companion::{Running, accompanied};
pub(crate) use gate::Held;
use keeper::{Ending, Keeper, Report};
pub(crate) use usage::Usage;

static MOST_OUTPUT: OnceLock<u64> = OnceLock::new();

/// From now on, a supervised program is stopped once it has written more than this to a standard
/// stream that is a file without a name. Only the first call counts.
pub fn limit_captured_output(bytes: u64) {
    MOST_OUTPUT.get_or_init(|| bytes);
}

/// How a program relates to the user and to us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The user's own run. It shares our terminal and process group, so Ctrl-C reaches it; we
    /// outlive it, and pass on SIGTERM and SIGHUP. Daemons that it starts live on.
    Foreground,
    /// A run of ours, in its own process group. No descendant survives the call, or our death.
    Supervised {
        /// The wall time after which everything is killed.
        timeout: Duration,
    },
}

/// Runs `command` to its end.
pub fn run(command: Command, mode: Mode) -> Result<ExitStatus, Error> {
    let (status, ()) = observe(command, mode, |held| held.release().map(|()| (None, ())))?;
    Ok(status)
}

/// Runs `command` while `observer` watches from a thread that has no children of its own.
/// An observer that collects the program's exit status, as a tracer does, hands it back.
pub(crate) fn observe<T: Send>(
    command: Command,
    mode: Mode,
    observer: impl FnOnce(Held) -> Result<(Option<ExitStatus>, T), Error> + Send,
) -> Result<(ExitStatus, T), Error> {
    match mode {
        Mode::Foreground => in_foreground(command, observer),
        Mode::Supervised { timeout } => {
            let (status, _, (_, seen)) = supervise(command, timeout, observer)?;
            Ok((status, seen))
        }
    }
}

fn in_foreground<T: Send>(
    command: Command,
    observer: impl FnOnce(Held) -> Result<(Option<ExitStatus>, T), Error> + Send,
) -> Result<(ExitStatus, T), Error> {
    let _caught = Caught::new(&signals::ENDING);
    let forward_and_observe = |held: Held| {
        let forwarding = Forwarding::to(held.pid())?;
        if signals::interrupted() {
            return Err(Error::Interrupted);
        }
        Ok((forwarding, observer(held)?))
    };
    let (pid, observed) = gate::spawn(command, None, forward_and_observe, |pid| pid)?;
    match observed {
        Ok((_forwarding, (Some(status), seen))) => Ok((status, seen)),
        Ok((_forwarding, (None, seen))) => Ok((reap(pid)?, seen)),
        Err(error) => {
            // A program dies with its observer: at the gate, or by PTRACE_O_EXITKILL.
            let _ = reap(pid);
            Err(error)
        }
    }
}

/// Runs `command` under a keeper. Returns its status, what it used, and what `observer` saw.
pub(crate) fn supervise<T: Send>(
    mut command: Command,
    timeout: Duration,
    observer: impl FnOnce(Held) -> Result<T, Error> + Send,
) -> Result<(ExitStatus, Usage, T), Error> {
    if signals::interrupted() {
        return Err(Error::Interrupted);
    }
    let (reports, reporter) = io::pipe().map_err(Error::system("create a pipe"))?;
    let keeper = Keeper {
        owner: getpid(),
        timeout,
        most_output: MOST_OUTPUT.get().copied(),
        reporter: reporter.as_raw_fd(),
    };
    // Outside our group, the keeper survives a SIGKILL that is sent to the whole job.
    command.process_group(0);
    let (report, observed) = gate::spawn(command, Some(keeper), observer, |keeper| {
        drop(reporter);
        let report = await_report(keeper, reports);
        let _ = reap(keeper);
        report
    })?;
    let report = report.map_err(Error::system("learn how the program ended"))?;
    match report.ending {
        _ if signals::interrupted() => Err(Error::Interrupted),
        Ending::Dismissed => Err(Error::Interrupted),
        Ending::TimedOut => Err(Error::TimedOut { timeout }),
        Ending::Flooded => Err(Error::TooMuchOutput {
            bytes: keeper.most_output.unwrap_or_default(),
        }),
        Ending::Finished => Ok((report.status, report.usage, observed?)),
    }
}

fn await_report(keeper: Pid, mut reports: io::PipeReader) -> io::Result<Report> {
    let mut watched = [reports.as_raw_fd(), signals::alarm()].map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the pointer and the length describe `watched`.
    while Errno::result(unsafe { libc::poll(watched.as_mut_ptr(), 2, -1) }) == Err(Errno::EINTR) {}
    if signals::interrupted() {
        kill(keeper, Signal::SIGTERM)?;
    }
    let mut bytes = [[0; 8]; Report::WORDS];
    reports
        .read_exact(bytes.as_flattened_mut())
        .map_err(|_| io::Error::other("its keeper was killed"))?;
    Ok(Report::from_words(bytes.map(u64::from_ne_bytes)))
}

fn reap(child: Pid) -> Result<ExitStatus, Error> {
    loop {
        let waited = ptrace::wait(child.as_raw(), 0);
        if let (_, ptrace::Event::Ended(status)) =
            waited.map_err(Error::system("wait for a child"))?
        {
            return Ok(status);
        }
    }
}
