//! Both solvers against `opt-22 -use-iterative-bfi-inference`.

mod support;

use std::fmt::Write;
use std::process::Command;

use support::ask::{file_of, printed_by};
use support::graphs::{tangle, twin_loops};
use support::{Case, error};

/// The same graph with weights that add up to 2^31 in each block, which LLVM need not round.
fn in_llvms_precision(case: Case) -> Case {
    let whole = f64::from(1u32 << 31);
    let probabilities = bfi::probabilities(&case.graph, &case.weights).unwrap();
    let mut weights: Vec<f64> = probabilities
        .iter()
        .map(|share| (share * whole).floor())
        .collect();
    for mut edges in (0..case.graph.blocks()).map(|block| case.graph.out_edges(block)) {
        if let Some(first) = edges.next() {
            weights[first] = whole - edges.map(|edge| weights[edge]).sum::<f64>();
        }
    }
    Case { weights, ..case }
}

fn write_function(
    ir: &mut String,
    name: usize,
    Case { graph, weights }: &Case,
) -> std::fmt::Result {
    writeln!(
        ir,
        "define void @f{name}(i32 %x) !prof !{{!\"function_entry_count\", i64 9}} {{"
    )?;
    for block in 0..graph.blocks() {
        let mut targets = graph.successors(block);
        let Some(default) = targets.next() else {
            writeln!(ir, "b{block}: ret void")?;
            continue;
        };
        write!(ir, "b{block}: switch i32 %x, label %b{default} [")?;
        targets
            .enumerate()
            .try_for_each(|(case, to)| write!(ir, " i32 {case}, label %b{to}"))?;
        write!(ir, " ], !prof !{{!\"branch_weights\"")?;
        graph
            .out_edges(block)
            .try_for_each(|edge| write!(ir, ", i32 {}", weights[edge]))?;
        writeln!(ir, "}}")?;
    }
    writeln!(ir, "}}")
}

/// Visits per call, and whether `opt` iterated, which it does only on irreducible graphs.
fn ask_opt(cases: &[Case]) -> Vec<(Vec<f64>, bool)> {
    let mut ir = String::new();
    for (name, case) in cases.iter().enumerate() {
        write_function(&mut ir, name, case).unwrap();
    }
    let flags = [
        "-passes=print<block-freq>",
        "-use-iterative-bfi-inference",
        "-disable-output",
    ];
    let printed = printed_by(Command::new("opt-22").args(flags).stdin(file_of(&ir)));
    let answer = |function: &str| {
        let integer = |rest: &str| rest.split(',').next().unwrap().parse::<f64>().unwrap();
        let integers: Vec<f64> = function.split("int = ").skip(1).map(integer).collect();
        let visits = integers
            .iter()
            .map(|integer| integer / integers[0])
            .collect();
        (visits, !function.contains("b0: float = 1.0,"))
    };
    let answers: Vec<_> = printed
        .split("block-frequency-info:")
        .skip(1)
        .map(answer)
        .collect();
    assert_eq!(answers.len(), cases.len());
    answers
}

#[test]
fn both_solvers_agree_with_opt_wherever_it_converges() {
    let case = |seed: usize| {
        in_llvms_precision(tangle(
            5 + seed % 30,
            5,
            1.0 + (seed % 4) as f64,
            seed as u64,
        ))
    };
    let cases: Vec<Case> = (0..200).map(case).collect();
    let (mut irreducible, mut compared) = (0, 0);
    for (case, (llvm, has_iterated)) in cases.iter().zip(ask_opt(&cases)) {
        irreducible += usize::from(has_iterated);
        // `opt` does not say whether it converged, so the checker decides.
        if bfi::check(&case.graph, &case.weights, &llvm, 1e-8).is_ok() {
            assert!(error(&llvm, &case.direct()) < 1e-6);
            let iterated = case.iterate();
            assert!(iterated.converged && error(&llvm, &iterated.frequencies) < 1e-6);
            compared += usize::from(has_iterated);
        }
    }
    assert!(
        compared >= 50 && 2 * compared > irreducible,
        "{compared} of {irreducible}"
    );
}

#[test]
fn where_opt_is_silently_wrong_ours_is_right_or_says_so() {
    let case = [in_llvms_precision(twin_loops(9999.0))];
    let exact = case[0].exact();
    assert!(error(&ask_opt(&case)[0].0, &exact) > 0.25);
    assert!(error(&case[0].direct(), &exact) < 1e-15);
    assert!(!case[0].iterate().converged);
}
