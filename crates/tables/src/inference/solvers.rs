//! `flowinfer` beside LLVM's profi, on the same problems: equal cost, and time.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use flowinfer::Config;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::methods::{Asked, LLVM, OURS};
use super::profi::{self, Question};
use super::truth::Counts;
use super::{COMPARED, EQUAL_COST, INPUT, SIZE, Subject, TIME, TIME_EACH, WHOLE};

#[derive(Serialize, Deserialize)]
struct Compared {
    equal: usize,
    /// For each function, its blocks, and the milliseconds of LLVM and of ours.
    times: Vec<(usize, [f64; 2])>,
}

pub(super) fn compare(subject: &Subject, seed: u64) -> Result<()> {
    let Subject { lab, name, .. } = *subject;
    let step = format!("timing the solvers on {name}");
    let Compared { equal, times } = lab.step(&step, (subject.digest, subject.oracle), |_| {
        let noisy = noisy_counts(subject, seed);
        let questions = Asked::new(&subject.truth.functions, &noisy, Some(0)).questions;
        Ok(Compared {
            equal: count_equal_costs(subject, &questions)?,
            times: times(subject, &questions)?,
        })
    })?;
    lab.at(name, WHOLE, INPUT)
        .add(COMPARED, times.len() as f64)
        .add(EQUAL_COST, equal as f64);
    for (solver, method) in [LLVM, OURS].into_iter().enumerate() {
        let mut by_size = BTreeMap::<_, Vec<f64>>::new();
        for (blocks, times) in &times {
            let class = by_size.entry(blocks.next_power_of_two());
            class.or_default().push(times[solver]);
        }
        lab.at(name, WHOLE, method)
            .add(TIME, by_size.values().flatten().sum::<f64>());
        for (blocks, times) in by_size {
            let mean = times.iter().sum::<f64>() / times.len() as f64;
            lab.at(name, &format!("{blocks} blocks"), method)
                .add(SIZE, blocks as f64)
                .add(TIME_EACH, mean);
        }
    }
    Ok(())
}

/// Samples miss most functions. So that every one that ran is compared, these are the exact counts,
/// each times a factor between 1/2 and 2.
fn noisy_counts(subject: &Subject, seed: u64) -> Vec<Counts> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut noisy: Vec<_> = (subject.truth.functions.iter())
        .map(|function| function.exact.clone())
        .collect();
    for runs in noisy.iter_mut().flat_map(|counts| &mut counts.blocks) {
        *runs *= random.random_range(-1.0..1.0_f64).exp2();
    }
    noisy
}

/// Joining components may raise the cost, by an amount that depends on ties, so it is off.
fn count_equal_costs(subject: &Subject, questions: &[Question]) -> Result<usize> {
    let switches = ["--no-even", "--no-join", "--no-rebalance"];
    let mut config = Config::llvm();
    config.join_components = false;
    let mut equal = 0;
    for (question, theirs) in
        (questions.iter()).zip(profi::answers(subject.oracle, &switches, questions)?)
    {
        let problem = question.problem()?;
        let ours = flowinfer::objective(&problem, &flowinfer::solve(&problem, &config)?)?;
        equal += usize::from(flowinfer::objective(&problem, &theirs.flow) == Ok(ours));
    }
    Ok(equal)
}

fn times(subject: &Subject, questions: &[Question]) -> Result<Vec<(usize, [f64; 2])>> {
    let answers = profi::answers(subject.oracle, &[], questions)?;
    let time = |(question, theirs): (&Question, profi::Answer)| {
        let start = Instant::now();
        question.solve(&Config::llvm())?;
        let ours = start.elapsed().as_secs_f64() * 1e3;
        Ok((
            question.function.graph.blocks(),
            [theirs.milliseconds, ours],
        ))
    };
    questions.iter().zip(answers).map(time).collect()
}
