//! The crate through its public interface. One test program, since each links polars.

mod advice;
mod compare;
mod declared_page;
mod folders;
mod history;
mod made_up;
mod pages;
mod peers;
mod results_csv;
mod statistics;
