//! Values that exist only to feed `llvm.assume`, and so produce no code.

use super::{Body, Instruction, Kind};
use crate::callees::has_attribute;
use crate::llvm::{Attribute, Opcode, Position};

/// Marks the assumptions, and then each harmless instruction whose users are all marked.
/// As in LLVM, an instruction is examined only once, so the order matters.
pub(super) fn skip(body: &mut Body, assumptions: &[u32]) {
    if assumptions.is_empty() {
        return;
    }
    let mut unmarked_uses = vec![0u32; body.instructions.len()];
    for position in body
        .operands
        .iter()
        .filter_map(|&operand| body.position(operand))
    {
        unmarked_uses[position] += 1;
    }
    let mut is_seen = vec![false; body.instructions.len()];
    let mut queue: Vec<usize> = assumptions
        .iter()
        .map(|&position| position as usize)
        .collect();
    let mut next = 0;
    while let Some(&position) = queue.get(next) {
        next += 1;
        if unmarked_uses[position] > 0 {
            continue;
        }
        body.instructions[position].is_skipped = true;
        for used in body
            .operands(&body.instructions[position])
            .iter()
            .filter_map(|&operand| body.position(operand))
        {
            unmarked_uses[used] -= 1;
            if !std::mem::replace(&mut is_seen[used], true)
                && is_harmless(body, &body.instructions[used])
            {
                queue.push(used);
            }
        }
    }
}

/// It writes nothing, cannot throw, and ends.
fn is_harmless(body: &Body, instruction: &Instruction) -> bool {
    let source = instruction.source;
    match instruction.kind {
        _ if source.is_terminator() => false,
        Kind::Load { .. } => source.is_unordered_access(),
        Kind::Call(call) => {
            let call = body.calls[call as usize];
            let has = |attribute| has_attribute(call.source, Position::Function, attribute);
            call.effects.only_reads && has(Attribute::NoUnwind) && has(Attribute::WillReturn)
        }
        _ => !matches!(
            source.opcode(),
            Opcode::LLVMAtomicRMW
                | Opcode::LLVMAtomicCmpXchg
                | Opcode::LLVMVAArg
                | Opcode::LLVMCatchPad
        ),
    }
}
