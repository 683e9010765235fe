//! A self-recursive call that cannot recur twice, as in `if (x < 0) return f(-x);`.

use super::Simplifier;
use super::bits::Bits;
use crate::body::{Body, Kind, Operand};
use crate::int::{Int, is_equality};
use crate::llvm::{Call, Class, Instruction, Opcode, Predicate};
use crate::program::Program;

/// The comparison before a recursive call, and how it comes out for the call's own arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guard {
    pub(crate) comparison: u32,
    pub(crate) outcome: bool,
}

/// Only a comparison of a parameter with a constant, on the one edge into the call's block.
pub(crate) fn recursion_guard<'m>(
    program: &mut Program<'m>,
    body: &Body<'m>,
    call: Call<'m>,
) -> Option<Guard> {
    let home = call.instruction().block();
    let block = body
        .blocks
        .iter()
        .position(|block| block.source == home && block.incoming_edges == 1)?;
    let before = (0..body.blocks.len() as u32)
        .find(|&other| body.successors(other).contains(&(block as u32)))?;
    let branch = &body.instructions[body.blocks[before as usize].instructions.end as usize - 1];
    let (Kind::Branch { .. }, &[condition @ Operand::Local(comparison)]) =
        (branch.kind, body.operands(branch))
    else {
        return None;
    };
    let test = body
        .definition(condition)
        .filter(|test| matches!(test.kind, Kind::Compare))?;
    let &[
        parameter @ Operand::Local(index),
        bound @ Operand::Constant(_),
    ] = body.operands(test)
    else {
        return None;
    };
    let ty = body.parameters.get(index as usize)?.source.ty();
    let mut in_block = body.blocks[block]
        .instructions
        .clone()
        .map(|position| &body.instructions[position as usize]);
    let argument =
        body.operands(in_block.find(|instruction| *instruction.source == *call)?)[index as usize];

    let held = body.successors(before)[0] == block as u32;
    let mut simplifier = Simplifier {
        program,
        body,
        ty,
        assumed: None,
    };
    let is_opposite = argument != parameter
        && simplifier.is_opposite(test.source, parameter, argument, bound, held)?;
    is_opposite.then_some(Guard {
        comparison,
        outcome: !held,
    })
}

impl<'m> Simplifier<'_, 'm> {
    /// Whether `argument` must compare with `bound` otherwise than `parameter` did.
    fn is_opposite(
        &mut self,
        test: Instruction<'m>,
        parameter: Operand,
        argument: Operand,
        bound: Operand,
        held: bool,
    ) -> Option<bool> {
        if let Some(outcomes) = test.float_predicate() {
            const GREATER: u32 = 2;
            const LESS: u32 = 4;
            const ALL: u32 = 15;
            // Negation swaps less and greater, and leaves equal and unordered as they are.
            let leading_here = if held { outcomes } else { ALL & !outcomes };
            let is_flipped =
                self.negated(argument) == Some(parameter) && matches!(leading_here, LESS | GREATER);
            let is_absolute = self.is_call_of(argument, "llvm.fabs.") && leading_here == LESS;
            return Some(self.real(bound)? == 0.0 && (is_flipped || is_absolute));
        }
        let predicate = test.int_predicate()?;
        if matches!(bound, Operand::Constant(id) if self.program.constants.class(id) == Class::Null)
        {
            let is_on_stack = self.definition(argument)?.0.opcode() == Opcode::LLVMAlloca;
            return Some(
                is_on_stack
                    && is_equality(predicate)
                    && (predicate == Predicate::LLVMIntEQ) == held,
            );
        }
        let bound = self.int(bound)?;
        // The comparison changes its answer only beside the bound, or where the numbers wrap.
        let sign = 1 << (bound.bits() - 1);
        let edges = [bound.unsigned(), 0, sign].map(|edge| {
            [edge.wrapping_sub(1), edge, edge.wrapping_add(1)].map(|near| bound.with(near))
        });
        let leading_here = edges
            .as_flattened()
            .iter()
            .filter(|value| value.compare(predicate, bound) == held)
            .map(|value| value.unsigned());
        self.assumed = Some((
            parameter,
            Bits::between(
                bound.bits(),
                leading_here.clone().min()?,
                leading_here.max()?,
            ),
        ));

        let bits = self.bits(argument)?;
        let (least, most) = (bound.with(bits.ones), bound.with(bits.unsigned_max()));
        let may_be =
            |value: &&Int| (least.unsigned()..=most.unsigned()).contains(&value.unsigned());
        let mut possible = edges
            .as_flattened()
            .iter()
            .filter(may_be)
            .chain([&least, &most]);
        Some(possible.all(|value| value.compare(predicate, bound) != held))
    }
}
