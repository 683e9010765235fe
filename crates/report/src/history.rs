//! Each metric over the results of several commits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::document::circumstances;
use crate::figures::name_of;
use crate::folders::{self, Folder};
use crate::strategy::{self, BASELINE};
use crate::{By, Error, Page, Results, Role, Row, RunInfo, Source, metric};

const COMMIT_DIGITS: usize = 7;

/// Results in the order of time.
pub struct History {
    points: Vec<Point>,
}

/// The results of one moment, perhaps in shards.
struct Point {
    name: String,
    folders: Vec<Folder>,
}

/// Table and program; then the metric's rank, name and source.
type SeriesKey<'a> = ((&'a str, &'a str), usize, &'a str, Source);

impl History {
    /// One point for each commit, oldest first. `None` unless the folders hold the same program or
    /// table at several commits.
    pub fn of_commits(paths: &[PathBuf]) -> Result<Option<Self>, Error> {
        let mut by_commit: BTreeMap<(String, String), Vec<Folder>> = BTreeMap::new();
        for folder in folders::load(paths)? {
            let run = folder.info.as_ref();
            let commit = run.map(|run| (run.commit_date.clone(), run.commit.clone()));
            (by_commit.entry(commit.unwrap_or_default()).or_default()).push(folder);
        }
        let mut commits: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
        for ((_, commit), folders) in by_commit.iter().filter(|((_, id), _)| !id.is_empty()) {
            for folder in folders {
                for program in folder.programs() {
                    let study = commits.entry((folder.table(), program));
                    study.or_default().insert(commit);
                }
            }
        }
        if commits.values().all(|commits| commits.len() < 2) {
            return Ok(None);
        }
        let point = |((_, commit), folders): ((String, String), _)| Point {
            name: match commit.is_empty() {
                true => "no commit".into(),
                false => commit.chars().take(COMMIT_DIGITS).collect(),
            },
            folders,
        };
        let mut points: Vec<Point> = by_commit.into_iter().map(point).collect();
        // Commits of one second, as after a rebase, go by when they were measured.
        points.sort_by_cached_key(|point| {
            let run = point.folders[0].info.as_ref();
            run.map(|run| (run.commit_date.clone(), run.date.clone()))
        });
        Ok(Some(Self::new(points)))
    }

    /// One point for each path, in this order and under its name. Each may hold several folders.
    pub fn of_paths(paths: &[PathBuf]) -> Result<Self, Error> {
        let point = |path: &PathBuf| {
            Ok(Point {
                name: Path::display(path.components().as_path()).to_string(),
                folders: folders::load(&folders::find_results(path)?)?,
            })
        };
        let points = paths.iter().map(point).collect::<Result<_, Error>>()?;
        Ok(Self::new(points))
    }

    fn new(mut points: Vec<Point>) -> Self {
        let mut uses: BTreeMap<String, usize> = BTreeMap::new();
        for point in &mut points {
            let uses = uses.entry(point.name.clone()).or_default();
            *uses += 1;
            if *uses > 1 {
                point.name += &format!(" #{uses}");
            }
        }
        Self { points }
    }

    /// A chart and a table for each program and metric.
    pub fn page(&self) -> Result<Page, Error> {
        let mut series: BTreeMap<SeriesKey, Vec<(&str, &Row)>> = BTreeMap::new();
        for point in &self.points {
            for folder in &point.folders {
                for row in folder.rows.iter().filter(|row| row.value.is_some()) {
                    let (subject, name) = ((folder.table(), &*row.program), &*row.metric);
                    let key = (subject, metric::rank(name), name, row.source);
                    series.entry(key).or_default().push((&point.name, row));
                }
            }
        }
        let names = series.values().flatten().map(|(_, row)| &*row.strategy);
        let strategies = strategy::in_table_order(names.collect(), BASELINE);
        let strategies: Vec<&str> = strategies.iter().map(String::as_str).collect();
        let mut page = Page::blank("Over time", strategies.iter().copied());
        page.text(
            "A value is the geometric mean of the workloads' medians, over the workloads that every point \
             has. Timings also follow the machine and its load: layoutlab compare says what is a regression.",
        )
        .list(self.points.iter().map(Point::describe));
        let series = Vec::from_iter(series);
        for subject in series.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let (table, program) = subject[0].0.0;
            page.heading(format!("{table} {program}").trim());
            let mut grids = Vec::new();
            for &((_, _, name, source), ref rows) in subject {
                let (role, rows) = comparable(rows);
                let results = Results::new(&rows, RunInfo::default())?;
                let selection = results.all().strategies(&strategies);
                let grid = selection.grid(&[By::Strategy], &[By::Program])?;
                let grid = grid.with_columns(self.points.iter().map(|point| &*point.name));
                let training = if role == Role::Train {
                    ", training"
                } else {
                    ""
                };
                let caption = name_of(name, source) + training;
                page.lines(&caption, grid.points_by_name("", ""));
                grids.push((caption, grid));
            }
            for (caption, grid) in grids {
                page.grid(caption, &grid);
            }
        }
        Ok(page)
    }
}

/// The held-out rows if there are any, of the workloads that all points have, each with the name of
/// its point in place of its program.
fn comparable(rows: &[(&str, &Row)]) -> (Role, Vec<Row>) {
    let role = (rows.iter().map(|(_, row)| row.role).max()).unwrap_or_default();
    let rows = || rows.iter().filter(|(_, row)| row.role == role);
    let mut points_of: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (point, row) in rows() {
        points_of.entry(&row.workload).or_default().insert(point);
    }
    let points = BTreeSet::from_iter(rows().map(|(point, _)| point)).len();
    let shared = rows().filter(|(_, row)| points_of[&*row.workload].len() == points);
    let renamed = shared.map(|&(point, row)| Row {
        program: point.into(),
        ..row.clone()
    });
    (role, renamed.collect())
}

impl Point {
    fn describe(&self) -> (String, String) {
        let runs = || {
            self.folders
                .iter()
                .filter_map(|folder| folder.info.as_ref())
        };
        let dates = runs().filter(|run| !run.commit_date.is_empty());
        let dates = dates.map(|run| format!("committed {}", run.commit_date));
        let machines = runs().map(|run| format!("on {}", circumstances::machine(run)));
        let facts = BTreeSet::from_iter(dates.chain(machines));
        (format!("{}:", self.name), Vec::from_iter(facts).join("; "))
    }
}
