//! Decides, for each measurement, whether it regressed.
//!
//! A comparison makes hundreds of such decisions, so the intervals are widened until all of one
//! kind hold together at 95% (Bonferroni). The load on a machine moves all timings of a run alike,
//! which no interval sees: an order's time is therefore taken over `input`'s in the same round. A
//! time that has no such partner gets a wide threshold, and is first relieved of as much as a fixed
//! reference job drifted in the same rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;

use catalog::{Jitter, Metric, Retrained, Strategy};
use serde::Serialize;

use super::Thresholds;
use super::setting::Setting;
use super::shift::Shift;
use super::sides::{Key, Runs, Subject};
use crate::analysis::change::RISK;
use crate::strategy::{self, BASELINE};
use crate::{Role, Source};

/// Below this, two computed values differ by rounding alone.
const ROUNDING: f64 = 1e-9;
/// Where runs differ, a simulated count must move by so many misses, and by so many times the gap
/// between `input` and its copy. One gap alone may be small by luck.
const MISS_JITTER: f64 = 100.0;
const GAPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Regressed,
    Vanished,
    Improved,
    Unchanged,
    Added,
    /// The new side left its strategy out on purpose.
    NotTried,
    /// A control order's values are luck.
    Control,
    /// So are most of an order that was made from another profile.
    Retrained,
    TooFewRuns,
    OtherSetting,
    /// Measured in another way or unit: by a counter, say, where it was simulated.
    OtherSource,
}

#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub(super) subject: String,
    /// `None` for all workloads together.
    pub(super) workload: Option<String>,
    pub(super) role: Role,
    pub(super) strategy: String,
    pub(super) metric: String,
    pub(super) unit: String,
    pub(super) source: Source,
    pub(super) old: Option<f64>,
    pub(super) new: Option<f64>,
    /// New over old; in JSON, null for a rise from zero.
    pub(super) ratio: Option<f64>,
    pub(super) interval: Option<(f64, f64)>,
    /// Whether `ratio` and `interval` are of the values over `input`'s.
    pub(super) against_input: bool,
    /// New over old for the reference job, where there is one.
    pub(super) drift: Option<f64>,
    pub(super) outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Deterministic,
    Count,
    Timing,
}

/// One decision to make.
struct Case<'a> {
    subject: &'a Subject<'a>,
    setting: &'a Setting,
    key: Key<'a>,
    workload: Option<&'a str>,
    runs: Vec<&'a [Runs; 2]>,
}

pub(super) fn judge(
    subjects: &[Subject],
    settings: &[Setting],
    thresholds: Thresholds,
) -> Vec<Finding> {
    let cases: Vec<Case> = (subjects.iter().zip(settings))
        .flat_map(|(subject, setting)| cases(subject, setting))
        .collect();
    let mut decisions: BTreeMap<Kind, f64> = BTreeMap::new();
    let mut in_new = BTreeSet::new();
    for case in &cases {
        if case.runs.iter().all(|runs| is_on_both_sides(runs)) {
            *decisions.entry(case.kind()).or_default() += 1.0;
        }
        if case.runs.iter().any(|[_, new]| !new.values.is_empty()) {
            in_new.insert(case.quantity());
        }
    }
    let mut findings = Vec::new();
    for case in &cases {
        let risk = RISK / decisions.get(&case.kind()).unwrap_or(&1.0);
        let mut finding = case.decide(thresholds, risk);
        let is_absent = finding.outcome == Outcome::Vanished && finding.new.is_none();
        if is_absent && in_new.contains(&case.quantity()) {
            finding.outcome = Outcome::OtherSource;
        }
        findings.push(finding);
    }
    findings
}

fn is_on_both_sides(runs: &[Runs; 2]) -> bool {
    runs.iter().all(|side| !side.values.is_empty())
}

/// Each workload alone and, since that narrows an interval, the workloads together.
fn cases<'a>(subject: &'a Subject, setting: &'a Setting) -> Vec<Case<'a>> {
    let mut cases = Vec::new();
    for (&key, workloads) in &subject.measurements {
        let case = |workload, runs| Case {
            subject,
            setting,
            key,
            workload,
            runs,
        };
        let shared = Vec::from_iter(workloads.values().filter(|runs| is_on_both_sides(runs)));
        if shared.len() > 1 && !key.source.is_deterministic() {
            cases.push(case(None, shared));
        }
        cases.extend((workloads.iter()).map(|(&name, runs)| case(Some(name), vec![runs])));
    }
    cases
}

impl Case<'_> {
    fn kind(&self) -> Kind {
        match self.key.source {
            Source::Computed | Source::Simulated => Kind::Deterministic,
            Source::Kernel if self.key.unit != "ms" => Kind::Count,
            _ => Kind::Timing,
        }
    }

    /// What is measured, however that is done.
    fn quantity(&self) -> impl Ord + '_ {
        let Key {
            metric,
            role,
            strategy,
            ..
        } = self.key;
        (&self.subject.name, self.workload, metric, role, strategy)
    }

    fn shift(&self, of: fn(&Runs) -> &[f64]) -> Option<Shift> {
        let workloads = self.runs.iter().map(|runs| runs.each_ref().map(of));
        Shift::new(&Vec::from_iter(workloads))
    }

    fn decide(&self, thresholds: Thresholds, risk: f64) -> Finding {
        let Some(own) = self.shift(|runs| &runs.values) else {
            return self.one_sided();
        };
        let kind = self.kind();
        let paired = (kind == Kind::Timing).then(|| self.shift(|runs| &runs.over_input));
        let paired = paired.flatten();
        let (shift, threshold) = match (&paired, kind) {
            (Some(paired), _) => (paired, thresholds.noisy),
            (None, Kind::Deterministic) if self.retrained() == Some(Retrained::GatedLoosely) => {
                (&own, thresholds.drifting)
            }
            (None, Kind::Deterministic) => (&own, thresholds.deterministic),
            (None, Kind::Count) => (&own, thresholds.noisy),
            (None, Kind::Timing) => (&own, thresholds.drifting),
        };
        let interval = shift.interval(risk).filter(|_| kind != Kind::Deterministic);
        let exact = (kind == Kind::Deterministic).then(|| (shift.ratio(), shift.ratio()));
        let drift = self.shift(|runs| &runs.reference).map(|it| it.ratio());
        // Drift need not be beyond doubt: the reference is noisiest when the machine is unsteady.
        // It may excuse a change but never make one, as it need not slow every job alike.
        let machine = drift.unwrap_or(1.0);
        let relieved =
            interval.map(|(low, high)| (low / machine.max(1.0), high / machine.min(1.0)));
        let outcome = match (self.exemption(), relieved.or(exact)) {
            (Some(exemption), _) => exemption,
            (None, None) if self.lost_its_runs() => Outcome::Vanished,
            (None, None) => Outcome::TooFewRuns,
            (None, Some(bounds)) => self.outcome(&own, bounds, threshold),
        };
        Finding {
            old: Some(own.old),
            new: Some(own.new),
            ratio: Some(shift.ratio()),
            interval,
            against_input: paired.is_some(),
            drift,
            ..self.finding(outcome)
        }
    }

    /// Whether only the new side has too few runs for an interval.
    fn lost_its_runs(&self) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let workloads = self.runs.iter().map(|runs| [&runs[side].values[..]; 2]);
            Shift::new(&Vec::from_iter(workloads)).and_then(|shift| shift.interval(RISK))
        });
        old.is_some() && new.is_none()
    }

    fn exemption(&self) -> Option<Outcome> {
        let is_incomparable = match self.kind() {
            Kind::Deterministic => false,
            Kind::Count => self.setting.paging_differs,
            // A ratio of two times is meant to travel between machines.
            Kind::Timing => !self.setting.differences.is_empty() && self.key.unit != "ratio",
        };
        if strategy::is_control(self.key.strategy) {
            return Some(Outcome::Control);
        }
        if self.retrained() == Some(Retrained::Exempt) {
            return Some(Outcome::Retrained);
        }
        is_incomparable.then_some(Outcome::OtherSetting)
    }

    /// How this value is gated, if the two sides made its order from different profiles.
    fn retrained(&self) -> Option<Retrained> {
        if !self.setting.retrained.contains(self.key.strategy) {
            return None;
        }
        let rule = Metric::named(self.key.metric).map(|metric| metric.when_retrained);
        Some(match (rule, self.key.role) {
            (None, _) | (Some(Retrained::GatedLoosely), Role::Train) => Retrained::Exempt,
            (Some(rule), _) => rule,
        })
    }

    /// A simulation is exact, but hash seeds and threads make a program run differently each time.
    fn miss_jitter(&self) -> f64 {
        let runs_of = |strategy| {
            let workloads = self.subject.measurements.get(&Key {
                strategy,
                ..self.key
            })?;
            workloads.get(self.workload?)
        };
        let sides = runs_of(BASELINE).zip(runs_of(Strategy::INPUT_COPY.name));
        let gap = (sides.into_iter().flat_map(|(input, copy)| zip(input, copy)))
            .flat_map(|(input, copy)| zip(&input.values, &copy.values))
            .fold(0.0, |gap: f64, (input, copy)| gap.max((input - copy).abs()));
        match gap > 0.0 || !self.setting.retrained.is_empty() {
            true => MISS_JITTER + GAPS * gap,
            false => ROUNDING,
        }
    }

    /// The value itself must have moved too: an order is no worse because `input` got better.
    fn outcome(&self, own: &Shift, (low, high): (f64, f64), threshold: f64) -> Outcome {
        let metric = Metric::find(self.key.metric, self.key.source);
        let least = match metric.map_or(Jitter::Rounding, |metric| metric.jitter) {
            Jitter::Rounding => ROUNDING,
            Jitter::UpTo(amount) => amount,
            Jitter::BetweenExecutions => self.miss_jitter(),
        };
        let slack = threshold + ROUNDING;
        let rose = low > 1.0 + slack && own.new - own.old > least;
        let fell = high < 1.0 - slack && own.old - own.new > least;
        match rose == self.setting.higher_is_better.contains(self.key.metric) {
            _ if !rose && !fell => Outcome::Unchanged,
            true => Outcome::Improved,
            false => Outcome::Regressed,
        }
    }

    fn one_sided(&self) -> Finding {
        let [old, new] = (self.runs[0].each_ref())
            .map(|side| Some(Shift::new(&[[&side.values, &side.values]])?.old));
        let outcome = match old {
            None => Outcome::Added,
            Some(_) if self.setting.not_tried.contains(self.key.strategy) => Outcome::NotTried,
            Some(_) => Outcome::Vanished,
        };
        Finding {
            old,
            new,
            ..self.finding(outcome)
        }
    }

    fn finding(&self, outcome: Outcome) -> Finding {
        Finding {
            subject: self.subject.name.clone(),
            workload: self.workload.map(Into::into),
            role: self.key.role,
            strategy: self.key.strategy.into(),
            metric: self.key.metric.into(),
            unit: self.key.unit.into(),
            source: self.key.source,
            old: None,
            new: None,
            ratio: None,
            interval: None,
            against_input: false,
            drift: None,
            outcome,
        }
    }
}
