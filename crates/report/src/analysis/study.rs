//! All that is known about one program on one machine.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::change::{Change, Verdict};
use super::conclusions::{Advice, Contest};
use super::frame::{self, Entry};
use super::series::Series;
use crate::folders::{self, Shards};
use crate::strategy::{BASELINE, in_table_order};
use crate::{Error, Footprint, Role, Row, RunInfo, metric};

/// A table has a cell for each series, workload and strategy; a full evaluation has about 2,000.
const MOST_FIGURES: usize = 1_000_000;
/// Choosing among strategies compares each with the others.
const MOST_STRATEGIES: usize = 1000;

#[derive(Debug, Serialize)]
pub(crate) struct Study {
    pub(crate) program: String,
    pub(crate) baseline: String,
    /// The baseline first.
    pub(crate) strategies: Vec<String>,
    /// The workloads that the advice rests on: `train` only when none was held out.
    pub(crate) scored_on: Role,
    /// The one order to use, if any is worth using.
    pub(crate) recommended: Option<String>,
    pub(crate) advice: Vec<Advice>,
    pub(crate) against_peers: Vec<Contest>,
    pub(crate) series: Vec<Series>,
    /// Each shard's `run.json`, without its footprints.
    pub(crate) runs: Vec<RunInfo>,
    pub(crate) notes: Vec<String>,
    /// The strategies that `--quick` left out, in the tables' order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) not_tried: Vec<String>,
    #[serde(skip)]
    pub(crate) footprints: Vec<Footprint>,
}

impl Study {
    /// The figures, with no conclusions yet.
    pub(super) fn new(shards: &Shards, baseline: &str) -> Result<Self, Error> {
        let rows: Vec<(u32, &Row)> = (0..)
            .zip(&shards.folders)
            .flat_map(|(at, folder)| {
                folder
                    .rows
                    .iter()
                    .filter(|row| row.program == shards.program)
                    .map(move |row| (at, row))
            })
            .collect();
        let names = rows.iter().map(|(_, row)| row.strategy.as_str());
        let strategies = in_table_order(names.collect(), baseline);
        let infos = || {
            shards
                .folders
                .iter()
                .filter_map(|folder| folder.info.as_ref())
        };
        let merits = BTreeSet::from_iter(infos().flat_map(|run| &run.higher_is_better));
        let series = all_series(&rows, &strategies, baseline, &merits)?;
        let has = |role| {
            series.iter().any(|series| {
                series.role == role && series.has_values() && !series.is_of_whole_binary()
            })
        };
        let mut runs: Vec<RunInfo> = shards
            .folders
            .iter()
            .filter_map(|folder| folder.info.clone())
            .collect();
        let not_tried = folders::not_tried(&shards.folders, shards.program);
        Ok(Self {
            program: shards.program.into(),
            baseline: baseline.into(),
            strategies,
            scored_on: if has(Role::Train) && !has(Role::Test) {
                Role::Train
            } else {
                Role::Test
            },
            recommended: None,
            advice: Vec::new(),
            against_peers: Vec::new(),
            series,
            footprints: runs
                .iter_mut()
                .flat_map(|run| std::mem::take(&mut run.footprints))
                .collect(),
            notes: notes(shards, &runs, baseline),
            not_tried: in_table_order(not_tried.iter().map(String::as_str).collect(), baseline),
            runs,
        })
    }

    /// The series that the headline and the advice draw on.
    pub(crate) fn headline(&self) -> impl Iterator<Item = &Series> {
        self.scored().filter(|series| series.image().is_none())
    }

    pub(crate) fn headline_of(&self, metric: &str) -> Option<&Series> {
        self.headline().find(|series| series.metric == metric)
    }

    /// The change against `rival`, if `strategy` is detectably better in this metric.
    pub(crate) fn lead(
        &self,
        metric: &str,
        strategy: &str,
        rival: &str,
    ) -> Option<(&Series, Change)> {
        let series = self.headline_of(metric)?;
        let change = series.head_to_head(strategy, rival)?;
        (change.verdict == Verdict::Better).then_some((series, change))
    }

    /// The headline's series, and the same for single images.
    pub(crate) fn scored(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| {
            series.has_values() && (series.role == self.scored_on || series.is_of_whole_binary())
        })
    }

    /// The metric that the manifest names for the recommendation.
    pub(crate) fn decided_by(&self) -> Option<&str> {
        Some(&*self.runs.first()?.decided_by).filter(|name| !name.is_empty())
    }

    /// Training scores, where they are not the headline.
    pub(crate) fn training(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| {
            series.has_values()
                && series.role != self.scored_on
                && !series.is_of_whole_binary()
                && series.image().is_none()
        })
    }

    /// Whether the strategies are orders of one program, rather than any binaries given to `measure`.
    pub(crate) fn compares_orders(&self) -> bool {
        self.baseline == BASELINE
    }
}

fn all_series(
    rows: &[(u32, &Row)],
    strategies: &[String],
    baseline: &str,
    merits: &BTreeSet<&String>,
) -> Result<Vec<Series>, Error> {
    let mut examples = BTreeMap::new();
    let mut entries = Vec::with_capacity(rows.len());
    for &(folder, row) in rows {
        let next = (examples.len() as u32, row);
        let key = (
            row.role == Role::Train,
            metric::rank(&row.metric),
            &row.metric,
            row.source,
        );
        let &mut (series, example) = examples.entry(key).or_insert(next);
        if example.unit != row.unit {
            let (metric, first, second) = (&row.metric, &example.unit, &row.unit);
            return Err(Error::Rows(format!(
                "{metric:?} is given both in {first:?} and in {second:?}; convert it to one unit"
            )));
        }
        entries.push(Entry {
            folder,
            series,
            row,
        });
    }
    let columns: BTreeSet<_> = entries
        .iter()
        .map(|entry| (entry.series, &entry.row.workload))
        .collect();
    if strategies.len() > MOST_STRATEGIES
        || columns.len().saturating_mul(strategies.len()) > MOST_FIGURES
    {
        return Err(Error::Rows(format!(
            "more than {MOST_STRATEGIES} strategies, or {MOST_FIGURES} combinations of metric, workload and strategy; report on fewer at once"
        )));
    }
    let mut samples = frame::aggregate(&entries, baseline)?;
    let series = |(id, example): (_, &Row)| {
        Series::new(
            example,
            merits.contains(&example.metric),
            samples.remove(&id).unwrap_or_default(),
            strategies,
            baseline,
        )
    };
    Ok(examples.into_values().map(series).collect())
}

fn notes(shards: &Shards, runs: &[RunInfo], baseline: &str) -> Vec<String> {
    let mut notes = Vec::new();
    for folder in &shards.folders {
        notes.extend(folder.notes.iter().cloned());
        let has_baseline = folder
            .rows
            .iter()
            .any(|row| row.program == shards.program && row.strategy == baseline);
        if let Some(path) = folder.path.as_ref().filter(|_| !has_baseline) {
            notes.push(format!(
                "{} has no rows for {baseline}, so its values enter no ratio.",
                path.display()
            ));
        }
    }
    if runs.len() > 1 {
        let inputs = if runs.iter().any(|run| run.inputs != runs[0].inputs) {
            " Their inputs differ."
        } else {
            ""
        };
        notes.push(format!(
            "Merged from {} folders; each ratio is formed inside one.{inputs}",
            runs.len()
        ));
    }
    notes.extend(runs.iter().flat_map(|run| run.notes.iter().cloned()));
    let mut seen = BTreeSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    notes
}
