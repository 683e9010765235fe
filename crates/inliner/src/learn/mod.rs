//! Training: measure single decisions, fit a model to the measurements, and repeat from there.

mod boost;
mod census;
mod experiments;
mod fit;
mod linear;
mod sample;
pub(crate) mod train;
