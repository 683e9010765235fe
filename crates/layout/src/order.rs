//! Runs a strategy.

use binary::{Binary, FuncId};
use profile::Run;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::call_graph::{CallGraph, Offsets};
use crate::error::Error;
use crate::executed::{Executed, has_calls};
use crate::options::Options;
use crate::strategy::{Needs, Strategy};
use crate::units::Units;
use crate::{chains, hoist, pilots, unseen};

/// Never empty.
pub(crate) fn by_strategy(
    binary: &Binary,
    units: &Units,
    runs: &[Run],
    strategy: Strategy,
    options: &Options,
) -> Result<Vec<FuncId>, Error> {
    let graph = |offsets| CallGraph::new(binary, units, runs, offsets);
    let mut bp_config = bp::Config::default();
    bp_config.seed = options.seed;
    let order = match strategy {
        Strategy::Input => units.leaders.clone(),
        Strategy::Random => shuffled(units, options.seed),
        Strategy::FirstTouch => first_touch(units, runs),
        Strategy::Ph => graph(Offsets::Ignored).order_by(c3::pettis_hansen),
        Strategy::C3 => graph(Offsets::Ignored).order_by(c3::c3),
        Strategy::Cdsort => graph(Offsets::Recorded)
            .order_by(|graph| c3::cdsort(graph, &c3::CdsortConfig::default())),
        Strategy::BpStartup => {
            let mut order = from_traces(binary, units, runs, &bp_config)?;
            order.extend(unseen::likeliest_first(binary, units, &order));
            order
        }
        Strategy::BpCompress => {
            for_compression(binary, units, &Vec::from_iter(0..units.len()), &bp_config)?
        }
        Strategy::Hot => hot(units, runs, options.seed),
        Strategy::Joint => joint(binary, units, runs, options, &bp_config)?,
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

fn hot(units: &Units, runs: &[Run], seed: u64) -> Vec<FuncId> {
    if !has_calls(units, runs) {
        return Vec::new();
    }
    let executed = Executed::new(units, runs);
    executed.functions_of(chains::gather(&executed, 0.0, seed).iter().flatten())
}

fn from_traces(
    binary: &Binary,
    units: &Units,
    runs: &[Run],
    config: &bp::Config,
) -> Result<Vec<FuncId>, bp::Error> {
    let executed = Executed::new(units, &hoist::hoisted_traces(binary, units, runs));
    executed.order_for_startup(&executed.unchained(), config)
}

fn joint(
    binary: &Binary,
    units: &Units,
    runs: &[Run],
    options: &Options,
    config: &bp::Config,
) -> Result<Vec<FuncId>, Error> {
    let order = if has_calls(units, runs) {
        let executed = Executed::new(units, runs);
        let chains = chains::gather(&executed, options.startup_weight, options.seed);
        executed.order_for_startup(&chains, config)?
    } else {
        from_traces(binary, units, runs, config)?
    };
    let mut order = pilots::add(units, runs, order, options.read_ahead_bytes);
    if options.compress_rest && !order.is_empty() {
        let ran = units.marks(&order);
        let rest = Vec::from_iter((0..units.len()).filter(|&unit| !ran[unit]));
        order.extend(for_compression(binary, units, &rest, config)?);
    } else {
        order.extend(unseen::likeliest_first(binary, units, &order));
    }
    Ok(order)
}

fn for_compression(
    binary: &Binary,
    units: &Units,
    chosen: &[usize],
    config: &bp::Config,
) -> Result<Vec<FuncId>, Error> {
    // Addresses in the code change with the order, so they are no evidence of likeness.
    let masked_code = |&unit: &usize| {
        let pieces = units.pieces(unit).iter().map(|&id| binary.masked_code(id));
        let joined = pieces.reduce(|mut code, piece| {
            code.extend(piece);
            code
        });
        joined.unwrap_or_default()
    };
    let masked: Vec<_> = chosen.par_iter().map(masked_code).collect();
    let contents: Vec<_> = masked.iter().map(Vec::as_slice).collect();
    let order = bp::order_for_compression(&contents, config)?;
    Ok(order
        .into_iter()
        .map(|index| units.leaders[chosen[index as usize]])
        .collect())
}
