//! All that the tracer knows about the processor and its system call convention.

use std::io;
use std::ops::Range;
use std::time::Duration;

use address::RunAddress;
use nix::libc::{self, user_regs_struct};
use nix::sys::ptrace;

use crate::pauses::Paused;
use crate::ptrace::Tracee;

/// `int3`.
pub(super) const TRAP: u8 = 0xcc;
/// `syscall`.
pub(super) const SYSCALL: [u8; 2] = [0x0f, 0x05];
pub(super) const PAGE_BYTES: usize = 4096;
/// The bytes below the stack pointer that a function may use without moving it.
const RED_ZONE: u64 = 128;
pub(super) const AUDIT_ARCH: u32 = 0xc000_003e;
/// `orig_rax` of a thread that entered the kernel by an exception or an interrupt.
const NO_SYSCALL: u64 = u64::MAX;

/// What `mmap` and its kin act on, given a page's address and any length.
pub(super) fn whole_pages(start: RunAddress, bytes: u64) -> Range<RunAddress> {
    let rest = PAGE_BYTES as u64 - 1;
    start..RunAddress(start.0.saturating_add(bytes).saturating_add(rest) & !rest)
}

/// The kernel has the addresses whose top bit is set.
pub(super) fn is_in_user_half(address: RunAddress) -> bool {
    address.0.cast_signed() >= 0
}

#[derive(Clone, Copy)]
pub(super) struct Registers(user_regs_struct);

impl Registers {
    pub(super) fn of(tracee: Tracee) -> io::Result<Self> {
        Ok(Self(ptrace::getregs(tracee.id())?))
    }

    pub(super) fn store(&self, tracee: Tracee) -> io::Result<()> {
        Ok(ptrace::setregs(tracee.id(), self.0)?)
    }

    /// Where the trap is, if one was the last instruction. `None` after a system call.
    pub(super) fn trap_address(&self) -> Option<RunAddress> {
        (self.0.orig_rax == NO_SYSCALL).then(|| RunAddress(self.0.rip.wrapping_sub(1)))
    }

    /// At the start of a function, it points to the return address.
    pub(super) fn stack_pointer(&self) -> RunAddress {
        RunAddress(self.0.rsp)
    }

    pub(super) fn jump(&mut self, address: RunAddress) {
        self.0.rip = address.0;
    }

    /// Room for `bytes` where a signal frame would go, so that nothing is lost by writing there.
    pub(super) fn scratch(&self, bytes: usize) -> RunAddress {
        RunAddress(self.0.rsp.wrapping_sub(RED_ZONE + bytes as u64) & !15)
    }

    pub(super) fn set_argument(&mut self, index: usize, value: u64) {
        let user_regs_struct {
            rdi,
            rsi,
            rdx,
            r10,
            r8,
            r9,
            ..
        } = &mut self.0;
        *[rdi, rsi, rdx, r10, r8, r9][index] = value;
    }

    pub(super) fn set_result(&mut self, result: i64) {
        self.0.rax = result.cast_unsigned();
    }

    /// At the entry to a system call, these registers changed to make another.
    pub(super) fn entering(mut self, number: i64) -> Self {
        self.0.orig_rax = number as u64;
        self
    }

    /// At the entry to a system call, the registers just before its instruction.
    pub(super) fn before_entry(self) -> Self {
        let instruction = RunAddress(self.0.rip - SYSCALL.len() as u64);
        self.calling(instruction, self.0.orig_rax.cast_signed(), &[])
    }

    pub(super) fn shown<'a>(
        &self,
        vectors: [u128; 16],
        code: Vec<(Range<u64>, u64)>,
        read: &'a mut dyn FnMut(u64, &mut [u8]) -> bool,
    ) -> Paused<'a> {
        let it = &self.0;
        #[rustfmt::skip]
        let integers = [
            it.rax, it.rcx, it.rdx, it.rbx, it.rsp, it.rbp, it.rsi, it.rdi,
            it.r8, it.r9, it.r10, it.r11, it.r12, it.r13, it.r14, it.r15,
        ];
        Paused {
            integers,
            vectors,
            flags: it.eflags,
            thread_pointer: it.fs_base,
            address: it.rip,
            code,
            read,
        }
    }

    /// These registers, changed to make a system call by the [`SYSCALL`] at `instruction`.
    pub(super) fn calling(
        mut self,
        instruction: RunAddress,
        number: i64,
        arguments: &[u64],
    ) -> Self {
        (self.0.rip, self.0.rax, self.0.orig_rax) = (instruction.0, number as u64, NO_SYSCALL);
        for (index, &value) in arguments.iter().enumerate() {
            self.set_argument(index, value);
        }
        self
    }
}

/// Whether the thread has stopped after an `mmap` of a file's code.
pub(crate) fn is_mapping_code(tracee: Tracee) -> bool {
    Registers::of(tracee).is_ok_and(|Registers(it)| {
        it.orig_rax == libc::SYS_mmap as u64
            && it.rax.cast_signed() > 0
            && it.rdx & libc::PROT_EXEC as u64 != 0
            && it.r10 & libc::MAP_ANONYMOUS as u64 == 0
    })
}

/// Has the thread stop before the instructions at these addresses, and at no others.
pub(crate) fn watch_instructions(tracee: Tracee, addresses: [Option<u64>; 3]) -> io::Result<()> {
    const CONTROL: usize = 7;
    let store = |register: usize, value: u64| {
        let offset = std::mem::offset_of!(libc::user, u_debugreg) + 8 * register;
        ptrace::write_user(
            tracee.id(),
            std::ptr::without_provenance_mut(offset),
            value.cast_signed(),
        )
    };
    let mut enabled = 0;
    for (register, address) in addresses.into_iter().enumerate() {
        address.into_iter().try_for_each(|it| store(register, it))?;
        enabled |= u64::from(address.is_some()) << (2 * register);
    }
    Ok(store(CONTROL, enabled)?)
}

pub(super) fn vectors(tracee: Tracee) -> io::Result<[u128; 16]> {
    let words = ptrace::getregset::<ptrace::regset::NT_PRFPREG>(tracee.id())?.xmm_space;
    let joined = |words: &[u32]| {
        words
            .iter()
            .rfold(0, |high, &word| high << 32 | u128::from(word))
    };
    Ok(std::array::from_fn(|index| {
        joined(&words[4 * index..][..4])
    }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Syscall {
    pub number: i64,
    pub arguments: [u64; 6],
}

pub(super) enum SyscallStop {
    Entry(Syscall),
    /// The result, or minus the error number.
    Exit(i64),
    /// The entry to a 32-bit call, whose numbers mean other things.
    Foreign,
}

impl SyscallStop {
    pub(super) fn of(tracee: Tracee) -> io::Result<Self> {
        // The kernel's `ptrace_syscall_info`: kind and architecture, two pointers, then a union.
        let mut info = [0_u64; 10];
        let (size, data) = (size_of_val(&info), info.as_mut_ptr().expose_provenance());
        // SAFETY: the kernel writes no more than `size` bytes.
        unsafe { tracee.request(libc::PTRACE_GET_SYSCALL_INFO, size, data) }?;
        let [header, _, _, value, arguments @ ..] = info;
        Ok(match (header as u8, (header >> 32) as u32) {
            (libc::PTRACE_SYSCALL_INFO_EXIT, _) => Self::Exit(value.cast_signed()),
            (libc::PTRACE_SYSCALL_INFO_ENTRY, AUDIT_ARCH) => Self::Entry(Syscall {
                number: value.cast_signed(),
                arguments,
            }),
            _ => Self::Foreign,
        })
    }
}

/// The kernel's `struct sigaction`, which is not the C library's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Action {
    pub handler: u64,
    pub flags: u64,
    restorer: u64,
    mask: u64,
}

impl Action {
    pub(super) const DEFAULT: u64 = libc::SIG_DFL as u64;
    pub(super) const IGNORE: u64 = libc::SIG_IGN as u64;

    /// What a program starts with: `exec` keeps only whether a signal is ignored.
    pub(super) fn initial(ignored: bool) -> Self {
        Self {
            handler: if ignored { Self::IGNORE } else { Self::DEFAULT },
            ..Self::default()
        }
    }

    pub(super) fn from_words([handler, flags, restorer, mask]: [u64; 4]) -> Self {
        Self {
            handler,
            flags,
            restorer,
            mask,
        }
    }

    pub(super) fn to_words(self) -> [u64; 4] {
        [self.handler, self.flags, self.restorer, self.mask]
    }
}

/// The kernel's `struct timespec`.
pub(super) fn timespec(time: Duration) -> [u64; 2] {
    [time.as_secs(), time.subsec_nanos().into()]
}
