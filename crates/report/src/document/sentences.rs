//! The advice and the captions, in words.

use std::collections::BTreeSet;

use catalog::{Aim, Metric, Strategy};

use crate::analysis::advice::LEAST_GAIN;
use crate::analysis::change::{Change, MARGIN, Scale, Verdict};
use crate::analysis::conclusions::{Advice, Basis, Evidence, Winner};
use crate::analysis::series::Series;
use crate::analysis::study::Study;
use crate::figures::{self, amount, change_and_interval, name_of};
use crate::{Role, Source};

pub(super) const TRAINING_SCORES: &str = "These are training scores: no workload was held out, so other uses of the program may gain less.";

pub(super) const AGAINST_PEERS: &str = "Each order's cost over its rival's, round by round: below 1 is better. Brackets hold the 95% interval; ~ marks no detectable difference, and ? too few runs for a verdict. One training is no proof where profiles vary by chance; eval --trainings takes several.";

pub(super) fn recommendation(study: &Study) -> String {
    match &study.recommended {
        Some(order) => format!("Use {order}. If only one aim matters to you:"),
        None => "No order is measurably worth using for time or memory. By aim:".into(),
    }
}

/// The advice is of orders alone, so this points to the whole plan where that starts sooner still.
pub(super) fn beyond_an_order(study: &Study) -> Option<String> {
    let plan = Strategy::OPTIMIZED.name;
    let order = study.recommended.as_ref().unwrap_or(&study.baseline);
    let (series, change) = study.lead(Metric::WALL_COLD.name, plan, order)?;
    Some(format!(
        "layoutlab optimize goes beyond an order. Its file, {plan}, changes {} against {order}.",
        outcome(series, &change)
    ))
}

/// A line for each metric that a user feels, such as `cold start  139 ms to 94 ms  -32±5%`.
pub(crate) fn changes(study: &Study, strategy: &str) -> Vec<String> {
    let line = |metric: &str| {
        let name = format!("{:<14}", crate::metric::label(metric));
        let Some(series) = study.headline_of(metric) else {
            return Some(format!("{name} not measured"));
        };
        let median = |name: &str| Some(amount(series.overall(name)?.median?, &series.unit));
        let medians = format!("{} to {}", median(&study.baseline)?, median(strategy)?);
        let change = series.change(strategy)?;
        let figure = figures::compact_change(&change, &series.unit);
        let verdict = match change.verdict {
            Verdict::Better | Verdict::Worse => figure,
            Verdict::NoDetectableDifference => format!("no detectable difference ({figure})"),
            Verdict::TooFewRuns => "too few runs for a verdict".into(),
        };
        Some(format!("{name} {medians:<20}  {verdict}"))
    };
    if !study.strategies.iter().any(|name| name == strategy) {
        return Vec::new();
    }
    felt(study).into_iter().filter_map(line).collect()
}

/// Four metrics. A manifest's choice, a server's load and a driver's figures go before the lesser usual ones.
fn felt(study: &Study) -> Vec<&str> {
    const LINES: usize = 4;
    let [cold, faults, memory, warm] = [
        Metric::WALL_COLD,
        Metric::FAULTS_MAJOR,
        Metric::RESIDENT_CODE,
        Metric::WALL_WARM,
    ]
    .map(|it| it.name);
    let present = |is_it: fn(&Series) -> bool| {
        study
            .headline()
            .filter(move |it| is_it(it))
            .map(|it| &*it.metric)
    };
    let own = present(|it| it.source == Source::Driver);
    let served =
        present(|it| [Metric::TIME_TO_READY.name, Metric::LOAD_TIME.name].contains(&&*it.metric));
    let all = study
        .decided_by()
        .into_iter()
        .chain([cold, memory])
        .chain(served)
        .chain(own)
        .chain([warm, faults]);
    let mut seen = BTreeSet::new();
    let mut felt = Vec::from_iter(all.filter(|&name| seen.insert(name)).take(LINES));
    felt.sort_by_key(|&name| {
        (
            Some(name) != study.decided_by(),
            [cold, faults, memory]
                .iter()
                .take_while(|&&it| it != name)
                .count(),
        )
    });
    felt
}

/// A lead-in that names the aim and the order, and the reason.
pub(super) fn advice(study: &Study, advice: &Advice) -> (String, String) {
    let aim = match advice.aim {
        Aim::Chosen => &format!(
            "{}, which decides",
            crate::metric::label(study.decided_by().unwrap_or_default())
        ),
        Aim::ColdStart => "Cold start",
        Aim::Memory => "Memory",
        Aim::SteadyStateSpeed => "Steady-state speed",
        Aim::DownloadSize => "Download size",
    };
    let baseline = &study.baseline;
    match &advice.winner {
        Some(winner) => {
            let caveat = if winner.basis == Basis::Modelled {
                ", by a model only"
            } else {
                ""
            };
            (
                format!("{aim}: {}{caveat}.", winner.strategy),
                gain(study, advice, winner, "It"),
            )
        }
        None if advice.no_gain_in.is_empty() => (
            format!("{aim}: no advice."),
            "No order has enough measurements to compare.".into(),
        ),
        None => (
            format!("{aim}: keep {baseline}."),
            format!(
                "No order detectably beats it in {} by enough to matter (at least {}%, and more than the controls).",
                tried(advice),
                LEAST_GAIN * 100.0
            ),
        ),
    }
}

fn tried(advice: &Advice) -> String {
    let names: Vec<_> = advice
        .no_gain_in
        .iter()
        .map(|evidence| name_of(&evidence.metric, evidence.source))
        .collect();
    names.join(" or ")
}

/// What the winner gains, what ties with it, and what it costs. `subject` is what to call it.
pub(crate) fn gain(study: &Study, advice: &Advice, winner: &Winner, subject: &str) -> String {
    let series_of = |evidence: &Evidence| {
        study
            .headline()
            .find(|series| series.metric == evidence.metric && series.source == evidence.source)
    };
    let mut text = String::new();
    if let Some(series) = series_of(&winner.evidence) {
        let median = |name: &str| Some(amount(series.overall(name)?.median?, &series.unit));
        let medians = median(&study.baseline).zip(median(&winner.strategy));
        text += &format!("{subject} changes {}", outcome(series, &winner.change));
        text += &medians
            .map(|(before, after)| format!(", median {after} against {before}"))
            .unwrap_or_default();
        text += if series.role == Role::Train {
            ", on the training workloads."
        } else {
            "."
        };
    }
    if winner.basis == Basis::Modelled {
        text += " This gain is modelled, not measured.";
    }
    for series in advice.no_gain_in.iter().filter_map(series_of) {
        if let Some(change) = series.change(&winner.strategy) {
            let verdict = match change.verdict {
                Verdict::Better => "better, but too slight or uncertain to choose by",
                Verdict::Worse => "worse",
                Verdict::NoDetectableDifference => "no detectable difference",
                Verdict::TooFewRuns => "too few runs for a verdict",
            };
            text += &format!(" It changes {}: {verdict}.", outcome(series, &change));
        }
    }
    if let Some(leader) = &winner.instead_of {
        text += &format!(
            " {leader} scores best, but the two cannot be told apart, and {} is made for every aim at once.",
            winner.strategy
        );
    }
    if !winner.ties.is_empty() {
        text += &format!(" Cannot be told apart from {}.", winner.ties.join(", "));
    }
    let loss = |series: &Series| {
        let change = series
            .change(&winner.strategy)
            .filter(|change| change.verdict == Verdict::Worse)?;
        Some(format!(
            "{} {}",
            name_of(&series.metric, series.source),
            figures::compact_change(&change, &series.unit)
        ))
    };
    let losses: Vec<String> = study
        .headline()
        .filter(|series| series.is_core())
        .filter_map(loss)
        .collect();
    if !losses.is_empty() {
        text += &format!(" Worse than {} in {}.", study.baseline, losses.join(", "));
    }
    text
}

/// `cold start by -42.1% (95% interval -45.0% to -39.2%)`
fn outcome(series: &Series, change: &Change) -> String {
    let name = name_of(&series.metric, series.source);
    let sign = if change.scale == Scale::Ratio {
        "%"
    } else {
        ""
    };
    match change_and_interval(change, &series.unit) {
        // Counts that repeat from round to round have no interval to speak of.
        (value, Some((low, high))) if low != high => {
            format!("{name} by {value} (95% interval {low}{sign} to {high}{sign})")
        }
        (value, _) => format!("{name} by {value}"),
    }
}

/// A heading that says what a table of `series` covers.
pub(super) fn scope(study: &Study, series: &[&Series], role: Role) -> String {
    let workloads: BTreeSet<&String> = series
        .iter()
        .flat_map(|series| &series.workloads)
        .filter(|name| !name.is_empty())
        .collect();
    let kind = figures::role(role);
    let over = match workloads.len() {
        count if count == 0 || (count == 1 && !study.compares_orders()) => String::new(),
        1 => format!(" on 1 {kind} workload"),
        count => format!(" on {count} {kind} workloads"),
    };
    format!("Change against {}{over}", study.baseline)
}

/// What follows "lower is better".
fn exceptions(study: &Study) -> String {
    let merits = study.headline().filter(|it| it.higher_is_better);
    let names = Vec::from_iter(merits.map(|it| &*it.metric)).join(", ");
    if names.is_empty() {
        names
    } else {
        format!(", except for {names}")
    }
}

pub(super) fn legend(study: &Study, interval: &str) -> String {
    let changes = || {
        study
            .series
            .iter()
            .flat_map(|series| &series.scores)
            .flat_map(|score| &score.workloads)
            .filter_map(|figure| figure.change)
    };
    let mut text = format!(
        "Lower is better{}; the row of {} holds its medians. {interval}. ~ marks no detectable difference (beyond {}%).",
        exceptions(study),
        study.baseline,
        MARGIN * 100.0
    );
    if study
        .series
        .iter()
        .any(|series| series.source.is_deterministic())
    {
        text += " Simulated and computed values have no sampling error, so no interval.";
    }
    if changes().any(|change| change.verdict == Verdict::TooFewRuns) {
        text += " ? marks fewer than 3 runs, which give no verdict.";
    }
    if changes().any(|change| change.scale == Scale::Difference) {
        text += " A change without % is a difference, since a zero has no ratio.";
    }
    text
}
