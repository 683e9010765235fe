//! The figures that need no clock: page-fault areas, compressed sizes and simulated i-TLB misses.

use std::iter::zip;

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::Metric;
use host::text::describe;
use host::{Steps, Watcher};
use layout::{FAULT_AROUND_BYTES, PAGE_BYTES};
use measure::simulation::Simulator;
use measure::{Quantity, Sheet};
use pipeline::{Baseline, Layout};
use profile::Run;
use programs::{Program, Workload};
use report::{Footprint, Role};

use crate::answer::executed_bytes;

const CURVE_POINTS: usize = 64;
const MAP_BINS: u64 = 256;

/// Why a rewritten binary has no figure that is computed from the file.
const NO_SCORES: &str = "BOLT copies the profiled functions to a second code section and keeps the \
     old one, through which some calls still pass; so sizes, areas and page maps would mislead";

/// An image with less of a workload's executed code gets no charts of its pages.
const LEAST_CHARTED_SHARE: f64 = 0.1;

/// What one workload did.
pub(super) struct Traced<'a> {
    workload: &'a str,
    role: Role,
    /// For each image.
    runs: Vec<&'a Run>,
}

impl<'a> Traced<'a> {
    pub(super) fn list(
        program: &'a Program,
        training: &'a [Vec<Run>],
        tests: &'a [Vec<Run>],
    ) -> Vec<Self> {
        let of = |role, workloads: &'a [Workload], runs: &'a [Vec<Run>]| {
            (workloads.iter().enumerate()).map(move |(index, Workload { name, .. })| Self {
                workload: name,
                role,
                runs: runs.iter().map(|of_image| &of_image[index]).collect(),
            })
        };
        let training = of(Role::Train, &program.train, training);
        training
            .chain(of(Role::Test, &program.test, tests))
            .collect()
    }

    /// Each image's share of the code that ran.
    fn shares(&self, baseline: &Baseline) -> Vec<f64> {
        let bytes = zip(&baseline.images, &self.runs)
            .map(|(image, &run)| executed_bytes(&image.binary, [run]) as f64);
        let all = bytes.clone().sum::<f64>().max(1.0);
        bytes.map(|own| own / all).collect()
    }
}

/// The workloads to run for figures: the test ones, or else the training ones.
pub(crate) fn measured(program: &Program) -> (Role, &[Workload]) {
    match &program.test[..] {
        [] => (Role::Train, &program.train),
        test => (Role::Test, test),
    }
}

pub(super) fn compute(
    program: &Program,
    baseline: &Baseline,
    traced: &[Traced],
    layouts: &[Layout],
    steps: &Steps,
    sheet: &Sheet,
) -> Result<()> {
    let (measured_role, _) = measured(program);
    let score = |layout: &Layout| {
        if layout.is_rewritten {
            let metrics = [Metric::STARTUP_AREA, Metric::TEXT_GZIP, Metric::TEXT_ZSTD];
            let names = metrics.map(|metric| format!("{} of {}", metric.name, layout.name));
            sheet.lacks(&names.each_ref().map(String::as_str), NO_SCORES);
            return Ok(Vec::new());
        }
        let first_alike = layouts.iter().find(|it| it.digest == layout.digest);
        let (gzip, zstd) = measure::compressed_sizes(first_alike.unwrap_or(layout), steps)?;
        let whole = sheet
            .at(&program.name, "", &layout.name)
            .role(measured_role);
        (whole.add(Metric::TEXT_GZIP, gzip as f64)).add(Metric::TEXT_ZSTD, zstd as f64);
        if let Some(time) = layout.order_ms {
            whole.add(Metric::ORDER_TIME, time);
        }
        areas(program, baseline, traced, layout, sheet)
    };
    let is_first = |(at, layout): &(usize, &Layout)| {
        layouts[..*at].iter().all(|it| it.digest != layout.digest)
    };
    let distinct = Vec::from_iter(
        layouts
            .iter()
            .enumerate()
            .filter(is_first)
            .filter(|(_, it)| !it.is_rewritten),
    );
    let compress = |&(_, layout): &(usize, &Layout)| measure::compressed_sizes(layout, steps);
    <dyn Watcher>::each(sheet, "Compressing", true, &distinct, compress)?;
    let footprints = <dyn Watcher>::each(sheet, "Scoring pages", true, layouts, score)?;
    sheet.info().footprints = footprints.concat();
    sheet.checkpoint()
}

/// The area of the whole is the mean of the images', each weighted by its code that ran.
fn areas(
    program: &Program,
    baseline: &Baseline,
    traced: &[Traced],
    layout: &Layout,
    sheet: &Sheet,
) -> Result<Vec<Footprint>> {
    let at = |it: &Traced<'_>, quantity: Quantity, area| {
        sheet
            .at(&program.name, it.workload, &layout.name)
            .role(it.role)
            .add_or_explain(quantity, Ok(area))
    };
    let shares = Vec::from_iter(traced.iter().map(|it| it.shares(baseline)));
    let (mut wholes, mut footprints) = (vec![0.0; traced.len()], Vec::new());
    for (index, (image, name)) in zip(&baseline.images, layout.image_names()).enumerate() {
        let binary = Binary::open(&layout.files()[index])?;
        let traces = Vec::from_iter(traced.iter().map(|it| &it.runs[index].trace[..]));
        let each = zip(
            zip(traced, image.functions_in(&binary, &traces)),
            zip(&shares, &mut wholes),
        );
        for ((traced, trace), (shares, whole)) in
            each.filter(|(_, (shares, _))| shares[index] > 0.0)
        {
            let footprint = layout::footprint(&binary, &trace, FAULT_AROUND_BYTES);
            *whole += shares[index] * footprint.area_ratio();
            let mut chart = (traced.role == measured(program).0
                && shares[index] >= LEAST_CHARTED_SHARE)
                .then(|| for_charts(traced, layout, &binary, &trace, &footprint.curve));
            if shares.len() > 1 {
                at(
                    traced,
                    Quantity::of_image(Metric::STARTUP_AREA, &name),
                    footprint.area_ratio(),
                )?;
                chart
                    .iter_mut()
                    .for_each(|it| it.workload += &format!(", in {name}"));
            }
            footprints.extend(chart);
        }
    }
    zip(traced, wholes)
        .try_for_each(|(traced, area)| at(traced, Metric::STARTUP_AREA.into(), area))?;
    Ok(footprints)
}

fn for_charts(
    traced: &Traced,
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
    (footprint.workload, footprint.role) = (traced.workload.to_owned(), traced.role);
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

/// Also beside a hardware counter, which sees only the second level.
pub(super) fn simulate(
    program: &Program,
    layouts: &[Layout],
    simulator: &Simulator,
    sheet: &Sheet,
) -> Result<()> {
    let (role, workloads) = measured(program);
    let simulated = match simulator.simulate(workloads, layouts) {
        Ok(simulated) => simulated,
        Err(error) if probe::interrupted() => return Err(error),
        Err(error) => {
            let names = Vec::from_iter(simulator.caches.iter().map(|cache| cache.metric().name));
            let why = describe(&error);
            sheet.lacks(&names, &format!("there is no simulation: {why}"));
            return Ok(());
        }
    };
    let models = Vec::from_iter(simulator.caches.iter().map(|cache| cache.description()));
    sheet.remark(format!("{} {}", simulated.method(), models.join(" ")));
    for (index, cache) in simulator.caches.iter().enumerate() {
        for (workload, misses) in workloads.iter().zip(&simulated.misses) {
            for (layout, misses) in layouts.iter().zip(misses) {
                let at = sheet.at(&program.name, &workload.name, &layout.name);
                at.role(role).add(cache.metric(), misses[index] as f64);
            }
        }
    }
    Ok(())
}
