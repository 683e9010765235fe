//! Training: measure single decisions, fit trees to the measurements, and repeat from there.

mod boost;
mod samples;
pub(crate) mod train;
