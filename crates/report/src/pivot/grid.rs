//! A selection pivoted into rows and columns.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Selection;
use super::quantity::{CHANGE, Quantity};
use crate::analysis::change::typical;
use crate::{Error, Row, metric};

/// A column of `results.csv` whose values become the rows or the columns of a [`Grid`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// The program.
    Program,
    /// The workload, which also carries a setting such as a size or a sampling rate.
    Workload,
    /// The method under test.
    Strategy,
    /// What was measured.
    Metric,
}

/// How the values that fall into one cell become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Summary {
    /// The geometric mean, or the arithmetic one if a value is zero.
    GeometricMean,
    /// The arithmetic mean.
    Mean,
    /// The total.
    Sum,
    /// The greatest.
    Max,
}

/// Values by row and column, each with its unit and source.
#[derive(Clone, Debug, Serialize)]
pub struct Grid {
    pub(crate) corner: String,
    pub(crate) rows: Vec<String>,
    pub(crate) columns: Vec<String>,
    pub(crate) cells: Vec<Vec<Option<Quantity>>>,
    #[serde(skip)]
    pub(crate) columns_are_metrics: bool,
}

impl By {
    fn of(self, row: &Row) -> &str {
        match self {
            Self::Program => &row.program,
            Self::Workload => &row.workload,
            Self::Strategy => &row.strategy,
            Self::Metric => &row.metric,
        }
    }
}

impl Summary {
    fn of(self, values: &[f64]) -> Option<f64> {
        let sum = values.iter().copied().reduce(|a, b| a + b);
        match self {
            Self::GeometricMean => typical(values),
            Self::Mean => sum.map(|sum| sum / values.len() as f64),
            Self::Sum => sum,
            Self::Max => values.iter().copied().reduce(f64::max),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::GeometricMean => "geometric mean",
            Self::Mean => "mean",
            Self::Sum => "total",
            Self::Max => "greatest",
        }
    }
}

/// Names in the order of their first appearance.
#[derive(Default)]
pub(super) struct Names {
    pub(super) list: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Names {
    pub(super) fn position(&mut self, name: String) -> usize {
        *self.positions.entry(name).or_insert_with_key(|name| {
            self.list.push(name.clone());
            self.list.len() - 1
        })
    }
}

pub(super) fn name(row: &Row, parts: &[By]) -> String {
    let parts = parts.iter().map(|by| by.of(row));
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join(", ")
}

impl Selection<'_> {
    /// Pivots. Several values in one cell give their geometric mean.
    pub fn grid(&self, rows: &[By], columns: &[By]) -> Result<Grid, Error> {
        self.grid_of(Summary::GeometricMean, rows, columns)
    }

    /// Pivots. A strategy that lacks a value which another brings to its cell has no summary there.
    ///
    /// It is an error for one cell to mix metrics, sources or roles.
    pub fn grid_of(&self, summary: Summary, rows: &[By], columns: &[By]) -> Result<Grid, Error> {
        let mut others = [rows, columns].concat();
        let compares_strategies = others.contains(&By::Strategy);
        others.retain(|&by| by != By::Strategy);
        let (mut row_names, mut column_names) = (Names::default(), Names::default());
        let mut members: HashMap<(usize, usize), Vec<&Row>> = HashMap::new();
        let mut cases: HashMap<String, BTreeSet<(&str, &str)>> = HashMap::new();
        for row in self.rows() {
            let cell = (
                row_names.position(name(row, rows)),
                column_names.position(name(row, columns)),
            );
            members.entry(cell).or_default().push(row);
            let case = (row.program.as_str(), row.workload.as_str());
            cases.entry(name(row, &others)).or_default().insert(case);
        }
        let mut cells = vec![vec![None; column_names.list.len()]; row_names.list.len()];
        for ((down, across), members) in members {
            let first = members[0];
            if members.iter().any(|row| {
                (&row.metric, row.source, row.role) != (&first.metric, first.source, first.role)
            }) {
                return Err(Error::Rows(format!(
                    "the cell {:?}, {:?} would mix metrics, sources or roles; select one of each",
                    row_names.list[down], column_names.list[across]
                )));
            }
            let is_whole =
                !compares_strategies || members.len() == cases[&name(first, &others)].len();
            let values: Option<Vec<f64>> = members.iter().map(|row| row.value).collect();
            cells[down][across] = values
                .filter(|_| is_whole)
                .and_then(|values| summary.of(&values))
                .map(|value| Quantity::like(first, value));
        }
        let corner = rows.iter().map(|by| format!("{by:?}").to_lowercase());
        Ok(Grid {
            corner: Vec::from_iter(corner).join(", "),
            rows: row_names.list,
            columns: column_names.list,
            cells,
            columns_are_metrics: columns == [By::Metric],
        })
    }
}

impl Grid {
    /// The names of the rows.
    pub fn rows(&self) -> &[String] {
        &self.rows
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// One cell, if it has a value. A change is a ratio, so one that had to be given as a
    /// difference has none.
    pub fn get(&self, row: &str, column: &str) -> Option<f64> {
        let cell = self.cell(row, column)?;
        (cell.change).map_or(Some(cell.value), |change| change.ratio())
    }

    /// One cell as the page shows it, for a sentence.
    pub fn show(&self, row: &str, column: &str) -> String {
        self.cell(row, column)
            .map_or("not measured".into(), Quantity::in_words)
    }

    /// Each value over that of the row `baseline` in its column: 0.97, shown as `-3.0%`.
    pub fn changes_from(&self, baseline: &str) -> Self {
        let mut grid = self.clone();
        for (across, column) in self.columns.iter().enumerate() {
            let base = self.cell(baseline, column).filter(|base| base.value > 0.0);
            for row in &mut grid.cells {
                row[across] = (row[across].take().zip(base)).map(|(cell, base)| Quantity {
                    value: cell.value / base.value,
                    unit: CHANGE.into(),
                    source: cell.source,
                    change: None,
                });
            }
        }
        grid
    }

    /// Adds a column that sums up each complete row: `geometric mean`, `mean`, `total` or `greatest`.
    pub fn with(mut self, summary: Summary) -> Self {
        self.columns.push(summary.name().into());
        for row in &mut self.cells {
            let summed = row.first().and_then(Option::as_ref).and_then(|first| {
                let alike = |cell: &Option<Quantity>| {
                    let cell = cell.as_ref()?;
                    ((&cell.unit, cell.source) == (&first.unit, first.source)).then_some(cell.value)
                };
                let value = summary.of(&row.iter().map(alike).collect::<Option<Vec<_>>>()?)?;
                Some(Quantity {
                    value,
                    ..first.clone()
                })
            });
            row.push(summed);
        }
        self
    }

    /// Puts the columns of `other` on the right, matching rows by name.
    pub fn beside(mut self, other: &Self) -> Self {
        self.columns.extend(other.columns.iter().cloned());
        for (name, row) in self.rows.iter().zip(&mut self.cells) {
            row.extend((other.columns.iter()).map(|column| other.cell(name, column).cloned()));
        }
        self
    }

    /// Spreads one column out again: `place` gives each row a new row and a new column, or drops it.
    pub fn spread(&self, column: &str, place: impl Fn(&str) -> Option<(String, String)>) -> Self {
        let (mut rows, mut columns) = (Names::default(), Names::default());
        let mut placed = Vec::new();
        for row in &self.rows {
            if let Some((down, across)) = place(row) {
                let cell = self.cell(row, column).cloned();
                placed.push((rows.position(down), columns.position(across), cell));
            }
        }
        let mut cells = vec![vec![None; columns.list.len()]; rows.list.len()];
        for (down, across, cell) in placed {
            cells[down][across] = cell;
        }
        Self {
            corner: self.corner.clone(),
            rows: rows.list,
            columns: columns.list,
            cells,
            columns_are_metrics: false,
        }
    }

    /// These columns, in this order.
    pub(crate) fn with_columns<'a>(&self, names: impl Iterator<Item = &'a str>) -> Self {
        let columns: Vec<String> = names.map(Into::into).collect();
        let cells = |row: &String| {
            let cells = columns.iter().map(|column| self.cell(row, column).cloned());
            cells.collect()
        };
        Self {
            cells: self.rows.iter().map(cells).collect(),
            columns,
            ..self.clone()
        }
    }

    pub(crate) fn heading(&self, column: usize) -> String {
        match &self.columns[column] {
            name if self.columns_are_metrics => metric::label(name).replace('_', " "),
            name => name.clone(),
        }
    }

    pub(super) fn cell(&self, row: &str, column: &str) -> Option<&Quantity> {
        let down = self.rows.iter().position(|name| name == row)?;
        let across = self.columns.iter().position(|name| name == column)?;
        self.cells[down][across].as_ref()
    }
}
