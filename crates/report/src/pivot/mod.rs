//! The rows of one experiment, arranged for its page.
//!
//! `results` selects rows, `grid` and `points` arrange them, `paired` compares their rounds, and
//! `quantity` writes one value.

mod grid;
mod paired;
pub(crate) mod points;
pub(crate) mod quantity;
mod results;

pub use grid::{By, Grid, Summary};
pub use points::Points;
pub use results::{Results, Selection};
