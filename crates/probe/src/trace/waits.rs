//! Resumes the waits that only tracing interrupts.
//!
//! A traced thread is woken even by a signal that it ignores, such as SIGCHLD, and by our own
//! interrupts. The kernel restarts most system calls afterwards, but these few fail with EINTR
//! (ptrace(2), "BUGS"). We turn that failure into the kernel's "restart unless a handler runs",
//! and take the time already spent off the restarted call's limit.

use std::io;
use std::time::{Duration, Instant};

use address::RunAddress;
use nix::libc;

use super::space::Space;
use super::x86_64::{Registers, Syscall, timespec};
use crate::ptrace::Tracee;

const ERESTARTNOHAND: i64 = 514;
const ERESTART_RESTARTBLOCK: i64 = 516;

/// Has an interrupted sleep start again as the call that it was, and so with its whole time.
pub(super) fn avoid_restart_syscall(tracee: Tracee, result: i64) -> io::Result<()> {
    if result != -ERESTART_RESTARTBLOCK {
        return Ok(());
    }
    let mut registers = Registers::of(tracee)?;
    registers.set_result(-ERESTARTNOHAND);
    registers.store(tracee)
}

/// Which argument limits a wait, and in what form.
#[derive(Clone, Copy)]
enum Limit {
    None,
    Milliseconds(usize),
    Timespec(usize),
}

pub(super) struct Wait {
    call: Syscall,
    limit: Limit,
    began: Instant,
    /// The argument that we replaced, and must put back: system calls preserve their registers.
    replaced: Option<usize>,
}

impl Wait {
    /// At the entry to any system call. `interrupted` is the thread's previous one, if we asked
    /// for its restart.
    pub(super) fn enter(
        tracee: Tracee,
        space: &mut Space,
        call: Syscall,
        interrupted: Option<Self>,
    ) -> io::Result<Option<Self>> {
        if let Some(mut wait) = interrupted.filter(|wait| wait.call == call) {
            wait.shorten(tracee, space)?;
            return Ok(Some(wait));
        }
        let limit = match call.number {
            libc::SYS_epoll_wait | libc::SYS_epoll_pwait => Limit::Milliseconds(3),
            libc::SYS_epoll_pwait2 | libc::SYS_semtimedop => Limit::Timespec(3),
            libc::SYS_rt_sigtimedwait => Limit::Timespec(2),
            libc::SYS_io_getevents => Limit::Timespec(4),
            libc::SYS_semop => Limit::None,
            _ => return Ok(None),
        };
        Ok(Some(Self {
            call,
            limit,
            began: Instant::now(),
            replaced: None,
        }))
    }

    fn shorten(&mut self, tracee: Tracee, space: &mut Space) -> io::Result<()> {
        let mut registers = Registers::of(tracee)?;
        let (arguments, spent) = (self.call.arguments, self.began.elapsed());
        let (index, value) = match self.limit {
            Limit::Milliseconds(index) if arguments[index] as i32 > 0 => {
                let limit = u64::from(arguments[index] as u32);
                (index, limit.saturating_sub(spent.as_millis() as u64))
            }
            Limit::Timespec(index) if arguments[index] != 0 => {
                let [seconds, nanoseconds] =
                    space.read_words(tracee, RunAddress(arguments[index]))?;
                let limit =
                    Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanoseconds));
                let left = timespec(limit.saturating_sub(spent));
                let copy = registers.scratch(size_of_val(&left));
                space.write_words(tracee, copy, left)?;
                (index, copy.0)
            }
            _ => return Ok(()),
        };
        registers.set_argument(index, value);
        self.replaced = Some(index);
        registers.store(tracee)
    }

    /// At the exit from the call. Returns the wait if it may be restarted.
    pub(super) fn exit(mut self, tracee: Tracee, result: i64) -> io::Result<Option<Self>> {
        let interrupted = result == -i64::from(libc::EINTR);
        if interrupted || self.replaced.is_some() {
            let mut registers = Registers::of(tracee)?;
            if let Some(index) = self.replaced.take() {
                registers.set_argument(index, self.call.arguments[index]);
            }
            if interrupted {
                registers.set_result(-ERESTARTNOHAND);
                // Only the signal path knows that result, and another thread may take the signal.
                tracee.interrupt()?;
            }
            registers.store(tracee)?;
        }
        Ok(interrupted.then_some(self))
    }
}
