//! From rows to figures: `frame` pairs the rounds, `estimate` gives an interval, `change` a verdict,
//! `series` scores every strategy on one metric, `study` gathers the metrics, `rivals` sets
//! our orders against their peers, and `advice` picks.

pub(crate) mod advice;
pub(crate) mod change;
pub(crate) mod estimate;
pub(crate) mod frame;
pub(crate) mod rivals;
pub(crate) mod series;
pub(crate) mod study;
