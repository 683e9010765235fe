//! The rules for instructions that compute a value from others.

use super::Visit::{self, Charged, Free};
use super::{Fact, Place, Walk};
use crate::Feature;
use crate::body::Operand;
use crate::int::{Int, is_equality};
use crate::llvm::{Class, Instruction, Opcode, Value};
use crate::simplify;
use crate::weights::CALL_PENALTY;

impl<'m> Walk<'_, 'm> {
    pub(super) fn fold(&mut self, source: Instruction<'m>, operands: &[Operand]) -> bool {
        let folded = self
            .constants(operands)
            .and_then(|operands| self.program.constants.fold(source, &operands));
        self.result().constant = folded;
        folded.is_some()
    }

    /// The offsets of two values that have one base.
    fn offsets(&self, left: Operand, right: Operand) -> Option<(Int, Int)> {
        let (left, right): (Place, Place) = self.fact(left).place.zip(self.fact(right).place)?;
        (left.base == right.base).then(|| (Int::word(left.offset), Int::word(right.offset)))
    }

    fn record_int(&mut self, int: Int, rule: &'static str) -> Visit {
        let id = self.program.constants.of_int(int);
        self.record(id, rule)
    }

    pub(super) fn cast(&mut self, operand: Operand, is_expensive: bool, is_free: bool) -> Visit {
        self.kill(operand);
        if is_expensive {
            self.charge(Feature::CallPenalty, CALL_PENALTY);
        }
        self.default_rule(&[], is_free)
    }

    pub(super) fn arithmetic(
        &mut self,
        source: Instruction<'m>,
        operands: &[Operand],
        is_expensive: bool,
    ) -> Visit {
        if let (Opcode::LLVMSub, &[left, right]) = (source.opcode(), operands)
            && let Some(distance) = self
                .offsets(left, right)
                .and_then(|(to, from)| to.binary(Opcode::LLVMSub, from))
        {
            return self.record_int(distance, "pointers with one base");
        }
        let substitute = |operand| self.constant(operand).map_or(operand, Operand::Constant);
        let (left, right) = (
            substitute(operands[0]),
            operands.get(1).copied().map(substitute),
        );
        match simplify::simplify(self.program, self.body, source, left, right) {
            Some(Operand::Constant(id)) => return self.record(id, "folds"),
            Some(_) => return Free("equals an earlier value"),
            None if is_expensive => self.charge(Feature::CallPenalty, CALL_PENALTY),
            None => {}
        }
        self.default_rule(operands, false)
    }

    pub(super) fn compare(
        &mut self,
        source: Instruction<'m>,
        left: Operand,
        right: Operand,
    ) -> Visit {
        if let Some(guard) = self
            .pattern
            .guard
            .filter(|guard| guard.comparison == self.local)
        {
            return self.record_int(
                Int::bool(guard.outcome),
                "cannot reach the recursive call again",
            );
        }
        let Some(predicate) = source.int_predicate() else {
            return Charged("remains");
        };
        if let Some((left, right)) = self.offsets(left, right) {
            return self.record_int(
                Int::bool(left.compare(predicate, right)),
                "pointers with one base",
            );
        }
        let is_with_null = matches!(right, Operand::Constant(id) if self.program.constants.class(id) == Class::Null);
        if is_with_null && is_equality(predicate) {
            let argument = match left {
                Operand::Local(local) => self.pattern.arguments.get(local as usize),
                _ => None,
            };
            if argument.is_some_and(|argument| argument.is_nonnull) || self.fact(left).tie.is_some()
            {
                return self.record_int(
                    Int::bool(Int::word(1).compare(predicate, Int::word(0))),
                    "cannot be null",
                );
            }
            let mut users = source.users().filter_map(Value::as_instruction);
            if users.all(|user| user.has_metadata(self.program.make_implicit_kind)) {
                return Free("implicit null check");
            }
        }
        if self.use_slot(left, is_with_null) {
            Free("tests the caller's stack slot")
        } else {
            Charged("remains")
        }
    }

    pub(super) fn phi(&mut self, operands: &[Operand], predecessors: &[u32]) -> Visit {
        let is_pointer = || {
            self.body
                .definition(Operand::Local(self.local))
                .is_some_and(|phi| phi.source.ty().is_pointer())
        };
        let mut live = (operands.iter().zip(predecessors))
            .filter(|&(&value, &from)| {
                !self.is_edge_dead(from) && value != Operand::Local(self.local)
            })
            .map(|(&value, _)| (value, self.fact(value)));
        let Some((value, first)) = live.next() else {
            return Free("phi");
        };
        let is_constant = first.constant.is_some();
        let is_same = |other: Fact| {
            other.constant == first.constant && (is_constant || other.place == first.place)
        };
        if (is_constant || (first.place.is_some() && is_pointer()))
            && live.all(|(_, other)| is_same(other))
        {
            self.result().constant = first.constant;
            if !is_constant {
                self.inherit_pointer(value);
            }
        }
        Free("phi")
    }

    pub(super) fn select(&mut self, source: Instruction<'m>, operands: &[Operand]) -> Visit {
        let (condition, arms) = (operands[0], [operands[1], operands[2]]);
        let [if_true, if_false] = arms.map(|arm| self.fact(arm));
        let Some(known) = self
            .constant(condition)
            .filter(|_| matches!(condition, Operand::Local(_)))
        else {
            if let Some(id) = if_true.constant.filter(|&id| if_false.constant == Some(id)) {
                return self.record(id, "equal arms");
            }
            if if_true.place.is_some()
                && if_true.place == if_false.place
                && source.ty().is_pointer()
            {
                self.inherit_pointer(arms[0]);
                return Free("equal arms");
            }
            return self.default_rule(operands, false);
        };
        let constants = &mut self.program.constants;
        let ty = constants.get(known).ty();
        let Some(chosen) = [-1, 0]
            .iter()
            .position(|&value| constants.of_type(ty, value) == Some(known))
        else {
            return if self.fold(source, operands) {
                Free("folds")
            } else {
                self.default_rule(operands, false)
            };
        };
        match arms[chosen] {
            Operand::Constant(id) => self.result().constant = Some(id),
            arm if source.ty().is_pointer() => self.inherit_pointer(arm),
            _ => {}
        }
        Free("constant condition")
    }

    pub(super) fn extract_value(&mut self, source: Instruction<'m>, aggregate: Operand) -> Visit {
        // A literal aggregate is not looked into.
        if let Operand::Local(local) = aggregate {
            let path = source.member_path();
            if let Some(id) = self.constant(aggregate) {
                self.result().constant = self.program.constants.member(id, path);
            } else if let Some(member) = self
                .known
                .aggregates
                .get(&local)
                .and_then(|&chain| inserted(chain, path))
            {
                self.result().constant = member
                    .as_constant()
                    .map(|constant| self.program.constants.intern(constant));
                self.known.aggregates.insert(self.local, member);
            }
        }
        Free("free on the target")
    }
}

/// What a chain of `insertvalue`s put at `path`, if it put it there whole.
fn inserted<'m>(mut chain: Value<'m>, path: &[u32]) -> Option<Value<'m>> {
    // In unreachable code the chain may be a circle.
    const MAX_LINKS: usize = 4096;
    for _ in 0..MAX_LINKS {
        let link = chain
            .as_instruction()
            .filter(|link| link.opcode() == Opcode::LLVMInsertValue)?;
        let written = link.member_path();
        if written.starts_with(path) || path.starts_with(written) {
            return link.operands().nth(1).filter(|_| written == path);
        }
        chain = link.operands().next()?;
    }
    None
}
