//! A walk told step by step.

use crate::llvm::Constant;
use crate::program::Program;
use crate::site::Site;
use crate::walk::{Scratch, Visit, walk};
use crate::{Cost, Feature, Features, Refusal};

/// How one call came by its features. The changes of all steps add up to the result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The call, then each visited instruction in the order of the walk, then the closing sums.
    pub steps: Vec<Step>,
    /// What [`Analysis::cost`](crate::Analysis::cost) gives.
    pub result: Result<Cost, Refusal>,
}

/// One step of an [`Explanation`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The position among the callee's instructions; `None` for the first and the last step.
    pub position: Option<usize>,
    /// The instruction as in a `.ll` file, on one line.
    pub text: String,
    /// The rule that applied.
    pub rule: String,
    /// The constant that the instruction is known to give.
    pub constant: Option<String>,
    /// Each feature that moved, and by how much.
    pub changes: Vec<(Feature, i32)>,
    /// What it adds to the scalar cost.
    pub cost: i32,
}

pub(crate) fn explain<'m>(
    program: &mut Program<'m>,
    site: &Site<'m>,
    scratch: &mut Scratch<'m>,
) -> Explanation {
    let mut records = Vec::new();
    let walked = walk(
        program,
        &site.body,
        &site.pattern,
        scratch,
        Some(&mut records),
    );
    let result = walked.and_then(|walked| site.conclude(program, &walked));

    let mut so_far = (Features::default(), 0);
    let mut step = |text: String, rule: String, features: Features, cost: i32| {
        let (before, cost_before) = std::mem::replace(&mut so_far, (features, cost));
        let changes = features
            .iter()
            .map(|(feature, value)| (feature, value.wrapping_sub(before[feature])))
            .filter(|&(_, change)| change != 0)
            .collect();
        Step {
            position: None,
            text,
            rule,
            constant: None,
            changes,
            cost: cost.wrapping_sub(cost_before),
        }
    };
    let mut steps = vec![step(
        one_line(&site.call.print()),
        "the call".into(),
        site.features,
        site.pattern.starting_cost,
    )];
    let texts = instruction_texts(&site.body.function.print());
    for record in records {
        let rule = match record.visit {
            Ok(Visit::Free(rule)) => format!("free: {rule}"),
            Ok(Visit::Charged(rule)) => format!("charged: {rule}"),
            Err(refusal) => format!("refused: {refusal}"),
        };
        let position = record.position as usize;
        let text = texts.get(position).cloned().unwrap_or_default();
        steps.push(Step {
            position: Some(position),
            constant: record
                .constant
                .map(|id| constant_text(program.constants.get(id))),
            ..step(
                text,
                rule,
                site.with_own(&record.totals.features),
                record.totals.cost,
            )
        });
    }
    if let Ok(cost) = result {
        steps.push(step(
            String::new(),
            "after the walk".into(),
            cost.features,
            cost.estimate,
        ));
    }
    Explanation { steps, result }
}

/// Printing a global would give its whole definition.
fn constant_text(constant: Constant) -> String {
    match constant.as_global() {
        Some(global) => format!("ptr @{}", global.name().escape_ascii()),
        None => constant.print(),
    }
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Cuts a printed function up, since printing each instruction alone takes quadratic time.
/// An instruction is indented by two spaces, and its further lines by more.
fn instruction_texts(function: &str) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    for line in function.lines().filter_map(|line| line.strip_prefix("  ")) {
        match texts.last_mut() {
            _ if line.trim_start().starts_with("#dbg_") => {}
            Some(last) if line.starts_with([' ', ']']) => last.extend([" ", line.trim_start()]),
            _ => texts.push(line.to_owned()),
        }
    }
    texts
}
