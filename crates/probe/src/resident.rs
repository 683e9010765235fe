//! How much of an image's code a run brings into its address space.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::attach::attach;
use crate::procfs::{self, FileId};
use crate::ptrace::{self, Event, Tracee};
use crate::{Error, image, launch};

/// What [`resident_code`] found.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Resident {
    /// How the first process ended.
    pub status: ExitStatus,
    /// The largest size over the processes that had the image mapped when they ended, if any did.
    pub bytes: Option<u64>,
}

/// Runs `command` supervised, and reads the resident size of `image`'s executable mappings just
/// before each process exits. Needs ptrace, but changes no byte of the program.
pub fn resident_code(command: Command, image: &Path, timeout: Duration) -> Result<Resident, Error> {
    let file = image::open_regular(image).map_err(Error::file(image))?;
    let image = image::identify(&file).map_err(Error::file(image))?;
    let (status, _, bytes) = launch::supervise(command, timeout, |held| {
        let Some(first) = attach(held)? else {
            return Ok(None);
        };
        follow(first, image).map_err(Error::system("follow the program"))
    })?;
    Ok(Resident { status, bytes })
}

fn follow(first: Tracee, image: FileId) -> io::Result<Option<u64>> {
    let mut largest = None;
    let mut living = HashSet::new();
    let (mut tracee, mut event) = (first, Event::Exec);
    loop {
        match event {
            // The rest, such as a server that a script left running, are about to be killed.
            Event::Ended(_) if tracee == first => {
                return living
                    .iter()
                    .try_fold(largest, |most, &t| Ok(most.max(size(t, image)?)));
            }
            Event::Ended(_) => _ = living.remove(&tracee),
            // Which thread is the last cannot be known yet, so each one is asked.
            Event::Exiting => largest = largest.max(size(tracee, image)?),
            _ => _ = living.insert(tracee),
        }
        ptrace::unless_vanished(tracee.pass(event))?;
        (tracee, event) = ptrace::wait(-1, 0)?;
    }
}

fn size(tracee: Tracee, image: FileId) -> io::Result<Option<u64>> {
    let mappings = match procfs::smaps(tracee.id()) {
        Err(e) if ptrace::vanished(&e) || e.kind() == io::ErrorKind::PermissionDenied => Vec::new(),
        read => read?,
    };
    let code = mappings
        .iter()
        .filter(|mapping| mapping.file == image && mapping.executable);
    Ok(code
        .map(|mapping| mapping.resident_bytes)
        .reduce(|sum, bytes| sum + bytes))
}
