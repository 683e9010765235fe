//! The way in: a binary, its map and its runs give a plan.

use binary::{Binary, FuncId};
use profile::Run;

use crate::error::Error;
use crate::executed::with_stand_in_traces;
use crate::map::LinkMap;
use crate::options::Options;
use crate::order::by_strategy;
use crate::strategy::Strategy;
use crate::units::Units;

/// All that is to be done to one executable or shared library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The functions that the linker is to put first, as [`order`] describes them.
    pub order: Vec<FuncId>,
}

/// Plans the layout of `binary`, to which `runs` must have been resolved.
///
/// With the `map` of its link, the strategy moves the input sections that the map shows. Without
/// one it guesses that each function has a section of its own, except in the C runtime's start
/// files. Where that guess is right, the two plans are equal. The map of another link is an error.
pub fn plan(
    binary: &Binary,
    map: Option<&LinkMap>,
    runs: &[Run],
    strategy: Strategy,
    options: &Options,
) -> Result<Plan, Error> {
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
    let units = Units::for_plan(binary, map, runs, options)?;
    let runs = with_stand_in_traces(&units, runs);
    let order = by_strategy(binary, &units, &runs, strategy, options)?;
    Ok(Plan { order })
}

/// Orders the functions of `binary`, to which `runs` must have been resolved. This is the order
/// of the [`plan`] without a map.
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
    Ok(plan(binary, None, runs, strategy, options)?.order)
}
