//! Runs every workload on every layout, and compares what it does with the baseline.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use report::Check;

use super::Experiment;
use super::layouts::Layout;
use crate::behaviour::{Behaviour, Comparison, Likeness, Subject};
use crate::output;
use crate::program::Workload;

pub(super) fn compare_behaviour(experiment: &Experiment, layouts: &[Layout]) -> Result<()> {
    let program = &experiment.program;
    let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
    compare_all(
        experiment,
        "Comparing each layout's output",
        &workloads,
        layouts,
    )?;
    let mut passed = vec![format!("same behaviour on {} workloads", workloads.len())];
    for check in &program.checks {
        compare_all(
            experiment,
            &format!("Checking `{}`", check.name),
            &[check],
            layouts,
        )?;
        passed.push(check.name.clone());
    }
    let check = |layout: &Layout| Check {
        strategy: layout.name.clone(),
        applied: layout.linked.applied,
        passed: passed.clone(),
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

fn compare_all(
    experiment: &Experiment,
    title: &str,
    workloads: &[&Workload],
    layouts: &[Layout],
) -> Result<()> {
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
    for ((reference, _), comparisons) in jobs.iter().zip(compared) {
        let caveats = comparisons
            .iter()
            .filter_map(|comparison| caveat(reference.workload, comparison));
        caveats.for_each(|caveat| experiment.note(caveat));
    }
    Ok(())
}

impl Reference<'_> {
    fn behaviour(&self) -> Result<&Behaviour> {
        let observe = || {
            Behaviour::observe(self.workload, subject(self.input))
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
        let seen = Behaviour::observe(workload, subject(layout));
        let expected = self.behaviour()?;
        let seen = seen.with_context(|| {
            format!("the layout {} does not behave like the input", layout.name)
        })?;
        let comparisons = expected.compare(&seen, workload, subject(input), subject(layout))?;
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

fn subject(layout: &Layout) -> Subject<'_> {
    Subject {
        binary: &layout.placed.path,
        own_path: &layout.placed.step,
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
