//! Made-up functions that call each other, and how well their calls are told from samples.

use std::collections::BTreeMap;

use anyhow::Result;
use counts::{Event, FirstEntry, Samples};
use rand::Rng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::functions::Function;

/// Of the first function, which calls all the others, directly or not.
const ENTRIES: f64 = 100_000.0;
const SAMPLES: usize = 20_000;

/// The overlap of the estimated counts of all pairs of a caller and a callee with the true ones.
pub(super) fn overlap(functions: &[Function], random: &mut impl Rng) -> Result<f64> {
    let (mut sites, mut entries) = (vec![Vec::new(); functions.len()], vec![ENTRIES]);
    let mut pairs = BTreeMap::<_, [f64; 2]>::new();
    for callee in 1..functions.len() {
        entries.push(0.0);
        for _ in 0..random.random_range(1..4) {
            let caller = random.random_range(0..callee);
            let block = WeightedIndex::new(&functions[caller].blocks)?.sample(random);
            let count = entries[caller] * functions[caller].frequency(block);
            sites[caller].push((block, callee));
            entries[callee] += count;
            pairs.entry((caller, callee)).or_default()[0] += count;
        }
    }
    let bodies = functions.iter().zip(&sites);
    let binary = super::assemble(bodies.map(|(function, sites)| function.assembly(sites)))?;

    // As if all instructions took the same time.
    let (control_flow, mut addresses, mut executions) = (binary.control_flow(), vec![], vec![]);
    for (id, (function, entries)) in binary.ids().zip(functions.iter().zip(entries)) {
        for instruction in function.recovered(&control_flow, id)?.instructions {
            addresses.push(instruction.address);
            executions.push(entries * function.frequency(instruction.block as usize));
        }
    }
    let period = executions.iter().sum::<f64>() as u64 / SAMPLES as u64;
    let hits = WeightedIndex::new(executions)?.sample_iter(random);
    let hits = hits.take(SAMPLES).map(|at| (addresses[at], 1));
    let samples = Samples::new(Event::Cycles, period, hits);
    let trace = Vec::from_iter(binary.ids().map(|function| FirstEntry::new(function, None)));

    for call in counts::estimate_calls(&binary, &trace, &samples, &[]).calls {
        let pair = (call.caller.index(), call.callee.index());
        pairs.entry(pair).or_default()[1] += call.count as f64;
    }
    let [truth, estimate] = [0, 1].map(|side| Vec::from_iter(pairs.values().map(|it| it[side])));
    Ok(counts::overlap(&estimate, &truth))
}
