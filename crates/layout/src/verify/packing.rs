//! Decides which of the functions that are in sequence also lie together.
//!
//! The *chain* is those functions, and an *intruder* is any other that lies between two of them.
//! An intruder means one of two things: the linker ignored the order, or it moved a section that
//! holds several functions. The input order, which survives in the unwind table, tells which. A
//! chain that is longer than luck gives and often runs against the input order is the linker's work,
//! and then only the functions that brought intruders along are at fault. Any other chain counts
//! only in its densest stretch, and only where it has no intruder on either side.

use std::ops::Range;

use binary::{Binary, FuncId, Resolver};

use super::reason::Reason;
use super::sequence::Link;
use crate::guess::lacks_own_section;

/// A chain is the linker's work if one step in this many goes back in the input.
const STEPS_PER_REVERSAL: usize = 10;

/// For each entry, why it is not in its place, or `None` if it is. And whether the link evidently
/// followed the order.
pub(super) fn judge(
    binary: &Binary,
    resolver: &Resolver,
    candidates: &[&[FuncId]],
    chain: &[Link<FuncId>],
) -> (Vec<Option<Reason>>, bool) {
    let entries = candidates
        .iter()
        .filter(|functions| !functions.is_empty())
        .count();
    // Two unrelated orders of n functions have about 2√n in sequence.
    let is_beyond_luck = chain.len() * 2 >= entries || chain.len() >= 5 * entries.isqrt();
    let followed = is_beyond_luck && runs_against_input(binary, chain);
    let intruders = Intruders::new(binary, resolver, candidates, followed);
    let mut faults = vec![Some(Reason::NotMoved); candidates.len()];
    if followed {
        blame_shared_sections(binary, candidates, chain, &intruders, &mut faults);
    } else if let ([only], 1) = (chain, entries) {
        // With no neighbour to lie next to, it has to be where linkers put what is ordered.
        let index = only.value.index();
        if intruders.count(0..index) == 0 {
            faults[only.entry] = None;
        }
    } else if let stretch @ [_, _, ..] = densest_stretch(chain, &intruders) {
        stretch.iter().for_each(|link| faults[link.entry] = None);
        for [first, second] in stretch.array_windows() {
            if intruders.between(first.value, second.value) > 0 {
                faults[first.entry] = Some(Reason::NotMoved);
                faults[second.entry] = Some(Reason::NotMoved);
            }
        }
    }
    (faults, followed)
}

struct Intruders {
    /// How many there are before each function, and in all.
    before: Vec<usize>,
}

impl Intruders {
    fn new(binary: &Binary, resolver: &Resolver, candidates: &[&[FuncId]], followed: bool) -> Self {
        let mut intrudes: Vec<_> = binary
            .ids()
            .map(|id| binary.in_text(id) && !always_rides_along(binary, resolver, id))
            .collect();
        // Equally named functions move together. If the order was followed, a listed function
        // that is out of sequence is a miss already, and need not cost its neighbours too.
        for functions in candidates
            .iter()
            .filter(|functions| followed || functions.len() > 1)
        {
            functions.iter().for_each(|id| intrudes[id.index()] = false);
        }
        let mut before = vec![0];
        for intrudes in intrudes {
            before.push(before[before.len() - 1] + usize::from(intrudes));
        }
        Self { before }
    }

    fn count(&self, functions: Range<usize>) -> usize {
        self.before[functions.end] - self.before[functions.start]
    }

    fn between(&self, first: FuncId, second: FuncId) -> usize {
        self.count(first.index() + 1..second.index())
    }
}

/// No compiler option gives these a section: the start files' functions, the stubs of CFI, and the
/// C++ thunks that GCC puts beside their targets.
pub(super) fn always_rides_along(binary: &Binary, resolver: &Resolver, id: FuncId) -> bool {
    let function = binary.function(id);
    let is_thunk = ["_ZTh", "_ZTv", "_ZTc"]
        .iter()
        .any(|prefix| function.name.starts_with(prefix));
    is_thunk || lacks_own_section(function) || resolver.is_stub(id)
}

fn input_distance(binary: &Binary, from: FuncId, to: FuncId) -> Option<i64> {
    binary.input_place(to)?.after(binary.input_place(from)?)
}

fn runs_against_input(binary: &Binary, chain: &[Link<FuncId>]) -> bool {
    // GNU linkers put these first without being asked.
    let is_grouped =
        |name: &str| name == "main" || name.ends_with(".cold") || name.starts_with("_GLOBAL__");
    let ids: Vec<_> = chain
        .iter()
        .map(|link| link.value)
        .filter(|&id| !is_grouped(&binary.function(id).name))
        .collect();
    let distances: Vec<_> = ids
        .array_windows()
        .filter_map(|&[from, to]| input_distance(binary, from, to))
        .collect();
    let reversals = distances.iter().filter(|&&distance| distance < 0).count();
    reversals > 0 && reversals * STEPS_PER_REVERSAL >= distances.len()
}

/// The stretch in which links outnumber intruders the most (Kadane's maximum subarray).
fn densest_stretch<'a>(chain: &'a [Link<FuncId>], intruders: &Intruders) -> &'a [Link<FuncId>] {
    let (mut best, mut best_surplus) = (0..0, 0);
    let (mut start, mut surplus) = (0, 0usize);
    for (index, link) in chain.iter().enumerate() {
        if let Some(previous) = chain[..index].last() {
            surplus = surplus.saturating_sub(intruders.between(previous.value, link.value));
        }
        if surplus == 0 {
            start = index;
        }
        surplus += 1;
        if surplus > best_surplus {
            (best, best_surplus) = (start..index + 1, surplus);
        }
    }
    &chain[best]
}

fn blame_shared_sections(
    binary: &Binary,
    candidates: &[&[FuncId]],
    chain: &[Link<FuncId>],
    intruders: &Intruders,
    faults: &mut [Option<Reason>],
) {
    let runs = input_runs(binary);
    let mut has_link = vec![false; runs.len()];
    chain
        .iter()
        .for_each(|link| has_link[runs[link.value.index()]] = true);
    for (fault, functions) in faults.iter_mut().zip(candidates) {
        if functions.iter().any(|id| has_link[runs[id.index()]]) {
            *fault = Some(Reason::SharesSection);
        }
    }
    chain.iter().for_each(|link| faults[link.entry] = None);
    for [first, second] in chain.array_windows() {
        if intruders.between(first.value, second.value) == 0 {
            continue;
        }
        let (before, after) = (first.value.index(), second.value.index());
        let (trails, leads) = (
            runs[before] == runs[before + 1],
            runs[after - 1] == runs[after],
        );
        // With no sign of whose section the intruders are in, neither is known to be in place.
        let reason = if trails || leads {
            Reason::SharesSection
        } else {
            Reason::NotMoved
        };
        if trails || !leads {
            faults[first.entry] = Some(reason);
        }
        if leads || !trails {
            faults[second.entry] = Some(reason);
        }
    }
}

/// Numbers the functions so that neighbours have the same number unless the linker evidently
/// brought them together. One input section never spans two numbers.
fn input_runs(binary: &Binary) -> Vec<usize> {
    let mut runs = vec![0];
    for (previous, id) in binary.ids().zip(binary.ids().skip(1)) {
        // The unwind entry of a cold part comes between its parent's and the next function's.
        let has_cold_part = || {
            !binary
                .named(&format!("{}.cold", binary.function(previous).name))
                .is_empty()
        };
        let continues = match input_distance(binary, previous, id) {
            None | Some(1) => true,
            Some(2) => has_cold_part(),
            Some(_) => false,
        };
        runs.push(runs[previous.index()] + usize::from(!continues));
    }
    runs
}
