//! Every strategy's score on one metric, from one source, over the workloads of one role.

use std::collections::BTreeSet;

use catalog::Metric;
use serde::Serialize;

use super::change::{Change, typical};
use super::frame::{Pair, Sample, SeriesSamples};
use crate::{Role, Row, Source, metric};

#[derive(Debug, Serialize)]
pub(crate) struct Series {
    pub(crate) role: Role,
    pub(crate) metric: String,
    pub(crate) source: Source,
    pub(crate) unit: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) higher_is_better: bool,
    /// What every overall figure covers.
    pub(crate) workloads: Vec<String>,
    /// Workloads without a value for the baseline, which therefore count for no strategy.
    pub(crate) left_out: Vec<String>,
    /// Whether scores are compared with the baseline at all.
    pub(crate) has_baseline: bool,
    /// In the order of the study's strategies.
    pub(crate) scores: Vec<Score>,
    #[serde(skip)]
    samples: SeriesSamples,
}

#[derive(Debug, Serialize)]
pub(crate) struct Score {
    pub(crate) strategy: String,
    /// Empty unless it covers all the series' workloads.
    pub(crate) overall: Figure,
    /// In the order of the series' workloads.
    pub(crate) workloads: Vec<Figure>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Figure {
    /// Over several workloads, the geometric mean of their medians.
    pub(crate) median: Option<f64>,
    /// Over several workloads, the fewest.
    pub(crate) runs: usize,
    /// `None` for the baseline itself, and where no round pairs with one of the baseline.
    pub(crate) change: Option<Change>,
}

impl Series {
    /// `example` is any of the series' rows.
    pub(super) fn new(
        example: &Row,
        higher_is_better: bool,
        samples: SeriesSamples,
        strategies: &[String],
        baseline: &str,
    ) -> Self {
        let measured = |wanted: &dyn Fn(&str) -> bool| -> BTreeSet<String> {
            let found = samples
                .iter()
                .filter(|((_, strategy), sample)| sample.runs > 0 && wanted(strategy));
            found.map(|((workload, _), _)| workload.clone()).collect()
        };
        let (by_any, by_baseline) = (
            measured(&|_| true),
            measured(&|strategy| strategy == baseline),
        );
        let has_baseline = metric::has_baseline(&example.metric) && !by_baseline.is_empty();
        let workloads = if has_baseline { &by_baseline } else { &by_any };
        let mut series = Self {
            role: example.role,
            metric: example.metric.clone(),
            source: example.source,
            unit: example.unit.clone(),
            higher_is_better,
            workloads: workloads.iter().cloned().collect(),
            left_out: by_any.difference(workloads).cloned().collect(),
            has_baseline,
            scores: Vec::new(),
            samples,
        };
        series.scores = strategies
            .iter()
            .map(|strategy| series.score_of(strategy, has_baseline && strategy != baseline))
            .collect();
        series
    }

    fn score_of(&self, strategy: &str, compare: bool) -> Score {
        let figure = |workloads: &[String]| {
            let samples: Vec<&Sample> = workloads
                .iter()
                .map(|workload| self.sample(workload, strategy))
                .collect();
            let medians: Option<Vec<f64>> = samples.iter().map(|sample| sample.median).collect();
            let pairs: Vec<Vec<Pair>> = samples
                .iter()
                .map(|sample| sample.pairs.values().copied().collect())
                .collect();
            Figure {
                median: medians.and_then(|medians| typical(&medians)),
                runs: samples.iter().map(|sample| sample.runs).min().unwrap_or(0),
                change: compare.then(|| self.change_over(&pairs)).flatten(),
            }
        };
        Score {
            strategy: strategy.into(),
            overall: figure(&self.workloads),
            workloads: self.workloads.chunks(1).map(figure).collect(),
        }
    }

    fn sample(&self, workload: &str, strategy: &str) -> &Sample {
        static EMPTY: Sample = Sample {
            median: None,
            runs: 0,
            pairs: std::collections::BTreeMap::new(),
        };
        self.samples
            .get(&(workload.to_owned(), strategy.to_owned()))
            .unwrap_or(&EMPTY)
    }

    /// `strategy` against `rival`, on the rounds that both ran.
    pub(crate) fn head_to_head(&self, strategy: &str, rival: &str) -> Option<Change> {
        self.head_to_head_in(strategy, rival, |_| true)
    }

    /// The same in some of the study's folders.
    pub(super) fn head_to_head_in(
        &self,
        strategy: &str,
        rival: &str,
        folders: impl Fn(u32) -> bool,
    ) -> Option<Change> {
        let shared = |workload: &String| {
            let theirs = &self.sample(workload, rival).pairs;
            let ours = self.sample(workload, strategy).pairs.iter();
            let ours = ours.filter(|&(&(folder, _), _)| folders(folder));
            ours.filter_map(|(round, pair)| {
                Some(Pair {
                    value: pair.value,
                    baseline: theirs.get(round)?.value,
                })
            })
            .collect()
        };
        self.change_over(&self.workloads.iter().map(shared).collect::<Vec<_>>())
    }

    /// For a metric that the baseline lacks, and whose rounds therefore do not pair.
    pub(super) fn by_medians(&self, strategy: &str, rival: &str) -> Option<Change> {
        let pair = Pair {
            value: self.overall(strategy)?.median?,
            baseline: self.overall(rival)?.median?,
        };
        self.change_over(&[vec![pair]])
    }

    fn change_over(&self, workloads: &[Vec<Pair>]) -> Option<Change> {
        let change = Change::over(workloads, self.source)?;
        Some(if self.higher_is_better {
            change.of_merit()
        } else {
            change
        })
    }

    pub(crate) fn overall(&self, strategy: &str) -> Option<&Figure> {
        self.scores
            .iter()
            .find(|score| score.strategy == strategy)
            .map(|score| &score.overall)
    }

    pub(crate) fn change(&self, strategy: &str) -> Option<Change> {
        self.overall(strategy)?.change
    }

    pub(crate) fn has_values(&self) -> bool {
        !self.workloads.is_empty()
    }

    /// Sizes and ordering time belong to no workload, and so to neither role.
    pub(crate) fn is_of_whole_binary(&self) -> bool {
        self.workloads == [""]
    }

    pub(crate) fn is_core(&self) -> bool {
        self.source == Source::Driver
            || Metric::named(&self.metric).is_some_and(|metric| metric.in_headline)
    }

    /// The one image of several that it is about, if it is not about the whole.
    pub(crate) fn image(&self) -> Option<&str> {
        Metric::split_image(&self.metric).1
    }
}
