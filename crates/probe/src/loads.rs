//! The files whose code a run maps, at its start or later, in any of its processes.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::attach::attach;
use crate::ptrace::{self, Event, Tracee};
use crate::{Error, launch, procfs};

/// The files that one process had mapped at one time, each with the bytes of its code in memory.
pub type Mapped = BTreeMap<PathBuf, u64>;

/// Runs `command` supervised. Each set of files is given once, with the most bytes that were seen.
pub fn loads(command: Command, timeout: Duration) -> Result<(ExitStatus, Vec<Mapped>), Error> {
    let (status, _, seen) = launch::supervise(command, timeout, |held| match attach(held)? {
        Some(first) => follow(first).map_err(Error::system("follow the program")),
        None => Ok(Vec::new()),
    })?;
    Ok((status, seen))
}

fn follow(first: Tracee) -> io::Result<Vec<Mapped>> {
    let mut seen = BTreeMap::<Vec<PathBuf>, Mapped>::new();
    let mut look = |tracee| {
        let now = mapped(tracee)?;
        let most = seen.entry(now.keys().cloned().collect()).or_default();
        for (file, bytes) in now {
            let most = most.entry(file).or_default();
            *most = bytes.max(*most);
        }
        io::Result::Ok(())
    };
    let (mut tracee, mut event, mut living) = (first, Event::Exec, HashSet::new());
    loop {
        match event {
            Event::Ended(_) if tracee == first => break,
            Event::Ended(_) => _ = living.remove(&tracee),
            Event::Exec | Event::Exiting => look(tracee)?,
            // A plugin may be closed again long before the end.
            Event::Syscall if is_mapping_code(tracee) => look(tracee)?,
            _ => _ = living.insert(tracee),
        }
        ptrace::unless_vanished(match event {
            Event::Signal(signal) => tracee.resume(signal),
            Event::Nothing | Event::Ended(_) | Event::GroupStop(_) => tracee.pass(event),
            _ => tracee.resume(0),
        })?;
        (tracee, event) = ptrace::wait(-1, 0)?;
    }
    living.into_iter().try_for_each(&mut look)?;
    Ok(seen.into_values().collect())
}

fn mapped(tracee: Tracee) -> io::Result<Mapped> {
    let mut files = Mapped::new();
    for mapping in procfs::smaps_if_readable(tracee.id())? {
        if mapping.executable && mapping.name.is_absolute() {
            *files.entry(mapping.name).or_default() += mapping.resident_bytes;
        }
    }
    Ok(files)
}

#[cfg(target_arch = "x86_64")]
use crate::trace::is_mapping_code;

#[cfg(not(target_arch = "x86_64"))]
fn is_mapping_code(_: Tracee) -> bool {
    false
}
