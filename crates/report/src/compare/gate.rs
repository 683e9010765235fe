//! Decides, for each measurement, whether it regressed.
//!
//! A comparison makes hundreds of such decisions, so the intervals are widened until all of one
//! kind hold together at 95% (Bonferroni). The load on a machine moves all timings of a run alike,
//! which no interval sees: an order's time is therefore taken over `input`'s in the same round. A
//! time that has no such partner gets a wide threshold, and is first relieved of as much as a fixed
//! reference job drifted in the same rounds. Best of all is a time beside that of the old binary
//! itself, which `eval --against` takes.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;

use catalog::{Jitter, Metric, Retrained, Strategy};

use super::Thresholds;
use super::finding::{Finding, Outcome};
use super::setting::Setting;
use super::shift::Shift;
use super::sides::{Key, Runs, Subject};
use super::stalls;
use crate::analysis::change::RISK;
use crate::strategy::{self, BASELINE};
use crate::{Role, Source};

/// Below this, two computed values differ by rounding alone.
const ROUNDING: f64 = 1e-9;
/// Where runs differ, a simulated count must move by so many misses, and by so many times the gap
/// between `input` and its copy. One gap alone may be small by luck.
const MISS_JITTER: f64 = 100.0;
const GAPS: f64 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Deterministic,
    Count,
    Timing,
    /// Of both binaries in the same rounds.
    PairedTiming,
}

/// What a value is held against in its own round.
#[derive(Clone, Copy, PartialEq)]
enum Yardstick {
    None,
    Input,
    OldBinary,
}

type Values = fn(&Runs) -> &[f64];

impl Yardstick {
    fn values(self) -> Values {
        match self {
            Self::None => |runs| &runs.values,
            Self::Input => |runs| &runs.over_input,
            Self::OldBinary => |runs| &runs.paired,
        }
    }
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
            _ if self.runs.iter().all(|[old, _]| !old.paired.is_empty()) => Kind::PairedTiming,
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

    fn sides(&self, of: Values) -> Vec<[&[f64]; 2]> {
        self.runs
            .iter()
            .map(|runs| runs.each_ref().map(of))
            .collect()
    }

    fn shift(&self, of: Values) -> Option<Shift> {
        Shift::new(&self.sides(of))
    }

    /// The values that judge it best, and how much worse they may get.
    fn yardstick(&self, thresholds: Thresholds) -> (Yardstick, f64) {
        match self.kind() {
            Kind::PairedTiming => (Yardstick::OldBinary, thresholds.noisy),
            Kind::Timing if self.shift(Yardstick::Input.values()).is_some() => {
                (Yardstick::Input, thresholds.noisy)
            }
            Kind::Timing => (Yardstick::None, thresholds.drifting),
            Kind::Count => (Yardstick::None, thresholds.noisy),
            Kind::Deterministic if self.retrained() == Some(Retrained::GatedLoosely) => {
                (Yardstick::None, thresholds.drifting)
            }
            Kind::Deterministic => (Yardstick::None, thresholds.deterministic),
        }
    }

    fn decide(&self, thresholds: Thresholds, risk: f64) -> Finding {
        let (kind, (yardstick, threshold)) = (self.kind(), self.yardstick(thresholds));
        let (own, shift) = match yardstick {
            Yardstick::OldBinary => (
                self.shift(yardstick.values()),
                Shift::paired(&self.sides(yardstick.values())),
            ),
            _ => (
                self.shift(|runs| &runs.values),
                self.shift(yardstick.values()),
            ),
        };
        let Some((own, shift)) = own.zip(shift) else {
            return self.one_sided();
        };
        let interval = shift.interval(risk).filter(|_| kind != Kind::Deterministic);
        let exact = (kind == Kind::Deterministic).then(|| (shift.ratio(), shift.ratio()));
        let drift = self
            .shift(|runs| &runs.reference)
            .filter(|_| kind == Kind::Timing)
            .map(|it| it.ratio());
        // Drift need not be beyond doubt: the reference is noisiest when the machine is unsteady.
        // It may excuse a change but never make one, as it need not slow every job alike.
        let machine = drift.unwrap_or(1.0);
        let relieved =
            interval.map(|(low, high)| (low / machine.max(1.0), high / machine.min(1.0)));
        let stalls = self.stalls(yardstick, threshold, machine);
        let outcome = match (self.exemption(), relieved.or(exact)) {
            (Some(exemption), _) => exemption,
            _ if stalls.is_some() => Outcome::Regressed,
            (None, None) if self.lost_its_runs() => Outcome::Vanished,
            (None, None) => Outcome::TooFewRuns,
            (None, Some(bounds)) => self.outcome(&own, shift.ratio(), bounds, threshold),
        };
        Finding {
            old: Some(own.old),
            new: Some(own.new),
            ratio: Some(shift.ratio()),
            interval,
            against_input: yardstick == Yardstick::Input,
            in_same_rounds: yardstick == Yardstick::OldBinary,
            drift,
            stalls,
            ..self.finding(outcome)
        }
    }

    fn stalls(&self, yardstick: Yardstick, threshold: f64, drift: f64) -> Option<(usize, usize)> {
        let is_time = self.key.source == Source::Clock && self.key.unit == "ms";
        let [times] = self.sides(yardstick.values())[..] else {
            return None;
        };
        let reference = self.sides(|runs| &runs.reference)[0];
        let count = is_time.then(|| stalls::too_many(times, reference, threshold, drift))?;
        Some((count?, times[1].len()))
    }

    /// A time, or the figure that a manifest names, over all workloads, of what the user ships. In a table, that is every row.
    fn is_decisive(&self) -> bool {
        let workloads = self.subject.measurements[&self.key].values();
        let shared = workloads.filter(|runs| is_on_both_sides(runs)).count();
        let is_overall = self.workload.is_none() || shared <= 1;
        let is_shipped = [BASELINE, Strategy::AS_BUILT.name].contains(&self.key.strategy)
            || self.kind() == Kind::PairedTiming
            || !self.subject.has_input;
        let mut runs = self.subject.folders[1]
            .iter()
            .filter_map(|it| it.info.as_ref());
        let is_chosen = runs.any(|run| run.decided_by == self.key.metric);
        is_overall && is_shipped && (self.key.source == Source::Clock || is_chosen)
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
            Kind::Deterministic | Kind::PairedTiming => false,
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
    fn outcome(&self, own: &Shift, ratio: f64, (low, high): (f64, f64), threshold: f64) -> Outcome {
        let metric = Metric::find(self.key.metric, self.key.source);
        let least = match metric.map_or(Jitter::Rounding, |metric| metric.jitter) {
            Jitter::Rounding => ROUNDING,
            Jitter::UpTo(amount) => amount,
            Jitter::BetweenExecutions => self.miss_jitter(),
        };
        let slack = threshold + ROUNDING;
        // Between separate runs, even a certain change may be the machine's, up to the threshold.
        let certain = if self.kind() == Kind::PairedTiming {
            0.0
        } else {
            slack
        };
        let rose = low > 1.0 + certain && ratio > 1.0 + slack && own.new - own.old > least;
        let fell = high < 1.0 - certain && ratio < 1.0 - slack && own.old - own.new > least;
        let (is_worse, is_better, worst) =
            match self.setting.higher_is_better.contains(self.key.metric) {
                true => (fell, rose, 1.0 - low),
                false => (rose, fell, high - 1.0),
            };
        let may_be_far_worse = worst > 2.0 * slack && worst * own.old > least;
        match self.kind() {
            _ if is_worse => Outcome::Regressed,
            _ if is_better => Outcome::Improved,
            Kind::Deterministic => Outcome::Unchanged,
            _ if may_be_far_worse => Outcome::TooNoisy,
            _ => Outcome::Unchanged,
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
            in_same_rounds: false,
            stalls: None,
            is_decisive: self.is_decisive(),
            outcome,
        }
    }
}
