//! Reduces instructions to what the recovery of control flow needs.

use iced_x86::{
    Code, FlowControl, InstructionInfo, InstructionInfoFactory, InstructionInfoOptions, Mnemonic,
    OpAccess, OpKind, Register,
};

use super::{branch_target, decoder, is_padding};
use crate::step::{Assignment, Control, Operand, Step};
use crate::{Instruction, Operation};

pub(crate) const REGISTERS: usize = 16;
/// Only rax. gcc keeps a table's address in any register that it knows the callee to spare, and no
/// compiler reads one that was spoilt.
const SET_BY_CALLS: u16 = 1;

/// A linear sweep, which is safe because x86 compilers keep data out of functions.
pub(crate) fn steps(code: &[u8], address: u64) -> impl Iterator<Item = Step> {
    let mut factory = InstructionInfoFactory::new();
    decoder(code, address).into_iter().map(move |decoded| {
        let info = factory.info_options(&decoded, InstructionInfoOptions::NO_MEMORY_USAGE);
        let operation = operation(&decoded);
        let accesses = |wanted: fn(OpAccess) -> bool| {
            operation != Operation::Padding
                && (0..decoded.op_count()).any(|operand| {
                    decoded.op_kind(operand) == OpKind::Memory && wanted(info.op_access(operand))
                })
        };
        Step {
            instruction: Instruction {
                address: decoded.ip(),
                length: decoded.len() as u8,
                operation,
                loads: accesses(reads),
                stores: accesses(writes),
                block: 0,
            },
            control: control(&decoded),
            assignment: assignment(&decoded),
            overwritten: overwritten(&decoded, info),
        }
    })
}

/// Only where each instruction sends control, which is much faster to find.
pub(crate) fn controls(code: &[u8], address: u64) -> impl Iterator<Item = Control> {
    let all = decoder(code, address).into_iter();
    all.filter(|decoded| !is_padding(decoded))
        .map(|decoded| control(&decoded))
}

/// The slot through which a stub of the procedure linkage table jumps.
pub(crate) fn stub_slot(code: &[u8], address: u64) -> Option<u64> {
    let mut all = decoder(code, address).into_iter();
    // mold's stubs load their own index first.
    let jump = all.find(|decoded| {
        decoded.mnemonic() != Mnemonic::Endbr64 && decoded.code() != Code::Mov_r32_imm32
    })?;
    (jump.code() == Code::Jmp_rm64 && jump.is_ip_rel_memory_operand())
        .then(|| jump.ip_rel_memory_address())
}

fn reads(access: OpAccess) -> bool {
    use OpAccess::{CondRead, Read, ReadCondWrite, ReadWrite};
    matches!(access, Read | CondRead | ReadWrite | ReadCondWrite)
}

fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}

fn control(decoded: &iced_x86::Instruction) -> Control {
    if matches!(decoded.mnemonic(), Mnemonic::Hlt | Mnemonic::Int3) {
        return Control::Trap;
    }
    match (decoded.flow_control(), branch_target(decoded)) {
        (FlowControl::ConditionalBranch | FlowControl::XbeginXabortXend, Some(target)) => {
            Control::Branch(target)
        }
        (FlowControl::UnconditionalBranch, Some(target)) => Control::Jump(target),
        (FlowControl::Call, Some(target)) => Control::Call(Operand::Constant(target)),
        (FlowControl::IndirectBranch, _) => Control::IndirectJump(operand(decoded, 0)),
        (FlowControl::IndirectCall, _) => Control::Call(operand(decoded, 0)),
        (FlowControl::Return, _) => Control::Return,
        (FlowControl::Exception, _) => Control::Trap,
        _ => Control::Next,
    }
}

fn number(register: Register) -> Option<u8> {
    register
        .is_gpr()
        .then(|| register.full_register().number() as u8)
}

fn operand(decoded: &iced_x86::Instruction, index: u32) -> Operand {
    match decoded.op_kind(index) {
        OpKind::Register => {
            number(decoded.op_register(index)).map_or(Operand::Other, Operand::Register)
        }
        OpKind::Memory if decoded.segment_prefix() == Register::FS => Operand::Other,
        OpKind::Memory => Operand::Memory {
            base: number(decoded.memory_base()),
            index: number(decoded.memory_index()),
            is_scaled: decoded.memory_index_scale() > 1,
            displacement: decoded.memory_displacement64(),
            width: decoded.memory_size().size().min(64) as u8,
        },
        _ => decoded
            .try_immediate(index)
            .map_or(Operand::Other, Operand::Constant),
    }
}

fn assignment(decoded: &iced_x86::Instruction) -> Option<(u8, Assignment)> {
    if decoded.mnemonic() == Mnemonic::Cdqe {
        return Some((0, Assignment::Copy(Operand::Register(0))));
    }
    if decoded.op_count() != 2 || decoded.op0_kind() != OpKind::Register {
        return None;
    }
    let target = number(decoded.op0_register()).filter(|_| decoded.op0_register().size() >= 4)?;
    let assignment = match (decoded.mnemonic(), operand(decoded, 1)) {
        (Mnemonic::Mov | Mnemonic::Movsxd, source) => Assignment::Copy(source),
        (Mnemonic::Add, source) => Assignment::Sum(Operand::Register(target), source),
        (
            Mnemonic::Lea,
            Operand::Memory {
                base,
                index,
                is_scaled: false,
                displacement,
                ..
            },
        ) => match (base, index, displacement) {
            (None, None, address) => Assignment::Copy(Operand::Constant(address)),
            (Some(base), Some(index), 0) => {
                Assignment::Sum(Operand::Register(base), Operand::Register(index))
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((target, assignment))
}

fn overwritten(decoded: &iced_x86::Instruction, info: &InstructionInfo) -> u16 {
    if decoded.mnemonic() == Mnemonic::Call {
        return SET_BY_CALLS;
    }
    info.used_registers()
        .iter()
        .filter(|used| writes(used.access()))
        .filter_map(|used| number(used.register()))
        .fold(0, |set, register| set | 1 << register)
}

fn operation(decoded: &iced_x86::Instruction) -> Operation {
    use Mnemonic::*;
    match control(decoded) {
        Control::Branch(_) => return Operation::Branch,
        Control::Jump(_) => return Operation::Jump,
        Control::IndirectJump(_) => return Operation::IndirectJump,
        Control::Call(Operand::Constant(_)) => return Operation::Call,
        Control::Call(_) => return Operation::IndirectCall,
        Control::Return => return Operation::Return,
        Control::Trap | Control::Next => {}
    }
    let has_memory = (0..decoded.op_count()).any(|index| decoded.op_kind(index) == OpKind::Memory);
    let has_vector = (0..decoded.op_count()).any(|index| {
        decoded.op_kind(index) == OpKind::Register && !decoded.op_register(index).is_gpr()
    });
    match decoded.mnemonic() {
        _ if decoded.is_string_instruction()
            && (decoded.has_rep_prefix() || decoded.has_repne_prefix()) =>
        {
            Operation::Repeat
        }
        _ if decoded.has_lock_prefix() => Operation::Serialize,
        Xchg if has_memory => Operation::Serialize,
        Mfence | Lfence | Cpuid | Syscall | Pause | Rdtsc | Rdtscp => Operation::Serialize,
        Nop | Endbr64 => Operation::Padding,
        Push => Operation::Push,
        Pop | Leave => Operation::Pop,
        Cmp | Test => Operation::Compare,
        Div | Idiv | Divsd | Divss | Divpd | Divps | Sqrtsd | Sqrtss | Sqrtpd | Sqrtps | Vdivsd
        | Vdivss | Vdivpd | Vdivps | Vsqrtsd | Vsqrtss | Vsqrtpd | Vsqrtps | Fdiv | Fdivp
        | Fdivr | Fdivrp | Fsqrt => Operation::Divide,
        Mul | Imul | Mulx => Operation::Multiply,
        _ if has_vector => Operation::Vector,
        Mov | Movzx | Movsx | Movsxd => Operation::Move,
        _ => Operation::Arithmetic,
    }
}
