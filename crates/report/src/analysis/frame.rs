//! The aggregation in polars: medians, and each round joined to the baseline's same round.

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
    let rows = df!(
        "folder" => entries.iter().map(|entry| entry.folder).collect::<Vec<_>>(),
        "series" => entries.iter().map(|entry| entry.series).collect::<Vec<_>>(),
        "workload" => entries.iter().map(|entry| entry.row.workload.as_str()).collect::<Vec<_>>(),
        "strategy" => entries.iter().map(|entry| entry.row.strategy.as_str()).collect::<Vec<_>>(),
        "run" => entries.iter().map(|entry| entry.row.run).collect::<Vec<_>>(),
        "value" => entries.iter().map(|entry| entry.row.value).collect::<Vec<_>>(),
    )?
    .lazy();
    let medians = rows
        .clone()
        .group_by(["series", "workload", "strategy"].map(col))
        .agg([
            col("value").median().alias("median"),
            col("value").count().cast(DataType::UInt32).alias("runs"),
        ])
        .collect()?;

    let present = rows.filter(col("value").is_not_null());
    let round = ["folder", "series", "workload", "run"].map(col);
    let baselines = present
        .clone()
        .filter(col("strategy").eq(lit(baseline)))
        .select([&round[..], &[col("value").alias("baseline")]].concat());
    let pairs = present
        .join(
            baselines,
            round.clone(),
            round,
            JoinArgs::new(JoinType::Inner),
        )
        .collect()?;

    let mut samples = Samples::new();
    let (median, runs) = (
        medians.column("median")?.f64()?,
        medians.column("runs")?.u32()?,
    );
    for_each_sample(&medians, &mut samples, |at, sample| {
        sample.median = median.get(at);
        sample.runs = runs.get(at).unwrap_or(0) as usize;
    })?;
    let (folder, run) = (pairs.column("folder")?.u32()?, pairs.column("run")?.u32()?);
    let (value, baseline) = (
        pairs.column("value")?.f64()?,
        pairs.column("baseline")?.f64()?,
    );
    for_each_sample(&pairs, &mut samples, |at, sample| {
        let pair = value
            .get(at)
            .zip(baseline.get(at))
            .map(|(value, baseline)| Pair { value, baseline });
        sample
            .pairs
            .extend(folder.get(at).zip(run.get(at)).zip(pair));
    })?;
    Ok(samples)
}

/// Visits each row of `frame` together with the sample that it belongs to.
fn for_each_sample(
    frame: &DataFrame,
    samples: &mut Samples,
    mut visit: impl FnMut(usize, &mut Sample),
) -> PolarsResult<()> {
    let series = frame.column("series")?.u32()?;
    let (workload, strategy) = (
        frame.column("workload")?.str()?,
        frame.column("strategy")?.str()?,
    );
    for at in 0..frame.height() {
        if let (Some(series), Some(workload), Some(strategy)) =
            (series.get(at), workload.get(at), strategy.get(at))
        {
            visit(
                at,
                samples
                    .entry(series)
                    .or_default()
                    .entry((workload.into(), strategy.into()))
                    .or_default(),
            );
        }
    }
    Ok(())
}

/// One row for each measurement, in the order of their first runs, with the median of all its runs.
pub(crate) fn medians(rows: &[Row]) -> Result<Vec<Row>, Error> {
    let text = |of: fn(&Row) -> &str| rows.iter().map(of).collect::<Vec<_>>();
    let query = || -> PolarsResult<Vec<Row>> {
        let medians = df!(
            "at" => (0..rows.len() as u32).collect::<Vec<_>>(),
            "program" => text(|row| &row.program),
            "workload" => text(|row| &row.workload),
            "role" => text(|row| row.role.name()),
            "strategy" => text(|row| &row.strategy),
            "metric" => text(|row| &row.metric),
            "source" => text(|row| row.source.name()),
            "value" => rows.iter().map(|row| row.value).collect::<Vec<_>>(),
        )?
        .lazy()
        .group_by_stable(
            [
                "program", "workload", "role", "strategy", "metric", "source",
            ]
            .map(col),
        )
        .agg([col("at").min(), col("value").median()])
        .collect()?;
        let (first, median) = (
            medians.column("at")?.u32()?,
            medians.column("value")?.f64()?,
        );
        let row = |at| {
            Some(Row {
                run: 0,
                value: median.get(at),
                ..rows[first.get(at)? as usize].clone()
            })
        };
        Ok((0..medians.height()).filter_map(row).collect())
    };
    query().map_err(|cause| Error::Library(cause.to_string()))
}
