//! First-entry tracing by one-shot breakpoints. Built for x86-64 only.
//!
//! Whenever a process maps the image as code, a trap replaces the first byte of every function not
//! yet entered. A thread that runs into one stops; we note the function, put the byte back, and
//! step the thread back onto it. A function thus costs one stop, however often it runs.
//!
//! Threads also stop at system calls. That is how we see a library the moment it is mapped, before
//! its IFUNC resolvers run, and how we know the state of SIGTRAP before a trap disturbs it.
//!
//! | module | its job |
//! |---|---|
//! | `tracer` | the event loop: threads, processes, and letting survivors go |
//! | `thread` | what one thread's traps, signals and system calls mean |
//! | `sites`, `space` | the breakpoints of the file, and of one address space |
//! | `sigtrap` | undoing what a trap does to the program's own SIGTRAP |
//! | `seccomp` | which system calls of ours the program's filter would let pass |
//! | `waits` | resuming the waits that only tracing interrupts |
//! | `ticker`, `pause` | pausing running threads at regular times |
//! | `job` | suspending ourselves along with the program |
//! | `x86_64` | the trap instruction, page size, registers and calling convention |

mod job;
mod one_core;
mod pause;
mod seccomp;
mod sigtrap;
mod sites;
mod space;
mod thread;
mod ticker;
mod tracer;
mod waits;
mod x86_64;

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nix::unistd::Pid;

use crate::attach::attach;
use crate::sampling::Trap;
use crate::signals::{self, Caught};
use crate::{Denial, Entries, Error, Mode, Pauses, launch};
use sites::Sites;
use tracer::Tracer;
pub(crate) use x86_64::{is_mapping_code, watch_instructions};

pub(crate) fn record<T: Send>(
    command: Command,
    images: &[&Path],
    (file_offsets, again_from): (&[u64], Option<u64>),
    mode: Mode,
    pauses: Option<Pauses>,
    before_exec: impl FnOnce(Pid) -> T + Send,
) -> Result<(Entries, Vec<Trap>, T), Error> {
    let mut sites = Sites::read(images, file_offsets)?;
    sites.again_from = again_from.map(address::FileOffset);
    let foreground = mode == Mode::Foreground;
    let _caught = foreground.then(|| Caught::new(&signals::SUSPENDING));
    let (status, attached) = launch::observe(command, mode, |held| {
        let attached = before_exec(held.pid());
        let Some(first) = attach(held)? else {
            return Ok((None, attached));
        };
        let status = Tracer::new(first, &mut sites, foreground)
            .with_pauses(pauses)
            .and_then(Tracer::run)
            .map_err(explain)?;
        Ok((Some(status), attached))
    })?;
    let entries = Entries {
        times: sites
            .traps
            .iter()
            .map(|trap| Duration::from_nanos(trap.time))
            .collect(),
        order: sites.order,
        return_offsets: (sites.return_offsets.iter())
            .map(|offset| offset.map(|offset| offset.0))
            .collect(),
        image_loaded: sites.loaded,
        outlived: sites.outlived,
        lost_breakpoints: sites.lost,
        missed_pauses: sites.unpaused,
        status,
    };
    Ok((entries, sites.traps, attached))
}

fn explain(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::PermissionDenied => Error::PtraceDenied {
            reason: Denial::MemoryClosed,
        },
        _ => Error::system("trace the program")(error),
    }
}
