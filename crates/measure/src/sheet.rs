//! The one sink for rows and notes.
//!
//! A sheet keeps everything in memory. It can also append each row to a file as it arrives, so that
//! an interrupted run loses none, or be saved whole at the end.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use catalog::Metric;
use host::{Phase, Watcher, files};
use report::{Role, Row, RowWriter, RunInfo, Source};
use terminal::Terminal;

pub const ROWS: &str = "results.csv";
pub const INFO: &str = "run.json";

/// Program, workload, strategy, run, metric and source.
type Key = (String, String, String, u32, String, Source);

#[derive(Default)]
pub struct Sheet {
    info: Mutex<RunInfo>,
    rows: Mutex<Rows>,
}

#[derive(Default)]
struct Rows {
    added: Vec<Row>,
    /// Those of an earlier run that this one continues. They stand.
    earlier: HashSet<Key>,
    writer: Option<RowWriter>,
    info_file: Option<PathBuf>,
    /// The first write that failed.
    failure: Option<anyhow::Error>,
}

/// The program, workload and strategy that some values belong to.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    sheet: &'a Sheet,
    program: &'a str,
    workload: &'a str,
    strategy: &'a str,
    role: Role,
    run: u32,
}

/// What a value is of: a metric of the catalog, that for one image, or a figure of a driver's.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    pub name: String,
    pub unit: String,
    pub source: Source,
}

impl From<Metric> for Quantity {
    fn from(metric: Metric) -> Self {
        Self {
            name: metric.name.into(),
            unit: metric.unit.into(),
            source: metric.source,
        }
    }
}

impl Quantity {
    pub fn of_image(metric: Metric, image: &str) -> Self {
        Self {
            name: metric.of_image(image),
            ..metric.into()
        }
    }
}

impl Sheet {
    pub fn new(info: RunInfo) -> Self {
        Self {
            info: Mutex::new(info),
            ..Self::default()
        }
    }

    /// From now on, each row is appended to this file.
    pub fn append_to(&self, csv: &Path) -> Result<()> {
        self.rows().writer = Some(RowWriter::append_to(csv)?);
        Ok(())
    }

    /// From now on, the folder's two files are kept up to date. Its `earlier` rows are not added again.
    pub fn continue_in(&self, folder: &Path, earlier: &[Row]) -> Result<()> {
        self.rows().earlier = earlier.iter().map(key_of).collect();
        self.rows().info_file = Some(folder.join(INFO));
        self.checkpoint()?;
        self.append_to(&folder.join(ROWS))
    }

    /// Brings `run.json` up to date, and fails if anything could not be written.
    pub fn checkpoint(&self) -> Result<()> {
        let mut rows = self.rows();
        rows.failure.take().map_or(Ok(()), Err)?;
        (rows.info_file.iter())
            .try_for_each(|path| files::write_whole(path, self.info().to_bytes()))
    }

    /// Fails if a row could not be written.
    pub fn check(&self) -> Result<()> {
        self.rows().failure.take().map_or(Ok(()), Err)
    }

    /// Replaces the folder's two files, if all the rows are valid.
    pub fn save_whole(&self, folder: &Path) -> Result<()> {
        let draft = host::scratch::ScratchFolder::inside(folder)?;
        let path = draft.path().join(ROWS);
        let mut writer = RowWriter::append_to(&path)?;
        (self.rows().added.iter()).try_for_each(|row| writer.write(row))?;
        // Refuses a measurement that was added twice.
        report::read_rows(&path)?;
        files::write_whole(&folder.join(INFO), self.info().to_bytes())?;
        files::write_whole(&folder.join(ROWS), fs::read(path)?)
    }

    /// Where to add values: they count as held out, and are of run 0 unless told otherwise.
    pub fn at<'a>(&'a self, program: &'a str, workload: &'a str, strategy: &'a str) -> Place<'a> {
        Place {
            sheet: self,
            program,
            workload,
            strategy,
            role: Role::Test,
            run: 0,
        }
    }

    pub fn add_row(&self, row: Row) {
        let rows = &mut *self.rows();
        if rows.failure.is_none() && !rows.earlier.contains(&key_of(&row)) {
            let written = rows.writer.iter_mut().try_for_each(|it| it.write(&row));
            rows.failure = written.err().map(Into::into);
            rows.added.push(row);
        }
    }

    /// A note for the report alone. [`Watcher::note`] also prints it.
    pub fn remark(&self, text: impl Into<String>) {
        self.info().notes.push(text.into());
    }

    pub fn info(&self) -> MutexGuard<'_, RunInfo> {
        self.info.lock().expect("no holder of the lock panics")
    }

    /// The figures of drivers that have any row, of this run or of an earlier one.
    pub(crate) fn reported_figures(&self) -> BTreeSet<String> {
        let rows = self.rows();
        let keys = rows
            .added
            .iter()
            .map(key_of)
            .chain(rows.earlier.iter().cloned());
        keys.filter(|key| key.5 == Source::Driver)
            .map(|key| key.4)
            .collect()
    }

    pub fn added_rows(&self) -> Vec<Row> {
        self.rows().added.clone()
    }

    pub fn into_rows(self) -> Vec<Row> {
        std::mem::take(&mut self.rows().added)
    }

    fn rows(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock().expect("no holder of the lock panics")
    }
}

/// Shows on the terminal what it is told, and keeps it for the report. It says nothing twice.
impl Watcher for Sheet {
    fn begin(&self, title: &str, steps: usize) -> Box<dyn Phase> {
        Terminal.begin(title, steps)
    }

    fn note(&self, text: &str) {
        let notes = &mut self.info().notes;
        if !notes.iter().any(|known| known == text) {
            Terminal.note(text);
            notes.push(text.to_owned());
        }
    }

    fn lacks(&self, names: &[&str], why: &str) {
        let missing = &mut self.info().missing;
        let mut is_new = false;
        for &name in names {
            is_new |= missing.insert(name.into(), why.into()).is_none();
        }
        if is_new {
            Terminal.lacks(names, why);
        }
    }
}

impl Place<'_> {
    /// Pages show the median of the runs, and `compare` needs three for an interval.
    pub fn run(self, run: u32) -> Self {
        Self { run, ..self }
    }

    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Whether an earlier run has measured it.
    pub fn has(self, metric: Metric) -> bool {
        let key = key_of(&self.row(metric.into(), None));
        self.sheet.rows().earlier.contains(&key)
    }

    /// A value is not negative; `None` is one that could not be had. If the row cannot be written,
    /// [`Sheet::check`] says so.
    pub fn add(self, metric: Metric, value: impl Into<Option<f64>>) -> Self {
        if metric.higher_is_better {
            let merits = &mut self.sheet.info().higher_is_better;
            if !merits.iter().any(|name| name == metric.name) {
                merits.push(metric.name.into());
            }
        }
        self.sheet.add_row(self.row(metric.into(), value.into()));
        self
    }

    /// Adds the value, or else an empty row after saving the reason.
    pub fn add_or_explain(
        self,
        quantity: impl Into<Quantity>,
        value: Result<f64, String>,
    ) -> Result<()> {
        let quantity = quantity.into();
        if let Err(why) = &value
            && !self.sheet.info().missing.contains_key(&quantity.name)
        {
            (self.sheet.info().missing).insert(quantity.name.clone(), why.clone());
            self.sheet.checkpoint()?;
        }
        self.sheet.add_row(self.row(quantity, value.ok()));
        self.sheet.check()
    }

    fn row(self, quantity: Quantity, value: Option<f64>) -> Row {
        Row {
            program: self.program.into(),
            workload: self.workload.into(),
            role: self.role,
            strategy: self.strategy.into(),
            run: self.run,
            metric: quantity.name,
            value,
            unit: quantity.unit,
            source: quantity.source,
        }
    }
}

fn key_of(row: &Row) -> Key {
    let Row {
        program,
        workload,
        strategy,
        metric,
        ..
    } = row.clone();
    (program, workload, strategy, row.run, metric, row.source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continued_sheet_keeps_earlier_rows_and_saves_a_reason_with_its_gap() {
        let folder = tempfile::tempdir().unwrap();
        let read = || report::read_rows(&folder.path().join(ROWS)).unwrap();
        let first = Sheet::default();
        first.continue_in(folder.path(), &[]).unwrap();
        first.at("p", "w", "s").add(Metric::WALL_WARM, 1.0);

        let second = Sheet::default();
        second.continue_in(folder.path(), &read()).unwrap();
        let at = second.at("p", "w", "s");
        assert!(at.has(Metric::WALL_WARM) && !at.run(1).has(Metric::WALL_WARM));
        at.add(Metric::WALL_WARM, 2.0)
            .run(1)
            .add(Metric::WALL_WARM, 3.0);
        at.add_or_explain(Metric::CYCLES, Err("denied".into()))
            .unwrap();

        let values = Vec::from_iter(read().iter().map(|row| row.value));
        assert_eq!(values, [Some(1.0), Some(3.0), None]);
        let info = RunInfo::read(&folder.path().join(INFO)).unwrap();
        assert_eq!(info.missing["cycles"], "denied");
    }

    #[test]
    fn a_row_that_cannot_be_written_is_not_lost_in_silence() {
        let folder = tempfile::tempdir().unwrap();
        let sheet = Sheet::default();
        sheet.continue_in(folder.path(), &[]).unwrap();
        sheet.at("p", "w", "s").add(Metric::WALL_WARM, f64::NAN);
        assert!(
            sheet
                .checkpoint()
                .unwrap_err()
                .to_string()
                .contains("finite")
        );
    }
}
