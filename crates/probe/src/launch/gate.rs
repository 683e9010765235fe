//! Holds a child between `fork` and `exec`, so that an observer misses nothing.
//!
//! `Command::spawn` returns only after `exec`, so the observer has a thread of its own. The child
//! sends it its process id over a socket and waits for one byte in reply.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::{Pid, getpid};

use super::companion::{HERALD, Herald};
use super::keeper::Keeper;
use crate::Error;
use crate::signals::Inherited;

/// A child that is about to call `exec`. Unless it is released, it exits instead.
pub(crate) struct Held {
    pid: Pid,
    gate: UnixStream,
    herald: Option<Herald>,
}

impl Held {
    pub(crate) fn pid(&self) -> Pid {
        self.pid
    }

    pub(crate) fn release(mut self) -> Result<(), Error> {
        let start = Instant::now();
        let written = self.gate.write_all(&[1]);
        // It fails only if the companion has panicked, which its caller learns.
        let _ = self.herald.take().map(|it| it.send((self.pid, start)));
        match written {
            // It was killed while it waited, as its exit status will tell.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::system("release the program")),
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing would not do: every child forked meanwhile holds a copy of this end.
        let _ = self.gate.shutdown(Shutdown::Write);
    }
}

/// Starts `command`, and runs `observer` in a new thread and `meanwhile` in this one.
/// `meanwhile` is given our direct child, which is the keeper if there is one.
pub(super) fn spawn<T: Send, R>(
    mut command: Command,
    keeper: Option<Keeper>,
    observer: impl FnOnce(Held) -> Result<T, Error> + Send,
    meanwhile: impl FnOnce(Pid) -> R,
) -> Result<(R, Result<T, Error>), Error> {
    let (mut gate, childs_end) = UnixStream::pair().map_err(Error::system("create a socket"))?;
    let childs_end = Arc::new(childs_end);
    let (inherited, herald) = (Inherited::take(), HERALD.take());
    let in_child = Arc::clone(&childs_end);
    let before_exec = move || {
        let stopwatch = keeper.map(Keeper::fork_program).transpose()?;
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        inherited.restore();
        crate::descriptors::restore_limit();
        wait_at_gate(&in_child);
        match stopwatch {
            Some(stopwatch) => stopwatch.start(),
            None => prctl::set_pdeathsig(None)?,
        }
        Ok(())
    };
    // SAFETY: the closure makes only system calls: it neither allocates nor takes a lock.
    unsafe { command.pre_exec(before_exec) };

    thread::scope(|scope| {
        let greet_and_observe = move || {
            let mut pid = [0; 4];
            gate.read_exact(&mut pid)
                .map_err(Error::system("hear from the program"))?;
            observer(Held {
                pid: Pid::from_raw(i32::from_ne_bytes(pid)),
                gate,
                herald,
            })
        };
        let observing = thread::Builder::new()
            .name("observer".into())
            .spawn_scoped(scope, greet_and_observe)
            .map_err(Error::system("start a thread"))?;
        let spawned = command
            .spawn()
            .map(|child| Pid::from_raw(child.id().cast_signed()));
        // Wakes the observer if the child never came as far as the gate.
        let _ = childs_end.shutdown(Shutdown::Write);
        let program = command.get_program().into();
        // The command holds copies of the program's streams, whose readers wait for their end.
        drop(command);
        let result = spawned
            .map(meanwhile)
            .map_err(|source| Error::Spawn { program, source });
        let observed = observing
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok((result?, observed))
    })
}

fn wait_at_gate(mut gate: &UnixStream) {
    let greeted = gate.write_all(&getpid().as_raw().to_ne_bytes());
    if greeted.and_then(|()| gate.read_exact(&mut [0])).is_err() {
        // SAFETY: ends the forked child without running the parent's exit handlers.
        unsafe { libc::_exit(127) }
    }
}
