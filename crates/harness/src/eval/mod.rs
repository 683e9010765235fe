//! The whole experiment on one program.
//!
//! | phase | file |
//! |---|---|
//! | build, and link the baseline | [`baseline`] |
//! | record each workload | [`profiles`], [`recorder`] |
//! | order, link and read back each layout | [`contenders`], [`layouts`], [`placed`], [`peers`], [`bolt`] |
//! | compare each layout's behaviour with the baseline's | [`checks`] |
//! | compute and simulate what needs no clock | [`models`] |
//! | measure | [`timing`], [`reference`](mod@reference) |
//! | report, and name the order to use | [`conclusion`] |
//!
//! [`Steps`] keeps finished work for a rerun, and [`results`] does the same for rows.
//! [`output_folder`] keeps what a rerun replaces. [`workbench`] lends the phases to the tables.

mod baseline;
mod bolt;
mod checks;
mod conclusion;
mod contenders;
mod layouts;
mod models;
mod output_folder;
mod peers;
mod placed;
mod profiles;
mod recorder;
mod reference;
mod results;
mod timing;
mod workbench;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use rayon::prelude::*;
use report::{Role, RunInfo};

use crate::program::{self, Program, Workload};
use crate::progress::Progress;
use crate::recording::{Calls, Rate};
use crate::steps::Steps;
use crate::{files, machine, output, tools, valgrind};
pub(crate) use bolt::Bolt;
pub(crate) use layouts::Layout;
use output_folder::OutputFolder;
use results::Results;
pub(crate) use workbench::{Method, Recipe, Workbench};

/// Each job may hold a linker or a valgrind, of a gigabyte or two.
const MOST_PARALLEL_JOBS: usize = 4;

pub(crate) struct Settings {
    pub out: PathBuf,
    pub quick: bool,
    /// The layouts to try. If empty, all.
    pub only: Vec<String>,
    pub runs: u32,
    pub seed: u64,
    pub fresh: bool,
    pub json: bool,
    /// Output folders of older builds, whose profiles are tried on this one.
    pub stale: Vec<PathBuf>,
    /// `None` for the best that can be had.
    pub calls: Option<Calls>,
    pub rate: Rate,
    /// Whether valgrind may be used, if it is installed.
    pub valgrind: bool,
    /// Present if BOLT is to be a peer.
    pub bolt: Option<Bolt>,
}

/// What every phase shares.
struct Experiment {
    program: Program,
    settings: Settings,
    out: OutputFolder,
    lld: PathBuf,
    /// Valgrind's version, or why it is not used.
    valgrind: Result<String, String>,
    steps: Steps,
    /// By workload name, a digest of what it reads.
    workload_inputs: BTreeMap<String, String>,
    info: Mutex<RunInfo>,
}

pub(crate) fn evaluate(program: Program, settings: Settings) -> Result<()> {
    contenders::check_names(&settings)?;
    let mut experiment = Experiment::begin(program, settings)?;
    let (baseline, profiles) = experiment.build_and_record()?;
    let layouts = layouts::link_all(&experiment, &baseline, &profiles)?;
    checks::compare_behaviour(&experiment, &layouts)?;

    let results = Results::open(&experiment, &layouts)?;
    models::score(&experiment, &layouts, &profiles, &results)?;
    // Every measured run begins with a fork, which takes longer the more memory we hold.
    drop((baseline, profiles));
    timing::measure(&experiment, &layouts, &results)?;
    models::simulate(&experiment, &layouts, &results)?;
    results.save_info()?;
    conclusion::present(&experiment, &layouts)
}

impl Experiment {
    fn begin(program: Program, settings: Settings) -> Result<Self> {
        let lld = tools::lld()?;
        let out = OutputFolder::open(&settings.out)?;
        let valgrind = match settings.valgrind {
            true => valgrind::find()
                .map(|path| tools::version(path).unwrap_or_default())
                .map_err(|error| error.to_string()),
            false => Err("--no-valgrind was given".to_owned()),
        };
        if let (Some(Calls::Exact), Err(why)) = (settings.calls, &valgrind) {
            anyhow::bail!("--calls exact needs valgrind, but {why}");
        }
        let mut info = machine::this_run();
        info.program = program.name.clone();
        info.sources = program.build.sources.clone();
        info.seeds = ["orders", "interleaving"]
            .map(|purpose| (purpose.to_owned(), settings.seed))
            .into();
        info.notes = program.description.iter().cloned().collect();
        info.tools
            .extend(tools::version(&lld).map(|version| ("lld".into(), version)));
        info.tools.extend(
            valgrind
                .clone()
                .ok()
                .map(|version| ("valgrind".into(), version)),
        );
        info.tools.extend(
            settings
                .bolt
                .iter()
                .map(|tool| (bolt::NAME.into(), tool.version.clone())),
        );
        let binary = program.folder.join(&program.build.binary);
        let stem = program::file_stem_for(&program.name);
        let steps = Steps::open(
            &format!("{stem}-{}", files::digest(&binary)),
            &format!("evaluating {}", binary.display()),
            settings.fresh,
        )?;
        Ok(Self {
            program,
            settings,
            out,
            lld,
            valgrind,
            steps,
            workload_inputs: BTreeMap::new(),
            info: Mutex::new(info),
        })
    }

    fn build_and_record(&mut self) -> Result<(baseline::Baseline, profiles::Profiles)> {
        let baseline = baseline::prepare(self)?;
        self.digest_workloads(&baseline.placed.original)?;
        checks::compare_with_build(self, &baseline)?;
        let profiles = profiles::record(self, &baseline)?;
        Ok((baseline, profiles))
    }

    /// After the build, which may make the files that workloads read.
    fn digest_workloads(&mut self, binary: &Path) -> Result<()> {
        let cache = files::cache_folder()?;
        let ours: [&Path; 2] = [&self.out.root, &cache];
        let libraries = program::digest_libraries(binary);
        let digest = |workload: &Workload| {
            (
                workload.name.clone(),
                files::digest((program::digest_inputs(workload, &ours), &libraries)),
            )
        };
        self.workload_inputs = self.program.workloads().map(digest).collect();
        Ok(())
    }

    fn inputs_of(&self, workload: &Workload) -> &str {
        &self.workload_inputs[&workload.name]
    }

    /// The workloads to run for figures: the test ones, or else the training ones.
    fn measured(&self) -> (Role, &[Workload]) {
        match &self.program.test[..] {
            [] => (Role::Train, &self.program.train),
            test => (Role::Test, test),
        }
    }

    fn info(&self) -> MutexGuard<'_, RunInfo> {
        self.info
            .lock()
            .expect("no thread panics while it holds the lock")
    }

    fn note(&self, text: String) {
        if !self.info().notes.contains(&text) {
            output::note(&text);
            self.info().notes.push(text);
        }
    }

    fn note_training(&self, order: &str, digest: &str) {
        let mut info = self.info();
        let orders = info
            .trained_on
            .entry(self.program.name.clone())
            .or_default();
        orders.insert(order.to_owned(), digest.to_owned());
    }

    /// Records that metrics or strategies cannot be had here.
    fn lacks(&self, names: &[&str], why: &str) {
        output::note(format!("no {}: {why}", names.join(", ")));
        self.info()
            .missing
            .extend(names.iter().map(|&name| (name.to_owned(), why.to_owned())));
    }

    /// Does a phase's jobs, side by side if they may be, and stops at the first error.
    fn each<J: Sync, T: Send>(
        &self,
        title: &str,
        side_by_side: bool,
        jobs: &[J],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let progress = Progress::start(title, jobs.len());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if side_by_side {
            cores.min(MOST_PARALLEL_JOBS)
        } else {
            1
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let job = |job| {
            anyhow::ensure!(!probe::interrupted(), "interrupted");
            progress.step("", || work(job))
        };
        pool.install(|| jobs.par_iter().with_max_len(1).map(job).collect())
    }
}
