//! Starts to trace a held child, or says why that is not allowed.

use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace::{self, Options};
use nix::unistd::Pid;

use crate::launch::{self, Held};
use crate::procfs::Status;
use crate::ptrace::{Event, Tracee, unless_vanished, wait};
use crate::{Denial, Error};

/// EXITKILL: a program with breakpoints in it must not outlive the thread that handles them.
const BEFORE_EXEC: Options = Options::PTRACE_O_EXITKILL
    .union(Options::PTRACE_O_TRACESYSGOOD)
    .union(Options::PTRACE_O_TRACEEXEC);
const AFTER_EXEC: Options = BEFORE_EXEC
    .union(Options::PTRACE_O_TRACECLONE)
    .union(Options::PTRACE_O_TRACEFORK)
    .union(Options::PTRACE_O_TRACEVFORK)
    .union(Options::PTRACE_O_TRACEEXIT);

/// Whether we may trace a child. The error says why not, and what to do.
pub fn check_ptrace() -> Result<(), Error> {
    // The child is never released, so it runs nothing.
    let timeout = Duration::from_secs(60);
    launch::supervise(Command::new("/"), timeout, |held| {
        seize(held.pid()).map(drop)
    })
    .map(drop)
}

fn seize(pid: Pid) -> Result<Tracee, Error> {
    match ptrace::seize(pid, BEFORE_EXEC) {
        Ok(()) => Ok(Tracee::seized(pid)),
        Err(Errno::EPERM | Errno::EACCES | Errno::ENOSYS) => {
            let status = Status::of(pid).unwrap_or_default();
            let yama = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
            Err(Error::PtraceDenied {
                reason: diagnose(&status, yama.trim()),
            })
        }
        Err(errno) => Err(Error::system("attach to the program")(errno)),
    }
}

fn diagnose(child: &Status, yama_scope: &str) -> Denial {
    match yama_scope {
        _ if child.tracer != 0 => Denial::AlreadyTraced(child.tracer),
        "3" => Denial::YamaOff,
        "2" => Denial::YamaAdminOnly,
        _ if child.seccomp => Denial::Seccomp,
        _ => Denial::Policy,
    }
}

/// Traces `held` and all that it will spawn, and returns it stopped at the end of its `exec`.
/// `None` if it ended before that.
pub(crate) fn attach(held: Held) -> Result<Option<Tracee>, Error> {
    let program = seize(held.pid())?;
    held.release()?;
    // If `exec` fails, `Command::spawn` insists on reaping the child itself: hence the peeking.
    while program.peek(0) == Some(libc::CLD_TRAPPED) {
        let Ok((_, event)) = wait(program.id().as_raw(), libc::WNOHANG) else {
            break;
        };
        let handled = match event {
            Event::Exec => ptrace::setoptions(program.id(), AFTER_EXEC).map_err(io::Error::from),
            _ => program.pass(event),
        };
        unless_vanished(handled).map_err(Error::system("follow the program"))?;
        if event == Event::Exec {
            return Ok(Some(program));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_names_its_cause_and_remedy() {
        let plain = Status::default;
        for (child, yama, remedy) in [
            (
                Status {
                    tracer: 77,
                    ..plain()
                },
                "1",
                "process 77 already traces",
            ),
            (plain(), "2", "sysctl kernel.yama.ptrace_scope=1"),
            (
                Status {
                    seccomp: true,
                    ..plain()
                },
                "3",
                "reboot",
            ),
            (
                Status {
                    seccomp: true,
                    ..plain()
                },
                "1",
                "--cap-add=SYS_PTRACE",
            ),
            (plain(), "", "AppArmor"),
        ] {
            let message = diagnose(&child, yama).to_string();
            assert!(message.contains(remedy), "{message}");
        }
    }
}
