//! Whether an arithmetic instruction equals a constant or a value that already exists.
//!
//! The operands are substituted, but what defines them is read as it is written. No new
//! instruction is ever made: `x * 1` simplifies and `x * 2` does not. The identities are
//! those that LLVM's simplifier was seen to use; it knows some more.

mod bits;
mod floats;
mod guard;
mod integers;
mod logic;

pub(crate) use guard::{Guard, recursion_guard};

use crate::body::{Body, Kind, Operand};
use crate::int::Int;
use crate::llvm::{Class, Instruction, Opcode, Type};
use crate::program::Program;
use Opcode::*;
use bits::Bits;

/// How many operations deep an identity may be sought.
const MAX_DEPTH: u32 = 3;

struct Simplifier<'a, 'm> {
    program: &'a mut Program<'m>,
    body: &'a Body<'m>,
    /// Of the operands.
    ty: Type<'m>,
    /// What a branch has established.
    assumed: Option<(Operand, Bits)>,
}

/// `right` is absent for `fneg`.
pub(crate) fn simplify<'m>(
    program: &mut Program<'m>,
    body: &Body<'m>,
    source: Instruction<'m>,
    left: Operand,
    right: Option<Operand>,
) -> Option<Operand> {
    let mut simplifier = Simplifier {
        program,
        body,
        ty: source.ty(),
        assumed: None,
    };
    match (source.opcode(), right) {
        (_, None) => simplifier.negation(source, left),
        (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem, Some(right)) => {
            simplifier.float(source, left, right)
        }
        (opcode, Some(right)) => simplifier.integer(opcode, left, right, MAX_DEPTH),
    }
}

fn is_commutative(opcode: Opcode) -> bool {
    matches!(
        opcode,
        LLVMAdd | LLVMMul | LLVMAnd | LLVMOr | LLVMXor | LLVMFAdd | LLVMFMul
    )
}

/// Reading operands.
impl<'a, 'm> Simplifier<'a, 'm> {
    fn int(&self, operand: Operand) -> Option<Int> {
        match operand {
            Operand::Constant(id) => self.program.constants.splat_int(id),
            _ => None,
        }
    }

    /// `value` is 0, 1 or -1.
    fn is(&self, operand: Operand, value: i128) -> bool {
        match (self.int(operand), operand) {
            (Some(int), _) => int == int.with(value as u128),
            // Wider than our integers.
            (None, Operand::Constant(id)) => {
                self.ty.int(value) == Some(self.program.constants.get(id))
            }
            _ => false,
        }
    }

    fn is_poison(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Constant(id) if self.program.constants.class(id) == Class::Poison)
    }

    /// Poison counts too.
    fn is_undef(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Constant(id) if matches!(self.program.constants.class(id), Class::Undef | Class::Poison))
    }

    fn constant(&mut self, value: i128) -> Option<Operand> {
        self.program
            .constants
            .of_type(self.ty, value)
            .map(Operand::Constant)
    }

    fn poison(&mut self) -> Option<Operand> {
        Some(Operand::Constant(
            self.program.constants.intern(self.ty.poison()),
        ))
    }

    /// The instruction that defines a value, and its operands.
    fn definition(&self, operand: Operand) -> Option<(Instruction<'m>, &'a [Operand])> {
        let instruction = self.body.definition(operand)?;
        Some((instruction.source, self.body.operands(instruction)))
    }

    /// The operands of a value that is this binary operation.
    fn parts(&self, operand: Operand, opcode: Opcode) -> Option<(Operand, Operand)> {
        self.parts_if(operand, opcode, |_| true)
    }

    fn parts_if(
        &self,
        operand: Operand,
        opcode: Opcode,
        has_flag: impl Fn(Instruction<'m>) -> bool,
    ) -> Option<(Operand, Operand)> {
        match self.definition(operand)? {
            (source, &[a, b]) if source.opcode() == opcode && has_flag(source) => Some((a, b)),
            _ => None,
        }
    }

    /// The other operand of a commutative operation that has `known` as one.
    fn beside(&self, operand: Operand, opcode: Opcode, known: Operand) -> Option<Operand> {
        let (a, b) = self.parts(operand, opcode)?;
        (a == known).then_some(b).or((b == known).then_some(a))
    }

    /// `x`, if the value is `~x`.
    fn inverted(&self, operand: Operand) -> Option<Operand> {
        let (a, b) = self.parts(operand, LLVMXor)?;
        self.is(b, -1).then_some(a).or(self.is(a, -1).then_some(b))
    }

    fn are_inverses(&self, a: Operand, b: Operand) -> bool {
        self.inverted(a) == Some(b) || self.inverted(b) == Some(a)
    }

    /// Folds two constants, or else moves a constant to the right.
    fn fold_or_order(
        &mut self,
        opcode: Opcode,
        left: &mut Operand,
        right: &mut Operand,
    ) -> Option<Operand> {
        let Operand::Constant(a) = *left else {
            return None;
        };
        if let Operand::Constant(b) = *right {
            return self
                .program
                .constants
                .fold_binary(opcode, a, b)
                .map(Operand::Constant);
        }
        if is_commutative(opcode) {
            std::mem::swap(left, right);
        }
        None
    }
}

/// Laws that many operations share. Each succeeds only if all its steps simplify.
impl Simplifier<'_, '_> {
    /// `(a . b) . c` as `a . (b . c)`, in each order, for an operation that also commutes.
    fn reassociate(
        &mut self,
        opcode: Opcode,
        left: Operand,
        right: Operand,
        depth: u32,
    ) -> Option<Operand> {
        let depth = depth.checked_sub(1)?;
        for (whole, outer) in [(left, right), (right, left)] {
            let Some((a, b)) = self.parts(whole, opcode) else {
                continue;
            };
            for (kept, joined) in [(a, b), (b, a)] {
                let result = match self.integer(opcode, joined, outer, depth) {
                    Some(inner) if inner == joined => Some(whole),
                    Some(inner) => self.integer(opcode, kept, inner, depth),
                    None => None,
                };
                if result.is_some() {
                    return result;
                }
            }
        }
        None
    }

    /// `(a + b) * c` as `a * c + b * c`, where `sum` is the inner operation.
    fn distribute(
        &mut self,
        opcode: Opcode,
        sum: Opcode,
        left: Operand,
        right: Operand,
        depth: u32,
    ) -> Option<Operand> {
        let depth = depth.checked_sub(1)?;
        [(left, right), (right, left)]
            .into_iter()
            .find_map(|(whole, factor)| {
                let (a, b) = self.parts(whole, sum)?;
                let terms = (
                    self.integer(opcode, a, factor, depth)?,
                    self.integer(opcode, b, factor, depth)?,
                );
                if terms == (a, b) || terms == (b, a) {
                    Some(whole)
                } else {
                    self.integer(sum, terms.0, terms.1, depth)
                }
            })
    }

    /// Applies the operation to each arm of a select, or to each input of a phi.
    fn thread(
        &mut self,
        opcode: Opcode,
        left: Operand,
        right: Operand,
        depth: u32,
    ) -> Option<Operand> {
        let depth = depth.checked_sub(1)?;
        let body = self.body;
        let side = |is_wanted: fn(Kind) -> bool| {
            [left, right].into_iter().find_map(|side| {
                Some((
                    side,
                    body.definition(side)
                        .filter(|found| is_wanted(found.kind))?,
                ))
            })
        };
        let apply = |this: &mut Self, choice, value| {
            if choice == left {
                this.integer(opcode, value, right, depth)
            } else {
                this.integer(opcode, left, value, depth)
            }
        };
        if let Some((choice, select)) = side(|kind| matches!(kind, Kind::Select)) {
            let arms = &body.operands(select)[1..];
            let result = match (apply(self, choice, arms[0]), apply(self, choice, arms[1])) {
                (a, b) if a == b => a,
                (Some(a), other) | (other, Some(a)) if self.is_undef(a) => other,
                (Some(a), Some(b)) if [a, b] == arms => Some(choice),
                _ => None,
            };
            if result.is_some() {
                return result;
            }
        }
        let (choice, phi) = side(|kind| matches!(kind, Kind::Phi { .. }))?;
        // The other operand must be there on every incoming edge. Only the entry block is sure.
        let other = if choice == left { right } else { left };
        if body
            .position(other)
            .is_some_and(|position| position as u32 + 1 >= body.blocks[0].instructions.end)
        {
            return None;
        }
        let mut results = body
            .operands(phi)
            .iter()
            .filter(|&&value| value != choice)
            .map(|&value| apply(self, choice, value));
        let first = results.next()??;
        results.all(|result| result == Some(first)).then_some(first)
    }
}
