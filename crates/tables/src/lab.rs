//! What a table measures with.
//!
//! Work is kept in steps, and rows are not: every run adds all its rows again, from the results of
//! its steps. So rows and notes are added outside a step's closure.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::{Steps, Watcher, files, tools};
use measure::{INFO, Place, ROWS, Sheet};
use report::RunInfo;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::built::Built;
use crate::oracles;

pub struct Settings {
    pub quick: bool,
    pub fresh: bool,
    /// Data sets or manifests to use in place of a table's own.
    pub programs: Vec<PathBuf>,
    /// Whether the folder's rows of other programs stay.
    pub update: bool,
}

pub(super) struct Lab {
    /// Whether to do a small version of the experiment, of about a minute.
    pub quick: bool,
    pub fresh: bool,
    /// The programs that the user asked for, if any.
    pub programs: Vec<PathBuf>,
    pub sheet: Sheet,
    steps: Steps,
    _lock: std::fs::File,
}

impl Lab {
    pub(super) fn open(table: &str, folder: &Path, settings: &Settings) -> Result<Self> {
        let _lock = files::claim_folder(folder)?;
        files::check_output(&folder.join(ROWS), [])?;
        ensure!(
            !folder.join(ROWS).exists()
                || RunInfo::read(&folder.join(INFO)).is_ok_and(|info| info.table == table),
            "{} holds results that are not this table's; move them, or choose another --out",
            folder.display()
        );
        let size = if settings.quick { "-quick" } else { "" };
        let task = format!("making the table {table}");
        let mut info = measure::this_run();
        info.table = table.into();
        let lab = Self {
            _lock,
            quick: settings.quick,
            fresh: settings.fresh,
            programs: settings.programs.clone(),
            steps: Steps::open(&format!("table-{table}{size}"), &task, settings.fresh)?,
            sheet: Sheet::new(info),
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
            let progress = self.sheet.begin(name, 1);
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
        self.sheet.info().sources.extend(pins);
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
        self.sheet.info().tools.insert(name.into(), version.clone());
        Ok(version)
    }

    /// Records a seed, and returns it.
    pub(super) fn seed(&self, purpose: &str, seed: u64) -> u64 {
        self.sheet.info().seeds.insert(purpose.into(), seed);
        seed
    }

    pub(super) fn note(&self, text: impl Into<String>) {
        self.sheet.remark(text);
    }

    /// Records why a metric or a strategy cannot be had here.
    pub(super) fn lacks(&self, what: &str, why: &str) {
        self.sheet.lacks(&[what], why);
    }

    /// Takes over the circumstances of one program's layouts.
    pub(super) fn adopt(&self, run: RunInfo) {
        let info = &mut self.sheet.info();
        info.read_ahead_bytes = run.read_ahead_bytes;
        info.tools.extend(run.tools);
        info.sources.extend(run.sources);
        info.trained_on.extend(run.trained_on);
        info.seeds.extend(run.seeds);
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
        self.sheet.at(program, workload, strategy)
    }
}
