//! What registers are known to hold, as far as it tells where a jump or call goes.
//!
//! A `switch` in position-independent code builds each kind of value in turn:
//!
//! ```text
//! lea    rdx, [table]         rdx = Constant(table)
//! movsxd rax, [rdx + rdi*4]   rax = Offset(table)
//! add    rax, rdx             rax = Entry(table, relative to table)
//! jmp    rax
//! ```

use super::tables::Table;
use crate::step::{Assignment, Operand, Step};
use crate::x86::REGISTERS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Unknown,
    Constant(u64),
    /// The pointer that is stored at this address.
    Slot(u64),
    /// Some element of the array of 32-bit numbers at this address.
    Offset(u64),
    /// One of a table's targets.
    Entry(Table),
}

impl Value {
    /// What is known where two paths join.
    pub(super) fn meet(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Registers([Value; REGISTERS]);

impl Registers {
    pub(super) const UNKNOWN: Self = Self([Value::Unknown; REGISTERS]);

    pub(super) fn meet(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].meet(other.0[at])))
    }

    pub(super) fn apply(&mut self, step: &Step) {
        let assigned = step
            .assignment
            .map(|(register, assignment)| (register, self.assigned(assignment)));
        let mut left = step.overwritten;
        while left != 0 {
            self.0[left.trailing_zeros() as usize] = Value::Unknown;
            left &= left - 1;
        }
        if let Some((register, value)) = assigned {
            self.0[usize::from(register)] = value;
        }
    }

    fn assigned(&self, assignment: Assignment) -> Value {
        match assignment {
            Assignment::Copy(source) => self.value(source),
            Assignment::Sum(left, right) => match (self.value(left), self.value(right)) {
                (Value::Offset(address), Value::Constant(base))
                | (Value::Constant(base), Value::Offset(address)) => Value::Entry(Table {
                    address,
                    relative_to: Some(base),
                }),
                _ => Value::Unknown,
            },
        }
    }

    pub(super) fn value(&self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(number) => Value::Constant(number),
            Operand::Register(register) => self.0[usize::from(register)],
            Operand::Other => Value::Unknown,
            Operand::Memory {
                base,
                index,
                is_scaled,
                displacement,
                width,
            } => {
                let constant = |register: u8| match self.0[usize::from(register)] {
                    Value::Constant(number) => Some(number),
                    _ => None,
                };
                let start = match (base, index) {
                    (None, None) if width == 8 => return Value::Slot(displacement),
                    (None, Some(_)) => Some(0),
                    (Some(base), Some(_)) if is_scaled => constant(base),
                    // Unoptimised code scales the index beforehand, and may put it first.
                    (Some(base), Some(index)) => constant(base).max(constant(index)),
                    (_, None) => None,
                };
                match (start.map(|start| start.wrapping_add(displacement)), width) {
                    (Some(address), 4) => Value::Offset(address),
                    (Some(address), 8) => Value::Entry(Table {
                        address,
                        relative_to: None,
                    }),
                    _ => Value::Unknown,
                }
            }
        }
    }
}
