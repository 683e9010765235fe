//! One process's memory: where the image lies in it, and the traps there.
//!
//! Nothing records which traps a process still holds. A trap at a site is ours, and putting the
//! byte back twice does no harm, so racing threads and forked copies need no bookkeeping.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use address::{FileOffset, RunAddress};
use nix::libc;

use super::sites::{Site, Sites, span};
use super::x86_64::{PAGE_BYTES, SYSCALL, TRAP, is_in_user_half};
use crate::image::{EVERYWHERE, Region, Regions};
use crate::procfs;
use crate::ptrace::Tracee;

const PLACES_CHECKED: usize = 64;

/// Each method takes a stopped thread of the process, since its leader may be gone.
#[derive(Default)]
pub(super) struct Space {
    /// A region lasts until it is unmapped: code that is moved onto huge pages in place is no
    /// longer the file's, but still has our traps.
    regions: Regions,
    /// With the thread that it was opened through.
    memory: Option<(Tracee, File)>,
    syscall_instruction: Option<RunAddress>,
}

impl Space {
    pub(super) fn forked(&self) -> Self {
        Self {
            regions: self.regions.clone(),
            ..Self::default()
        }
    }

    /// `/proc/PID/mem`, which writes even to read-only pages, by giving the process its own copy.
    /// Since Linux 7.1, by default, it does so only while that very thread lives and is traced.
    pub(super) fn memory(&mut self, tracee: Tracee) -> io::Result<&File> {
        self.memory.take_if(|(thread, _)| *thread != tracee);
        let open = || {
            File::options()
                .read(true)
                .write(true)
                .open(format!("/proc/{}/mem", tracee.id()))
        };
        match &mut self.memory {
            Some((_, memory)) => Ok(memory),
            unopened => Ok(&unopened.insert((tracee, open()?)).1),
        }
    }

    pub(super) fn has_code_in(&self, addresses: &Range<RunAddress>) -> bool {
        let overlaps =
            |it: &Region| it.addresses.start < addresses.end && addresses.start < it.addresses.end;
        self.regions.0.iter().any(overlaps)
    }

    /// Whether a trap is missing, judging by a few places. Unmapped code has lost nothing.
    pub(super) fn has_lost_traps(&mut self, tracee: Tracee, sites: &Sites) -> bool {
        self.regions.0.clone().iter().any(|region| {
            let offsets =
                region.offset..region.offset + (region.addresses.end - region.addresses.start);
            sites.some_unentered(offsets, PLACES_CHECKED).any(|site| {
                let (address, mut byte) =
                    (region.addresses.start + (site.offset - region.offset), [0]);
                let read = self
                    .memory(tracee)
                    .and_then(|it| it.read_exact_at(&mut byte, address.0));
                read.is_ok() && byte != [TRAP]
            })
        })
    }

    pub(super) fn read_words<const N: usize>(
        &mut self,
        tracee: Tracee,
        address: RunAddress,
    ) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.memory(tracee)?
            .read_exact_at(words.as_flattened_mut(), address.0)?;
        Ok(words.map(u64::from_ne_bytes))
    }

    pub(super) fn write_words<const N: usize>(
        &mut self,
        tracee: Tracee,
        address: RunAddress,
        words: [u64; N],
    ) -> io::Result<()> {
        self.memory(tracee)?
            .write_all_at(words.map(u64::to_ne_bytes).as_flattened(), address.0)
    }

    pub(super) fn regions(&self) -> &Regions {
        &self.regions
    }

    pub(super) fn file_offset(&self, address: RunAddress) -> Option<FileOffset> {
        self.regions.file_offset(address)
    }

    pub(super) fn forget(&mut self, gone: &Range<RunAddress>) {
        self.regions.forget(gone);
    }

    /// Looks for the image's code within `addresses`, notes where it lies, and returns that.
    pub(super) fn survey(
        &mut self,
        tracee: Tracee,
        sites: &Sites,
        addresses: &Range<RunAddress>,
    ) -> io::Result<Vec<Region>> {
        let mappings = match procfs::maps(tracee.id()) {
            // A helper program that we may run but not read is no reason to give up.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(Vec::new()),
            read => read?,
        };
        let found: Vec<Region> = mappings
            .into_iter()
            .filter(|mapping| mapping.executable && mapping.private)
            .filter_map(|m| {
                Region {
                    addresses: m.addresses,
                    offset: m.file_offset + sites.start_of(m.file)?,
                }
                .clipped(addresses)
            })
            .collect();
        for region in &found {
            self.regions.insert(region.addresses.clone(), region.offset);
        }
        Ok(found)
    }

    /// Sets a trap on each site within `addresses` that nobody has entered yet.
    pub(super) fn plant(
        &mut self,
        tracee: Tracee,
        sites: &mut Sites,
        addresses: &Range<RunAddress>,
    ) -> io::Result<()> {
        let found = self.survey(tracee, sites, addresses)?;
        sites.loaded |= !found.is_empty();
        for region in found {
            patch(self.memory(tracee)?, &region, sites, |site, byte| {
                if byte == site.original && !site.entered {
                    TRAP
                } else {
                    byte
                }
            })?;
        }
        Ok(())
    }

    /// Takes every trap out. Other threads may run meanwhile: only the traps' bytes change.
    pub(super) fn clear(&mut self, tracee: Tracee, sites: &Sites) -> io::Result<()> {
        self.survey(tracee, sites, &EVERYWHERE)?;
        for region in self.regions.0.clone() {
            let restore = |site: &Site, byte| if byte == TRAP { site.original } else { byte };
            match patch(self.memory(tracee)?, &region, sites, restore) {
                // Another thread has just unmapped it.
                Err(error) if error.raw_os_error() == Some(libc::EIO) => {}
                patched => patched?,
            }
        }
        Ok(())
    }

    /// The address of some system call instruction. The search starts at the top, where the vDSO is.
    pub(super) fn syscall_instruction(&mut self, tracee: Tracee) -> io::Result<RunAddress> {
        let still_there = |memory: &File, address: RunAddress| {
            let mut bytes = [0; SYSCALL.len()];
            memory.read_exact_at(&mut bytes, address.0).is_ok() && bytes == SYSCALL
        };
        if let Some(known) = self.syscall_instruction
            && still_there(self.memory(tracee)?, known)
        {
            return Ok(known);
        }
        let mut page = [0; PAGE_BYTES];
        let code = procfs::maps(tracee.id())?
            .into_iter()
            .rev()
            .filter(|m| m.executable);
        // The vsyscall page, in the kernel's half, only pretends to hold code.
        let code = code.filter(|mapping| is_in_user_half(mapping.addresses.start));
        let extents = code.map(|mapping| mapping.addresses.start.0..mapping.addresses.end.0);
        for start in extents.flat_map(|extent| extent.step_by(PAGE_BYTES)) {
            if self.memory(tracee)?.read_exact_at(&mut page, start).is_ok()
                && let Some(at) = page
                    .windows(SYSCALL.len())
                    .position(|bytes| bytes == SYSCALL)
            {
                return Ok(*self
                    .syscall_instruction
                    .insert(RunAddress(start) + at as u64));
            }
        }
        // Only a process that is dying has no vDSO, no C library and no system call of its own.
        Err(io::Error::from_raw_os_error(libc::ESRCH))
    }
}

/// Replaces the byte at each site of `region`, with one read and at most one write a batch.
fn patch(
    memory: &File,
    region: &Region,
    sites: &Sites,
    replacement: impl Fn(&Site, u8) -> u8,
) -> io::Result<()> {
    let length = region.addresses.end - region.addresses.start;
    let mut code = Vec::new();
    for batch in sites.batches(region.offset..region.offset + length) {
        let span = span(batch);
        let address = region.addresses.start + (span.start - region.offset);
        code.resize((span.end - span.start) as usize, 0);
        memory.read_exact_at(&mut code, address.0)?;
        let mut changed = false;
        for site in batch {
            let byte = &mut code[(site.offset - span.start) as usize];
            let new = replacement(site, *byte);
            changed |= std::mem::replace(byte, new) != new;
        }
        if changed {
            memory.write_all_at(&code, address.0)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use nix::unistd::gettid;

    use super::*;

    #[test]
    fn memory_is_never_reached_through_a_thread_that_has_ended() {
        let opened_by_this_thread = |space: &mut Space| {
            let file = space.memory(Tracee::seized(gettid())).unwrap().as_raw_fd();
            let path = std::fs::read_link(format!("/proc/self/fd/{file}")).unwrap();
            assert_eq!(path.to_str().unwrap(), format!("/proc/{}/mem", gettid()));
        };
        let mut space = Space::default();
        std::thread::scope(|scope| drop(scope.spawn(|| opened_by_this_thread(&mut space))));
        opened_by_this_thread(&mut space);
    }
}
