//! What a reader needs to trust the figures: gaps, notes, checks, machine and tools.

use std::collections::{BTreeMap, BTreeSet};

use super::{Block, Detail};
use crate::analysis::series::{Figure, Series};
use crate::analysis::study::Study;
use crate::figures::{self, amount, name_of};
use crate::{Check, RunInfo, metric};

type Items = Vec<(String, String)>;

/// Names the machine where the same program appears for several.
pub(super) fn title(study: &Study, has_namesake: bool) -> String {
    match study.runs.first() {
        _ if !has_namesake => study.program.clone(),
        Some(run) => format!("{} on {}", study.program, machine(run)),
        None => format!("{} on an unknown machine", study.program),
    }
}

pub(super) fn write(study: &Study, detail: Detail, blocks: &mut Vec<Block>) {
    let mut sections = vec![
        ("Missing", missing(study)),
        (
            "Notes",
            study
                .notes
                .iter()
                .map(|note| (String::new(), note.clone()))
                .collect(),
        ),
    ];
    if detail == Detail::Brief {
        blocks.extend(
            study
                .runs
                .first()
                .map(|run| Block::Text(format!("Measured on {}.", machine(run)))),
        );
    } else {
        sections.push((
            "Checks",
            study
                .runs
                .iter()
                .flat_map(|run| &run.checks)
                .map(check)
                .collect(),
        ));
        sections.push((
            "How it was measured",
            study
                .runs
                .iter()
                .flat_map(setting)
                .chain(rounds(study))
                .collect(),
        ));
    }
    blocks.extend(lists(sections));
}

/// The same for a page that has no study behind it.
pub(crate) fn of_run(run: &RunInfo) -> Vec<Block<'_>> {
    let missing = (run.missing.iter()).map(|(what, why)| (format!("{what}:"), why.clone()));
    let notes = run.notes.iter().map(|note| (String::new(), note.clone()));
    lists(vec![
        (
            "Missing",
            not_tried(&run.not_tried)
                .into_iter()
                .chain(missing)
                .collect(),
        ),
        ("Notes", notes.collect()),
        ("How it was measured", setting(run)),
    ])
}

fn lists<'a>(sections: Vec<(&str, Items)>) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    for (heading, mut items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        let mut seen = BTreeSet::new();
        items.retain(|item| seen.insert(item.clone()));
        blocks.extend([Block::Heading(heading.into()), Block::List(items)]);
    }
    blocks
}

pub(crate) fn machine(run: &RunInfo) -> String {
    let memory = amount(run.machine.memory_bytes as f64, "bytes");
    let read_ahead = run
        .read_ahead_bytes
        .map(|bytes| format!(", read-ahead {}", amount(bytes as f64, "bytes")))
        .unwrap_or_default();
    format!(
        "{}, {} cores, {memory}, {}, kernel {}{read_ahead}",
        run.machine.cpu, run.machine.cores, run.machine.os, run.kernel
    )
}

fn setting(run: &RunInfo) -> Items {
    let tools: Vec<_> = run
        .tools
        .iter()
        .map(|(tool, version)| format!("{tool}: {version}"))
        .collect();
    let seeds: Vec<_> = run
        .seeds
        .iter()
        .map(|(name, seed)| format!("{name} {seed}"))
        .collect();
    [
        ("Machine:", machine(run)),
        ("Command:", run.command.clone()),
        ("Commit:", run.commit.clone()),
        ("Date:", run.date.clone()),
        ("Tools:", tools.join("; ")),
        ("Seeds:", seeds.join(", ")),
        ("Digest of the inputs:", run.inputs.clone()),
    ]
    .into_iter()
    .filter(|(_, text)| !text.is_empty())
    .map(|(lead, text)| (lead.into(), text))
    .collect()
}

/// How many rounds and workloads stand behind each metric, since the slow ones often have fewer.
fn rounds(study: &Study) -> Items {
    let mut metrics: BTreeMap<(usize, usize), Vec<String>> = BTreeMap::new();
    for series in study
        .headline()
        .filter(|series| !series.is_of_whole_binary())
    {
        let runs = series
            .scores
            .iter()
            .map(|score| score.overall.runs)
            .filter(|&runs| runs > 0)
            .min()
            .unwrap_or(0);
        metrics
            .entry((series.workloads.len(), runs))
            .or_default()
            .push(name_of(&series.metric, series.source));
    }
    let item = |((workloads, runs), names): ((usize, usize), Vec<String>)| {
        (
            format!("Workloads × rounds, {workloads} × {runs}:"),
            names.join(", "),
        )
    };
    metrics.into_iter().rev().map(item).collect()
}

fn check(check: &Check) -> (String, String) {
    // Rounded down, so that 100% means all.
    let applied = check.applied.map(|share| {
        format!(
            "{:.1}% of the order applied",
            (share * 1000.0).floor() / 10.0
        )
    });
    let results: Vec<String> = applied
        .into_iter()
        .chain(check.passed.iter().cloned())
        .collect();
    (
        format!("{}:", check.strategy),
        if results.is_empty() {
            "not checked".into()
        } else {
            results.join("; ")
        },
    )
}

fn not_tried(strategies: &[String]) -> Option<(String, String)> {
    let text = format!("{}, which --quick leaves out", strategies.join(", "));
    (!strategies.is_empty()).then(|| ("Not tried:".into(), text))
}

/// What was not tried, the reasons that `run.json` gives, then the gaps that the rows show.
fn missing(study: &Study) -> Items {
    let mut by_reason: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (what, why) in study.runs.iter().flat_map(|run| &run.missing) {
        by_reason.entry(why).or_default().insert(what);
    }
    let explained = |name: &str| study.runs.iter().any(|run| run.missing.contains_key(name));
    let mut gaps: BTreeMap<(String, String), BTreeSet<&str>> = BTreeMap::new();
    for series in study
        .series
        .iter()
        .filter(|series| metric::has_baseline(&series.metric) && series.image().is_none())
    {
        if series.has_values() {
            for gap in gaps_of(series, &explained) {
                gaps.entry(gap).or_default().insert(&series.metric);
            }
        } else if !explained(&series.metric) {
            let gap = (
                format!("{} values", series.source.name()),
                "none could be had".into(),
            );
            gaps.entry(gap).or_default().insert(&series.metric);
        }
    }
    let list = |names: BTreeSet<&str>| Vec::from_iter(names).join(", ");
    let reasons = by_reason
        .into_iter()
        .map(|(why, names)| (format!("{}:", list(names)), why.to_owned()));
    not_tried(&study.not_tried)
        .into_iter()
        .chain(reasons)
        .chain(gaps.into_iter().map(|((who, what), metrics)| {
            (format!("{who}:"), format!("{what} ({})", list(metrics)))
        }))
        .collect()
}

/// Who lacks what in one series, unless `run.json` has explained it.
fn gaps_of(series: &Series, explained: &dyn Fn(&str) -> bool) -> Items {
    let kind = figures::role(series.role);
    let mut gaps = Items::new();
    if !series.has_baseline {
        gaps.push((
            "the baseline".into(),
            "no value, so only medians are shown".into(),
        ));
    } else if !series.left_out.is_empty() {
        gaps.push((
            "the baseline".into(),
            format!(
                "no value on {}, left out for every strategy",
                series.left_out.join(", ")
            ),
        ));
    }
    let mut lacking: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for score in &series.scores {
        let is_absent = |(_, figure): &(&String, &Figure)| figure.median.is_none();
        let absent: Vec<&str> = series
            .workloads
            .iter()
            .zip(&score.workloads)
            .filter(is_absent)
            .map(|(name, _)| name.as_str())
            .collect();
        let what = match absent.len() {
            0 => continue,
            _ if explained(&format!("{} of {}", series.metric, score.strategy)) => continue,
            _ if series.is_of_whole_binary() => "no value".into(),
            count if count == series.workloads.len() => format!("no value on any {kind} workload"),
            _ => format!(
                "no value on {}, so no overall {kind} score",
                absent.join(", ")
            ),
        };
        lacking.entry(what).or_default().push(&score.strategy);
    }
    gaps.extend(
        lacking
            .into_iter()
            .map(|(what, strategies)| (strategies.join(", "), what)),
    );
    gaps
}
