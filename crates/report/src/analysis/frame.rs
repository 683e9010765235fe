//! The aggregation in polars: medians, and each value paired with the baseline's in the same round.

use std::collections::BTreeMap;

use polars::prelude::*;

use crate::{Error, Row};

/// Rounds pair only inside one folder.
pub(super) type Round = (u32, u32);

/// A row with its folder, and the number of its series (role, metric and source).
pub(super) struct Entry<'a> {
    pub(super) folder: u32,
    pub(super) series: u32,
    pub(super) row: &'a Row,
}

/// The values of one strategy on one workload.
#[derive(Debug, Default)]
pub(super) struct Sample {
    pub(super) median: Option<f64>,
    pub(super) runs: usize,
    pub(super) pairs: BTreeMap<Round, Pair>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub(crate) value: f64,
    pub(crate) baseline: f64,
}

/// By series, then by workload and strategy.
pub(super) type Samples = BTreeMap<u32, SeriesSamples>;
pub(super) type SeriesSamples = BTreeMap<(String, String), Sample>;

pub(super) fn aggregate(entries: &[Entry], baseline: &str) -> Result<Samples, Error> {
    query(entries, baseline).map_err(|cause| Error::Library(cause.to_string()))
}

fn query(entries: &[Entry], baseline: &str) -> PolarsResult<Samples> {
    let frame = df!(
        "folder" => entries.iter().map(|entry| entry.folder).collect::<Vec<_>>(),
        "series" => entries.iter().map(|entry| entry.series).collect::<Vec<_>>(),
        "workload" => entries.iter().map(|entry| entry.row.workload.as_str()).collect::<Vec<_>>(),
        "strategy" => entries.iter().map(|entry| entry.row.strategy.as_str()).collect::<Vec<_>>(),
        "run" => entries.iter().map(|entry| entry.row.run).collect::<Vec<_>>(),
        "value" => entries.iter().map(|entry| entry.row.value).collect::<Vec<_>>(),
    )?;
    let mut samples = Samples::new();

    let by_sample = frame.group_by(["series", "workload", "strategy"])?;
    for (group, median) in members(&by_sample, entries).zip(median_values(&by_sample)?) {
        let sample = sample_of(group[0], &mut samples);
        sample.median = median;
        sample.runs = group.iter().filter_map(|entry| entry.row.value).count();
    }

    let by_round = frame.group_by(["folder", "series", "workload", "run"])?;
    for round in members(&by_round, entries) {
        let of_baseline = round.iter().filter(|entry| entry.row.strategy == baseline);
        let Some(baseline) = of_baseline.rev().find_map(|entry| entry.row.value) else {
            continue;
        };
        for entry in round {
            if let Some(value) = entry.row.value {
                let pairs = &mut sample_of(entry, &mut samples).pairs;
                pairs.insert((entry.folder, entry.row.run), Pair { value, baseline });
            }
        }
    }
    Ok(samples)
}

fn sample_of<'a>(entry: &Entry, samples: &'a mut Samples) -> &'a mut Sample {
    let key = (entry.row.workload.clone(), entry.row.strategy.clone());
    let of_series = samples.entry(entry.series).or_default();
    of_series.entry(key).or_default()
}

/// One row for each measurement, in the order of their first runs, with the median of all its runs.
pub(crate) fn medians(rows: &[Row]) -> Result<Vec<Row>, Error> {
    let text = |of: fn(&Row) -> &str| rows.iter().map(of).collect::<Vec<_>>();
    let query = || -> PolarsResult<Vec<Row>> {
        let frame = df!(
            "program" => text(|row| &row.program),
            "workload" => text(|row| &row.workload),
            "role" => text(|row| row.role.name()),
            "strategy" => text(|row| &row.strategy),
            "metric" => text(|row| &row.metric),
            "source" => text(|row| row.source.name()),
            "value" => rows.iter().map(|row| row.value).collect::<Vec<_>>(),
        )?;
        let by_measurement = frame.group_by_stable([
            "program", "workload", "role", "strategy", "metric", "source",
        ])?;
        let groups = members(&by_measurement, rows).zip(median_values(&by_measurement)?);
        let summary = |(runs, value): (Vec<&Row>, _)| Row {
            run: 0,
            value,
            ..runs[0].clone()
        };
        Ok(groups.map(summary).collect())
    };
    query().map_err(|cause| Error::Library(cause.to_string()))
}

/// The members of each group, out of the `items` that the frame was made from. No group is empty.
fn members<'a, T>(groups: &'a GroupBy, items: &'a [T]) -> impl Iterator<Item = Vec<&'a T>> {
    groups.get_groups().iter().map(|group| match group {
        GroupsIndicator::Idx((_, all)) => all.iter().map(|&at| &items[at as usize]).collect(),
        GroupsIndicator::Slice([first, count]) => {
            items[first as usize..][..count as usize].iter().collect()
        }
    })
}

/// The median of the column `value` in each group, leaving out empty values.
fn median_values(groups: &GroupBy) -> PolarsResult<Vec<Option<f64>>> {
    #[expect(deprecated, reason = "its successor needs the feature `lazy`")]
    let medians = groups.clone().select(["value"]).median()?;
    Ok(medians.column("value_median")?.f64()?.iter().collect())
}
