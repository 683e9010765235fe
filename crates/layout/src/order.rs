//! Runs a strategy.

use binary::{Binary, FuncId};
use profile::Run;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::call_graph::{CallGraph, Offsets};
use crate::executed::{Executed, has_calls};
use crate::units::Units;
use crate::{Error, Needs, Strategy, chains, hoist, pilots, unseen};

/// Settings of [`order`]. Start from [`Options::default`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// One seed gives one order, at any thread count.
    pub seed: u64,
    /// Moves `joint` from the fewest i-TLB misses, at 0, to the fewest page faults, at 1.
    pub startup_weight: f64,
    /// Has `joint` order the functions that never ran for compression, not by their chance to run.
    pub compress_rest: bool,
    /// How much the disk that the program starts from reads ahead: 512 KiB. `joint` arranges for
    /// one fault to read that much, unless it is under 256 KiB.
    pub read_ahead_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            startup_weight: 0.5,
            compress_rest: false,
            read_ahead_bytes: 512 << 10,
        }
    }
}

/// Orders the functions of `binary`, to which `runs` must have been resolved.
///
/// The order is never empty and has no repeats. It holds only functions of the main code section,
/// and one of each group that is known to share an input section. A strategy that reads the runs
/// lists what they mention, and the linker puts the rest afterwards. Where that rest exceeds 4 MiB,
/// `bp-startup` and `joint` go on to list the part of it that may run.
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
    if !(0.0..=1.0).contains(&options.startup_weight) {
        return Err(Error::StartupWeight {
            weight: options.startup_weight,
        });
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
        Strategy::BpStartup => {
            let mut order = from_traces(binary, &units, runs, &bp_config)?;
            order.extend(unseen::likeliest_first(binary, &units, &order));
            order
        }
        Strategy::BpCompress => for_compression(binary, &units.leaders, &bp_config)?,
        Strategy::Hot => hot(&units, runs, options.seed),
        Strategy::Joint => joint(binary, &units, runs, options, &bp_config)?,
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
        let leaders = units.leaders.iter().zip(units.marks(&order));
        let rest: Vec<_> = leaders
            .filter(|(_, ran)| !ran)
            .map(|(&leader, _)| leader)
            .collect();
        order.extend(for_compression(binary, &rest, config)?);
    } else {
        order.extend(unseen::likeliest_first(binary, units, &order));
    }
    Ok(order)
}

/// Addresses in the code change with the order, so they are no evidence of likeness.
fn for_compression(
    binary: &Binary,
    functions: &[FuncId],
    config: &bp::Config,
) -> Result<Vec<FuncId>, Error> {
    let masked: Vec<_> = functions
        .par_iter()
        .map(|&id| binary.masked_code(id))
        .collect();
    let contents: Vec<_> = masked.iter().map(Vec::as_slice).collect();
    let order = bp::order_for_compression(&contents, config)?;
    Ok(order
        .into_iter()
        .map(|index| functions[index as usize])
        .collect())
}
