//! The crate's entry point: rows in, four formats out.

use std::path::PathBuf;

use catalog::{Aim, Metric};
use serde::Serialize;

use crate::analysis::conclusions::Basis;
use crate::analysis::study::Study;
use crate::analysis::{analyse, recommendation};
use crate::document::{self, Detail};
use crate::folders::{self, Folder};
use crate::strategy::BASELINE;
use crate::{Error, Row, RunInfo, figures, render};

const JSON_VERSION: u32 = 1;

/// Every strategy compared with the baseline, for each program and machine.
#[derive(Debug, Serialize)]
pub struct Report {
    version: u32,
    studies: Vec<Study>,
}

/// A recommended order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pick {
    /// Its name.
    pub strategy: String,
    /// Its name and gain with the interval, the orders that tie with it, and what it makes worse.
    pub summary: String,
}

impl Report {
    /// Merges folders that hold `results.csv` and `run.json`. The baseline is `input`.
    ///
    /// A path may also be a file that `measure` wrote; its first binary is the baseline then.
    pub fn load(folders: &[PathBuf]) -> Result<Self, Error> {
        Self::new(&folders::load(folders)?, None)
    }

    /// Compares the rows of one interleaved measurement with those of the strategy `baseline`.
    pub fn from_rows(rows: Vec<Row>, baseline: &str) -> Result<Self, Error> {
        Self::new(&[Folder::in_memory(rows, baseline)?], Some(baseline))
    }

    fn new(folders: &[Folder], baseline: Option<&str>) -> Result<Self, Error> {
        let groups = folders::by_program_and_machine(folders);
        if groups.is_empty() {
            return Err(Error::Rows(
                "there are no results to report; run the evaluation to its end".into(),
            ));
        }
        let studies = groups
            .iter()
            .map(|group| analyse(group, baseline.unwrap_or_else(|| group.baseline())))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            version: JSON_VERSION,
            studies,
        })
    }

    /// The advice and the main tables, at most 112 columns wide unless a name is very long.
    pub fn terminal(&self, colour: bool) -> String {
        render::terminal(&document::write(&self.studies, Detail::Brief), colour)
    }

    /// Every table, in the Markdown of git hosts.
    pub fn markdown(&self) -> String {
        render::markdown(&document::write(&self.studies, Detail::Tables))
    }

    /// One page with every table and chart, which loads nothing else.
    pub fn html(&self) -> Result<String, Error> {
        render::html(&document::write(&self.studies, Detail::Charts))
    }

    /// Every figure, unrounded, with a format version.
    pub fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The order to use for a cold start, or `None` if none detectably beats the baseline.
    ///
    /// A gain that only the page model shows counts only where no cold start could be measured.
    /// Of several machines, the first one loaded decides.
    pub fn best_for_startup(&self, program: &str) -> Option<Pick> {
        let study = self.study(program)?;
        let advice = study
            .advice
            .iter()
            .find(|advice| advice.aim == Aim::ColdStart)?;
        let winner = advice.winner.as_ref()?;
        let contradicted = winner.basis == Basis::Modelled && !advice.no_gain_in.is_empty();
        (!contradicted).then(|| Pick {
            strategy: winner.strategy.clone(),
            summary: document::gain(study, advice, winner, &winner.strategy),
        })
    }
}

// For the answers of the `layoutlab` binary. They may change in any release.
#[doc(hidden)]
impl Report {
    /// Of rows that are not saved yet. The baseline is `input`.
    pub fn of_run(rows: Vec<Row>, info: RunInfo) -> Result<Self, Error> {
        let folder = Folder {
            info: Some(info),
            ..Folder::in_memory(rows, BASELINE)?
        };
        Self::new(&[folder], Some(BASELINE))
    }

    /// The order that the report's first line names.
    pub fn recommended(&self, program: &str) -> Option<&str> {
        self.study(program)?.recommended.as_deref()
    }

    /// Whether an order measurably does more harm than good.
    pub fn is_loss(&self, program: &str, strategy: &str) -> bool {
        (self.study(program)).is_some_and(|study| recommendation::is_loss(study, strategy))
    }

    /// An order's cold start, faults, memory and warm run, a line for each. None if it was not tried.
    pub fn changes(&self, program: &str, strategy: &str) -> Vec<String> {
        (self.study(program)).map_or(Vec::new(), |study| document::changes(study, strategy))
    }

    /// As in `cold start -30±2%`, if a strategy detectably starts sooner than another, or else keeps less in memory.
    pub fn gain_over_rival(&self, program: &str, strategy: &str, rival: &str) -> Option<String> {
        let study = self.study(program)?;
        [Metric::WALL_COLD, Metric::RESIDENT_IMAGE]
            .into_iter()
            .find_map(|metric| {
                let (series, change) = study.lead(metric.name, strategy, rival)?;
                let figure = figures::compact_change(&change, &series.unit);
                Some(format!("{} {figure}", metric.label))
            })
    }

    fn study(&self, program: &str) -> Option<&Study> {
        self.studies.iter().find(|study| study.program == program)
    }
}
