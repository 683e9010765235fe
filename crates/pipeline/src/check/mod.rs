//! Runs every workload on every layout, and compares what it does with the baseline.
//!
//! `behaviour` compares two binaries on one workload. `output` is what a run printed or wrote, and
//! `pattern` what several runs have in common.

mod behaviour;
mod output;
mod pattern;

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use host::text::describe;
use host::{Steps, Watcher};
use programs::{Inputs, Program, Workload};

use crate::baseline::{Baseline, Layout};
use crate::placed::Placed;
pub use behaviour::{Behaviour, Comparison, Subject};

pub struct Checker<'a> {
    program: &'a Program,
    baseline: &'a Baseline,
    reference: &'a Layout,
    inputs: &'a Inputs,
    steps: &'a Steps,
    watcher: &'a dyn Watcher,
}

const NOTHING_COMPARED: &str = "No output could be compared, only the exit status: the runs print \
     nothing that stays the same. If they write files, name those with --writes.";

#[derive(Default)]
pub struct Checked {
    pub passed: Vec<String>,
    /// For the closing lines.
    pub caveat: Option<&'static str>,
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
    pub fn check(&self, layouts: &[Layout]) -> Result<Checked> {
        let program = self.program;
        let workloads: Vec<_> = program.train.iter().chain(&program.test).collect();
        let (compared, in_part) =
            self.compare_all("Comparing each layout's output", &workloads, layouts)?;
        let mut checked = Checked::default();
        if compared > 0 {
            let mut text = format!("same output on {compared} of {} workloads", workloads.len());
            if in_part > 0 {
                text += &format!(", apart from the lines that vary by themselves in {in_part}");
            }
            checked.passed.push(text);
        }
        if compared < workloads.len() {
            let which = if compared > 0 {
                "the rest"
            } else {
                "every workload"
            };
            checked.passed.push(format!("same exit status on {which}"));
        }
        let proof = &self.baseline.proof;
        (checked.passed).extend(proof.check(
            program,
            layouts,
            self.inputs,
            self.steps,
            self.watcher,
        )?);
        for check in &program.checks {
            require_use_of_binary(check, &self.baseline.input)?;
            self.compare_all(&format!("Checking `{}`", check.name), &[check], layouts)?;
            checked.passed.push(check.name.clone());
        }
        let is_blind = compared == 0 && !workloads.is_empty() && program.checks.is_empty();
        checked.caveat = is_blind.then_some(NOTHING_COMPARED);
        Ok(checked)
    }

    /// Holds `input` against what the user built. A difference is only noted: a backtrace differs
    /// harmlessly, for want of debug sections.
    pub fn check_input(&self) -> Result<()> {
        let (program, input) = (self.program, subject(&self.baseline.input));
        let built = subject(&self.baseline.built);
        let compare = |workload: &&Workload| {
            let folder = self.steps.folder("built", &workload.name);
            let inputs = (
                &self.baseline.link_digest,
                self.inputs.of(workload),
                &self.steps.own_code,
            );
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
            for Comparison {
                output, difference, ..
            } in comparisons
            {
                difference.inspect(|difference| self.watcher.note(&format!(
                    "The {output} of workload `{name}` differs between the built binary and its relinked `input`: {difference}."
                )));
            }
        }
        Ok(())
    }

    /// Returns how many workloads had any line to compare, and how many of those also had lines that vary.
    fn compare_all(
        &self,
        title: &str,
        workloads: &[&Workload],
        layouts: &[Layout],
    ) -> Result<(usize, usize)> {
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
            let inputs = (
                &input.digest,
                &layout.digest,
                self.inputs.of(workload),
                &self.steps.own_code,
            );
            self.steps
                .once(&folder, inputs, || reference.compare(layout))
        };
        let compared = self
            .watcher
            .each(title, self.program.parallel, &jobs, compare)?;
        let (mut by_workload, mut caveats) = (BTreeMap::new(), HashSet::new());
        for ((Reference { workload, .. }, layout), comparisons) in jobs.iter().zip(compared) {
            let (has_lines, varies) = by_workload.entry(&workload.name).or_insert((true, false));
            *has_lines &= comparisons.iter().any(|it| it.compared_lines > 0);
            *varies |= comparisons.iter().any(|it| it.varying_lines > 0);
            for comparison in &comparisons {
                let Comparison {
                    output, accident, ..
                } = comparison;
                let subject = format!("The {output} of workload `{}`", workload.name);
                if let Some(caveat) = caveat(comparison).filter(|_| caveats.insert(subject.clone()))
                {
                    self.watcher
                        .note(&format!("{subject} varies from run to run, so {caveat}."));
                }
                if let Some(accident) = accident {
                    self.watcher.note(&format!(
                        "{subject} differed with {}, but not again, so that is taken for chance: {accident}.",
                        layout.name
                    ));
                }
            }
        }
        let compared = Vec::from_iter(
            by_workload
                .into_values()
                .filter(|&(has_lines, _)| has_lines),
        );
        Ok((
            compared.len(),
            compared.iter().filter(|&&(_, varies)| varies).count(),
        ))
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
    // In a layout's shape, so that a swap takes the build's files away too.
    let nowhere = Placed::new(&input.placed.originals, input.folder().join("absent"));
    let absent = Subject {
        binary: &nowhere.files[0],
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
            let (behaviour, input) = (self.behaviour()?, subject(input));
            return behaviour.compare(behaviour, workload, input, input);
        }
        let (seen, expected) = thread::scope(|scope| {
            if self.has_a_spare_core {
                scope.spawn(|| self.behaviour().is_ok());
            }
            (
                Behaviour::observe_patiently(workload, subject(layout)),
                self.behaviour(),
            )
        });
        let expected = expected?;
        let (seen, accident) = seen.with_context(|| {
            Failed(format!(
                "the layout {} does not behave like {}",
                layout.name, input.name
            ))
        })?;
        let mut comparisons = expected.compare(&seen, workload, subject(input), subject(layout))?;
        if let Some((output, difference)) = comparisons
            .iter()
            .find_map(|it| Some((&it.output, it.difference.as_ref()?)))
        {
            bail!(Failed(format!(
                "the layout {} changes the {output} of workload `{}`: {difference}. So the program depends \
                 on where its functions or its file lie; compare {} with {}",
                layout.name,
                workload.name,
                layout.path().display(),
                input.path().display(),
            )));
        }
        comparisons.extend(accident.map(|accident| Comparison {
            output: "outcome".into(),
            accident: Some(accident),
            ..Comparison::default()
        }));
        Ok(comparisons)
    }
}

fn caveat(comparison: &Comparison) -> Option<String> {
    let order = if comparison.in_any_order {
        ", and the rest in any order"
    } else {
        ""
    };
    Some(match comparison.varying_lines {
        0 if comparison.in_any_order => "its lines were compared in any order".into(),
        0 => return None,
        _ if comparison.compared_lines == 0 => "it could not be compared".into(),
        count => {
            format!("{count} of its lines were compared without their numbers or not at all{order}")
        }
    })
}
