//! Keeps the program's own use of SIGTRAP intact.
//!
//! A trap raises SIGTRAP by force: if the thread blocks that signal or the process ignores it, the
//! kernel unblocks it and resets its action before we hear of anything. That happens whenever a
//! function is first entered inside a SIGTRAP handler, or in a thread that blocks all signals.
//! So we track the mask and the action, and put them back. ptrace can set a mask, but for the
//! action the thread itself must be made to call `rt_sigaction`.

use std::io;

use nix::libc;

use super::space::Space;
use super::x86_64::{Action, Registers};
use crate::ptrace::{Tracee, signal_bit};

pub(super) const TRAP_BIT: u64 = signal_bit(libc::SIGTRAP);
/// The last argument of `rt_sigaction`.
pub(super) const SIGSET_BYTES: u64 = 8;

/// A call of `rt_sigaction` that a thread is making for us, and the state to return it to.
pub(super) struct Repair {
    registers: Registers,
    mask: u64,
    action: Action,
}

impl Repair {
    /// Sets the call up; it runs once the thread is resumed. All signals are blocked meanwhile,
    /// so one that is passed to the thread now goes back into its queue, details and all.
    pub(super) fn begin(
        tracee: Tracee,
        space: &mut Space,
        action: Action,
        registers: Registers,
        mask: u64,
    ) -> io::Result<Self> {
        let copy = registers.scratch(size_of::<Action>());
        space.write_words(tracee, copy, action.to_words())?;
        let arguments = [libc::SIGTRAP as u64, copy.0, 0, SIGSET_BYTES];
        let instruction = space.syscall_instruction(tracee)?;
        registers
            .calling(instruction, libc::SYS_rt_sigaction, &arguments)
            .store(tracee)?;
        tracee.set_signal_mask(u64::MAX)?;
        Ok(Self {
            registers,
            mask,
            action,
        })
    }

    /// At the exit from the call. Starts over if another thread has chosen a new action since.
    pub(super) fn finish(
        self,
        tracee: Tracee,
        space: &mut Space,
        wanted: Action,
    ) -> io::Result<Option<Self>> {
        if wanted != self.action {
            return Self::begin(tracee, space, wanted, self.registers, self.mask).map(Some);
        }
        self.registers.store(tracee)?;
        tracee.set_signal_mask(self.mask)?;
        // The registers may be those of an interrupted call, which only the signal path restarts.
        tracee.interrupt()?;
        Ok(None)
    }
}
