//! What a table measures with.
//!
//! Work is kept in steps, and rows are not: every run adds all its rows again, from the results of
//! its steps. So rows and notes are added outside a step's closure.

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, ensure};
use report::{Role, Row, RowWriter, RunInfo, Source};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Built, Settings, oracles};
use crate::progress::Progress;
use crate::steps::Steps;
use crate::{files, machine, measuring, output, tools};

pub(super) const INFO: &str = "run.json";
const ROWS: &str = "results.csv";

pub(super) struct Lab {
    /// Whether to do a small version of the experiment, of about a minute.
    pub quick: bool,
    pub fresh: bool,
    /// The programs that the user asked for, if any.
    pub programs: Vec<PathBuf>,
    folder: PathBuf,
    steps: Steps,
    kept: Mutex<(RunInfo, Vec<Row>)>,
}

/// A column of a table. The units that pages know are those of [`report::show`].
#[derive(Clone, Copy)]
pub(super) struct Metric {
    pub name: &'static str,
    unit: &'static str,
    source: Source,
    higher_is_better: bool,
}

/// The program, workload and strategy that some values belong to.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    lab: &'a Lab,
    program: &'a str,
    workload: &'a str,
    strategy: &'a str,
    role: Role,
    run: u32,
}

impl Metric {
    /// One of which less is better.
    pub(super) const fn cost(name: &'static str, unit: &'static str, source: Source) -> Self {
        Self {
            name,
            unit,
            source,
            higher_is_better: false,
        }
    }

    /// One of which more is better.
    pub(super) const fn merit(name: &'static str, unit: &'static str, source: Source) -> Self {
        Self {
            higher_is_better: true,
            ..Self::cost(name, unit, source)
        }
    }

    pub(super) const fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }
}

impl From<measuring::Metric> for Metric {
    fn from(metric: measuring::Metric) -> Self {
        Self::cost(metric.name, metric.unit, metric.source)
    }
}

impl Lab {
    pub(super) fn open(table: &str, folder: &Path, settings: &Settings) -> Result<Self> {
        files::create_folder(folder)?;
        files::check_output(&folder.join(ROWS), [])?;
        ensure!(
            !folder.join(ROWS).exists()
                || RunInfo::read(&folder.join(INFO)).is_ok_and(|info| info.table == table),
            "{} holds results that are not this table's; move them, or choose another --out",
            folder.display()
        );
        let size = if settings.quick { "-quick" } else { "" };
        let task = format!("making the table {table}");
        let mut info = machine::this_run();
        info.table = table.into();
        let lab = Self {
            quick: settings.quick,
            fresh: settings.fresh,
            programs: settings.programs.clone(),
            folder: folder.to_owned(),
            steps: Steps::open(&format!("table-{table}{size}"), &task, settings.fresh)?,
            kept: Mutex::new((info, Vec::new())),
        };
        if lab.quick {
            lab.note("This is the small version of the experiment (--quick).");
        }
        Ok(lab)
    }

    /// The kept result of the step `name`, or else that of `work`, which gets an empty folder.
    /// It is done again when `inputs` or layoutlab itself have changed.
    pub(super) fn step<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        inputs: impl Hash,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        self.lasting_step(name, (inputs, &self.steps.own_code), work)
    }

    /// A step that outlives a rebuild of layoutlab, for the result of an outside tool.
    pub(super) fn lasting_step<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        inputs: impl Hash,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        ensure!(!probe::interrupted(), "interrupted");
        let folder = self.steps.folder("step", name);
        self.steps.once(&folder, inputs, || {
            let progress = Progress::start(name, 1);
            let result = progress
                .step("", || work(&folder))
                .context(name.to_owned())?;
            // Work that was cut short may not have noticed.
            ensure!(!probe::interrupted(), "interrupted");
            Ok(result)
        })
    }

    /// A built-in data set, built. With `--quick` it has only its quick workloads.
    pub(super) fn dataset(&self, name: &str) -> Result<Built> {
        let mut built = Built::new(name)?;
        if self.quick {
            built.program.keep_quick_workloads();
        }
        let pins = built.program.build.sources.clone();
        self.kept().0.sources.extend(pins);
        Ok(built)
    }

    /// The program made from `scripts/oracles/NAME.cpp`. Its path changes with its source and with
    /// LLVM, so it serves as an input of a step.
    pub(super) fn oracle(&self, name: &str) -> Result<PathBuf> {
        self.tool(oracles::CONFIG)?;
        oracles::build(name)
    }

    /// Records the version of a tool that must be installed, and returns it.
    pub(super) fn tool(&self, name: &str) -> Result<String> {
        let version = tools::version(name).with_context(|| {
            format!(
                "{name} cannot be run; install it (in layoutlab's own checkout, scripts/setup does)"
            )
        })?;
        self.kept().0.tools.insert(name.into(), version.clone());
        Ok(version)
    }

    /// Records a seed, and returns it.
    pub(super) fn seed(&self, purpose: &str, seed: u64) -> u64 {
        self.kept().0.seeds.insert(purpose.into(), seed);
        seed
    }

    pub(super) fn note(&self, text: impl Into<String>) {
        self.kept().0.notes.push(text.into());
    }

    /// Records why a metric or a strategy cannot be had here.
    pub(super) fn lacks(&self, what: &str, why: &str) {
        if (self.kept().0.missing.insert(what.into(), why.into())).is_none() {
            output::note(format!("no {what}: {why}"));
        }
    }

    /// Takes over the circumstances of an evaluation of one program.
    pub(super) fn adopt(&self, run: RunInfo) {
        let info = &mut self.kept().0;
        info.read_ahead_bytes = run.read_ahead_bytes;
        info.tools.extend(run.tools);
        info.sources.extend(run.sources);
        info.trained_on.extend(run.trained_on);
        (info.seeds).extend(run.seeds.into_iter().filter(|(name, _)| name == "orders"));
        info.missing.extend(run.missing);
        let notes = run.notes.iter();
        (info.notes).extend(notes.map(|note| format!("{}: {note}", run.program)));
    }

    /// For a table that times our own algorithms.
    pub(super) fn note_debug_build(&self) {
        if cfg!(debug_assertions) {
            self.note("Our times are those of a debug build; a release build is faster.");
        }
    }

    /// Where to add values: they count as held out, and are of run 0 unless told otherwise.
    pub(super) fn at<'a>(
        &'a self,
        program: &'a str,
        workload: &'a str,
        strategy: &'a str,
    ) -> Place<'a> {
        Place {
            lab: self,
            program,
            workload,
            strategy,
            role: Role::Test,
            run: 0,
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        let (info, rows) = &*self.kept();
        let draft = tempfile::tempdir_in(&self.folder)?;
        let path = draft.path().join(ROWS);
        let mut writer = RowWriter::append_to(&path)?;
        rows.iter().try_for_each(|row| writer.write(row))?;
        // Refuses a measurement that was added twice.
        report::read_rows(&path)?;
        files::write_whole(&self.folder.join(INFO), info.to_bytes())?;
        files::write_whole(&self.folder.join(ROWS), fs::read(path)?)
    }

    fn kept(&self) -> MutexGuard<'_, (RunInfo, Vec<Row>)> {
        self.kept.lock().expect("adding to a list does not panic")
    }
}

impl Place<'_> {
    /// Pages show the median of the runs, and `compare` needs three for an interval.
    pub(super) fn run(self, run: u32) -> Self {
        Self { run, ..self }
    }

    pub(super) fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// A value is not negative; `None` is one that could not be had.
    pub(super) fn add(self, metric: Metric, value: impl Into<Option<f64>>) -> Self {
        let (info, rows) = &mut *self.lab.kept();
        let name = metric.name.to_owned();
        if metric.higher_is_better && !info.higher_is_better.contains(&name) {
            info.higher_is_better.push(name.clone());
        }
        rows.push(Row {
            program: self.program.into(),
            workload: self.workload.into(),
            role: self.role,
            strategy: self.strategy.into(),
            run: self.run,
            metric: name,
            value: value.into(),
            unit: metric.unit.into(),
            source: metric.source,
        });
        self
    }
}
