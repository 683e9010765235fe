//! A selection as points in a plane, one series for each strategy.

use std::collections::HashMap;

use catalog::split_variant;
use serde::Serialize;

use super::grid::Names;
use super::{Grid, Selection};
use crate::{Row, Source, metric};

/// What a line chart or a scatter plot shows.
#[derive(Clone, Debug, Serialize)]
pub struct Points {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<(String, Vec<(f64, f64)>)>,
    /// The points that have a name of their own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) named: Vec<((f64, f64), String)>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Axis {
    pub(crate) label: String,
    pub(crate) unit: String,
    pub(crate) logarithmic: bool,
    /// If there are any, the positions 0, 1, 2 and so on stand for these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) names: Vec<String>,
}

impl Axis {
    fn new<'a>(label: &str, values: impl Iterator<Item = (&'a str, Source)>) -> Self {
        let values: Vec<_> = values.collect();
        let is_simulated = (values.iter()).any(|&(_, source)| source == Source::Simulated);
        Self {
            label: label.to_owned() + if is_simulated { " (simulated)" } else { "" },
            unit: values.first().map_or("", |&(unit, _)| unit).into(),
            ..Self::default()
        }
    }

    fn of_metric(name: &str, rows: &Selection) -> Self {
        let values = rows.rows().map(|row| (row.unit.as_str(), row.source));
        Self::new(&metric::label(name).replace('_', " "), values)
    }
}

impl Selection<'_> {
    /// A point for each program, workload and strategy that has the metric `y`.
    ///
    /// A strategy without its own `x` takes that of another on the same workload, so that the size
    /// of an input needs one row only.
    pub fn points(&self, x: &str, y: &str) -> Points {
        fn place(row: &Row, is_own: bool) -> (&str, &str, Option<&str>) {
            (&row.program, &row.workload, is_own.then_some(&row.strategy))
        }
        let (xs, ys) = (self.metrics(&[x]), self.metrics(&[y]));
        let across: HashMap<_, _> = (xs.rows())
            .flat_map(|row| [true, false].map(|is_own| (place(row, is_own), row.value)))
            .collect();
        let (mut names, mut series) = (Names::default(), Vec::new());
        for row in ys.rows() {
            let at = names.position(row.strategy.clone());
            series.resize(names.list.len(), Vec::new());
            let x = (across.get(&place(row, true))).or_else(|| across.get(&place(row, false)));
            series[at].extend(x.copied().flatten().zip(row.value));
        }
        Points {
            x: Axis::of_metric(x, &xs),
            y: Axis::of_metric(y, &ys),
            series: names.list.into_iter().zip(series).collect(),
            named: Vec::new(),
        }
    }
}

impl Grid {
    /// A series for each row. Columns that are all numbers are the positions along `x`; any others
    /// are spaced evenly, under their names.
    pub fn points(&self, x: &str, y: &str) -> Points {
        let number = |name: &String| name.parse().ok().filter(|x: &f64| x.is_finite());
        self.points_at(self.columns.iter().map(number).collect(), x, y)
    }

    /// A point for each row, at its values in the columns `x` and `y`. A row `NAME@VARIANT` belongs
    /// to the series `NAME`, and its point is labelled `VARIANT`.
    pub fn points_of_rows(&self, x: &str, y: &str) -> Points {
        let (mut names, mut series, mut named) = (Names::default(), Vec::new(), Vec::new());
        for row in &self.rows {
            let Some(point) = self.get(row, x).zip(self.get(row, y)) else {
                continue;
            };
            let (name, variant) = split_variant(row);
            let at = names.position(name.into());
            series.resize(names.list.len(), Vec::new());
            series[at].push(point);
            named.extend(variant.map(|variant| (point, variant.into())));
        }
        let axis = |column: &str| {
            let heading = self.columns.iter().position(|name| name == column);
            let cells = self.rows.iter().filter_map(|row| self.cell(row, column));
            Axis::new(
                &heading.map_or(column.into(), |at| self.heading(at)),
                cells.map(|cell| (cell.unit.as_str(), cell.source)),
            )
        };
        Points {
            x: axis(x),
            y: axis(y),
            series: names.list.into_iter().zip(series).collect(),
            named,
        }
    }

    pub(crate) fn points_by_name(&self, x: &str, y: &str) -> Points {
        self.points_at(None, x, y)
    }

    fn points_at(&self, numbers: Option<Vec<f64>>, x: &str, y: &str) -> Points {
        let along = |at: usize| numbers.as_ref().map_or(at as f64, |numbers| numbers[at]);
        let series = self.rows.iter().zip(&self.cells).map(|(name, cells)| {
            let points = (cells.iter().enumerate())
                .filter_map(|(at, cell)| Some((along(at), cell.as_ref()?.value)));
            (name.clone(), points.collect())
        });
        let cells = self.cells.iter().flatten().flatten();
        Points {
            series: series.collect(),
            named: Vec::new(),
            x: Axis {
                label: x.into(),
                names: match numbers {
                    Some(_) => Vec::new(),
                    None => self.columns.clone(),
                },
                ..Axis::default()
            },
            y: Axis::new(y, cells.map(|cell| (cell.unit.as_str(), cell.source))),
        }
    }
}

impl Points {
    /// Makes the horizontal axis logarithmic. Zeros are drawn on its edge.
    pub fn log_x(mut self) -> Self {
        self.x.logarithmic = self.x.names.is_empty();
        self
    }

    /// Makes the vertical axis logarithmic. Zeros are drawn on its edge.
    pub fn log_y(mut self) -> Self {
        self.y.logarithmic = true;
        self
    }
}
