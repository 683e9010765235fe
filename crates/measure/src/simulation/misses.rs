//! Whose misses count.

use anyhow::{Context, Result};

/// The misses of the processes that ran to their end.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    of_the_program: Option<u64>,
    of_others: Option<u64>,
}

impl Tally {
    pub(super) fn add(&mut self, is_the_program: bool, misses: u64) {
        let sum = match is_the_program {
            true => &mut self.of_the_program,
            false => &mut self.of_others,
        };
        *sum.get_or_insert(0) += misses;
    }

    /// A driver script's own misses do not count. A library has no process of its own.
    pub(super) fn total(self) -> Result<u64> {
        (self.of_the_program.or(self.of_others))
            .context("valgrind could not run the program to its end")
    }
}
