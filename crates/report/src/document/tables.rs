//! The tables: a row for each strategy, or for each of its contests with a rival.

use super::{Cell, Table};
use crate::analysis::conclusions::Contest;
use crate::analysis::series::{Figure, Score, Series};
use crate::analysis::study::Study;
use crate::figures::{
    amount, change_and_interval, compact_change, mark, name_of, ratio_and_interval,
};
use crate::metric;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Compact,
    Interval,
    Median,
}

/// A column for each series.
pub(super) fn overview(study: &Study, series: &[&Series], style: Style) -> Table {
    let header = series.iter().map(|series| {
        (
            metric::label(&series.metric).into(),
            series.source.name().into(),
        )
    });
    table(study, header, |at| {
        series
            .iter()
            .map(|series| overall(study, series, &series.scores[at], style))
            .collect()
    })
}

/// A column for each workload.
pub(super) fn by_workload(study: &Study, series: &Series) -> Table {
    let header = series
        .workloads
        .iter()
        .map(|workload| (workload.clone(), series.source.name().into()));
    table(study, header, |at| {
        let score = &series.scores[at];
        score
            .workloads
            .iter()
            .map(|figure| cell(study, series, score, figure, Style::Interval))
            .collect()
    })
}

pub(super) fn against_peers(study: &Study) -> Table {
    let row = |contest: &Contest| {
        let verdict = contest.change.verdict;
        let text = format!(
            "{} {}",
            mark(verdict),
            ratio_and_interval(&contest.change, &contest.unit)
        );
        vec![
            Cell::plain(contest.strategy),
            Cell::plain(contest.rival),
            Cell::plain(name_of(contest.metric, contest.source)),
            Cell {
                text: text.trim_start().into(),
                verdict: Some(verdict),
            },
            Cell::plain(contest.trainings.to_string()),
        ]
    };
    Table {
        header: ["order", "rival", "metric", "ratio", "trainings"]
            .map(|name| (name.into(), String::new()))
            .into(),
        rows: study.against_peers.iter().map(row).collect(),
    }
}

fn table(
    study: &Study,
    columns: impl Iterator<Item = (String, String)>,
    cells: impl Fn(usize) -> Vec<Cell>,
) -> Table {
    let corner = if study.compares_orders() {
        "order"
    } else {
        "binary"
    };
    let row = |(at, name): (usize, &String)| {
        std::iter::once(Cell::plain(name))
            .chain(cells(at))
            .collect()
    };
    Table {
        header: std::iter::once((corner.into(), String::new()))
            .chain(columns)
            .collect(),
        rows: study.strategies.iter().enumerate().map(row).collect(),
    }
}

fn overall(study: &Study, series: &Series, score: &Score, style: Style) -> Cell {
    let present = score
        .workloads
        .iter()
        .filter(|figure| figure.median.is_some())
        .count();
    if present > 0 && present < score.workloads.len() {
        return Cell::plain(format!("{present} of {}", score.workloads.len()));
    }
    cell(study, series, score, &score.overall, style)
}

fn cell(study: &Study, series: &Series, score: &Score, figure: &Figure, style: Style) -> Cell {
    let Some(median) = figure.median else {
        return Cell::plain(if metric::has_baseline(&series.metric) {
            "missing"
        } else {
            "-"
        });
    };
    if style == Style::Median || !series.has_baseline || score.strategy == study.baseline {
        return Cell::plain(amount(median, &series.unit));
    }
    let Some(change) = &figure.change else {
        return Cell::plain("unpaired");
    };
    let text = match (style, change_and_interval(change, &series.unit)) {
        (Style::Compact, _) => compact_change(change, &series.unit),
        (_, (value, Some((low, high)))) => format!("{value} [{low}, {high}]"),
        (_, (value, None)) => value,
    };
    let mark = mark(change.verdict);
    let space = if mark.is_empty() || style == Style::Compact {
        ""
    } else {
        " "
    };
    Cell {
        text: format!("{mark}{space}{text}"),
        verdict: Some(change.verdict),
    }
}
