//! What a program did when it ran, in a form that outlives a rebuild.

mod run;

pub use run::{Call, Counts, Evidence, Run, merged_calls};
