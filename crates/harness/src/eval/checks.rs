//! Runs every workload on every layout, and compares what it does with the baseline.

use std::collections::HashSet;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use report::Check;

use super::Experiment;
use super::baseline::Baseline;
use super::layouts::Layout;
use super::placed::Placed;
use crate::behaviour::{Behaviour, Comparison, Likeness, Subject};
use crate::output;
use crate::program::Workload;

pub(super) fn compare_behaviour(experiment: &Experiment, layouts: &[Layout]) -> Result<()> {
    let program = &experiment.program;
    let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
    let in_part = compare_all(
        experiment,
        "Comparing each layout's output",
        &workloads,
        layouts,
    )?;
    let mut passed = vec![format!(
        "same output on {} of {} workloads",
        workloads.len() - in_part,
        workloads.len()
    )];
    if in_part > 0 {
        passed.push("same exit status on the rest".to_owned());
    }
    for check in &program.checks {
        require_use_of_binary(check, &layouts[0].placed)?;
        compare_all(
            experiment,
            &format!("Checking `{}`", check.name),
            &[check],
            layouts,
        )?;
        passed.push(check.name.clone());
    }
    let check = |layout: &Layout| {
        let mut check = Check::default();
        check.strategy = layout.name.clone();
        (check.applied, check.passed) = (layout.linked.applied, passed.clone());
        check
    };
    experiment.info().checks = layouts[1..].iter().map(check).collect();
    Ok(())
}

/// A workload, and the baseline's behaviour on it, which is observed when first needed.
struct Reference<'a> {
    workload: &'a Workload,
    input: &'a Layout,
    behaviour: OnceLock<Result<Behaviour, String>>,
}

/// Returns how many workloads have an output that varies too much to be compared.
fn compare_all(
    experiment: &Experiment,
    title: &str,
    workloads: &[&Workload],
    layouts: &[Layout],
) -> Result<usize> {
    let reference = |&workload| Reference {
        workload,
        input: &layouts[0],
        behaviour: OnceLock::new(),
    };
    let references: Vec<_> = workloads.iter().map(reference).collect();
    let pairs = references
        .iter()
        .flat_map(|reference| layouts[1..].iter().map(move |layout| (reference, layout)));
    let jobs: Vec<_> = pairs.collect();
    let compared = experiment.each(
        title,
        experiment.program.parallel,
        &jobs,
        |&(reference, layout)| {
            let folder = experiment
                .steps
                .folder("check", (&layout.placed.step, &reference.workload.name));
            let inputs = (
                &layouts[0].linked.digest,
                &layout.linked.digest,
                experiment.inputs_of(reference.workload),
            );
            experiment
                .steps
                .once(&folder, inputs, || reference.compare(layout))
        },
    )?;
    let mut in_part = HashSet::new();
    for ((reference, _), comparisons) in jobs.iter().zip(compared) {
        if comparisons
            .iter()
            .any(|comparison| comparison.allowed == Likeness::Different)
        {
            in_part.insert(&reference.workload.name);
        }
        let caveats = comparisons
            .iter()
            .filter_map(|comparison| caveat(reference.workload, comparison));
        caveats.for_each(|caveat| experiment.note(caveat));
    }
    Ok(in_part.len())
}

/// A check that passes with no binary at all proves nothing.
fn require_use_of_binary(check: &Workload, input: &Placed) -> Result<()> {
    let absent = Subject {
        binary: &input.step.join("absent"),
        ..input.subject()
    };
    ensure!(
        Behaviour::observe(check, absent).is_err(),
        "the check `{}` passes even without the binary; its driver must run $LAYOUTLAB_BINARY, and fail if that does",
        check.name
    );
    Ok(())
}

/// Layouts are held against `input`, and this holds `input` against what the user built.
pub(super) fn compare_with_build(experiment: &Experiment, baseline: &Baseline) -> Result<()> {
    let (program, placed) = (&experiment.program, &baseline.placed);
    let built = Subject {
        binary: &placed.original,
        ..placed.subject()
    };
    let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
    let compared = experiment.each("Running the workloads", program.parallel, &workloads, |workload| {
        let folder = experiment.steps.folder("built", &workload.name);
        experiment.steps.once(&folder, (&baseline.link_digest, experiment.inputs_of(workload)), || {
            let expected = Behaviour::observe(workload, built)?;
            let seen = Behaviour::observe(workload, placed.subject()).context(
                "the built binary works, but a replay of its link does not; perhaps the build changes it after linking",
            )?;
            expected.compare(&seen, workload, built, placed.subject())
        })
    })?;
    for (workload, comparisons) in workloads.iter().zip(compared) {
        // Only a note: a backtrace differs harmlessly, for want of debug sections.
        for Comparison { output, .. } in comparisons.into_iter().filter(Comparison::fails) {
            experiment.note(format!("The {output} of workload `{}` differs between the built binary and its relinked `input`.", workload.name));
        }
    }
    Ok(())
}

impl Reference<'_> {
    fn behaviour(&self) -> Result<&Behaviour> {
        let observe = || {
            Behaviour::observe(self.workload, self.input.placed.subject())
                .map_err(|error| output::describe(&error))
        };
        self.behaviour
            .get_or_init(observe)
            .as_ref()
            .map_err(|why| anyhow!("{why}"))
    }

    fn compare(&self, layout: &Layout) -> Result<Vec<Comparison>> {
        let (workload, input) = (self.workload, self.input);
        // The copy's turn comes first and serves to observe the baseline, while other layouts run.
        if layout.linked.digest == input.linked.digest {
            return self.behaviour().map(|_| Vec::new());
        }
        let seen = Behaviour::observe(workload, layout.placed.subject());
        let expected = self.behaviour()?;
        let seen = seen.with_context(|| {
            format!("the layout {} does not behave like the input", layout.name)
        })?;
        let comparisons = expected.compare(
            &seen,
            workload,
            input.placed.subject(),
            layout.placed.subject(),
        )?;
        if let Some(failure) = comparisons.iter().find(|comparison| comparison.fails()) {
            bail!(
                "the layout {} changes the {} of workload `{}`, so the program depends on where its \
                 functions or its file lie; compare {} with {}",
                layout.name,
                failure.output,
                workload.name,
                layout.placed.path.display(),
                input.placed.path.display(),
            );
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
