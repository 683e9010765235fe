//! The crate through its public interface. One test program, since each links polars.

mod advice;
mod compare;
mod damage;
mod declared_page;
mod folders;
mod history;
mod made_up;
#[path = "../../../../scripts/testing/mutation.rs"]
mod mutation;
mod pages;
mod peers;
mod results_csv;
mod statistics;
