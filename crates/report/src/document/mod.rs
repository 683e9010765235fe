//! What a report says, as plain text in blocks. Only `render` knows markup, so escaping is in one
//! place for each format.

pub(crate) mod circumstances;
mod sentences;
mod tables;

pub(crate) use sentences::{changes, gain};

use std::collections::BTreeMap;

use crate::Role;
use crate::analysis::change::Verdict;
use crate::analysis::series::Series;
use crate::analysis::study::Study;
use crate::charts::{self, Chart};
use crate::figures::{self, name_of};
use tables::Style;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Brief,
    Tables,
    Charts,
}

pub(crate) enum Block<'a> {
    Title(String),
    Heading(String),
    Text(String),
    /// A paragraph that stands out.
    Caption(String),
    /// Each item has a lead-in, which may be empty.
    List(Vec<(String, String)>),
    Table(Table),
    /// A table of phrases rather than figures.
    Prose(Table),
    Charts(Vec<Chart<'a>>),
    /// Closed until the reader opens it.
    Folded(String, Vec<Block<'a>>),
}

pub(crate) struct Table {
    /// Each column's name and, under it, its source.
    pub(crate) header: Vec<(String, String)>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

pub(crate) struct Cell {
    pub(crate) text: String,
    pub(crate) verdict: Option<Verdict>,
}

impl Table {
    pub(crate) fn plain(header: &[&str], rows: Vec<Vec<Cell>>) -> Self {
        let header = header.iter().map(|&name| (name.into(), String::new()));
        Self {
            header: header.collect(),
            rows,
        }
    }
}

impl Cell {
    pub(crate) fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            verdict: None,
        }
    }
}

pub(crate) fn write(studies: &[Study], detail: Detail) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    for study in studies {
        let has_namesake = studies
            .iter()
            .filter(|other| other.program == study.program)
            .count()
            > 1;
        blocks.push(Block::Title(circumstances::title(study, has_namesake)));
        if study.scored_on == Role::Train {
            blocks.push(Block::Text(sentences::TRAINING_SCORES.into()));
        }
        if study.compares_orders() {
            blocks.push(Block::Heading("Which order to use".into()));
            blocks.push(Block::Caption(sentences::recommendation(study)));
            blocks.push(Block::List(
                study
                    .advice
                    .iter()
                    .map(|advice| sentences::advice(study, advice))
                    .collect(),
            ));
            blocks.extend(sentences::beyond_an_order(study).map(Block::Text));
        }
        match detail {
            Detail::Brief => brief(study, &mut blocks),
            Detail::Tables | Detail::Charts => full(study, detail, &mut blocks),
        }
        circumstances::write(study, detail, &mut blocks);
    }
    blocks
}

fn brief<'a>(study: &'a Study, blocks: &mut Vec<Block<'a>>) {
    let shown = |series: &&Series| series.is_core() || !study.compares_orders();
    let mut sets: [Vec<&Series>; 2] = [
        study.headline().filter(shown).collect(),
        study.training().filter(shown).collect(),
    ];
    if sets[0].is_empty() {
        sets[0] = study.headline().collect();
    }
    for (series, role) in sets
        .iter()
        .zip([study.scored_on, Role::Train])
        .filter(|(series, _)| !series.is_empty())
    {
        blocks.push(Block::Heading(sentences::scope(study, series, role)));
        blocks.push(Block::Table(tables::overview(
            study,
            series,
            Style::Compact,
        )));
        if !study.compares_orders() {
            blocks.push(Block::Heading("Medians".into()));
            blocks.push(Block::Table(tables::overview(study, series, Style::Median)));
        }
    }
    blocks.push(Block::Text(sentences::legend(
        study,
        "± is the wider side of the 95% interval",
    )));
    against_peers(study, blocks);
    by_image(study, Style::Compact, blocks);
}

/// A table for each image, if there are several.
fn by_image(study: &Study, style: Style, blocks: &mut Vec<Block>) {
    let mut images = BTreeMap::<_, Vec<_>>::new();
    for (image, series) in study.scored().filter_map(|it| Some((it.image()?, it))) {
        images.entry(image).or_default().push(series);
    }
    blocks.extend((!images.is_empty()).then(|| Block::Heading("By image".into())));
    for (image, series) in images {
        blocks.extend([
            Block::Caption(image.into()),
            Block::Table(tables::overview(study, &series, style)),
        ]);
    }
}

fn against_peers(study: &Study, blocks: &mut Vec<Block>) {
    if !study.against_peers.is_empty() {
        blocks.extend([
            Block::Heading("Against the peers".into()),
            Block::Table(tables::against_peers(study)),
            Block::Text(sentences::AGAINST_PEERS.into()),
        ]);
    }
}

fn full<'a>(study: &'a Study, detail: Detail, blocks: &mut Vec<Block<'a>>) {
    let headline: Vec<&Series> = study.headline().collect();
    let (core, further): (Vec<&Series>, Vec<&Series>) =
        headline.iter().partition(|series| series.is_core());
    blocks.push(Block::Heading(sentences::scope(
        study,
        &headline,
        study.scored_on,
    )));
    blocks.push(Block::Text(sentences::legend(
        study,
        "Brackets hold the 95% interval",
    )));
    let changes =
        |series: &[&Series]| Block::Table(tables::overview(study, series, Style::Interval));
    if core.is_empty() || further.is_empty() {
        blocks.push(changes(&headline));
    } else {
        blocks.extend([
            changes(&core),
            Block::Folded("Further metrics".into(), vec![changes(&further)]),
        ]);
    }
    against_peers(study, blocks);
    by_image(study, Style::Interval, blocks);
    if detail == Detail::Charts {
        for section in charts::sections(study)
            .into_iter()
            .filter(|section| !section.charts.is_empty())
        {
            blocks.extend([
                Block::Heading(section.heading.into()),
                Block::Text(section.explanation),
                Block::Charts(section.charts),
            ]);
        }
    }
    if !headline.is_empty() {
        blocks.push(Block::Heading("Medians".into()));
        blocks.push(Block::Text(
            "The geometric mean of the workloads' medians, or their mean if one is zero.".into(),
        ));
        blocks.push(Block::Table(tables::overview(
            study,
            &headline,
            Style::Median,
        )));
    }
    let training: Vec<&Series> = study.training().collect();
    if !training.is_empty() {
        blocks.push(Block::Heading(sentences::scope(
            study,
            &training,
            Role::Train,
        )));
        blocks.push(Block::Text(
            "The orders were made from these workloads, so these scores flatter them.".into(),
        ));
        blocks.push(changes(&training));
    }
    let by_workload: Vec<&Series> = study
        .series
        .iter()
        .filter(|series| series.workloads.len() > 1 && series.image().is_none())
        .collect();
    if !by_workload.is_empty() {
        blocks.push(Block::Heading("By workload".into()));
    }
    for series in by_workload {
        let summary = format!(
            "{}, {} workloads",
            name_of(&series.metric, series.source),
            figures::role(series.role)
        );
        blocks.push(Block::Folded(
            summary,
            vec![Block::Table(tables::by_workload(study, series))],
        ));
    }
}
