//! The measured runs. Nothing else of ours runs meanwhile.
//!
//! Each *round* gives every contender a *turn*, in a random order of its own. `turn` takes the
//! figures of one, and `reference` is a fixed job that shows how fast the machine was.
//! `lockstep` is another kind of round, for long runs.

mod lockstep;
mod reference;
mod turn;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use catalog::Metric;
use host::{Phase, Unwatched, Watcher};
use pipeline::Layout;
use programs::Workload;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use report::Role;

use crate::sheet::Sheet;
pub use lockstep::{CPU_IN_LOCKSTEP, in_lockstep};
pub use reference::Reference;
pub use turn::{Cold, metric_of};

/// What takes turns: a name, and files of which workloads run the first.
pub struct Contender {
    pub name: String,
    pub files: Vec<PathBuf>,
    /// What to call each file, if each is to get figures of its own.
    pub images: Vec<String>,
}

impl From<&Layout> for Contender {
    fn from(layout: &Layout) -> Self {
        Self {
            name: layout.name.clone(),
            files: layout.files().to_vec(),
            images: Some(layout.image_names())
                .filter(|it| it.len() > 1)
                .unwrap_or_default(),
        }
    }
}

pub struct Rounds<'a> {
    pub program: &'a str,
    pub role: Role,
    pub contenders: &'a [Contender],
    /// As [`schedule`] makes them.
    pub turns: Vec<(u32, usize)>,
    /// The number that the rows give to round 0.
    pub first_run: u32,
    pub cold: Cold,
    /// Timed before each round, if there is one.
    pub reference: Option<Reference>,
    /// Whether some rounds take resident code too.
    pub reads_memory: bool,
}

impl<'a> Rounds<'a> {
    /// On held-out workloads, with no reference.
    pub fn new(
        program: &'a str,
        contenders: &'a [Contender],
        rounds: u32,
        seed: u64,
        cold: Cold,
    ) -> Self {
        Self {
            program,
            role: Role::Test,
            contenders,
            turns: schedule(rounds, contenders.len(), seed),
            first_run: 0,
            cold,
            reference: None,
            reads_memory: true,
        }
    }

    /// Takes each turn that the sheet lacks.
    pub fn measure(&self, workloads: &[Workload], sheet: &Sheet) -> Result<()> {
        let phase = sheet.begin("Measuring", workloads.len() * self.turns.len());
        self.measure_in(&*phase, workloads, sheet)
    }

    /// Takes the rounds of these numbers, as part of a phase that the caller has begun.
    pub fn measure_some(
        &mut self,
        numbers: Range<u32>,
        seed: u64,
        workloads: &[Workload],
        sheet: &Sheet,
    ) -> Result<()> {
        self.turns = schedule(numbers.end, self.contenders.len(), seed);
        self.turns.retain(|(round, _)| numbers.contains(round));
        self.measure_in(&Unwatched, workloads, sheet)
    }

    fn measure_in(
        &self,
        phase: &(dyn Phase + 'static),
        workloads: &[Workload],
        sheet: &Sheet,
    ) -> Result<()> {
        for workload in workloads {
            for number in 0..self.turns.len() {
                phase.step(&workload.name, || self.take_turn(number, workload, sheet))?;
            }
            sheet.checkpoint()?;
        }
        Ok(())
    }

    fn take_turn(&self, number: usize, workload: &Workload, sheet: &Sheet) -> Result<()> {
        let (round, index) = self.turns[number];
        let contender = &self.contenders[index];
        let at = sheet
            .at(self.program, &workload.name, &contender.name)
            .role(self.role);
        let at = at.run(self.first_run.saturating_add(round));
        if at.has(Metric::WALL_WARM) {
            return Ok(());
        }
        // Every contender is as likely as any other to follow it.
        if let Some(reference) = &self.reference
            && number.is_multiple_of(self.contenders.len())
        {
            reference.time(&workload.name, &self.cold, sheet)?;
        }
        let reads_memory = self.reads_memory && turn::reads_memory_in(round);
        let mut samples =
            turn::take(workload, contender, reads_memory, &self.cold, sheet)?.into_iter();
        samples.try_for_each(|sample| at.add_or_explain(sample.quantity, sample.value))
    }
}

/// Every (round, contender) pair, each round in a random order of its own.
pub fn schedule(rounds: u32, contenders: usize, seed: u64) -> Vec<(u32, usize)> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<_> = (0..contenders).collect();
    (0..rounds)
        .flat_map(|round| {
            order.shuffle(&mut random);
            order
                .iter()
                .map(|&contender| (round, contender))
                .collect::<Vec<_>>()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_round_runs_every_contender_in_its_own_order() {
        let turns = schedule(10, 6, 1);
        let mut orders = BTreeSet::new();
        for (round, turns) in turns.chunks(6).enumerate() {
            assert!(turns.iter().all(|turn| turn.0 as usize == round));
            let order: Vec<_> = turns.iter().map(|turn| turn.1).collect();
            assert_eq!(
                order.iter().copied().collect::<BTreeSet<_>>(),
                (0..6).collect()
            );
            orders.insert(order);
        }
        assert!(orders.len() > 7);
    }
}
