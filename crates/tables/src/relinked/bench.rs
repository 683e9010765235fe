//! A program that is built and recorded, ready for a table's layouts.
//!
//! Its steps are kept with those of `eval`, so whichever comes second finds the profiles and
//! layouts that they share.

use std::hash::Hash;
use std::path::PathBuf;

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::Strategy;
use host::{Steps, Watcher, files};
use measure::Sheet;
use measure::simulation::{Cache, Simulated, Simulator};
use pipeline::check::Checker;
use pipeline::record::{Calls, Counting, Rate, Recorded, Recorder};
use pipeline::relink::{Ingredients, Method, Recipe, relink};
use pipeline::valgrind::Valgrind;
use pipeline::{Baseline, Layout, Training};
use profile::{Profile, Run};
use programs::{Inputs, Program};
use report::Role;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::lab::Lab;

const SEED: u64 = 0;

pub(crate) struct Bench {
    pub program: Program,
    pub baseline: Baseline,
    /// Of layoutlab itself, the workloads and their profiles.
    pub digest: String,
    /// Of the program and its training workloads alone, for what a peer makes of them.
    pub lasting_digest: String,
    calls: Option<Calls>,
    recorded: Recorded,
    tests: Vec<Run>,
    inputs: Inputs,
    steps: Steps,
    valgrind: Valgrind,
    /// The notes on this program, until the lab takes them over.
    notes: Sheet,
}

/// Whether a table's orders need call counts, which take callgrind's time.
pub(crate) enum Record {
    Traces,
    /// As `optimize` has them.
    TracesAndSamples,
    TracesAndCalls,
}

/// The functions of one layout, in the order in which a workload first enters them.
pub(crate) struct Trace {
    pub role: Role,
    pub functions: Vec<FuncId>,
}

fn counting(calls: Option<Calls>, valgrind: &Valgrind) -> Counting<'_> {
    Counting {
        calls,
        rate: Rate::default(),
        valgrind,
    }
}

impl Bench {
    pub(crate) fn open(lab: &Lab, mut program: Program, record: Record) -> Result<Self> {
        let valgrind = Valgrind::if_installed();
        let calls = match record {
            Record::Traces => Some(Calls::None),
            Record::TracesAndSamples => Some(Calls::Sampled),
            Record::TracesAndCalls => None,
        };
        let counting = counting(calls, &valgrind);
        counting.check()?;
        let notes = Sheet::for_program(&program, &valgrind, SEED);
        let steps = program.open_steps(lab.fresh)?;
        let baseline = pipeline::capture(&mut program, &steps, &notes)?;
        notes.describe_linkers(&baseline);
        let inputs = Inputs::new(&program, None)?;
        Checker::new(&program, &baseline, &inputs, &steps, &notes).check_input()?;
        let recorder = Recorder::new(&program, &baseline, &inputs, &steps, &notes);
        let (recorded, tests) = (recorder.training(counting)?, recorder.tests()?.remove(0));
        drop(recorder);
        let digest = files::digest((
            &steps.own_code,
            &inputs,
            &recorded.training.digest,
            Vec::from_iter(tests.iter().map(|run| &run.trace)),
            probe::read_ahead_bytes(baseline.input.path()),
        ));
        let training = Vec::from_iter(program.train.iter().map(|it| inputs.of(it)));
        Ok(Self {
            lasting_digest: files::digest((&baseline.input.digest, training)),
            calls,
            program,
            baseline,
            digest,
            recorded,
            tests,
            inputs,
            steps,
            valgrind,
            notes,
        })
    }

    /// The layout `input`, whose functions the runs name.
    pub(crate) fn binary(&self) -> &Binary {
        &self.baseline.main().binary
    }

    /// A run for each training workload.
    pub(crate) fn runs(&self) -> &[Run] {
        &self.recorded.training.runs[0]
    }

    pub(crate) fn counting(&self) -> Counting<'_> {
        counting(self.calls, &self.valgrind)
    }

    /// One that keeps its work in `steps`.
    pub(crate) fn recorder<'a>(&'a self, steps: &'a Steps) -> Recorder<'a> {
        Recorder::new(
            &self.program,
            &self.baseline,
            &self.inputs,
            steps,
            &self.notes,
        )
    }

    /// Other runs to make orders from.
    pub(crate) fn training_on(&self, runs: &[Run]) -> Training {
        Training::new(&self.baseline, vec![runs.to_vec()])
    }

    pub(crate) fn ingredients(&self) -> Ingredients<'_> {
        Ingredients {
            baseline: &self.baseline,
            training: &self.recorded.training,
            no_calls: self.recorded.no_calls.as_deref(),
            seed: SEED,
            bolt: None,
        }
    }

    /// From all the training runs.
    pub(crate) fn recipe<'a>(&'a self, name: &str, method: Method<'a>) -> Recipe<'a> {
        Recipe {
            name: name.to_owned(),
            method,
            training: &self.recorded.training,
        }
    }

    /// `input`, any order that the build has, the strategies and then the recipes: each read back,
    /// run on every workload and held against `input`. The lab learns how.
    pub(crate) fn link(
        &self,
        lab: &Lab,
        strategies: &[Strategy],
        more: Vec<Recipe>,
    ) -> Result<Vec<Layout>> {
        self.link_beside(lab, strategies, more, Vec::new())
    }

    /// The same, with the `adopted` layouts last.
    pub(crate) fn link_beside(
        &self,
        lab: &Lab,
        strategies: &[Strategy],
        more: Vec<Recipe>,
        adopted: Vec<Layout>,
    ) -> Result<Vec<Layout>> {
        let is_wanted = |it: &Strategy| *it == Strategy::AS_BUILT || strategies.contains(it);
        let strategies = Vec::from_iter(Strategy::ALL.iter().copied().filter(is_wanted));
        let mut recipes = self.ingredients().recipes(&strategies, &self.notes)?;
        recipes.extend(more);
        let mut layouts = vec![self.baseline.input.clone()];
        let phase = self.notes.begin("Ordering and linking", recipes.len());
        for recipe in &recipes {
            let layout =
                phase.step(&recipe.name, || relink(&self.baseline, recipe, &self.steps))?;
            match recipe.why_idle(&layout)? {
                Some(why) => self
                    .notes
                    .remark(format!("There is no {}: {why}.", recipe.name)),
                None => layouts.push(layout),
            }
        }
        drop(phase);
        layouts.extend(adopted);
        let checker = Checker::new(
            &self.program,
            &self.baseline,
            &self.inputs,
            &self.steps,
            &self.notes,
        );
        let passed = checker.check(&layouts[1..])?.passed;
        self.notes.describe_layouts(&layouts, &passed);

        let applied = layouts.iter().filter_map(|layout| layout.applied);
        // Rounded down, so that 100% means all.
        let least = (applied.fold(1.0, f64::min) * 1000.0).floor() / 10.0;
        self.notes.remark(format!(
            "Each of {} layouts was linked, read back and run: {}. The least share of an order that was applied is {least}%.",
            layouts.len(),
            passed.join(", ")
        ));
        lab.adopt(self.notes.info().clone());
        Ok(layouts)
    }

    /// A layout that is not yet checked.
    pub(crate) fn relink(&self, recipe: &Recipe) -> Result<Layout> {
        let _phase = self.notes.begin(&format!("Linking {}", recipe.name), 1);
        relink(&self.baseline, recipe, &self.steps)
    }

    /// The same, of a file that was made in another way.
    pub(crate) fn adopt(&self, name: &str, file: PathBuf) -> Result<Layout> {
        pipeline::relink::adopted(&self.baseline, name, &[file], &self.steps)
    }

    /// Every workload's trace in `linked`, the training ones first.
    pub(crate) fn traces_in(&self, linked: &Binary) -> Vec<Trace> {
        let runs = self.runs().iter().chain(&self.tests);
        let traces = Vec::from_iter(runs.map(|run| &run.trace[..]));
        let trace = |(index, functions)| Trace {
            role: if index < self.runs().len() {
                Role::Train
            } else {
                Role::Test
            },
            functions,
        };
        let traces = self.baseline.main().functions_in(linked, &traces);
        traces.into_iter().enumerate().map(trace).collect()
    }

    /// The exact calls of each test workload. No order sees them.
    pub(crate) fn test_calls(&self) -> Result<Profile> {
        let runs = self
            .recorder(&self.steps)
            .count(&self.program.test, &self.valgrind)?;
        Ok(Profile::new(self.binary(), &runs[0]))
    }

    /// Scores the layouts side by side. A score is kept until the layout or `inputs` change.
    pub(crate) fn score<T: Send + Serialize + DeserializeOwned>(
        &self,
        title: &str,
        layouts: &[Layout],
        inputs: impl Hash + Sync,
        score: impl Fn(&Binary) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.watcher().each(title, true, layouts, |layout| {
            let folder = self.steps.folder("score", (title, layout.folder()));
            self.steps.once(&folder, (&layout.digest, &inputs), || {
                score(&Binary::open(layout.path())?)
            })
        })
    }

    /// The size of each layout's code under gzip and under zstd.
    pub(crate) fn compressed(&self, layouts: &[Layout]) -> Result<Vec<(u64, u64)>> {
        (self.watcher()).each("Compressing with gzip and zstd", true, layouts, |layout| {
            measure::compressed_sizes(layout, &self.steps)
        })
    }

    /// On the test workloads.
    pub(crate) fn simulate(
        &self,
        lab: &Lab,
        caches: &[Cache],
        layouts: &[Layout],
    ) -> Result<Simulated> {
        let simulator = Simulator {
            caches,
            may_replay: true,
            parallel: self.program.parallel,
            valgrind: &self.valgrind,
            inputs: &self.inputs,
            steps: &self.steps,
            watcher: &lab.sheet,
        };
        simulator.simulate(&self.program.test, layouts)
    }

    fn watcher(&self) -> &dyn Watcher {
        &self.notes
    }
}
