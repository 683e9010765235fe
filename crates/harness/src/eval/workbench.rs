//! An evaluation's phases, one at a time, for a table that measures other things.
//!
//! Its steps are kept with the evaluation's, so whichever comes second finds the profiles, layouts
//! and simulations that they share.

use std::hash::Hash;

use anyhow::{Context, Result, anyhow};
use binary::{Binary, FuncId};
use layout::Strategy;
use profile::{Profile, Run};
use report::{Role, RunInfo};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::baseline::Baseline;
use super::layouts::{self, Layout, Linked};
use super::peers::Peer;
use super::placed::Placed;
use super::profiles::Profiles;
use super::recorder::Recorder;
use super::{Experiment, Settings, checks, models};
use crate::files;
use crate::program::{Program, Workload};
use crate::progress::Progress;
use crate::recording::{Calls, Rate};
use crate::valgrind::Cache;

/// A program that is built and recorded.
pub(crate) struct Workbench {
    experiment: Experiment,
    baseline: Baseline,
    profiles: Profiles,
    /// Of layoutlab itself, the workloads and their profiles.
    pub digest: String,
    /// Takes the order files and profiles that an evaluation hands out.
    _out: TempDir,
}

/// A layout that no evaluation makes. The name must say all that sets it apart.
pub(crate) struct Recipe<'a> {
    pub name: String,
    pub method: Method<'a>,
}

pub(crate) enum Method<'a> {
    /// A strategy, trained on these runs.
    Ours(Strategy, &'a [Run]),
    /// lld's start-up order from these runs, with more options.
    Lld(&'a [Run], &'a [&'a str]),
    /// Any order of the baseline's functions, computed only if it must be linked.
    Listed(Box<dyn Fn() -> Result<Vec<FuncId>> + 'a>),
}

/// The functions of one layout, in the order in which a workload first enters them.
pub(crate) struct Trace {
    pub role: Role,
    pub functions: Vec<FuncId>,
}

impl Workbench {
    /// `orders` names those of an evaluation's layouts that [`Self::link`] makes.
    pub(crate) fn open(
        program: Program,
        orders: &[&str],
        calls: Option<Calls>,
        fresh: bool,
    ) -> Result<Self> {
        let out = tempfile::tempdir().context("cannot create a temporary folder")?;
        let settings = Settings {
            out: out.path().to_owned(),
            quick: false,
            only: orders.iter().map(|&name| name.to_owned()).collect(),
            runs: 0,
            seed: 0,
            fresh,
            json: false,
            stale: Vec::new(),
            calls,
            rate: Rate::default(),
            valgrind: true,
            bolt: None,
        };
        let mut experiment = Experiment::begin(program, settings)?;
        let (baseline, profiles) = experiment.build_and_record()?;
        experiment.info().read_ahead_bytes = probe::read_ahead_bytes(baseline.binary.path());
        let digest = files::digest((
            &experiment.steps.own_code,
            &experiment.workload_inputs,
            &profiles.training.digest,
            profiles.traces.to_bytes(),
            experiment.info().read_ahead_bytes,
        ));
        Ok(Self {
            experiment,
            baseline,
            profiles,
            digest,
            _out: out,
        })
    }

    pub(crate) fn program(&self) -> &Program {
        &self.experiment.program
    }

    /// The layout `input`, whose functions the runs and a [`Method`] name.
    pub(crate) fn binary(&self) -> &Binary {
        &self.baseline.binary
    }

    /// A run for each training workload.
    pub(crate) fn training(&self) -> &[Run] {
        &self.profiles.training.runs
    }

    /// The tools, notes and checks so far.
    pub(crate) fn info(&self) -> RunInfo {
        self.experiment.info().clone()
    }

    /// `input`, its copy, the evaluation's layouts and then the recipes': each read back, run on
    /// every workload and held against `input`.
    pub(crate) fn link(&self, recipes: &[Recipe]) -> Result<Vec<Layout>> {
        let mut all = layouts::link_all(&self.experiment, &self.baseline, &self.profiles)?;
        let progress = Progress::start("Linking the table's own orders", recipes.len());
        for recipe in recipes {
            let layout = progress.step(&recipe.name, || self.follow(recipe));
            all.push(layout.with_context(|| format!("cannot make the layout {}", recipe.name))?);
        }
        drop(progress);
        checks::compare_behaviour(&self.experiment, &all)?;
        Ok(all)
    }

    fn follow(&self, recipe: &Recipe) -> Result<Layout> {
        let (experiment, baseline) = (&self.experiment, &self.baseline);
        let placed = Placed::new(experiment, experiment.steps.folder("link", &recipe.name))?;
        experiment.note_training(&recipe.name, &self.profiles.training.digest);
        let inputs = (&baseline.link_digest, &placed.path, &self.digest);
        let linked = experiment.steps.once(&placed.step, inputs, || {
            placed.create_folder()?;
            let (linked, text, order_ms) = match &recipe.method {
                Method::Ours(strategy, runs) => {
                    let options = layouts::order_options(experiment, baseline);
                    layouts::link_ours(baseline, runs, *strategy, &options, &placed)?
                }
                Method::Lld(runs, options) => {
                    layouts::link_peer(baseline, runs, Peer::BpStartup, options, &placed)?
                }
                Method::Listed(order) => layouts::link_listed(baseline, &order()?, &placed)?,
            };
            let order = placed.step.join("order");
            files::write_whole(&order, text)?;
            let names = layout::read_order(&order)?;
            Ok(Linked {
                digest: files::digest_file(&placed.path)?,
                applied: Some(layouts::prove_applied(baseline, &linked, &names)?),
                order_ms,
            })
        })?;
        placed.mirror_neighbours()?;
        Ok(Layout {
            name: recipe.name.clone(),
            placed,
            order_file: None,
            linked,
        })
    }

    /// Every workload's trace in `linked`, the training ones first.
    pub(crate) fn traces_in(&self, linked: &Binary) -> Vec<Trace> {
        let runs = self.profiles.traces.resolve(linked).runs;
        let traces = (self.profiles.recorded.iter().zip(runs)).map(|(recorded, run)| Trace {
            role: recorded.role,
            functions: run.trace,
        });
        traces.collect()
    }

    /// The exact calls of each test workload. No order sees them.
    pub(crate) fn test_calls(&self) -> Result<Profile> {
        let version = (self.experiment.valgrind.as_ref()).map_err(|why| anyhow!("{why}"))?;
        let recorder = Recorder::new(&self.experiment, &self.baseline)?;
        let runs = recorder.count(&self.program().test, version)?;
        Ok(Profile::new(self.binary(), &runs))
    }

    /// Scores the layouts side by side. A score is kept until the layout or `inputs` change.
    pub(crate) fn score<T: Send + Serialize + DeserializeOwned>(
        &self,
        title: &str,
        layouts: &[Layout],
        inputs: impl Hash + Sync,
        score: impl Fn(&Binary) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let steps = &self.experiment.steps;
        self.experiment.each(title, true, layouts, |layout| {
            let folder = steps.folder("score", (title, &layout.placed.step));
            steps.once(&folder, (layout.digest(), &inputs), || {
                score(&Binary::open(layout.path())?)
            })
        })
    }

    /// The size of each layout's code under gzip and under zstd.
    pub(crate) fn compressed(&self, layouts: &[Layout]) -> Result<Vec<(u64, u64)>> {
        (self.experiment).each("Compressing with gzip and zstd", true, layouts, |layout| {
            models::compressed(&self.experiment, layout, &Binary::open(layout.path())?)
        })
    }

    /// The simulated misses of each job.
    pub(crate) fn misses(&self, jobs: &[(Cache, &Workload, &Layout)]) -> Result<Vec<u64>> {
        let simulate = |&(cache, workload, layout): &(Cache, &Workload, &Layout)| {
            models::misses(&self.experiment, cache, workload, layout)
        };
        (self.experiment).each("Simulating caches", self.program().parallel, jobs, simulate)
    }
}
