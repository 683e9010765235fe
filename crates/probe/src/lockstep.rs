//! Runs several programs in turns of a few milliseconds, on one core.
//!
//! A virtual machine's speed can change by half from one second to the next, with the load on its
//! host. Programs that take such short turns all meet the same speeds, so their CPU times can be
//! compared far more finely than those of runs that follow each other.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::process::{Command, ExitStatus};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::Error;
use crate::launch::{self, Held};

/// Long against the time that caches take to fill again, and short against changes of speed.
const TURN_MILLISECONDS: i32 = 20;

/// What the threads share that each call [`run`](Self::run).
#[derive(Debug)]
pub struct Lockstep {
    core: CpuSet,
    /// The tickets given out, and those served. A plain lock would not go round in order.
    tickets: Mutex<(u64, u64)>,
    served: Condvar,
}

struct Turn<'a>(&'a Lockstep);

impl Lockstep {
    /// On the core that this thread is on.
    pub fn new() -> Result<Self, Error> {
        let mut core = CpuSet::new();
        (sched_getcpu().and_then(|number| core.set(number)))
            .map_err(Error::system("choose a core"))?;
        Ok(Self {
            core,
            tickets: Mutex::default(),
            served: Condvar::new(),
        })
    }

    /// Runs `command` supervised, and returns its CPU time. `timeout` includes the others' turns.
    pub fn run(
        &self,
        command: Command,
        timeout: Duration,
    ) -> Result<(ExitStatus, Duration), Error> {
        let (status, usage, ()) =
            launch::supervise(command, timeout, |held| self.take_turns(held))?;
        Ok((status, usage.cpu))
    }

    fn take_turns(&self, held: Held) -> Result<(), Error> {
        let program = held.pid();
        let handle = handle_of(program).map_err(Error::system("watch the program"))?;
        sched_setaffinity(program, &self.core)
            .map_err(Error::system("keep the program on one core"))?;
        let mut turn = self.await_turn();
        held.release()?;
        while !ends_within(&handle, TURN_MILLISECONDS) {
            // These fail only if it has just ended.
            let _ = killpg(program, Signal::SIGSTOP);
            drop(turn);
            turn = self.await_turn();
            if !ends_within(&handle, 0) {
                let _ = killpg(program, Signal::SIGCONT);
            }
        }
        Ok(())
    }

    fn await_turn(&self) -> Turn<'_> {
        let mut tickets = self.tickets.lock().expect("no holder panics");
        let own = tickets.0;
        tickets.0 += 1;
        drop(self.served.wait_while(tickets, |tickets| tickets.1 < own));
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.tickets.lock().expect("no holder panics").1 += 1;
        self.0.served.notify_all();
    }
}

fn handle_of(process: Pid) -> nix::Result<OwnedFd> {
    // SAFETY: the call takes no pointer, and returns a new descriptor.
    unsafe {
        let handle = Errno::result(libc::syscall(libc::SYS_pidfd_open, process.as_raw(), 0))?;
        Ok(OwnedFd::from_raw_fd(handle as RawFd))
    }
}

fn ends_within(process: &OwnedFd, milliseconds: i32) -> bool {
    let mut watched = libc::pollfd {
        fd: process.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: the pointer is to one live value.
    unsafe { libc::poll(&raw mut watched, 1, milliseconds) > 0 }
}
