//! Runs every workload on every layout, and compares what it does with the baseline.

mod behaviour;

use std::collections::HashSet;
use std::sync::OnceLock;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use host::text::describe;
use host::{Steps, Watcher};
use programs::{Inputs, Program, Workload};

use crate::baseline::{Baseline, Layout};
use behaviour::Likeness;
pub use behaviour::{Behaviour, Comparison, Subject};

pub struct Checker<'a> {
    program: &'a Program,
    baseline: &'a Baseline,
    reference: &'a Layout,
    inputs: &'a Inputs,
    steps: &'a Steps,
    watcher: &'a dyn Watcher,
}

/// The error, or part of the error, of a layout that was checked and found wrong.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failed(pub String);

impl<'a> Checker<'a> {
    pub fn new(
        program: &'a Program,
        baseline: &'a Baseline,
        inputs: &'a Inputs,
        steps: &'a Steps,
        watcher: &'a dyn Watcher,
    ) -> Self {
        Self {
            program,
            baseline,
            reference: &baseline.input,
            inputs,
            steps,
            watcher,
        }
    }

    /// Holds layouts against the build's own files, in place of `input`.
    pub fn against_the_build(self) -> Self {
        let reference = &self.baseline.built;
        Self { reference, ..self }
    }

    /// Holds each layout against `input`, and names the checks that all have passed.
    pub fn check(&self, layouts: &[Layout]) -> Result<Vec<String>> {
        let program = self.program;
        let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
        let in_part = self.compare_all("Comparing each layout's output", &workloads, layouts)?;
        let mut passed = vec![format!(
            "same output on {} of {} workloads",
            workloads.len() - in_part,
            workloads.len()
        )];
        if in_part > 0 {
            passed.push("same exit status on the rest".to_owned());
        }
        for check in &program.checks {
            require_use_of_binary(check, &self.baseline.input)?;
            self.compare_all(&format!("Checking `{}`", check.name), &[check], layouts)?;
            passed.push(check.name.clone());
        }
        Ok(passed)
    }

    /// Holds `input` against what the user built. A difference is only noted: a backtrace differs
    /// harmlessly, for want of debug sections.
    pub fn check_input(&self) -> Result<()> {
        let (program, input) = (self.program, subject(&self.baseline.input));
        let built = subject(&self.baseline.built);
        let compare = |workload: &&Workload| {
            let folder = self.steps.folder("built", &workload.name);
            let inputs = (&self.baseline.link_digest, self.inputs.of(workload));
            self.steps.once(&folder, inputs, || {
                let expected = Behaviour::observe(workload, built)?;
                let seen = Behaviour::observe(workload, input).context(
                    "the built binary works, but a replay of its link does not; perhaps the build changes it after linking",
                )?;
                expected.compare(&seen, workload, built, input)
            })
        };
        let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
        let title = "Running the workloads";
        let compared = self
            .watcher
            .each(title, program.parallel, &workloads, compare)?;
        for (Workload { name, .. }, comparisons) in workloads.iter().zip(compared) {
            for Comparison { output, .. } in comparisons.into_iter().filter(Comparison::fails) {
                self.watcher.note(&format!(
                    "The {output} of workload `{name}` differs between the built binary and its relinked `input`."
                ));
            }
        }
        Ok(())
    }

    /// Returns how many workloads have an output that varies too much to be compared.
    fn compare_all(
        &self,
        title: &str,
        workloads: &[&Workload],
        layouts: &[Layout],
    ) -> Result<usize> {
        let input = self.reference;
        let reference = |&workload| Reference {
            workload,
            input,
            has_a_spare_core: self.program.parallel && workloads.len() * layouts.len() == 1,
            behaviour: OnceLock::new(),
        };
        let references: Vec<_> = workloads.iter().map(reference).collect();
        let on_each = |reference| layouts.iter().map(move |layout| (reference, layout));
        let jobs: Vec<_> = references.iter().flat_map(on_each).collect();
        let compare = |&(reference, layout): &(&Reference, &Layout)| {
            let workload = reference.workload;
            let folder = self
                .steps
                .folder("check", (layout.folder(), &workload.name));
            let inputs = (&input.digest, &layout.digest, self.inputs.of(workload));
            self.steps
                .once(&folder, inputs, || reference.compare(layout))
        };
        let compared = self
            .watcher
            .each(title, self.program.parallel, &jobs, compare)?;
        let (mut in_part, mut caveats) = (HashSet::new(), HashSet::new());
        for ((reference, _), comparisons) in jobs.iter().zip(compared) {
            for comparison in comparisons {
                if comparison.allowed == Likeness::Different {
                    in_part.insert(&reference.workload.name);
                }
                if let Some(caveat) = caveat(reference.workload, &comparison)
                    && caveats.insert(caveat.clone())
                {
                    self.watcher.note(&caveat);
                }
            }
        }
        Ok(in_part.len())
    }
}

fn subject(layout: &Layout) -> Subject<'_> {
    Subject {
        binary: layout.path(),
        own_path: &layout.placed.root,
    }
}

/// A check that passes with no binary at all proves nothing.
fn require_use_of_binary(check: &Workload, input: &Layout) -> Result<()> {
    let absent = Subject {
        binary: &input.folder().join("absent"),
        ..subject(input)
    };
    ensure!(
        Behaviour::observe(check, absent).is_err(),
        "the check `{}` passes even without the binary; its driver must run $LAYOUTLAB_BINARY, and fail if that does",
        check.name
    );
    Ok(())
}

/// A workload, and the baseline's behaviour on it, which is observed when first needed.
struct Reference<'a> {
    workload: &'a Workload,
    input: &'a Layout,
    has_a_spare_core: bool,
    behaviour: OnceLock<Result<Behaviour, String>>,
}

impl Reference<'_> {
    fn behaviour(&self) -> Result<&Behaviour> {
        let observe = || {
            Behaviour::observe(self.workload, subject(self.input)).map_err(|error| describe(&error))
        };
        self.behaviour
            .get_or_init(observe)
            .as_ref()
            .map_err(|why| anyhow!("{why}"))
    }

    fn compare(&self, layout: &Layout) -> Result<Vec<Comparison>> {
        let (workload, input) = (self.workload, self.input);
        // The copy's turn comes first and serves to observe the baseline, while other layouts run.
        if layout.digest == input.digest {
            return self.behaviour().map(|_| Vec::new());
        }
        let (seen, expected) = thread::scope(|scope| {
            if self.has_a_spare_core {
                scope.spawn(|| self.behaviour().is_ok());
            }
            (
                Behaviour::observe(workload, subject(layout)),
                self.behaviour(),
            )
        });
        let expected = expected?;
        let seen = seen.with_context(|| {
            Failed(format!(
                "the layout {} does not behave like {}",
                layout.name, input.name
            ))
        })?;
        let comparisons = expected.compare(&seen, workload, subject(input), subject(layout))?;
        if let Some(failure) = comparisons.iter().find(|comparison| comparison.fails()) {
            bail!(Failed(format!(
                "the layout {} changes the {} of workload `{}`, so the program depends on where its \
                 functions or its file lie; compare {} with {}",
                layout.name,
                failure.output,
                workload.name,
                layout.path().display(),
                input.path().display(),
            )));
        }
        Ok(comparisons)
    }
}

fn caveat(workload: &Workload, comparison: &Comparison) -> Option<String> {
    let consequence = match comparison.allowed {
        Likeness::Identical => return None,
        Likeness::SameLines => "its lines were compared in any order",
        Likeness::Different => "it could not be compared",
    };
    Some(format!(
        "The {} of workload `{}` varies from run to run, so {consequence}.",
        comparison.output, workload.name
    ))
}
