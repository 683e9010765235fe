//! The rows of one experiment, and selections of them.

use std::path::Path;

use crate::analysis::frame;
use crate::folders::Folder;
use crate::{Error, Role, Row, RunInfo, Source};

/// One results folder, with the runs of each measurement reduced to their median.
#[derive(Debug)]
pub struct Results {
    medians: Vec<Row>,
    runs: Vec<Row>,
    info: RunInfo,
}

/// Some of the [`Results`], to be arranged as a [`Grid`](crate::Grid) or as [`Points`](crate::Points).
#[derive(Clone, Debug)]
pub struct Selection<'a> {
    pub(super) rows: Vec<&'a Row>,
    /// Every run of the whole experiment.
    pub(super) runs: &'a [Row],
}

impl Results {
    /// Reads a folder that holds `results.csv` and `run.json`.
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let folder = Folder::read(folder)?;
        Self::new(&folder.rows, folder.info.unwrap_or_default())
    }

    /// Names keep the order in which the rows first give them.
    pub fn new(rows: &[Row], info: RunInfo) -> Result<Self, Error> {
        rows.iter().try_for_each(Row::check).map_err(Error::Rows)?;
        Ok(Self {
            medians: frame::medians(rows)?,
            runs: rows.to_vec(),
            info,
        })
    }

    /// The circumstances of the run.
    pub fn info(&self) -> &RunInfo {
        &self.info
    }

    /// Every measurement.
    pub fn all(&self) -> Selection<'_> {
        Selection {
            rows: self.medians.iter().collect(),
            runs: &self.runs,
        }
    }

    /// The measurements of one metric.
    pub fn metric(&self, name: &str) -> Selection<'_> {
        self.all().metrics(&[name])
    }
}

impl<'a> Selection<'a> {
    /// Keeps the measurements that `wanted` accepts.
    pub fn filter(&self, wanted: impl Fn(&Row) -> bool) -> Self {
        Self {
            rows: self.rows().filter(|row| wanted(row)).collect(),
            runs: self.runs,
        }
    }

    /// Keeps these metrics, in this order.
    pub fn metrics(&self, names: &[&str]) -> Self {
        self.in_order(names, |row| &row.metric)
    }

    /// Keeps these strategies, in this order.
    pub fn strategies(&self, names: &[&str]) -> Self {
        self.in_order(names, |row| &row.strategy)
    }

    /// Keeps one strategy.
    pub fn strategy(&self, name: &str) -> Self {
        self.strategies(&[name])
    }

    /// Keeps one program.
    pub fn program(&self, name: &str) -> Self {
        self.filter(|row| row.program == name)
    }

    /// Keeps one workload.
    pub fn workload(&self, name: &str) -> Self {
        self.filter(|row| row.workload == name)
    }

    /// Keeps the training workloads, or the held-out ones.
    pub fn role(&self, role: Role) -> Self {
        self.filter(|row| row.role == role)
    }

    /// Keeps the values of one source.
    pub fn source(&self, source: Source) -> Self {
        self.filter(|row| row.source == source)
    }

    /// One row for each measurement, holding the median of its runs.
    pub fn rows(&self) -> impl Iterator<Item = &'a Row> + '_ {
        self.rows.iter().copied()
    }

    /// The value, if exactly one measurement is left.
    pub fn value(&self) -> Option<f64> {
        match self.rows[..] {
            [only] => only.value,
            _ => None,
        }
    }

    fn in_order(&self, names: &[&str], name_of: fn(&Row) -> &String) -> Self {
        let named = |name| self.rows().filter(move |row| name_of(row) == name);
        Self {
            rows: names.iter().copied().flat_map(named).collect(),
            runs: self.runs,
        }
    }
}
