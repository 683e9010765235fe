//! What a program's own seccomp filter would say to the three system calls that tracing can add.
//!
//! A filter is a classic BPF program over `seccomp_data` (seccomp(2)). We run the few instructions
//! that filters are made of. Anything else counts as a refusal, which is the safe side.

use std::io;
use std::os::unix::fs::FileExt;

use address::RunAddress;
use nix::libc::{
    self, BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD,
    BPF_RET,
};

use super::sigtrap::SIGSET_BYTES;
use super::space::Space;
use super::x86_64::{AUDIT_ARCH, Syscall};
use crate::ptrace::Tracee;

/// Stands for a pointer into the stack.
const SOME_ADDRESS: u64 = 0x7ffc_1234_5670;

/// All stay true under the filters that we have inherited, since we make these calls ourselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Permitted {
    /// `rt_sigaction` for SIGTRAP.
    pub repair: bool,
    /// `restart_syscall`, by which the kernel resumes a sleep that only tracing has interrupted.
    pub restart: bool,
    /// The call that is made in place of one that a pause has crossed with.
    pub pause: bool,
}

impl Permitted {
    pub(super) const ALL: Self = Self {
        repair: true,
        restart: true,
        pause: true,
    };
    const NONE: Self = Self {
        repair: false,
        restart: false,
        pause: false,
    };

    /// To be called after any system call that has succeeded.
    pub(super) fn after(self, call: Syscall, tracee: Tracee, space: &mut Space) -> Self {
        let is_strict = match (
            call.number,
            call.arguments[0] as u32,
            call.arguments[1] as u32,
        ) {
            (libc::SYS_prctl, option, mode) if option == libc::PR_SET_SECCOMP as u32 => {
                mode == libc::SECCOMP_MODE_STRICT
            }
            (libc::SYS_seccomp, libc::SECCOMP_SET_MODE_STRICT, _) => true,
            (libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, _) => false,
            _ => return self,
        };
        match (!is_strict).then(|| read_filter(RunAddress(call.arguments[2]), tracee, space)) {
            Some(Ok(filter)) => Self {
                repair: self.repair
                    && allows(
                        &filter,
                        libc::SYS_rt_sigaction,
                        &[libc::SIGTRAP as u64, SOME_ADDRESS, 0, SIGSET_BYTES],
                    ),
                restart: self.restart && allows(&filter, libc::SYS_restart_syscall, &[]),
                pause: self.pause && allows(&filter, super::pause::HARMLESS_CALL, &[]),
            },
            _ => Self::NONE,
        }
    }
}

/// `program` points to a `sock_fprog`. Each instruction is a `sock_filter`.
fn read_filter(program: RunAddress, tracee: Tracee, space: &mut Space) -> io::Result<Vec<[u8; 8]>> {
    let [length, address] = space.read_words(tracee, program)?;
    let mut filter = vec![[0; 8]; usize::from(length as u16)];
    (space.memory(tracee)?).read_exact_at(filter.as_flattened_mut(), address)?;
    Ok(filter)
}

fn allows(filter: &[[u8; 8]], number: i64, arguments: &[u64]) -> bool {
    let verdict = run(filter, number, arguments).map(|it| it & libc::SECCOMP_RET_ACTION_FULL);
    matches!(
        verdict,
        Some(libc::SECCOMP_RET_ALLOW | libc::SECCOMP_RET_LOG)
    )
}

/// `None` if the answer depends on something that we do not know. Jumps only go forwards.
fn run(filter: &[[u8; 8]], number: i64, arguments: &[u64]) -> Option<u32> {
    let (mut next, mut value) = (0, 0);
    loop {
        let [low, high, if_true, if_false, operand @ ..] = *filter.get(next)?;
        let (code, operand) = (
            u32::from(u16::from_le_bytes([low, high])),
            u32::from_le_bytes(operand),
        );
        let branch = |holds: bool| usize::from(if holds { if_true } else { if_false });
        next += 1;
        match (code & 7, code & !7, operand) {
            (BPF_LD, BPF_ABS, 0) => value = number as u32,
            (BPF_LD, BPF_ABS, 4) => value = AUDIT_ARCH,
            (BPF_LD, BPF_ABS, 16..) => {
                value = (arguments.get(operand as usize / 8 - 2)? >> (operand % 8 * 8)) as u32;
            }
            (BPF_ALU, BPF_AND, _) => value &= operand,
            (BPF_JMP, BPF_JA, _) => next += operand as usize,
            (BPF_JMP, BPF_JEQ, _) => next += branch(value == operand),
            (BPF_JMP, BPF_JGT, _) => next += branch(value > operand),
            (BPF_JMP, BPF_JGE, _) => next += branch(value >= operand),
            (BPF_JMP, BPF_JSET, _) => next += branch(value & operand != 0),
            (BPF_RET, 0, _) => return Some(operand),
            _ => return None,
        }
    }
}
