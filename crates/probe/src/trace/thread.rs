//! What one thread's traps, signals and system calls mean.

use std::cell::RefCell;
use std::ffi::c_int;
use std::io;
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use address::RunAddress;
use nix::libc;
use nix::sys::ptrace::getsiginfo;

use super::pause::PutOff;
use super::seccomp::Permitted;
use super::sigtrap::{Repair, SIGSET_BYTES, TRAP_BIT};
use super::sites::Sites;
use super::space::Space;
use super::waits::{self, Wait};
use super::x86_64::{Action, Registers, Syscall, SyscallStop, TRAP, whole_pages};
use crate::image::EVERYWHERE;
use crate::procfs::Status;
use crate::ptrace::Tracee;

/// What the threads of a process share.
pub(super) struct Process {
    pub id: i32,
    pub space: Space,
    /// The action for SIGTRAP that the program believes it has.
    pub action: Action,
    /// Its traps are out for good.
    pub cleared: bool,
    /// By the filters that any of its threads has set.
    pub permitted: Permitted,
}

pub(super) struct Thread {
    tracee: Tracee,
    pub process: Rc<RefCell<Process>>,
    /// Whether the program believes that this thread blocks SIGTRAP.
    trap_blocked: bool,
    call: Option<Syscall>,
    /// The handler that the current `rt_sigaction` should report as the old one.
    former_handler: Option<u64>,
    wait: Option<Wait>,
    repair: Option<Repair>,
    /// We have asked it to pause, and it has not stopped since.
    pub is_asked: bool,
    pub is_suspended: bool,
    put_off: Option<PutOff>,
}

/// What a SIGTRAP turned out to be.
pub(super) enum Trap {
    /// Dealt with: resume the thread with this signal, or 0.
    Handled(c_int),
    /// The program's own, on its way to the program's handler.
    ForHandler,
}

impl Thread {
    pub(super) fn new(tracee: Tracee, process: Rc<RefCell<Process>>, status: &Status) -> Self {
        let trap_blocked = status.blocked & TRAP_BIT != 0;
        let (call, former_handler, wait, repair) = (None, None, None, None);
        Self {
            tracee,
            process,
            trap_blocked,
            call,
            former_handler,
            wait,
            repair,
            is_asked: false,
            is_suspended: false,
            put_off: None,
        }
    }

    fn is_repairing(&self) -> bool {
        self.repair.is_some()
    }

    /// Whether it is making a system call of ours.
    pub(super) fn is_borrowed(&self) -> bool {
        self.is_repairing() || self.put_off.is_some()
    }

    /// Asks it to pause, if it is running its own code. Returns false if its filter forbids that.
    pub(super) fn ask_to_pause(&mut self) -> bool {
        let is_permitted = self.process.borrow().permitted.pause;
        if is_permitted
            && self.call.is_none()
            && !(self.is_borrowed() || self.is_asked || self.is_suspended)
        {
            self.is_asked = self.tracee.interrupt().is_ok();
        }
        is_permitted
    }

    /// Whether it could run into a trap that resets the action, without stopping for us first.
    pub(super) fn may_reset_action(&self) -> bool {
        self.trap_blocked && self.call.is_none()
    }

    /// A trap unblocks its signal at once, and a pause may come before we hear of that trap.
    pub(super) fn note_mask_at_pause(&mut self) -> io::Result<()> {
        let was_blocked = self.trap_blocked;
        self.note_mask()?;
        if was_blocked && !self.trap_blocked {
            self.trap_blocked = Status::of(self.tracee.id())?.pending & TRAP_BIT != 0;
        }
        Ok(())
    }

    fn note_mask(&mut self) -> io::Result<()> {
        if !self.is_repairing() {
            self.trap_blocked = self.tracee.signal_mask()? & TRAP_BIT != 0;
        }
        Ok(())
    }

    pub(super) fn on_syscall(&mut self, was_asked: bool, sites: &mut Sites) -> io::Result<()> {
        if let Some(put_off) = self.put_off.take() {
            return put_off.finish(self.tracee);
        }
        match SyscallStop::of(self.tracee)? {
            SyscallStop::Entry(_) if was_asked => {
                PutOff::begin(self.tracee).map(|it| self.put_off = Some(it))
            }
            SyscallStop::Entry(call) if !self.is_repairing() => self.enter_syscall(call),
            SyscallStop::Exit(result) => self.exit_syscall(result, sites),
            _ => Ok(()),
        }
    }

    fn enter_syscall(&mut self, call: Syscall) -> io::Result<()> {
        let process = &mut *self.process.borrow_mut();
        self.call = Some(call);
        self.wait = Wait::enter(self.tracee, &mut process.space, call, self.wait.take())?;
        let [signal, new, _, set_bytes, ..] = call.arguments;
        if call.number == libc::SYS_rt_sigaction
            && signal as c_int == libc::SIGTRAP
            && set_bytes == SIGSET_BYTES
        {
            self.former_handler = Some(process.action.handler);
            // Noted before the call runs, so that no repair in another thread can undo it.
            // A pointer that we cannot read makes the call fail too.
            if new != 0
                && let Ok(words) = process.space.read_words(self.tracee, RunAddress(new))
            {
                process.action = Action::from_words(words);
            }
        }
        Ok(())
    }

    fn exit_syscall(&mut self, result: i64, sites: &mut Sites) -> io::Result<()> {
        let (tracee, process) = (self.tracee, Rc::clone(&self.process));
        let Process {
            space,
            action,
            cleared,
            permitted,
            ..
        } = &mut *process.borrow_mut();
        if let Some(repair) = self.repair.take() {
            self.repair = repair.finish(tracee, space, *action)?;
            return Ok(());
        }
        let Some(call @ Syscall { number, arguments }) = self.call.take() else {
            return Ok(());
        };
        if result >= 0 {
            *permitted = permitted.after(call, tracee, space);
        }
        if !permitted.restart {
            waits::avoid_restart_syscall(tracee, result)?;
        }
        // One trap under a mask would take the program's handler away, and we could not put it back.
        if !permitted.repair
            && !*cleared
            && ![Action::DEFAULT, Action::IGNORE].contains(&action.handler)
        {
            space.clear(tracee, sites)?;
            (*cleared, sites.lost) = (true, true);
        }
        if let Some(wait) = self.wait.take() {
            self.wait = wait.exit(tracee, result)?;
        }
        let former_handler = self.former_handler.take();
        let pages = |start| whole_pages(RunAddress(start), arguments[1]);
        let makes_code = arguments[2] as c_int & libc::PROT_EXEC != 0 && !*cleared;
        match number {
            libc::SYS_rt_sigprocmask | libc::SYS_rt_sigreturn => self.note_mask()?,
            _ if result < 0 => {}
            libc::SYS_rt_sigaction if arguments[2] != 0 => {
                // Another thread's trap may have reset the action for the moment.
                if let Some(handler) = former_handler.filter(|&handler| handler != Action::DEFAULT)
                {
                    space.write_words(tracee, RunAddress(arguments[2]), [handler])?;
                }
            }
            libc::SYS_mmap if makes_code && arguments[3] as c_int & libc::MAP_ANONYMOUS == 0 => {
                let mapped = pages(result.cast_unsigned());
                space.forget(&mapped);
                space.plant(tracee, sites, &mapped)?;
            }
            libc::SYS_mprotect | libc::SYS_pkey_mprotect if makes_code => {
                space.plant(tracee, sites, &pages(arguments[0]))?;
            }
            // The kernel has dropped the private pages that held our traps.
            libc::SYS_madvise
                if matches!(
                    arguments[2] as c_int,
                    libc::MADV_DONTNEED | libc::MADV_DONTNEED_LOCKED
                ) && !*cleared
                    && space.has_code_in(&pages(arguments[0])) =>
            {
                sites.lost = true;
                space.plant(tracee, sites, &pages(arguments[0]))?;
            }
            libc::SYS_munmap => space.forget(&pages(arguments[0])),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn on_sigtrap(&mut self, sites: &mut Sites) -> io::Result<Trap> {
        let code = getsiginfo(self.tracee.id())?.si_code;
        let (by_trap, by_processor) = (code == libc::SI_KERNEL, code > 0);
        let mut registers = Registers::of(self.tracee)?;
        if let Some(address) = registers.trap_address()
            && self.take_breakpoint(address, &registers, by_trap, sites)?
        {
            registers.jump(address);
            self.undo_forced_signal(registers)?;
            // A SIGTRAP that was already pending has swallowed ours, and is still owed.
            return Ok(Trap::Handled(if by_trap { 0 } else { libc::SIGTRAP }));
        }
        Ok(match self.process.borrow().action.handler {
            Action::IGNORE if !by_processor => Trap::Handled(0),
            Action::IGNORE | Action::DEFAULT => Trap::Handled(libc::SIGTRAP),
            // The program's own trap with the signal blocked is fatal without us too.
            _ if by_processor && self.trap_blocked => Trap::Handled(libc::SIGTRAP),
            _ => Trap::ForHandler,
        })
    }

    /// If the thread ran into a trap of ours at `address`, notes the entry and removes the trap.
    fn take_breakpoint(
        &self,
        address: RunAddress,
        registers: &Registers,
        by_trap: bool,
        sites: &mut Sites,
    ) -> io::Result<bool> {
        let space = &mut self.process.borrow_mut().space;
        if by_trap && space.file_offset(address).is_none() {
            // The code may have been moved, or mapped by a process that shares this memory.
            space.survey(self.tracee, sites, &EVERYWHERE)?;
        }
        let Some(offset) = space.file_offset(address) else {
            return Ok(false);
        };
        let Some(original) = sites.original(offset) else {
            return Ok(false);
        };
        let memory = space.memory(self.tracee)?;
        // A signal that was sent may find the thread here by chance, after a one-byte instruction.
        // But it cannot pass a mask unless a trap forces it, nor a trap that is still in place.
        if !by_trap && !self.trap_blocked {
            let mut byte = [0];
            memory.read_exact_at(&mut byte, address.0)?;
            if byte != [TRAP] {
                return Ok(false);
            }
        }
        if original != TRAP {
            memory.write_all_at(&[original], address.0)?;
        }
        let top = space.read_words(self.tracee, registers.stack_pointer());
        sites.enter(
            offset,
            top.ok()
                .and_then(|[word]| space.file_offset(RunAddress(word))),
        );
        if sites.start_again_at(offset) {
            space.plant(self.tracee, sites, &EVERYWHERE)?;
        }
        Ok(original != TRAP)
    }

    /// Has the thread go on from `registers`, with the mask and the action that it had before.
    fn undo_forced_signal(&mut self, registers: Registers) -> io::Result<()> {
        let handler = self.process.borrow().action.handler;
        if !self.trap_blocked && handler != Action::IGNORE {
            return registers.store(self.tracee);
        }
        let mask = self.tracee.signal_mask()? | if self.trap_blocked { TRAP_BIT } else { 0 };
        // Without a repair, we go on ignoring the signal on the program's behalf.
        if handler != Action::DEFAULT && self.process.borrow().permitted.repair {
            return self.begin_repair(registers, mask);
        }
        self.tracee.set_signal_mask(mask)?;
        registers.store(self.tracee)
    }

    fn begin_repair(&mut self, registers: Registers, mask: u64) -> io::Result<()> {
        let Process { space, action, .. } = &mut *self.process.borrow_mut();
        self.repair = Some(Repair::begin(self.tracee, space, *action, registers, mask)?);
        Ok(())
    }

    /// Readies the process for a SIGTRAP that is [`Trap::ForHandler`]. If another thread's trap
    /// has just reset the action, this thread repairs it first, and the signal comes round again.
    pub(super) fn prepare_handler(&mut self) -> io::Result<()> {
        let may_repair = self.process.borrow().permitted.repair;
        if may_repair && Status::of(self.tracee.id())?.caught & TRAP_BIT == 0 {
            return self.begin_repair(Registers::of(self.tracee)?, self.tracee.signal_mask()?);
        }
        let action = &mut self.process.borrow_mut().action;
        if action.flags as c_int & libc::SA_RESETHAND != 0 {
            action.handler = Action::DEFAULT;
        }
        Ok(())
    }
}
