//! Ext-TSP against LLVM's library, against exhaustive search, and on odd input.

mod support;

use c3::ext_tsp::{self, Error, Jump};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::functions::{Function, ask_llvm};

#[test]
fn the_score_is_llvms_and_our_order_scores_more() {
    for (blocks, count) in [(5, 300), (12, 300), (40, 200), (200, 30), (2000, 2)] {
        let functions: Vec<_> = (0..count)
            .map(|seed| Function::generate(blocks, seed))
            .collect();
        let (mut our_total, mut llvm_total, mut wins, mut losses) = (0.0, 0.0, 0, 0);
        for (function, llvm) in functions.iter().zip(ask_llvm(&functions)) {
            assert!((function.score(&llvm.order) - llvm.score).abs() <= 1e-12 * llvm.score);
            let ours = function.score(&function.order());
            our_total += ours;
            llvm_total += llvm.score;
            wins += usize::from(ours > llvm.score * (1.0 + 1e-9));
            losses += usize::from(ours < llvm.score * (1.0 - 1e-9));
        }
        let ratio = our_total / llvm_total;
        println!("{blocks} blocks: {ratio:.5} of LLVM's score, {wins} wins, {losses} losses");
        assert!(ratio >= 1.0 && wins >= losses);
    }
}

/// The best score of any order that starts with `order[..fixed]`.
fn optimum(function: &Function, order: &mut [usize], fixed: usize) -> f64 {
    let try_next = |next| {
        order.swap(fixed, next);
        let best = optimum(function, order, fixed + 1);
        order.swap(fixed, next);
        best
    };
    let best = (fixed..function.sizes.len()).map(try_next).reduce(f64::max);
    best.unwrap_or_else(|| function.score(order))
}

#[test]
fn small_functions_nearly_always_get_the_optimum() {
    let is_optimal = |&seed: &u64| {
        let function = Function::generate(7, seed);
        let mut order = function.order();
        function.score(&order) >= optimum(&function, &mut order, 1) * (1.0 - 1e-9)
    };
    let optimal = (0..200).filter(is_optimal).count();
    println!("{optimal} of 200 are optimal");
    assert!(optimal >= 190);
}

#[test]
fn a_switch_of_thousands_of_cases_gets_its_heaviest_as_neighbours() {
    let cases = 3000;
    let there_and_back = |case: usize| {
        let count = case as u64;
        [
            Jump {
                from: 0,
                to: case,
                count,
            },
            Jump {
                from: case,
                to: 0,
                count,
            },
        ]
    };
    let jumps: Vec<Jump> = (1..=cases).flat_map(there_and_back).collect();
    let order = ext_tsp::order(&vec![16; cases + 1], &vec![1; cases + 1], &jumps).unwrap();
    assert_eq!(order[..3], [0, cases, cases - 1]);
}

#[test]
fn the_small_cases_of_a_switch_come_before_large_ones_that_are_hardly_heavier() {
    let is_small = |case: usize| case.is_multiple_of(2);
    let sizes = Vec::from_iter((0..=100).map(|case| if is_small(case) { 8 } else { 200 }));
    let to_case = |to| Jump {
        from: 0,
        to,
        count: if is_small(to) { 100 } else { 110 },
    };
    let jumps = Vec::from_iter((1..=100).map(to_case));
    let order = ext_tsp::order(&sizes, &[1; 101], &jumps).unwrap();
    assert!(order[2..=50].iter().all(|&case| is_small(case)));
}

#[test]
fn errors_name_the_jump_or_the_block() {
    let stray = [Jump {
        from: 0,
        to: 2,
        count: 1,
    }];
    assert_eq!(
        ext_tsp::order(&[1, 1], &[1, 1], &stray),
        Err(Error::NoSuchBlock { jump: 0, block: 2 })
    );
    assert_eq!(
        ext_tsp::order(&[1, 1], &[1], &[]),
        Err(Error::Length {
            given: 1,
            blocks: 2
        })
    );
    assert_eq!(
        ext_tsp::score(&[0, 0], &[1, 1], &[]),
        Err(Error::Missing(1))
    );
    assert_eq!(
        ext_tsp::score(&[9, 1], &[1, 1], &[]),
        Err(Error::Missing(0))
    );
    assert_eq!(ext_tsp::order(&[], &[], &[]), Ok(vec![]));
}

fn any_function() -> impl Strategy<Value = (Vec<u64>, Vec<u64>, Vec<Jump>)> {
    let number = || prop_oneof![Just(0), 1..100u64, 1..2000u64, Just(u64::MAX)];
    (1..20usize).prop_flat_map(move |blocks| {
        let jump =
            (0..blocks, 0..blocks, number()).prop_map(|(from, to, count)| Jump { from, to, count });
        let numbers = || prop::collection::vec(number(), blocks);
        (
            numbers(),
            numbers(),
            prop::collection::vec(jump, 0..3 * blocks),
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_function_gets_a_permutation_with_the_entry_first((sizes, counts, jumps) in any_function()) {
        let order = ext_tsp::order(&sizes, &counts, &jumps)?;
        prop_assert_eq!(order[0], 0);
        prop_assert!(ext_tsp::score(&order, &sizes, &jumps)?.is_finite());
    }
}
