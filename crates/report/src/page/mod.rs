//! The page of one experiment, declared by its author over the experiment's rows.
//!
//! `published` quotes the literature.

mod published;

use serde::Serialize;

pub use published::Published;

use crate::charts::{Chart, Palette, Plot, Shape, Strips};
use crate::document::{Block, Cell, Table, circumstances};
use crate::pivot::{Grid, Points, Results};
use crate::{Error, RunInfo, Source, render};

const JSON_VERSION: u32 = 1;

/// A verdict, then text, grids and charts in the order of the calls, then the published figures,
/// the notes, the command and the machine.
///
/// ```
/// use report::{By, Page, Published, Results, Role, Row, RunInfo, Source};
///
/// let row = |strategy: &str, bytes| Row {
///     program: "lua".into(), workload: String::new(), role: Role::Test,
///     strategy: strategy.into(), run: 0, metric: "size".into(),
///     value: Some(bytes), unit: "bytes".into(), source: Source::Computed,
/// };
/// let results = Results::new(&[row("-Oz", 2000.0), row("ours", 1900.0)], RunInfo::default())?;
///
/// let sizes = results.metric("size").grid(&[By::Strategy], &[By::Program])?.changes_from("-Oz");
/// let gain = sizes.show("ours", "lua");
/// let mut page = Page::new("Inlining for size", &results);
/// page.verdict(format!("Lua's size changes by {gain}."))
///     .grid("Code size against -Oz", &sizes)
///     .bars("Code size against -Oz", &sizes)
///     .published(Published::new("up to 7% smaller", "mixed", "arXiv 2101.04808", gain));
/// assert!(page.terminal(false).contains("changes by -5.00%"));
/// # Ok::<(), report::Error>(())
/// ```
#[derive(Debug, Serialize)]
pub struct Page {
    version: u32,
    title: String,
    verdict: String,
    parts: Vec<Part>,
    published: Vec<Published>,
    run: Option<RunInfo>,
    #[serde(skip)]
    palette: Palette,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Heading(String),
    Text(String),
    List(Vec<(String, String)>),
    Grid {
        caption: String,
        grid: Grid,
    },
    Table {
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Chart {
        caption: String,
        shape: Shape,
    },
}

impl Page {
    /// An empty page on these results. A strategy has one colour in all its charts.
    pub fn new(title: &str, results: &Results) -> Self {
        let strategies = results.all();
        Self {
            run: Some(results.info().clone()),
            ..Self::blank(title, strategies.rows().map(|row| row.strategy.as_str()))
        }
    }

    /// An empty page on something that has no rows.
    pub fn without_results(title: &str) -> Self {
        Self::blank(title, std::iter::empty())
    }

    pub(crate) fn blank<'a>(title: &str, strategies: impl Iterator<Item = &'a str>) -> Self {
        Self {
            version: JSON_VERSION,
            title: title.into(),
            verdict: String::new(),
            parts: Vec::new(),
            published: Vec::new(),
            run: None,
            palette: Palette::new(strategies),
        }
    }

    /// Says whether the claim under test holds. It opens the page, and stands in the index.
    pub fn verdict(&mut self, sentence: impl Into<String>) -> &mut Self {
        self.verdict = sentence.into();
        self
    }

    /// Opens a section.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Heading(text.into()))
    }

    /// A paragraph of plain text; markup is escaped.
    pub fn text(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Text(text.into()))
    }

    /// A list, each item with a bold lead-in that may be empty.
    pub fn list(&mut self, items: impl IntoIterator<Item = (String, String)>) -> &mut Self {
        self.add(Part::List(items.into_iter().collect()))
    }

    /// A table. Each column names its source.
    pub fn grid(&mut self, caption: impl Into<String>, grid: &Grid) -> &mut Self {
        self.add(Part::Grid {
            caption: caption.into(),
            grid: grid.clone(),
        })
    }

    /// A table of plain text.
    pub fn table(&mut self, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> &mut Self {
        let header = header.iter().map(|&name| name.into()).collect();
        self.add(Part::Table {
            header,
            rows: rows.collect(),
        })
    }

    /// Strips of bars, as wide as the page.
    pub fn strips(&mut self, caption: impl Into<String>, strips: Strips) -> &mut Self {
        self.chart(caption.into(), Shape::Strips(strips))
    }

    /// Bars: a group for each column of `grid`, and in it a bar for each row.
    pub fn bars(&mut self, caption: impl Into<String>, grid: &Grid) -> &mut Self {
        self.chart(caption.into(), Shape::Bars(grid.clone()))
    }

    /// A line through each series, from left to right.
    pub fn lines(&mut self, caption: impl Into<String>, points: Points) -> &mut Self {
        self.chart(caption.into(), Shape::Lines(points))
    }

    /// A mark at each point.
    pub fn scatter(&mut self, caption: impl Into<String>, points: Points) -> &mut Self {
        self.chart(caption.into(), Shape::Scatter(points))
    }

    /// Adds a row to the table of published figures.
    pub fn published(&mut self, figure: Published) -> &mut Self {
        self.published.push(figure);
        self
    }

    /// The sentence given to [`Page::verdict`].
    pub fn conclusion(&self) -> &str {
        &self.verdict
    }

    /// Everything but the charts.
    pub fn terminal(&self, colour: bool) -> String {
        render::terminal(&self.blocks(), colour)
    }

    /// Every figure, unrounded, with a format version.
    pub fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// All of it in one file, which loads nothing else.
    pub fn html(&self) -> Result<String, Error> {
        render::html(&self.blocks())
    }

    /// Names and contents: `report.html`, `report.md`, and the `chart-N.svg` that the latter shows.
    pub fn files(&self) -> Result<Vec<(String, String)>, Error> {
        let blocks = self.blocks();
        let mut files = vec![
            ("report.html".into(), self.html()?),
            ("report.md".into(), render::markdown(&blocks)),
        ];
        for block in &blocks {
            let Block::Charts(charts) = block else {
                continue;
            };
            for chart in charts {
                files.extend(chart.file_name().zip(Some(chart.svg()?)));
            }
        }
        Ok(files)
    }

    fn add(&mut self, part: Part) -> &mut Self {
        self.parts.push(part);
        self
    }

    fn chart(&mut self, caption: String, shape: Shape) -> &mut Self {
        self.add(Part::Chart { caption, shape })
    }

    fn blocks(&self) -> Vec<Block<'_>> {
        let mut blocks = vec![Block::Title(self.title.clone())];
        blocks.extend((!self.verdict.is_empty()).then(|| Block::Caption(self.verdict.clone())));
        let mut number = 0;
        for part in &self.parts {
            match part {
                Part::Heading(text) => blocks.push(Block::Heading(text.clone())),
                Part::Text(text) => blocks.push(Block::Text(text.clone())),
                Part::List(items) => blocks.push(Block::List(items.clone())),
                Part::Grid { caption, grid } => {
                    blocks.extend([Block::Caption(caption.clone()), table(grid)]);
                }
                Part::Table { header, rows } => blocks.push(Block::Table(Table::plain(
                    &Vec::from_iter(header.iter().map(String::as_str)),
                    rows.iter()
                        .map(|row| row.iter().map(Cell::plain).collect())
                        .collect(),
                ))),
                Part::Chart { caption, shape } => {
                    number += 1;
                    let chart = Chart::Plot(Plot {
                        number,
                        caption,
                        shape,
                        palette: &self.palette,
                    });
                    // Neighbours stand side by side where there is room.
                    match blocks.last_mut() {
                        Some(Block::Charts(charts)) => charts.push(chart),
                        _ => blocks.push(Block::Charts(vec![chart])),
                    }
                }
            }
        }
        blocks.extend(published::blocks(&self.published));
        blocks.extend(self.run.iter().flat_map(circumstances::of_run));
        blocks
    }
}

fn table(grid: &Grid) -> Block<'static> {
    if grid.rows.is_empty() {
        return Block::Text("Nothing was measured for this table.".into());
    }
    let shared_source = |at: usize| {
        let mut sources = (grid.cells.iter()).filter_map(|row| Some(row[at].as_ref()?.source));
        let first = sources.next()?;
        sources.all(|source| source == first).then_some(first)
    };
    let sources: Vec<Option<Source>> = (0..grid.columns.len()).map(shared_source).collect();
    let columns = (sources.iter().enumerate())
        .map(|(at, source)| (grid.heading(at), source.map_or("", Source::name).into()));
    let rows = grid.rows.iter().zip(&grid.cells).map(|(name, cells)| {
        let values = cells.iter().zip(&sources).map(|pair| match pair {
            (None, _) => Cell::plain("–"),
            (Some(cell), source) => Cell {
                text: source.map_or_else(|| cell.labelled(), |_| cell.text()),
                verdict: cell.change.map(|change| change.verdict),
            },
        });
        std::iter::once(Cell::plain(name)).chain(values).collect()
    });
    Block::Table(Table {
        header: std::iter::once((grid.corner.clone(), String::new()))
            .chain(columns)
            .collect(),
        rows: rows.collect(),
    })
}
