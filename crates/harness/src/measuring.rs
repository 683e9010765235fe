//! Interleaved measurement of several binaries on one workload.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use probe::{Counter, Measurement, Reading};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use report::Source;

use crate::program::Workload;

pub(crate) const PAGE_BYTES: u64 = 4 << 10;
/// Linux maps this much of a cached file around each fault.
pub(crate) const FAULT_AROUND_BYTES: u64 = 64 << 10;

/// Resident code takes a run of its own and varies little, so only some rounds take it.
const ROUNDS_PER_RESIDENT: u32 = 3;
const ROUNDS_ALWAYS_RESIDENT: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Metric {
    pub name: &'static str,
    pub unit: &'static str,
    pub source: Source,
}

impl Metric {
    pub(crate) const WALL_COLD: Self = Self::new("wall_cold", "ms", Source::Clock);
    pub(crate) const WALL_WARM: Self = Self::new("wall_warm", "ms", Source::Clock);
    pub(crate) const FAULTS_MAJOR: Self = Self::new("faults_major", "count", Source::Kernel);
    pub(crate) const RESIDENT_CODE: Self = Self::new("resident_code", "bytes", Source::Kernel);
    pub(crate) const ITLB_SIMULATED: Self = Self::new("itlb_misses", "count", Source::Simulated);
    pub(crate) const STARTUP_AREA: Self = Self::new("startup_area", "ratio", Source::Computed);
    pub(crate) const TEXT_GZIP: Self = Self::new("text_gzip", "bytes", Source::Computed);
    pub(crate) const TEXT_ZSTD: Self = Self::new("text_zstd", "bytes", Source::Computed);
    pub(crate) const ORDER_TIME: Self = Self::new("order_time", "ms", Source::Clock);

    const fn new(name: &'static str, unit: &'static str, source: Source) -> Self {
        Self { name, unit, source }
    }

    pub(crate) fn of(counter: Counter) -> Self {
        match counter {
            Counter::TaskClock => Self::new(counter.name(), "ms", Source::Kernel),
            _ if counter.is_hardware() => Self::new(counter.name(), "count", Source::Hardware),
            _ => Self::new(counter.name(), "count", Source::Kernel),
        }
    }
}

/// A metric's value in one run, or why there is none.
#[derive(Debug, PartialEq)]
pub(crate) struct Sample {
    pub metric: Metric,
    pub value: Result<f64, String>,
}

impl Sample {
    pub(crate) fn new(metric: Metric, value: f64) -> Self {
        Self {
            metric,
            value: Ok(value),
        }
    }

    /// A multiplexed count is left out rather than scaled: a short run is too uneven to extrapolate.
    fn counted(counter: Counter, reading: &Reading) -> Self {
        let per_unit = if counter == Counter::TaskClock {
            1e6
        } else {
            1.0
        };
        let value = match reading {
            Reading::Exact(count) => Ok(*count as f64 / per_unit),
            inexact => Err(inexact.to_string()),
        };
        Self {
            metric: Metric::of(counter),
            value,
        }
    }

    pub(crate) fn into_row(self, at: Place, missing: &mut BTreeMap<String, String>) -> report::Row {
        let value = self
            .value
            .map_err(|why| missing.entry(self.metric.name.into()).or_insert(why))
            .ok();
        report::Row {
            program: at.program.into(),
            workload: at.workload.into(),
            role: at.role,
            strategy: at.strategy.into(),
            run: at.run,
            metric: self.metric.name.into(),
            value,
            unit: self.metric.unit.into(),
            source: self.metric.source,
        }
    }
}

/// Where a sample belongs in `results.csv`.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub program: &'a str,
    pub workload: &'a str,
    pub role: report::Role,
    pub strategy: &'a str,
    pub run: u32,
}

/// Whether a trial begins with a cold run.
pub(crate) enum Cold {
    Wanted,
    Unwanted,
    Impossible(String),
}

impl Cold {
    /// For binaries in our cache. Evicting also flushes each, whose writing would otherwise
    /// disturb the first rounds.
    pub(crate) fn if_evicted<'a>(mut binaries: impl Iterator<Item = &'a Path>) -> Self {
        match binaries.try_for_each(probe::evict) {
            Ok(()) => Self::Wanted,
            Err(error) => Self::Impossible(format!("{error} (LAYOUTLAB_CACHE chooses the folder)")),
        }
    }
}

pub(crate) fn has_itlb_counter() -> bool {
    matches!(probe::check_counter(Counter::ItlbMisses), Reading::Exact(_))
}

/// Every (round, contender) pair, each round in a random order of its own.
pub(crate) fn schedule(rounds: u32, contenders: usize, seed: u64) -> Vec<(u32, usize)> {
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

/// One binary's turn in a round: a cold run, then a warm one. `wall_warm` comes last, so that
/// its row marks the turn as finished.
pub(crate) fn trial(
    workload: &Workload,
    binary: &Path,
    round: u32,
    cold: &Cold,
) -> Result<Vec<Sample>> {
    let mut samples = cold_and_warm(workload, binary, cold)?;
    if round < ROUNDS_ALWAYS_RESIDENT || round.is_multiple_of(ROUNDS_PER_RESIDENT) {
        let resident = Sample {
            metric: Metric::RESIDENT_CODE,
            value: resident_code(workload, binary)?,
        };
        samples.insert(samples.len() - 1, resident);
    }
    Ok(samples)
}

/// The timed runs of a turn, ending with `wall_warm`.
pub(crate) fn cold_and_warm(
    workload: &Workload,
    binary: &Path,
    cold: &Cold,
) -> Result<Vec<Sample>> {
    let timed = |evict: bool| -> Result<Measurement> {
        let measured = workload.run(binary, &[], |command| {
            if evict {
                probe::evict(binary)?;
            }
            probe::measure(command, workload.timeout).map(|run| (run.status, run))
        });
        Ok(measured?.0)
    };
    let wall = |metric, run: &Measurement| Sample::new(metric, run.wall.as_nanos() as f64 / 1e6);
    let counters = |run: &Measurement| -> Vec<_> {
        run.counters
            .iter()
            .map(|(counter, reading)| Sample::counted(*counter, reading))
            .collect()
    };
    let is_major = |sample: &Sample| sample.metric == Metric::FAULTS_MAJOR;

    let mut samples = Vec::new();
    match cold {
        Cold::Wanted => {
            let run = timed(true)?;
            samples.push(wall(Metric::WALL_COLD, &run));
            samples.extend(counters(&run).into_iter().filter(is_major));
        }
        Cold::Impossible(why) => samples.extend([Metric::WALL_COLD, Metric::FAULTS_MAJOR].map(
            |metric| Sample {
                metric,
                value: Err(why.clone()),
            },
        )),
        Cold::Unwanted => {}
    }
    let warm = timed(false)?;
    let keeps_major = matches!(cold, Cold::Unwanted);
    samples.extend(
        counters(&warm)
            .into_iter()
            .filter(|sample| keeps_major || !is_major(sample)),
    );
    samples.push(wall(Metric::WALL_WARM, &warm));
    Ok(samples)
}

fn resident_code(workload: &Workload, binary: &Path) -> Result<Result<f64, String>> {
    let observed = workload.run(binary, &[], |command| {
        probe::resident_code(command, binary, workload.timeout).map(|run| (run.status, run.bytes))
    });
    match observed {
        Ok((Some(bytes), _)) => Ok(Ok(bytes as f64)),
        Ok((None, _)) => Ok(Err("no process had the binary mapped when it exited".into())),
        Err(error) => match error.downcast_ref() {
            Some(denied @ probe::Error::PtraceDenied { .. }) => Ok(Err(denied.to_string())),
            _ => Err(error),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn only_a_whole_hardware_count_becomes_a_value() {
        let place = Place {
            program: "p",
            workload: "w",
            role: report::Role::Test,
            strategy: "s",
            run: 0,
        };
        let row_and_reason = |reading| {
            let mut missing = BTreeMap::new();
            let row = Sample::counted(Counter::ItlbMisses, &reading).into_row(place, &mut missing);
            assert_eq!(
                (&*row.metric, row.source),
                ("itlb_misses", Source::Hardware)
            );
            (row.value, missing.remove("itlb_misses"))
        };
        assert_eq!(row_and_reason(Reading::Exact(41)), (Some(41.0), None));
        let shared = Reading::Partial {
            count: 9,
            share: 0.5,
        };
        let inexact = [
            shared,
            Reading::NeverScheduled,
            Reading::Unsupported,
            Reading::Denied,
        ]
        .map(row_and_reason);
        assert!(inexact.iter().all(|(value, _)| value.is_none()));
        let reasons: BTreeSet<_> = inexact
            .into_iter()
            .filter_map(|(_, reason)| reason)
            .collect();
        assert_eq!(reasons.len(), 4);
    }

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
