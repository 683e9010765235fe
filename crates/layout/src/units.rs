//! The units that a strategy moves: the input sections of the main code section that hold
//! functions. A link's map shows them, and without one they are guessed.
//!
//! A map decides only which functions are together. Sizes and contents come from the functions
//! either way, so a map that confirms the guess changes no order.

use std::collections::HashMap;

use binary::{Binary, FuncId};
use profile::Run;

use crate::error::Error;
use crate::guess;
use crate::map::LinkMap;
use crate::options::Options;
use crate::x86_64::CACHE_LINE_BYTES;

/// Compilers align a function to a cache line at most.
const MOST_PADDING: u64 = CACHE_LINE_BYTES - 1;

/// The orderable functions, cut into units that are numbered by rising address.
pub(crate) struct Units {
    by_function: Vec<Option<u32>>,
    /// The first function of each unit.
    pub(crate) leaders: Vec<FuncId>,
    pub(crate) sizes: Vec<u64>,
    /// With the padding that follows each in the input, which is about what it will get again.
    padded_sizes: Vec<u64>,
    /// Those of unit `u` are `pieces[piece_starts[u]..piece_starts[u + 1]]`.
    pieces: Vec<FuncId>,
    piece_starts: Vec<usize>,
}

impl LinkMap {
    /// Whether this is the map of `binary`, and the units are the same with it as without.
    // For our own crates, which may then share one order between the two. Not a promise.
    #[doc(hidden)]
    pub fn confirms_guess(&self, binary: &Binary) -> bool {
        Units::mapped(binary, self)
            .is_ok_and(|units| units.leaders == Units::guessed(binary).leaders)
    }
}

impl Units {
    pub(crate) fn for_plan(
        binary: &Binary,
        map: Option<&LinkMap>,
        runs: &[Run],
        options: &Options,
    ) -> Result<Self, Error> {
        let mut units = match map {
            Some(map) => Self::mapped(binary, map)?,
            None => Self::guessed(binary),
        };
        if options.splits_functions {
            units.shrink_to_blocks(runs);
        }
        Ok(units)
    }

    pub(crate) fn guessed(binary: &Binary) -> Self {
        let orderable = Vec::from_iter(orderable(binary));
        let groups = orderable.chunk_by(|&a, &b| guessed_together(binary, a, b));
        Self::new(binary, groups)
    }

    pub(crate) fn mapped(binary: &Binary, map: &LinkMap) -> Result<Self, Error> {
        let orderable = Vec::from_iter(orderable(binary));
        let mut rest = &orderable[..];
        let homes = map.homes(binary)?;
        let groups =
            (homes.chunk_by(|a, b| a == b)).filter_map(|same| rest.split_off(..same.len()));
        Ok(Self::new(binary, groups))
    }

    fn new<'a>(binary: &Binary, groups: impl Iterator<Item = &'a [FuncId]>) -> Self {
        let mut units = Self {
            by_function: vec![None; binary.functions().len()],
            leaders: Vec::new(),
            sizes: Vec::new(),
            padded_sizes: Vec::new(),
            pieces: Vec::new(),
            piece_starts: vec![0],
        };
        for (members, unit) in groups.zip(0..) {
            let start = binary.function(members[0]).address;
            let mut size = 0;
            for piece in members.chunk_by(|&a, &b| guessed_together(binary, a, b)) {
                let last = piece[piece.len() - 1];
                // In assembly, a function may lie inside an earlier one.
                size = size.max(binary.function(last).address - start + binary.unpadded_size(last));
                units.pieces.push(piece[0]);
            }
            for member in members {
                units.by_function[member.index()] = Some(unit);
            }
            units.leaders.push(members[0]);
            units.sizes.push(size);
            units.piece_starts.push(units.pieces.len());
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

    /// Each unit with block counts keeps only the blocks that some run has.
    fn shrink_to_blocks(&mut self, runs: &[Run]) {
        let blocks = runs
            .iter()
            .flat_map(|run| &run.blocks)
            .flat_map(|it| &it.blocks);
        let distinct = HashMap::<_, _>::from_iter(blocks.map(|it| (it.start, it.size)));
        let mut sizes = HashMap::<usize, u64>::new();
        for (start, size) in distinct {
            if let Some(unit) = self.of(start.function) {
                *sizes.entry(unit).or_default() += u64::from(size);
            }
        }
        for (unit, size) in sizes {
            let padding = self.padded_sizes[unit] - self.sizes[unit];
            (self.sizes[unit], self.padded_sizes[unit]) = (size, size + padding);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.leaders.len()
    }

    /// The functions whose code stands for a unit: all, but of a start file only the first.
    pub(crate) fn pieces(&self, unit: usize) -> &[FuncId] {
        &self.pieces[self.piece_starts[unit]..self.piece_starts[unit + 1]]
    }

    /// How far into its unit a function's [piece](Self::pieces) starts.
    pub(crate) fn offset_of(&self, binary: &Binary, id: FuncId) -> u64 {
        self.of(id).map_or(0, |unit| {
            let pieces = self.pieces(unit);
            let piece = pieces[pieces.partition_point(|&piece| piece <= id) - 1];
            binary.function(piece).address - binary.function(pieces[0]).address
        })
    }

    /// The bytes that a function's unit takes in a layout.
    pub(crate) fn room(&self, id: FuncId) -> u64 {
        self.of(id).map_or(0, |unit| self.padded_sizes[unit])
    }

    /// The units that the code of some functions mentions, each once.
    pub(crate) fn mentioned_by(&self, binary: &Binary, ids: &[FuncId]) -> Vec<usize> {
        let mentioned = ids.iter().flat_map(|&id| binary.references(id));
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

    /// Whether a function's unit is marked.
    pub(crate) fn is_among(&self, id: FuncId, marks: &[bool]) -> bool {
        self.of(id).is_some_and(|unit| marks[unit])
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

fn orderable(binary: &Binary) -> impl Iterator<Item = FuncId> {
    binary.ids().filter(|&id| binary.in_text(id))
}

fn guessed_together(binary: &Binary, first: FuncId, second: FuncId) -> bool {
    guess::share_a_section(binary.function(first), binary.function(second))
}
