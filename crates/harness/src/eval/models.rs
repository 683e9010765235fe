//! The figures that need no clock: page-fault areas, compressed sizes and simulated i-TLB misses.

use anyhow::{Result, anyhow};
use binary::{Binary, FuncId};
use profile::Run;
use report::{Footprint, Role};

use super::layouts::Layout;
use super::profiles::{Profiles, Recorded};
use super::results::Results;
use super::{Experiment, bolt};
use crate::measuring::{self, FAULT_AROUND_BYTES, Metric, PAGE_BYTES, Sample};
use crate::output;
use crate::program::Workload;
use crate::valgrind::{self, Cache};

const CURVE_POINTS: usize = 64;
const MAP_BINS: u64 = 256;

pub(super) fn score(
    experiment: &Experiment,
    layouts: &[Layout],
    profiles: &Profiles,
    results: &Results,
) -> Result<()> {
    let (measured_role, _) = experiment.measured();
    let footprints = experiment.each("Scoring pages and compression", true, layouts, |layout| {
        if layout.name == bolt::NAME {
            let metrics = [Metric::STARTUP_AREA, Metric::TEXT_GZIP, Metric::TEXT_ZSTD];
            let names = metrics.map(|metric| format!("{} of {}", metric.name, bolt::NAME));
            experiment.lacks(&names.each_ref().map(String::as_str), bolt::NO_MODELS);
            return Ok(Vec::new());
        }
        let binary = Binary::open(&layout.placed.path)?;
        score_whole_binary(experiment, layout, &binary, measured_role, results)?;
        let mut footprints = Vec::new();
        for (recorded, Run { trace, .. }) in profiles
            .recorded
            .iter()
            .zip(profiles.traces.resolve(&binary).runs)
        {
            let footprint = layout::footprint(&binary, &trace, FAULT_AROUND_BYTES);
            let at = results.place(recorded.role, &recorded.workload, layout, 0);
            results.add(
                at,
                Sample::new(Metric::STARTUP_AREA, footprint.area_ratio()),
            )?;
            if recorded.role == measured_role {
                footprints.push(for_charts(
                    recorded,
                    layout,
                    &binary,
                    &trace,
                    &footprint.curve,
                ));
            }
        }
        Ok(footprints)
    })?;
    experiment.info().footprints = footprints.concat();
    results.save_info()
}

fn score_whole_binary(
    experiment: &Experiment,
    layout: &Layout,
    binary: &Binary,
    role: Role,
    results: &Results,
) -> Result<()> {
    let (gzip, zstd) = compressed(experiment, layout, binary)?;
    let at = results.place(role, "", layout, 0);
    results.add(at, Sample::new(Metric::TEXT_GZIP, gzip as f64))?;
    results.add(at, Sample::new(Metric::TEXT_ZSTD, zstd as f64))?;
    layout.linked.order_ms.map_or(Ok(()), |time| {
        results.add(at, Sample::new(Metric::ORDER_TIME, time))
    })
}

/// The size of the code under gzip and under zstd.
pub(super) fn compressed(
    experiment: &Experiment,
    layout: &Layout,
    binary: &Binary,
) -> Result<(u64, u64)> {
    let folder = experiment.steps.folder("compress", &layout.placed.step);
    experiment.steps.once(&folder, &layout.linked.digest, || {
        let text = binary.text();
        Ok((layout::gzip_size(text), layout::zstd_size(text)))
    })
}

fn for_charts(
    recorded: &Recorded,
    layout: &Layout,
    binary: &Binary,
    trace: &[FuncId],
    curve: &[u32],
) -> Footprint {
    let points = CURVE_POINTS.min(curve.len());
    let thinned = (1..=points)
        .map(|point| point * curve.len() / points)
        .map(|entered| (entered as u32, curve[entered - 1]));
    let mut footprint = Footprint::default();
    (footprint.workload, footprint.role) = (recorded.workload.clone(), recorded.role);
    footprint.strategy = layout.name.clone();
    (footprint.page_bytes, footprint.curve) = (FAULT_AROUND_BYTES, thinned.collect());
    footprint.text_bytes = binary.text().len() as u64;
    footprint.map = page_map(binary, &layout::footprint(binary, trace, PAGE_BYTES).pages);
    footprint
}

/// For each of up to [`MAP_BINS`] equal parts of the code, the percentage of its pages in `touched`.
fn page_map(binary: &Binary, touched: &[u64]) -> Vec<u8> {
    let first = binary.text_offset() / PAGE_BYTES;
    let pages = (binary.text_offset() + binary.text().len() as u64).div_ceil(PAGE_BYTES) - first;
    let bins = MAP_BINS.min(pages);
    let percentage = |bin| {
        let (start, end) = (first + bin * pages / bins, first + (bin + 1) * pages / bins);
        let count = touched.partition_point(|&page| page < end)
            - touched.partition_point(|&page| page < start);
        (count as u64 * 100).div_ceil(end - start) as u8
    };
    (0..bins).map(percentage).collect()
}

/// Stands in for the hardware's i-TLB counter, where there is none.
pub(super) fn simulate(
    experiment: &Experiment,
    layouts: &[Layout],
    results: &Results,
) -> Result<()> {
    if measuring::has_itlb_counter() {
        return Ok(());
    }
    let give_up = |why: &str| {
        let why = format!("there is no hardware counter, and no simulation: {why}");
        experiment.lacks(&[Metric::ITLB_SIMULATED.name], &why);
        Ok(())
    };
    if let Err(why) = &experiment.valgrind {
        return give_up(why);
    }
    let (role, workloads) = experiment.measured();
    let jobs: Vec<_> = workloads
        .iter()
        .flat_map(|workload| layouts.iter().map(move |layout| (workload, layout)))
        .collect();
    let simulated = experiment.each(
        "Simulating the i-TLB",
        experiment.program.parallel,
        &jobs,
        |&(workload, layout)| {
            let misses = misses(experiment, Cache::Itlb, workload, layout)?;
            results.add(
                results.place(role, &workload.name, layout, 0),
                Sample::new(Metric::ITLB_SIMULATED, misses as f64),
            )
        },
    );
    match simulated {
        Ok(_) => {
            experiment.info().notes.push(Cache::Itlb.model().into());
            Ok(())
        }
        Err(error) if probe::interrupted() || error.is::<report::Error>() => Err(error),
        Err(error) => give_up(&output::describe(&error)),
    }
}

pub(super) fn misses(
    experiment: &Experiment,
    cache: Cache,
    workload: &Workload,
    layout: &Layout,
) -> Result<u64> {
    let version = (experiment.valgrind.as_ref()).map_err(|why| anyhow!("{why}"))?;
    let kind = match cache {
        Cache::Itlb => "itlb",
        Cache::L1i => "l1i",
    };
    let folder = (experiment.steps).folder(kind, (&layout.placed.step, &workload.name));
    let inputs = (
        &layout.linked.digest,
        experiment.inputs_of(workload),
        version,
    );
    experiment.steps.once(&folder, inputs, || {
        valgrind::simulate(cache, workload, &layout.placed.path)
    })
}
