//! The pieces that an order can move.
//!
//! A linker moves input sections, and a linked binary no longer shows where they began. We take
//! each function for one section, except in the C runtime's start files, which every program has
//! and none builds with `-ffunction-sections`: `crtbegin.o` is a run of unsized functions, and
//! `crt1.o` is `_start` with, in a position-dependent program, one stub after it.

use binary::{Binary, FuncId, Function};

const CRT1_ENTRY: &str = "_start";
const CRT1_STUB: &str = "_dl_relocate_static_pie";
/// Compilers align a function to a cache line at most.
const MOST_PADDING: u64 = 63;

/// Whether a function is taken to lie in a plain `.text` section, with no name of its own.
pub(crate) fn lacks_own_section(function: &Function) -> bool {
    !function.sized || function.name == CRT1_ENTRY || function.name == CRT1_STUB
}

/// The orderable functions, cut into units that are numbered by rising address.
pub(crate) struct Units {
    by_function: Vec<Option<u32>>,
    /// The first function of each unit.
    pub(crate) leaders: Vec<FuncId>,
    pub(crate) sizes: Vec<u64>,
    /// With the padding that follows each in the input, which is about what it will get again.
    padded_sizes: Vec<u64>,
}

impl Units {
    pub(crate) fn new(binary: &Binary) -> Self {
        let orderable: Vec<_> = binary.ids().filter(|&id| binary.in_text(id)).collect();
        let together = |&first: &FuncId, &second: &FuncId| {
            let (first, second) = (binary.function(first), binary.function(second));
            (!first.sized && !second.sized)
                || (first.name == CRT1_ENTRY && second.name == CRT1_STUB)
        };
        let mut units = Self {
            by_function: vec![None; binary.functions().len()],
            leaders: Vec::new(),
            sizes: Vec::new(),
            padded_sizes: Vec::new(),
        };
        for (members, unit) in orderable.chunk_by(together).zip(0..) {
            for member in members {
                units.by_function[member.index()] = Some(unit);
            }
            let (first, last) = (members[0], members[members.len() - 1]);
            let before_last = binary.function(last).address - binary.function(first).address;
            units.leaders.push(first);
            units.sizes.push(before_last + binary.unpadded_size(last));
        }
        let starts = units.leaders.iter().map(|&id| binary.function(id).address);
        let strides = starts
            .clone()
            .zip(starts.skip(1))
            .map(|(start, next)| next - start);
        units.padded_sizes = (units.sizes.iter().zip(strides.chain([0])))
            .map(|(&size, stride)| stride.clamp(size, size + MOST_PADDING))
            .collect();
        units
    }

    /// The bytes that a function's unit takes in a layout.
    pub(crate) fn room(&self, id: FuncId) -> u64 {
        self.of(id).map_or(0, |unit| self.padded_sizes[unit])
    }

    /// The units that a function's code mentions, each once.
    pub(crate) fn mentioned_by(&self, binary: &Binary, id: FuncId) -> Vec<usize> {
        let mentioned = binary.references(id).into_iter();
        let mut units: Vec<_> = mentioned.filter_map(|id| self.of(id)).collect();
        units.sort_unstable();
        units.dedup();
        units
    }

    /// `None` outside the main code section.
    pub(crate) fn of(&self, id: FuncId) -> Option<usize> {
        self.by_function[id.index()].map(|unit| unit as usize)
    }

    /// For each unit, whether `ids` has a function of it.
    pub(crate) fn marks(&self, ids: &[FuncId]) -> Vec<bool> {
        let mut marks = vec![false; self.sizes.len()];
        ids.iter()
            .filter_map(|&id| self.of(id))
            .for_each(|unit| marks[unit] = true);
        marks
    }

    /// The first function that `ids` has of each unit.
    pub(crate) fn distinct(&self, ids: impl IntoIterator<Item = FuncId>) -> Vec<FuncId> {
        let mut seen = std::collections::HashSet::new();
        ids.into_iter()
            .filter(|&id| self.of(id).is_some_and(|unit| seen.insert(unit)))
            .collect()
    }

    /// For each unit, the first of its functions in `mentioned`, or else its leader. BOLT moves
    /// functions singly, so it matters that the one listed is one that ran.
    pub(crate) fn representatives(
        &self,
        mentioned: impl IntoIterator<Item = FuncId>,
    ) -> Vec<FuncId> {
        let mut representatives = self.leaders.clone();
        for id in self.distinct(mentioned) {
            if let Some(unit) = self.of(id) {
                representatives[unit] = id;
            }
        }
        representatives
    }
}
