//! The crate through its public interface. One test program, since each links polars.

mod advice;
mod folders;
mod made_up;
mod pages;
mod peers;
mod results_csv;
mod statistics;
