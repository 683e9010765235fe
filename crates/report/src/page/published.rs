//! A figure from the literature, beside ours.

use serde::Serialize;

use crate::document::{Block, Cell, Table};

/// One published figure.
#[derive(Clone, Debug, Serialize)]
pub struct Published {
    figure: String,
    measured_on: String,
    source: String,
    second_hand: bool,
    ours: String,
}

impl Published {
    /// A figure that was read in `source` itself. `measured_on` may be empty.
    pub fn new(figure: &str, measured_on: &str, source: &str, ours: impl Into<String>) -> Self {
        Self {
            figure: figure.into(),
            measured_on: measured_on.into(),
            source: source.into(),
            second_hand: false,
            ours: ours.into(),
        }
    }

    /// Marks it as read only in a third party's notes on the source.
    pub fn second_hand(mut self) -> Self {
        self.second_hand = true;
        self
    }

    fn cells(&self) -> Vec<Cell> {
        let mark = if self.second_hand {
            " (second-hand)"
        } else {
            ""
        };
        let source = format!("{}{mark}", self.source);
        [&self.figure, &self.measured_on, &source, &self.ours]
            .map(Cell::plain)
            .into()
    }
}

pub(super) fn blocks(figures: &[Published]) -> Vec<Block<'_>> {
    if figures.is_empty() {
        return Vec::new();
    }
    let mut caveat = "Ours is the same experiment on other, public programs.".to_owned();
    if figures.iter().any(|figure| figure.second_hand) {
        caveat += " A second-hand figure was read only in a third party's notes on its source.";
    }
    vec![
        Block::Heading("Beside the published figures".into()),
        Block::Prose(Table::plain(
            &["published", "measured on", "source", "ours"],
            figures.iter().map(Published::cells).collect(),
        )),
        Block::Text(caveat),
    ]
}
