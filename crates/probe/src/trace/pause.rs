//! Pauses one running thread, in such a way that it cannot tell.
//!
//! Our request may cross with a system call of the thread's. That call would then see a pending
//! signal, and might write only half its bytes. So the thread makes a harmless call in its place,
//! which uses up the request, and then starts its own again.

use std::io;
use std::os::unix::fs::FileExt;

use address::RunAddress;
use nix::libc;

use super::sites::Sites;
use super::space::Space;
use super::x86_64::{self, Registers, TRAP};
use crate::pauses::Paused;
use crate::ptrace::Tracee;

pub(super) const HARMLESS_CALL: i64 = libc::SYS_getpid;

/// A system call that is put off, with the registers at its entry.
pub(super) struct PutOff(Registers);

impl PutOff {
    pub(super) fn begin(tracee: Tracee) -> io::Result<Self> {
        let registers = Registers::of(tracee)?;
        registers.entering(HARMLESS_CALL).store(tracee)?;
        Ok(Self(registers))
    }

    /// At the exit from the harmless call.
    pub(super) fn finish(self, tracee: Tracee) -> io::Result<()> {
        self.0.before_entry().store(tracee)
    }
}

/// Shows the thread, unless it is in the middle of a system call or of one of our traps.
pub(super) fn show(
    tracee: Tracee,
    space: &mut Space,
    sites: &Sites,
    look: &mut dyn FnMut(Paused),
) -> io::Result<()> {
    let registers = Registers::of(tracee)?;
    let regions = space.regions().clone();
    let Some(previous) = registers.trap_address().filter(|_| !regions.0.is_empty()) else {
        return Ok(());
    };
    let (memory, mut byte) = (space.memory(tracee)?, [0]);
    let is_site = |offset| sites.original(offset).is_some();
    if regions.file_offset(previous).is_some_and(is_site)
        && memory.read_exact_at(&mut byte, previous.0).is_ok()
        && byte == [TRAP]
    {
        return Ok(());
    }
    let mut read = |address, buffer: &mut [u8]| {
        let is_read = memory.read_exact_at(buffer, address).is_ok();
        if let Some(start) = regions.file_offset(RunAddress(address)) {
            for site in sites.batches(start..start + buffer.len() as u64).flatten() {
                buffer[(site.offset - start) as usize] = site.original;
            }
        }
        is_read
    };
    let code = regions
        .0
        .iter()
        .map(|it| (it.addresses.start.0..it.addresses.end.0, it.offset.0));
    look(registers.shown(x86_64::vectors(tracee)?, code.collect(), &mut read));
    Ok(())
}
