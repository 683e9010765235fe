//! `llvm.objectsize`, answered from the callee alone.

use crate::address::Stripped;
use crate::llvm::{Attribute, Call, Class, Context, Opcode, Position, Value};

/// How many selects and phis are looked through.
const MAX_DEPTH: u32 = 4;

struct Question<'m> {
    context: &'m Context,
    call: Call<'m>,
    wants_minimum: bool,
    is_null_unknown: bool,
}

/// `None` if the call asks for a size computed at run time.
pub(super) fn object_size<'m>(context: &'m Context, call: Call<'m>) -> Option<i128> {
    let flag = |index| call.arguments().nth(index).and_then(Value::as_i64) != Some(0);
    if flag(3) {
        return None;
    }
    let question = Question {
        context,
        call,
        wants_minimum: flag(1),
        is_null_unknown: flag(2),
    };
    let unknown = if question.wants_minimum { 0 } else { -1 };
    Some(
        question
            .remaining(call.arguments().next()?, 0, MAX_DEPTH)
            .map_or(unknown, i128::from),
    )
}

impl<'m> Question<'m> {
    /// Bytes from `offset` past the pointer to the end of its object.
    fn remaining(&self, pointer: Value<'m>, offset: i64, depth: u32) -> Option<u64> {
        let pointer = Stripped::through_aliases(self.context, pointer);
        let offset = pointer.offset.checked_add(offset)?;
        let skipped = match pointer.base.opcode() {
            Some(Opcode::LLVMSelect) => 1,
            Some(Opcode::LLVMPHI) => 0,
            _ => return Some(self.whole(pointer.base)?.saturating_sub(offset as u64)),
        };
        let choices = pointer.base.operands().skip(skipped);
        let sizes: Option<Vec<_>> = choices
            .map(|choice| self.remaining(choice, offset, depth.checked_sub(1)?))
            .collect();
        if self.wants_minimum {
            sizes?.into_iter().min()
        } else {
            sizes?.into_iter().max()
        }
    }

    fn whole(&self, object: Value<'m>) -> Option<u64> {
        let count = |value: Option<Value>| u64::try_from(value?.as_i64()?).ok();
        match object.class() {
            Class::Null => (!self.is_null_unknown).then_some(0),
            Class::Undef | Class::Poison => Some(0),
            Class::Variable => {
                let global = object.as_global()?;
                let is_final = !global.is_declaration() && !global.is_interposable();
                self.context
                    .size_of(global.value_type())
                    .filter(|_| is_final || self.wants_minimum)
            }
            Class::Instruction => {
                let instruction = object.as_instruction()?;
                if let Some(ty) = instruction.allocated_type() {
                    return self
                        .context
                        .size_of(ty)?
                        .checked_mul(count(instruction.operands().next())?);
                }
                // `allocsize` packs two argument positions, of which the second may be absent.
                let call = instruction.as_call()?;
                let packed = (call
                    .attributes(Position::Function)
                    .number(Attribute::AllocSize))
                .or_else(|| {
                    call.callee()?
                        .attributes(Position::Function)
                        .number(Attribute::AllocSize)
                })?;
                let factor = |position: u32| {
                    if position == u32::MAX {
                        Some(1)
                    } else {
                        count(call.arguments().nth(position as usize))
                    }
                };
                factor((packed >> 32) as u32)?.checked_mul(factor(packed as u32)?)
            }
            _ => {
                let function = self.call.instruction().block().function();
                let index = function
                    .parameters()
                    .position(|parameter| parameter == object)?;
                self.context.size_of(
                    function
                        .attributes(Position::Parameter(index))
                        .byval_type()?,
                )
            }
        }
    }
}
