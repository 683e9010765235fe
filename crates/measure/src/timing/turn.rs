//! One contender's turn in a round: a cold run, a warm one, and now and then one that reads memory.

use std::iter::zip;
use std::time::Duration;

use anyhow::Result;
use binary::Anatomy;
use catalog::{Metric, Source};
use host::Watcher;
use pipeline::Layout;
use probe::{Counter, InImage, Measurement, Reading};
use programs::{Outcome, Workload};

use super::Contender;
use crate::sheet::{Quantity, Sheet};

/// Resident code takes a run of its own and varies little, so only some rounds take it.
const ROUNDS_PER_RESIDENT: u32 = 3;
const ROUNDS_ALWAYS_RESIDENT: u32 = 4;

/// A metric's value in one run, or why there is none.
#[derive(Debug, PartialEq)]
pub(super) struct Sample {
    pub quantity: Quantity,
    pub value: Result<f64, String>,
}

impl Sample {
    fn new(quantity: impl Into<Quantity>, value: f64) -> Self {
        Self {
            quantity: quantity.into(),
            value: Ok(value),
        }
    }

    fn timed(metric: Metric, time: Duration) -> Self {
        Self::new(metric, time.as_nanos() as f64 / 1e6)
    }

    fn missing(metric: Metric, why: &str) -> Self {
        Self {
            quantity: metric.into(),
            value: Err(why.into()),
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
            quantity: metric_of(counter).into(),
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
    contender: &Contender,
    reads_memory: bool,
    cold: &Cold,
    sheet: &Sheet,
) -> Result<Vec<Sample>> {
    let mut samples = cold_and_warm(workload, contender, cold, sheet)?;
    if reads_memory {
        let last = samples.len() - 1;
        samples.splice(last..last, resident(workload, contender)?);
    }
    Ok(samples)
}

/// The timed runs of a turn, ending with `wall_warm`.
pub(super) fn cold_and_warm(
    workload: &Workload,
    contender: &Contender,
    cold: &Cold,
    sheet: &Sheet,
) -> Result<Vec<Sample>> {
    let files = &contender.files;
    let timed = |evict: bool| {
        workload.run(&files[0], &[], |command| {
            if evict {
                files.iter().try_for_each(|file| probe::evict(file))?;
            }
            probe::measure(command, workload.timeout).map(|run| (run.status, run))
        })
    };
    let counters = |run: &Measurement| -> Vec<_> {
        run.counters
            .iter()
            .map(|(counter, reading)| Sample::counted(*counter, reading))
            .collect()
    };
    let is_major = |sample: &Sample| sample.quantity.name == Metric::FAULTS_MAJOR.name;

    let mut samples = Vec::new();
    match cold {
        Cold::Wanted => {
            let (run, outcome) = timed(true)?;
            let start = outcome
                .served
                .as_ref()
                .map_or(run.wall, |it| it.until_ready);
            samples.push(Sample::timed(Metric::WALL_COLD, start));
            samples.push(Sample::new(Metric::BYTES_READ, run.bytes_read as f64));
            samples.extend(bytes_cached(contender));
            samples.extend(counters(&run).into_iter().filter(is_major));
            samples.extend(figures(workload, &outcome, true));
        }
        Cold::Impossible(why) => samples
            .extend([Metric::WALL_COLD, Metric::FAULTS_MAJOR].map(|it| Sample::missing(it, why))),
        Cold::Unwanted => {}
    }
    let (warm, outcome) = timed(false)?;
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
    samples.extend(figures(workload, &outcome, false));
    let mut wall = warm.wall;
    if let Some(served) = outcome.served {
        let load = served.load.map(|(time, _)| time);
        samples.push(Sample::timed(Metric::TIME_TO_READY, served.until_ready));
        samples.extend(load.map(|time| Sample::timed(Metric::LOAD_TIME, time)));
        wall = served.until_ready + load.unwrap_or_default();
    }
    samples.push(Sample::timed(Metric::WALL_WARM, wall));
    Ok(samples)
}

/// Those of a run's own figures that the manifest wants from such a run.
fn figures(workload: &Workload, outcome: &Outcome, is_cold: bool) -> Vec<Sample> {
    let declared = &workload.metrics.declared;
    let wanted = (outcome.figures.iter())
        .filter(|it| declared.get(&it.name).is_some_and(|it| it.cold) == is_cold);
    let quantity = |it: &programs::Figure| Quantity {
        name: it.name.clone(),
        unit: it.unit.clone(),
        source: Source::Driver,
    };
    wanted
        .map(|it| Sample::new(quantity(it), it.value))
        .collect()
}

/// After a cold run, what it has read of each image.
fn bytes_cached(contender: &Contender) -> impl Iterator<Item = Sample> {
    zip(&contender.images, &contender.files).filter_map(|(image, file)| {
        let pages = probe::cached_pages(file)?
            .into_iter()
            .filter(|&it| it)
            .count();
        let bytes = pages as u64 * layout::PAGE_BYTES;
        Some(Sample::new(
            Quantity::of_image(Metric::BYTES_READ, image),
            bytes as f64,
        ))
    })
}

/// The code, and that with the data: over all files, and for each.
fn resident(workload: &Workload, contender: &Contender) -> Result<Vec<Sample>> {
    let files = &contender.files;
    let span = |file| Anatomy::read(file).map_or(0, |it| it.addresses().end - it.addresses().start);
    let images = Vec::from_iter(files.iter().map(|file| (file.as_path(), span(file))));
    let observed = workload.run(&files[0], &[], |command| {
        probe::resident_images(command, &images, workload.timeout)
    });
    let (each, why) = match observed {
        Ok((each, _)) => (
            each,
            "no process had the binary mapped when it exited".into(),
        ),
        Err(error) => match error.downcast_ref() {
            Some(denied @ probe::Error::PtraceDenied { .. }) => (Vec::new(), denied.to_string()),
            _ => return Err(error),
        },
    };
    let samples = |metric, bytes: fn(&InImage) -> u64| {
        let whole = each.iter().flatten().map(bytes).reduce(|a, b| a + b);
        let whole = whole.map_or_else(
            || Sample::missing(metric, &why),
            |it| Sample::new(metric, it as f64),
        );
        let own = zip(&contender.images, &each).map(move |(image, it)| {
            Sample::new(
                Quantity::of_image(metric, image),
                it.as_ref().map_or(0, bytes) as f64,
            )
        });
        own.chain([whole])
    };
    let code = samples(Metric::RESIDENT_CODE, |it| it.code);
    Ok(code
        .chain(samples(Metric::RESIDENT_IMAGE, |it| it.with_data))
        .collect())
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
            let Sample { quantity, value } = Sample::counted(Counter::ItlbMisses, &reading);
            assert_eq!(
                (&*quantity.name, quantity.source),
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
