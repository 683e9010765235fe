//! With LLVM's costs, the least objective is that of `llvm::applyFlowInference`.

mod support;

use flowinfer::{Config, Costs, check_optimality, objective, solve};
use rand::Rng;
use support::graphs::{Family, Sampled, rng};
use support::{compiled, oracle, steps};

/// Without joining, which is a heuristic in both, and LLVM's rebalancing, which ignores costs.
fn assert_same_objective(cases: &[Sampled]) {
    for (case, llvm) in cases
        .iter()
        .zip(oracle::profi(cases, &steps(true, false, false)))
    {
        let problem = case.problem(Costs::Llvm);
        assert_eq!(check_optimality(&problem, &llvm.flow), Ok(()), "{case:?}");
        for config in [steps(false, false, false), steps(true, false, true)] {
            let ours = solve(&problem, &config).unwrap();
            assert_eq!(
                objective(&problem, &ours),
                objective(&problem, &llvm.flow),
                "{case:?}"
            );
        }
    }
}

#[test]
fn on_seeded_graphs() {
    let mut cases = Vec::new();
    for (seed, family) in (0..1100).zip(Family::ALL.into_iter().cycle()) {
        let rng = &mut rng(seed);
        let blocks = rng.random_range(4..if seed < 22 { 300 } else { 30 });
        let most = [5, 1000, 1_000_000_000][seed as usize % 3];
        let mut case = Sampled::at_random(family.graph(blocks, rng), most, rng);
        // LLVM reports what it took from a block as trips round the block's own unlikely loop.
        let edges =
            (0..case.graph.edges()).filter(|&e| case.graph.source(e) != case.graph.target(e));
        case.unlikely = edges.filter(|_| rng.random_bool(0.03)).collect();
        cases.push(case);
    }
    cases.retain(oracle::is_worked_on);
    assert!(cases.len() > 1000);
    assert_same_objective(&cases);
}

#[test]
fn on_compiled_functions() {
    let functions = compiled::functions();
    assert!(functions.len() > 100);
    assert!(functions.iter().any(|case| case.graph.blocks() > 30));
    assert_same_objective(&functions);

    // With all steps on, the whole costs no more than LLVM's.
    let (mut ours, mut theirs) = (0, 0);
    for (case, llvm) in functions
        .iter()
        .zip(oracle::profi(&functions, &Config::llvm()))
    {
        let problem = case.problem(Costs::Llvm);
        ours += objective(&problem, &solve(&problem, &Config::llvm()).unwrap()).unwrap();
        theirs += objective(&problem, &llvm.flow).unwrap();
    }
    assert!(ours <= theirs, "{ours} > {theirs}");
}
