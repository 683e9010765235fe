//! From rows to figures: `frame` pairs the rounds, `estimate` gives an interval, `change` a verdict,
//! `series` scores every strategy on one metric, `study` gathers the metrics, `rivals` sets
//! our orders against their peers, and `advice` picks for each aim. `conclusions` holds what those two
//! find, and `recommendation` chooses the one order to use.

pub(crate) mod advice;
pub(crate) mod change;
pub(crate) mod conclusions;
pub(crate) mod estimate;
pub(crate) mod frame;
pub(crate) mod recommendation;
mod rivals;
pub(crate) mod series;
pub(crate) mod study;

use crate::Error;
use crate::folders::Shards;
use study::Study;

pub(crate) fn analyse(shards: &Shards, baseline: &str) -> Result<Study, Error> {
    let mut study = Study::new(shards, baseline)?;
    study.advice = advice::for_each_aim(&study);
    study.recommended = recommendation::choose(&study);
    study.against_peers = rivals::contests(&study);
    Ok(study)
}
