//! Real timer samples, and thinned exact counts.

use anyhow::{Result, ensure};
use binary::Binary;
use counts::{Event, Samples};
use probe::Mode;
use programs::Workload;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::truth::Truth;

pub(crate) const HERTZ: u32 = 20_000;
/// Ends the wait for samples that never come.
const MAX_ROUNDS: u32 = 5000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Taken {
    of_cycles: bool,
    period: u64,
    hits: Vec<(u64, u64)>,
}

impl Taken {
    /// A lower rate than [`HERTZ`] keeps a random part. A slow timer would never strike the first
    /// milliseconds of a run, which are all that a short workload has.
    pub(crate) fn at(&self, hertz: u32, seed: u64) -> Samples {
        let event = if self.of_cycles {
            Event::Cycles
        } else {
            Event::CpuClock
        };
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let kept = self.hits.iter().map(|&(address, times)| {
            let kept = (0..times).filter(|_| random.random_ratio(hertz, HERTZ));
            (address, kept.count() as u64)
        });
        Samples::new(event, self.period * u64::from(HERTZ / hertz), kept)
    }
}

/// Repeats all the workloads until the binary's own code has run for about `seconds`.
pub(crate) fn real(
    binary: &Binary,
    workloads: &[Workload],
    seconds: f64,
    seed: u64,
) -> Result<Taken> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut taken = Taken::default();
    let mut total = 0;
    for round in 0.. {
        if total as f64 >= seconds * f64::from(HERTZ) {
            break;
        }
        ensure!(round < MAX_ROUNDS, "{round} runs gave only {total} samples");
        // A timer of fixed rate would strike a short workload at the same moments in every run.
        let rate = random.random_range(HERTZ * 4 / 5..=HERTZ * 6 / 5);
        for workload in workloads {
            let mode = Mode::Supervised {
                timeout: workload.timeout,
            };
            let (samples, _) = workload.run(binary.path(), &[], |command| {
                let sampled = probe::sample(command, binary.path(), rate, mode)?;
                Ok((sampled.status, sampled.samples))
            })?;
            taken.of_cycles = samples.event == probe::Event::Cycles;
            taken.period = samples.period;
            for (offset, times) in samples.hits {
                taken
                    .hits
                    .extend(binary.address_at(offset).map(|at| (at, times)));
                total += times;
            }
        }
    }
    Ok(taken)
}

/// `kept` of the executions of blocks, each drawn independently.
pub(super) fn thinned(truth: &Truth, kept: u64, seed: u64) -> Result<Samples> {
    let (addresses, runs): (Vec<u64>, Vec<f64>) = (truth.functions.iter())
        .flat_map(|one| one.cfg.blocks.iter().zip(&one.exact.blocks))
        .filter(|(block, _)| block.size > 0)
        .map(|(block, &runs)| (block.address, runs))
        .unzip();
    let drawn = ChaCha8Rng::seed_from_u64(seed).sample_iter(WeightedIndex::new(&runs)?);
    let hits = drawn.take(kept as usize).map(|block| (addresses[block], 1));
    let period = runs.iter().sum::<f64>() as u64 / kept;
    Ok(Samples::new(Event::Blocks, period, hits))
}
