//! Changes against a baseline, estimated from interleaved rounds as an evaluation's are.

use std::collections::{BTreeMap, HashMap};

use super::grid::name;
use super::quantity::{CHANGE, Quantity};
use super::{By, Grid, Selection};
use crate::analysis::change::{Change, Verdict};
use crate::analysis::frame::Pair;
use crate::{Error, Row};

impl Selection<'_> {
    /// A row for each strategy but `baseline`, holding its change against that one over the
    /// workloads of each column.
    ///
    /// A measured change pairs equal rounds, and has a 95% interval and a verdict. Where a round
    /// counted zero, it is a difference. A simulated or computed change has no interval.
    pub fn against(&self, baseline: &str, columns: &[By]) -> Result<Grid, Error> {
        let mut grid = self.grid(&[By::Strategy], columns)?.changes_from(baseline);
        let mut rounds: HashMap<_, BTreeMap<u32, f64>> = HashMap::new();
        for run in self.runs {
            let values = rounds.entry(measurement(run, &run.strategy)).or_default();
            values.extend(run.value.map(|value| (run.run, value)));
        }
        let pairs = |row: &Row| -> Vec<Pair> {
            let theirs = rounds.get(&measurement(row, baseline));
            let pair = |(round, &value): (&u32, &f64)| {
                let baseline = *theirs?.get(round)?;
                Some(Pair { value, baseline })
            };
            let ours = &rounds[&measurement(row, &row.strategy)];
            ours.iter().filter_map(pair).collect()
        };
        for (strategy, cells) in grid.rows.iter().zip(&mut grid.cells) {
            let own = self.strategy(strategy);
            for (column, cell) in grid.columns.iter().zip(cells) {
                let members =
                    Vec::from_iter(own.rows().filter(|row| name(row, columns) == *column));
                let Some(first) = members.first().filter(|row| !row.source.is_deterministic())
                else {
                    continue;
                };
                let workloads = Vec::from_iter(members.iter().map(|row| pairs(row)));
                *cell = Change::over(&workloads, first.source).map(|change| Quantity {
                    value: change.value,
                    unit: change
                        .ratio()
                        .map_or(first.unit.as_str(), |_| CHANGE)
                        .into(),
                    source: first.source,
                    change: Some(change),
                });
            }
        }
        if let Some(at) = grid.rows.iter().position(|name| name == baseline) {
            grid.rows.remove(at);
            grid.cells.remove(at);
        }
        Ok(grid)
    }
}

fn measurement<'a>(row: &'a Row, strategy: &'a str) -> [&'a str; 6] {
    let (role, source) = (row.role.name(), row.source.name());
    [
        &row.program,
        &row.workload,
        role,
        strategy,
        &row.metric,
        source,
    ]
}

impl Grid {
    /// Whether a change is a fall: for a measured one, a fall that can be told from noise.
    pub fn falls(&self, row: &str, column: &str) -> bool {
        self.cell(row, column)
            .is_some_and(|cell| match cell.change {
                Some(change) => change.verdict == Verdict::Better,
                None => cell.value < 1.0,
            })
    }

    /// Puts the rows of `other` underneath, matching columns by name.
    pub fn above(mut self, other: &Self) -> Self {
        let other = other.with_columns(self.columns.iter().map(String::as_str));
        self.rows.extend(other.rows);
        self.cells.extend(other.cells);
        self
    }
}
