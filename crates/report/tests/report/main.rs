//! The crate through its public interface. One test program, since each links polars.

mod made_up;
mod pages;
