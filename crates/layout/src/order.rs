//! Runs a strategy.

use binary::{Binary, FuncId};
use profile::Run;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::call_graph::{CallGraph, Offsets};
use crate::units::Units;
use crate::{Error, Needs, Strategy};

/// Settings of [`order`]. Start from [`Options::default`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Seeds `random` and the `bp` strategies. One seed gives one order, at any thread count.
    pub seed: u64,
}

/// Orders the functions of `binary`, to which `runs` must have been resolved.
///
/// The order is never empty and has no repeats. It holds only functions of the main code section,
/// and one of each group that is known to share an input section. A strategy that reads the runs
/// lists only what they mention; the linker puts the rest afterwards.
pub fn order(
    binary: &Binary,
    runs: &[Run],
    strategy: Strategy,
    options: &Options,
) -> Result<Vec<FuncId>, Error> {
    if let Some(run) = runs
        .iter()
        .find(|run| !(run.weight.is_finite() && run.weight > 0.0))
    {
        return Err(Error::Weight { weight: run.weight });
    }
    let units = Units::new(binary);
    let graph = |offsets| CallGraph::new(&units, runs, offsets);
    let mut bp_config = bp::Config::default();
    bp_config.seed = options.seed;
    let order = match strategy {
        Strategy::Input => units.leaders.clone(),
        Strategy::Random => shuffled(&units, options.seed),
        Strategy::FirstTouch => first_touch(&units, runs),
        Strategy::Ph => graph(Offsets::Ignored).order_by(c3::pettis_hansen),
        Strategy::C3 => graph(Offsets::Ignored).order_by(c3::c3),
        Strategy::Cdsort => graph(Offsets::Recorded)
            .order_by(|graph| c3::cdsort(graph, &c3::CdsortConfig::default())),
        Strategy::BpStartup => bp_startup(&units, runs, &bp_config)?,
        Strategy::BpCompress => bp_compress(binary, &units, &bp_config)?,
    };
    if order.is_empty() {
        let binary = binary.path().to_owned();
        return Err(match strategy.needs() {
            Needs::Nothing => Error::NothingToOrder { binary },
            Needs::Traces => Error::NoTraces { strategy, binary },
            Needs::Calls => Error::NoCalls { strategy, binary },
        });
    }
    Ok(order)
}

fn shuffled(units: &Units, seed: u64) -> Vec<FuncId> {
    let mut order = units.leaders.clone();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    order
}

/// Length over weight is Smith's rule: of jobs done in turn, it minimises the weighted wait.
fn first_touch(units: &Units, runs: &[Run]) -> Vec<FuncId> {
    let cost = |run: &Run| run.trace.len() as f64 / run.weight;
    let mut runs: Vec<_> = runs.iter().collect();
    runs.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    units.distinct(runs.into_iter().flat_map(|run| run.trace.iter().copied()))
}

fn bp_startup(units: &Units, runs: &[Run], config: &bp::Config) -> Result<Vec<FuncId>, Error> {
    let as_items = |run: &Run| {
        let functions = units.distinct(run.trace.iter().copied()).into_iter();
        functions
            .filter_map(|id| Some(units.of(id)? as u32))
            .collect()
    };
    let traces: Vec<_> = runs
        .iter()
        .map(|run| bp::Trace {
            weight: run.weight,
            items: as_items(run),
        })
        .collect();
    let functions = units.representatives(runs.iter().flat_map(|run| run.trace.iter().copied()));
    let order = bp::order_for_startup(&units.sizes, &traces, config)?;
    Ok(order
        .into_iter()
        .map(|unit| functions[unit as usize])
        .collect())
}

/// Addresses in the code change with the order, so they are no evidence of likeness.
fn bp_compress(binary: &Binary, units: &Units, config: &bp::Config) -> Result<Vec<FuncId>, Error> {
    let masked: Vec<_> = units
        .leaders
        .par_iter()
        .map(|&id| binary.masked_code(id))
        .collect();
    let contents: Vec<_> = masked.iter().map(Vec::as_slice).collect();
    let order = bp::order_for_compression(&contents, config)?;
    Ok(order
        .into_iter()
        .map(|unit| units.leaders[unit as usize])
        .collect())
}
