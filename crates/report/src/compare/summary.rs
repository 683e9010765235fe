//! A comparison in words, short enough for a comment on a pull request.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Finding, Outcome};
use super::{Comparison, Verdict};
use crate::document::{Block, Cell, Table};
use crate::figures::name_of;
use crate::pivot::quantity::CHANGE;
use crate::{Role, show};

/// Git hosts refuse a comment of over 65,536 characters.
const MOST_LINES: usize = 30;
const MOST_NAMES: usize = 6;

const COUNTED: [(Outcome, &str); 12] = [
    (Outcome::Regressed, "regressed"),
    (Outcome::Vanished, "vanished"),
    (Outcome::Improved, "improved"),
    (Outcome::Unchanged, "not detectably past a threshold"),
    (Outcome::TooNoisy, "too noisy to judge"),
    (Outcome::Added, "new"),
    (Outcome::NotTried, "not tried"),
    (
        Outcome::OtherSetting,
        "not gated as the circumstances differ",
    ),
    (
        Outcome::OtherSource,
        "not gated as the source or unit differs",
    ),
    (Outcome::TooFewRuns, "not gated for want of 3 runs"),
    (Outcome::Retrained, "not gated as the profile differs"),
    (Outcome::Control, "of control orders, never gated"),
];

pub(super) fn write(comparison: &Comparison) -> Vec<Block<'static>> {
    let with = |outcome| -> Vec<&Finding> {
        let all = comparison.findings.iter();
        all.filter(|finding| finding.outcome == outcome).collect()
    };
    let counts = COUNTED.iter().filter_map(|&(outcome, words)| {
        let count = with(outcome).len();
        (count > 0).then(|| format!("{count} {words}"))
    });
    let mut blocks = vec![
        Block::Heading(format!("layoutlab: {}", comparison.headline())),
        Block::Text(format!(
            "Measurements: {}.",
            Vec::from_iter(counts).join("; ")
        )),
    ];
    if comparison.verdict == Verdict::TooNoisy {
        let is_paired = comparison.findings.iter().any(|it| it.in_same_rounds);
        blocks.push(Block::Text(match is_paired {
            true => "A slow-down could hide in these times. Take more --runs, or use a quieter machine.",
            false => "A slow-down could hide in these times. eval --against OLD times both versions in the same rounds.",
        }.into()));
    }
    let (decisive, minor): (Vec<_>, _) = with(Outcome::TooNoisy)
        .into_iter()
        .partition(|it| it.is_decisive);
    let notes = comparison.notes.iter();
    let sections = [
        ("Regressed", table(with(Outcome::Regressed))),
        (
            "Vanished, or left with under 3 runs",
            list(by_metric(&with(Outcome::Vanished))),
        ),
        ("Too noisy to judge", table(decisive)),
        (
            "Measured on neither side, so not judged",
            list(gaps(comparison)),
        ),
        (
            "Not judged, as the circumstances differ",
            list(by_metric(&with(Outcome::OtherSetting))),
        ),
        (
            "Not tried, as --quick leaves them out",
            list(by_subject(&with(Outcome::NotTried))),
        ),
        ("The circumstances differ", list(differences(comparison))),
        (
            "Now from another source, or in another unit",
            list(by_metric(&with(Outcome::OtherSource))),
        ),
        (
            "Notes",
            list(notes.map(|note| (String::new(), note.clone())).collect()),
        ),
    ];
    for (caption, section) in sections {
        blocks.extend((!section.is_empty()).then(|| Block::Caption(caption.into())));
        blocks.extend(section);
    }
    for (title, section) in [
        ("Improved", table(with(Outcome::Improved))),
        (
            "Details that were too noisy to judge",
            list(by_metric(&minor)),
        ),
        (
            "Not judged for want of 3 runs",
            list(by_metric(&with(Outcome::TooFewRuns))),
        ),
        (
            "Not judged, as the profile differs",
            list(by_metric(&with(Outcome::Retrained))),
        ),
    ] {
        blocks.extend((!section.is_empty()).then(|| Block::Folded(title.into(), section)));
    }
    blocks.push(Block::Text(rules(comparison)));
    blocks
}

fn rules(comparison: &Comparison) -> String {
    let limits = comparison.thresholds;
    let [deterministic, noisy, drifting] = [limits.deterministic, limits.noisy, limits.drifting]
        .map(|share| (share * 1e6).round() / 1e4);
    format!(
        "A computed or simulated value regresses past {deterministic}%. A measured one does when its whole \
         interval (in brackets) is past {noisy}%, or past {drifting}% for a timing that is not taken against input, \
         on top of the machine's own drift. A timing beside the old binary does when it is surely worse, \
         and by over {noisy}%."
    )
}

/// The greatest changes first. A workload is left out where all of them together are listed.
fn table(mut findings: Vec<&Finding>) -> Vec<Block<'static>> {
    fn series(finding: &Finding) -> impl Ord + '_ {
        let names = (&finding.subject, &finding.strategy, &finding.metric);
        (names, finding.role, finding.source)
    }
    let overall = findings.iter().filter(|finding| finding.workload.is_none());
    let overall: BTreeSet<_> = overall.map(|&finding| series(finding)).collect();
    findings.retain(|&finding| finding.workload.is_none() || !overall.contains(&series(finding)));
    if findings.is_empty() {
        return Vec::new();
    }
    let size = |finding: &Finding| finding.ratio.unwrap_or(1.0).ln().abs();
    findings.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let header = [
        "program", "workload", "strategy", "metric", "old", "new", "change",
    ];
    let rows = findings.iter().take(MOST_LINES).map(|finding| row(finding));
    let table = Block::Prose(Table::plain(&header, rows.collect()));
    [table].into_iter().chain(rest(findings.len())).collect()
}

fn row(finding: &Finding) -> Vec<Cell> {
    let value =
        |value: Option<f64>| value.map_or(String::new(), |value| show(value, &finding.unit));
    let percent = |ratio: f64| match ratio.is_finite() {
        true => show(ratio, CHANGE),
        false => "up from 0".into(),
    };
    let mut change = percent(finding.ratio.unwrap_or(1.0));
    if let Some((low, high)) = finding.interval.filter(|(_, high)| high.is_finite()) {
        change += &format!(" [{}, {}]", percent(low), percent(high));
    }
    if finding.against_input {
        change += " against input";
    }
    if finding.in_same_rounds {
        change += " in the same rounds";
    }
    if let Some((stalls, runs)) = finding.stalls {
        change += &format!(", stalled in {stalls} of {runs} runs");
    }
    if let Some(drift) = finding.drift {
        change += &format!(", the machine {}", percent(drift));
    }
    let mut workload = finding.workload.clone().unwrap_or("all together".into());
    if finding.role == Role::Train && !workload.is_empty() {
        workload += " (training)";
    }
    let cells = [
        finding.subject.clone(),
        workload,
        finding.strategy.clone(),
        name_of(&finding.metric, finding.source),
        value(finding.old),
        value(finding.new),
        change,
    ];
    cells.map(Cell::plain).into()
}

type Items = Vec<(String, String)>;

fn by_metric(findings: &[&Finding]) -> Items {
    let mut groups: BTreeMap<String, [BTreeSet<&str>; 2]> = BTreeMap::new();
    for finding in findings {
        let metric = name_of(&finding.metric, finding.source);
        let group = groups.entry(format!("{}, {metric}:", finding.subject));
        let [strategies, workloads] = group.or_default();
        strategies.insert(&finding.strategy);
        workloads.extend(finding.workload.as_deref().filter(|name| !name.is_empty()));
    }
    let item = |(lead, [strategies, workloads]): (String, [BTreeSet<&str>; 2])| {
        let on = if workloads.is_empty() { "" } else { " on " };
        (lead, format!("{}{on}{}", some(strategies), some(workloads)))
    };
    groups.into_iter().map(item).collect()
}

fn by_subject(findings: &[&Finding]) -> Items {
    let mut subjects: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for finding in findings {
        (subjects.entry(&finding.subject).or_default()).insert(&finding.strategy);
    }
    let item = |(subject, strategies)| (format!("{subject}:"), some(strategies));
    subjects.into_iter().map(item).collect()
}

fn gaps(comparison: &Comparison) -> Items {
    let mut metrics: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for gap in &comparison.not_measured {
        (metrics.entry(gap.why.as_deref()).or_default()).insert(crate::metric::label(&gap.metric));
    }
    let item = |(why, names): (Option<&str>, _)| {
        (
            format!("{}:", some(names)),
            why.unwrap_or("no values").into(),
        )
    };
    metrics.into_iter().map(item).collect()
}

fn differences(comparison: &Comparison) -> Items {
    let mut subjects: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for difference in &comparison.differences {
        let change = (&difference.what, &difference.old, &difference.new);
        (subjects.entry(change).or_default()).insert(&difference.subject);
    }
    let item = |((what, old, new), subjects)| {
        let text = format!("was {old}; is {new} (for {})", some(subjects));
        (format!("{what}:"), text)
    };
    subjects.into_iter().map(item).collect()
}

fn some(names: BTreeSet<&str>) -> String {
    let shown = Vec::from_iter(names.iter().copied().take(MOST_NAMES)).join(", ");
    match names.len().saturating_sub(MOST_NAMES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn list(mut items: Items) -> Vec<Block<'static>> {
    let rest = rest(items.len());
    items.truncate(MOST_LINES);
    let list = (!items.is_empty()).then_some(Block::List(items));
    list.into_iter().chain(rest).collect()
}

fn rest(lines: usize) -> Option<Block<'static>> {
    let more = lines.saturating_sub(MOST_LINES);
    (more > 0).then(|| Block::Text(format!("And {more} more, which --json lists.")))
}
