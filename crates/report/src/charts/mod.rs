//! The page's charts, drawn by plotters as SVG.

mod bars;
mod canvas;
mod curves;
mod front;
mod labels;
mod map;
mod palette;
mod plane;
mod plot;
mod ratios;
mod scale;
mod strips;

use std::collections::{BTreeMap, BTreeSet};

use catalog::{Metric, TradeOffAxis};

use crate::analysis::series::Series;
use crate::analysis::study::Study;
use crate::figures::{amount, name_of};
use crate::{Error, Footprint, Role};
use front::Front;
pub(crate) use palette::Palette;
pub(crate) use plot::{Plot, Shape};
pub use strips::Strips;

pub(crate) enum Chart<'a> {
    Plot(Plot<'a>),
    Front(Front<'a>),
    Ratios(&'a Study, &'a Series),
    /// One workload's footprints; never empty.
    Curves(Vec<&'a Footprint>),
    /// Likewise.
    Map(Vec<&'a Footprint>),
}

pub(crate) struct Section<'a> {
    pub(crate) heading: &'static str,
    pub(crate) explanation: String,
    pub(crate) charts: Vec<Chart<'a>>,
}

pub(crate) fn sections(study: &Study) -> [Section<'_>; 4] {
    let has_ratio = |series: &&Series| {
        series.scores.iter().any(|score| {
            score
                .overall
                .change
                .is_some_and(|change| change.ratio().is_some())
        })
    };
    [
        Section {
            heading: "Start-up against steady state",
            explanation: format!(
                "Each order's costs over those of {}: the lower left is best. A ring is one of lld's orders, or the copy. \
                 Where joint was also linked with start-up weights of 0 and 1, a thick line joins the three. The scales are \
                 logarithmic, and squeezed in the grey margins to hold the orders that lie far off.",
                study.baseline
            ),
            charts: fronts(study).map(Chart::Front).collect(),
        },
        Section {
            heading: "Ratios",
            explanation: format!(
                "Each order's cost over that of {}, on a logarithmic scale: left of the line is better. Bars are 95% intervals. \
                 A hollow dot is no detectable difference, or no verdict. Simulated and computed values have no interval.",
                study.baseline
            ),
            charts: study.headline().filter(has_ratio).map(|series| Chart::Ratios(study, series)).collect(),
        },
        Section {
            heading: "Page-fault curves",
            explanation: "The distinct code pages needed as a workload enters one function after another, computed from its trace. \
                          Lower is better. A dashed line is the peer or the copy of the solid line of its colour."
                .into(),
            charts: by_workload(study, |footprint| !footprint.curve.is_empty()).map(Chart::Curves).collect(),
        },
        Section {
            heading: "Pages touched",
            explanation: "Each strip is one layout's code, from its first byte to its last. A bar's height is the share of the 4 KiB \
                          pages there that the workload touches, computed from its trace. A good order gathers them in one place, \
                          so the start of the code is shown again, magnified."
                .into(),
            charts: by_workload(study, |footprint| !footprint.map.is_empty()).map(Chart::Map).collect(),
        },
    ]
}

fn fronts(study: &Study) -> impl Iterator<Item = Front<'_>> {
    let along = move |axis| {
        study.headline().filter(move |series| {
            let its_axis = Metric::named(&series.metric).and_then(|metric| metric.trade_off_axis);
            study.compares_orders() && its_axis == Some(axis)
        })
    };
    along(TradeOffAxis::Startup).filter_map(move |startup| {
        along(TradeOffAxis::SteadyState).find_map(|misses| Front::new(study, startup, misses))
    })
}

/// The footprints of each test workload, or of each training workload if there is none.
fn by_workload(
    study: &Study,
    wanted: fn(&Footprint) -> bool,
) -> impl Iterator<Item = Vec<&Footprint>> {
    let role = study
        .footprints
        .iter()
        .map(|footprint| footprint.role)
        .max();
    let mut groups: BTreeMap<_, Vec<&Footprint>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for footprint in study
        .footprints
        .iter()
        .filter(|footprint| Some(footprint.role) == role && wanted(footprint))
    {
        // Every shard repeats the baseline's.
        if seen.insert((&footprint.workload, &footprint.strategy)) {
            groups
                .entry((&footprint.workload, footprint.page_bytes))
                .or_default()
                .push(footprint);
        }
    }
    groups.into_values().map(|mut group| {
        group.sort_by_cached_key(|footprint| {
            study
                .strategies
                .iter()
                .take_while(|&name| *name != footprint.strategy)
                .count()
        });
        group
    })
}

impl Chart<'_> {
    /// Its class in the page's style sheet.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Plot(Plot {
                shape: Shape::Strips(_),
                ..
            }) => "map",
            Self::Plot(_) => "plot",
            Self::Front(_) => "front",
            Self::Ratios(..) => "ratios",
            Self::Curves(_) => "curves",
            Self::Map(_) => "map",
        }
    }

    pub(crate) fn caption(&self) -> String {
        let training = |role| {
            if role == Role::Train {
                ", training"
            } else {
                ""
            }
        };
        match self {
            Self::Plot(plot) => plot.caption.into(),
            Self::Front(Front {
                startup, misses, ..
            }) => format!(
                "{} against {}{}",
                name_of(&startup.metric, startup.source),
                name_of(&misses.metric, misses.source),
                training(startup.role)
            ),
            Self::Ratios(_, series) => {
                let way = if series.higher_is_better {
                    ": higher is better, so right of the line"
                } else {
                    ""
                };
                name_of(&series.metric, series.source) + training(series.role) + way
            }
            Self::Curves(footprints) => {
                let first = footprints[0];
                format!(
                    "{}{}: pages of {} (computed)",
                    first.workload,
                    training(first.role),
                    amount(first.page_bytes as f64, "bytes")
                )
            }
            Self::Map(footprints) => format!(
                "{}{} (computed)",
                footprints[0].workload,
                training(footprints[0].role)
            ),
        }
    }

    /// Where Markdown finds it. An evaluation's many charts are in its HTML page only.
    pub(crate) fn file_name(&self) -> Option<String> {
        match self {
            Self::Plot(plot) => Some(format!("chart-{}.svg", plot.number)),
            _ => None,
        }
    }

    pub(crate) fn svg(&self) -> Result<String, Error> {
        match self {
            Self::Plot(plot) => plot.draw(),
            Self::Front(front) => front.draw(),
            Self::Ratios(study, series) => ratios::draw(study, series),
            Self::Curves(footprints) => curves::draw(footprints),
            Self::Map(footprints) => map::draw(footprints),
        }
    }
}
