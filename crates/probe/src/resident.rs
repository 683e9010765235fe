//! How much of an image a run brings into its address space.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::attach::attach;
use crate::procfs::{self, FileId, Mapping};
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

/// The most bytes of one image that any process had in memory when it ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct InImage {
    /// Of its executable mappings.
    pub code: u64,
    /// Of all that its segments span.
    pub with_data: u64,
}

/// Runs `command` supervised, and reads the resident size of `image`'s executable mappings just
/// before each process exits. Needs ptrace, but changes no byte of the program.
pub fn resident_code(command: Command, image: &Path, timeout: Duration) -> Result<Resident, Error> {
    let (status, images) = resident_images(command, &[(image, 0)], timeout)?;
    let bytes = images[0].map(|it| it.code);
    Ok(Resident { status, bytes })
}

/// The same for each of several images. Each comes with the bytes that it spans in memory, by
/// which its zero-filled data is told from whatever follows that.
#[doc(hidden)]
pub fn resident_images(
    command: Command,
    images: &[(&Path, u64)],
    timeout: Duration,
) -> Result<(ExitStatus, Vec<Option<InImage>>), Error> {
    let identify = |&(path, span): &(&Path, u64)| {
        let file = image::open_regular(path).and_then(|file| image::identify(&file));
        Ok(Image {
            file: file.map_err(Error::file(path))?,
            span,
            largest: None,
        })
    };
    let mut images: Vec<_> = images.iter().map(identify).collect::<Result<_, Error>>()?;
    let (status, ..) = launch::supervise(command, timeout, |held| match attach(held)? {
        Some(first) => follow(first, &mut images).map_err(Error::system("follow the program")),
        None => Ok(()),
    })?;
    Ok((status, images.iter().map(|image| image.largest).collect()))
}

struct Image {
    file: FileId,
    span: u64,
    largest: Option<InImage>,
}

fn follow(first: Tracee, images: &mut [Image]) -> io::Result<()> {
    let mut read = |tracee: Tracee| {
        let mappings = procfs::smaps_if_readable(tracee.id())?;
        images.iter_mut().for_each(|image| image.note(&mappings));
        Ok(())
    };
    let mut living = HashSet::new();
    let (mut tracee, mut event) = (first, Event::Exec);
    loop {
        match event {
            // The rest, such as a server that a script left running, are about to be killed.
            Event::Ended(_) if tracee == first => return living.into_iter().try_for_each(read),
            Event::Ended(_) => _ = living.remove(&tracee),
            // Which thread is the last cannot be known yet, so each one is asked.
            Event::Exiting => read(tracee)?,
            _ => _ = living.insert(tracee),
        }
        ptrace::unless_vanished(tracee.pass(event))?;
        (tracee, event) = ptrace::wait(-1, 0)?;
    }
}

impl Image {
    fn note(&mut self, mappings: &[Mapping]) {
        let own = || mappings.iter().filter(|it| it.file == self.file);
        let Some(first) = own().next().filter(|_| own().any(|it| it.executable)) else {
            return;
        };
        let code = own()
            .filter(|it| it.executable)
            .map(|it| it.resident_bytes)
            .sum();
        let span = first.addresses.start..first.addresses.start + self.span;
        let zeros = (mappings.iter())
            .filter(|it| it.file != self.file && span.contains(&it.addresses.start))
            .map(|it| it.resident_bytes.min(span.end - it.addresses.start));
        let with_data = own().map(|it| it.resident_bytes).chain(zeros).sum();
        let most = self.largest.get_or_insert_default();
        (most.code, most.with_data) = (most.code.max(code), most.with_data.max(with_data));
    }
}
