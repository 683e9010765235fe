//! Which operations on the lanes of a vector cost nothing.

use smallvec::SmallVec;

use super::cpu::Level;
use super::{Cpu, POINTER_BITS};
use crate::llvm::{Class, Float, Instruction, Opcode, Shape, Type, Value};

/// The bits of a lane in a vector register. Vectors of other types are kept lane by lane.
fn lane_bits(element: Type) -> Option<u32> {
    match element.shape() {
        Shape::Int(bits @ ..=64) => Some(bits.max(8).next_power_of_two()),
        Shape::Float(Float::Half) => Some(16),
        Shape::Float(Float::Single) => Some(32),
        Shape::Float(Float::Double) => Some(64),
        Shape::Pointer => Some(POINTER_BITS),
        _ => None,
    }
}

fn is_load(value: Value) -> bool {
    value.opcode() == Some(Opcode::LLVMLoad)
}

impl Cpu {
    /// Whether the vector is exactly one register, of a type that has arithmetic.
    pub(super) fn has_register_for(&self, lanes: u32, element: Type) -> bool {
        match element.shape() {
            Shape::Int(1) => self.level == Level::Avx512 && lanes.is_power_of_two() && lanes <= 64,
            Shape::Int(bits) if !matches!(bits, 8 | 16 | 32 | 64) => false,
            Shape::Float(Float::Half) if self.level < Level::Avx512 => false,
            _ => lane_bits(element).is_some_and(|bits| {
                let total = bits.saturating_mul(lanes);
                total.is_power_of_two() && (128..=self.vector_bits).contains(&total)
            }),
        }
    }

    /// `None` if the vector is kept in scalar registers.
    fn lanes_per_register(&self, vector: Type) -> Option<u32> {
        let Shape::Vector { lanes, element } = vector.shape() else {
            return Some(u32::MAX);
        };
        match element.shape() {
            Shape::Int(1) if self.level == Level::Avx512 => Some(64),
            Shape::Float(Float::Half) if self.level < Level::Avx && lanes <= 4 => None,
            _ => lane_bits(element)
                .filter(|_| lanes > 1)
                .map(|bits| self.vector_bits / bits),
        }
    }

    /// For `extractelement`, `insertelement` and `shufflevector`.
    pub(crate) fn is_lane_operation_free(&self, instruction: Instruction) -> bool {
        let operands: SmallVec<[Value; 3]> = instruction.operands().collect();
        match (instruction.opcode(), &operands[..]) {
            (Opcode::LLVMExtractElement, &[vector, index]) => {
                self.is_lane_free(vector, index, || is_float(instruction.ty()))
            }
            (Opcode::LLVMInsertElement, &[vector, scalar, index]) => {
                self.is_lane_free(vector, index, || {
                    matches!(vector.class(), Class::Undef | Class::Poison)
                        && (is_float(scalar.ty()) || is_load(scalar))
                })
            }
            (Opcode::LLVMShuffleVector, &[first, _]) => self.is_shuffle_free(instruction, first),
            _ => false,
        }
    }

    /// A register's lowest lane may double as the scalar.
    fn is_lane_free(
        &self,
        vector: Value,
        index: Value,
        is_scalar_in_place: impl Fn() -> bool,
    ) -> bool {
        let Some(index) = index.as_i64() else {
            return false;
        };
        self.lanes_per_register(vector.ty())
            .is_none_or(|lanes| index % i64::from(lanes) == 0 && is_scalar_in_place())
    }

    fn is_shuffle_free(&self, shuffle: Instruction, first: Value) -> bool {
        let Shape::Vector { lanes, element } = first.ty().shape() else {
            return false;
        };
        let mask: Vec<_> = shuffle.shuffle_mask().collect();
        let per_register = self.lanes_per_register(first.ty()).unwrap_or(1);
        // Each register of the result is one of the operands' registers, unchanged.
        let only_renames = mask.chunks(per_register as usize).all(|register| {
            let mut sources = (0..).zip(register).filter_map(|(lane, &choice)| {
                let (operand, index) = (choice? / lanes, choice? % lanes);
                Some((index % per_register == lane).then_some((operand, index / per_register)))
            });
            sources
                .next()
                .is_none_or(|source| source.is_some() && sources.all(|other| other == source))
        });
        // LLVM does not see that for pointers that change their place in a vector of one length.
        let moves = |(lane, choice): (u32, &Option<u32>)| {
            choice.is_some_and(|choice| choice % lanes != lane)
        };
        let only_renames = only_renames
            && !(element.is_pointer()
                && mask.len() == lanes as usize
                && (0..).zip(&mask).any(moves));
        let mut choices = mask.iter().flatten();
        let is_broadcast = choices
            .next()
            .is_some_and(|lane| choices.clone().count() > 0 && choices.all(|other| other == lane));
        let can_load_broadcast = match element.shape() {
            Shape::Float(Float::Double) => self.level >= Level::Sse3,
            _ if lane_bits(element) >= Some(32) => self.level >= Level::Avx,
            _ => self.level >= Level::Avx2,
        };
        only_renames
            || (is_broadcast
                && can_load_broadcast
                && is_load(first)
                && first.users().nth(1).is_none())
    }
}

fn is_float(ty: Type) -> bool {
    matches!(ty.shape(), Shape::Float(_))
}
