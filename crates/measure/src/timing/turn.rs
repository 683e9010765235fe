//! One contender's turn in a round: a cold run, a warm one, and now and then one that reads memory.

use std::path::PathBuf;

use anyhow::Result;
use binary::Anatomy;
use catalog::{Metric, Source};
use host::Watcher;
use pipeline::Layout;
use probe::{Counter, Measurement, Reading};
use programs::Workload;

use crate::sheet::Sheet;

/// Resident code takes a run of its own and varies little, so only some rounds take it.
const ROUNDS_PER_RESIDENT: u32 = 3;
const ROUNDS_ALWAYS_RESIDENT: u32 = 4;

/// A metric's value in one run, or why there is none.
#[derive(Debug, PartialEq)]
pub(super) struct Sample {
    pub metric: Metric,
    pub value: Result<f64, String>,
}

impl Sample {
    fn new(metric: Metric, value: f64) -> Self {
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
            metric: metric_of(counter),
            value,
        }
    }
}

pub fn metric_of(counter: Counter) -> Metric {
    let (name, source) = match counter {
        Counter::ItlbMisses => (Metric::ITLB_WALKS.name, Source::Hardware),
        _ if counter.is_hardware() => (counter.name(), Source::Hardware),
        _ => (counter.name(), Source::Kernel),
    };
    Metric::find(name, source).expect("a test shows that the catalog has every counter")
}

/// Whether a turn begins with a cold run.
pub enum Cold {
    Wanted,
    Unwanted,
    Impossible(String),
}

impl Cold {
    /// Evicting also flushes each file, whose writing would otherwise
    /// disturb the first rounds.
    pub fn if_evicted(layouts: &[Layout]) -> Self {
        let mut files = layouts.iter().flat_map(Layout::files);
        match files.try_for_each(|file| probe::evict(file)) {
            Ok(()) => Self::Wanted,
            Err(error) => Self::Impossible(format!("{error} (LAYOUTLAB_CACHE chooses the folder)")),
        }
    }
}

pub(super) fn reads_memory_in(round: u32) -> bool {
    round < ROUNDS_ALWAYS_RESIDENT || round.is_multiple_of(ROUNDS_PER_RESIDENT)
}

/// `wall_warm` comes last, so that its row marks the turn as finished.
pub(super) fn take(
    workload: &Workload,
    files: &[PathBuf],
    reads_memory: bool,
    cold: &Cold,
    sheet: &Sheet,
) -> Result<Vec<Sample>> {
    let mut samples = cold_and_warm(workload, files, cold, sheet)?;
    if reads_memory {
        let last = samples.len() - 1;
        samples.splice(last..last, resident(workload, files)?);
    }
    Ok(samples)
}

/// The timed runs of a turn, ending with `wall_warm`.
pub(super) fn cold_and_warm(
    workload: &Workload,
    files: &[PathBuf],
    cold: &Cold,
    sheet: &Sheet,
) -> Result<Vec<Sample>> {
    let timed = |evict: bool| -> Result<Measurement> {
        let measured = workload.run(&files[0], &[], |command| {
            if evict {
                files.iter().try_for_each(|file| probe::evict(file))?;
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
            samples.push(Sample::new(Metric::BYTES_READ, run.bytes_read as f64));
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
    if warm.is_from_wait4 {
        sheet.info().counts_from_wait4 = true;
        sheet.note("Faults and CPU time come from wait4, since perf_event cannot be used here.");
    }
    let keeps_major = matches!(cold, Cold::Unwanted);
    samples.extend(
        counters(&warm)
            .into_iter()
            .filter(|sample| keeps_major || !is_major(sample)),
    );
    samples.push(wall(Metric::WALL_WARM, &warm));
    Ok(samples)
}

/// Over all files: the code, and that with the data.
fn resident(workload: &Workload, files: &[PathBuf]) -> Result<[Sample; 2]> {
    let span = |file| Anatomy::read(file).map_or(0, |it| it.addresses().end - it.addresses().start);
    let images = Vec::from_iter(files.iter().map(|file| (file.as_path(), span(file))));
    let observed = workload.run(&files[0], &[], |command| {
        probe::resident_images(command, &images, workload.timeout).map(|run| (run.status, run))
    });
    let (code, all, why) = match observed {
        Ok((run, _)) => (
            run.bytes,
            run.with_data,
            "no process had the binary mapped when it exited".into(),
        ),
        Err(error) => match error.downcast_ref() {
            Some(denied @ probe::Error::PtraceDenied { .. }) => (None, None, denied.to_string()),
            _ => return Err(error),
        },
    };
    Ok(
        [(Metric::RESIDENT_CODE, code), (Metric::RESIDENT_IMAGE, all)].map(|(metric, bytes)| {
            Sample {
                metric,
                value: bytes.map(|it| it as f64).ok_or_else(|| why.clone()),
            }
        }),
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_catalog_has_every_counter() {
        for &counter in Counter::ALL {
            assert_eq!(
                metric_of(counter).source == Source::Hardware,
                counter.is_hardware()
            );
        }
    }

    #[test]
    fn only_a_whole_hardware_count_becomes_a_value() {
        let row_and_reason = |reading| {
            let Sample { metric, value } = Sample::counted(Counter::ItlbMisses, &reading);
            assert_eq!(
                (metric.name, metric.source),
                ("itlb_walks", Source::Hardware)
            );
            (value.clone().ok(), value.err())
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
}
