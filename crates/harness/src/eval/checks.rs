//! Runs every workload on every layout, and compares what it does with the baseline.

use anyhow::{Result, bail};
use report::Check;

use super::Experiment;
use super::layouts::Layout;
use crate::behaviour::{Behaviour, Comparison, Likeness, Subject};
use crate::program::Workload;

pub(super) fn compare_behaviour(experiment: &Experiment, layouts: &[Layout]) -> Result<()> {
    let program = &experiment.program;
    let (input, others) = layouts
        .split_first()
        .expect("the baseline is always linked");
    let mut loosened = Vec::new();
    for (title, workloads) in [(
        "Comparing each layout's output".to_owned(),
        program.train.iter().chain(&program.test).collect(),
    )]
    .into_iter()
    .chain(
        program
            .checks
            .iter()
            .map(|check| (format!("Checking `{}`", check.name), vec![check])),
    ) {
        let references: Vec<(&Workload, _)> = workloads
            .into_iter()
            .map(|w| (w, Reference::default()))
            .collect();
        let jobs: Vec<_> = others
            .iter()
            .flat_map(|layout| references.iter().map(move |r| (layout, r)))
            .collect();
        loosened.extend(experiment.each(
            &title,
            program.parallel,
            &jobs,
            |(layout, (workload, reference))| {
                let comparisons = compare(experiment, workload, input, reference, layout)?;
                Ok(comparisons
                    .iter()
                    .filter_map(|comparison| caveat(workload, comparison))
                    .collect::<Vec<_>>())
            },
        )?);
    }
    loosened
        .into_iter()
        .flatten()
        .for_each(|caveat| experiment.note(caveat));

    let workloads = program.train.len() + program.test.len();
    let mut passed = vec![format!("same behaviour on {workloads} workloads")];
    passed.extend(program.checks.iter().map(|check| check.name.clone()));
    let check = |layout: &Layout| Check {
        strategy: layout.name.clone(),
        applied: layout.linked.applied,
        passed: passed.clone(),
    };
    experiment.info().checks = others.iter().map(check).collect();
    Ok(())
}

/// The baseline's behaviour, observed when first needed.
type Reference = std::sync::OnceLock<Result<Behaviour, String>>;

fn compare(
    experiment: &Experiment,
    workload: &Workload,
    input: &Layout,
    reference: &Reference,
    layout: &Layout,
) -> Result<Vec<Comparison>> {
    fn subject(layout: &Layout) -> Subject<'_> {
        Subject {
            binary: &layout.placed.path,
            own_path: &layout.placed.step,
        }
    }
    let folder = experiment
        .steps
        .folder("check", (&layout.placed.step, &workload.name));
    let inputs = (
        &input.linked.digest,
        &layout.linked.digest,
        experiment.inputs_of(workload),
    );
    experiment.steps.once(&folder, inputs, || {
        let observe = || Behaviour::observe(workload, subject(input)).map_err(|error| crate::output::describe(&error));
        let expected = reference.get_or_init(observe).as_ref().map_err(|why| anyhow::anyhow!("{why}"))?;
        let comparisons = expected
            .compare(workload, subject(input), subject(layout))
            .map_err(|error| error.context(format!("the layout {} does not behave like the input", layout.name)))?;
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
    })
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
