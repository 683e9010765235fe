//! Both solvers against rational arithmetic, and the rules for odd graphs.

mod support;

use bfi::{CheckError, Error};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::graphs::{lua_interpreter, nest, tangle, twin_loops};
use support::{Case, error};

/// Any shape at all, with weights drawn from `weight`.
fn any_edges(weight: BoxedStrategy<f64>) -> impl Strategy<Value = Vec<(usize, usize, f64)>> {
    (1..12usize)
        .prop_flat_map(move |n| prop::collection::vec((0..n, 0..n, weight.clone()), 0..3 * n))
}

fn counts() -> BoxedStrategy<f64> {
    prop_oneof![
        Just(0.0),
        Just(1.0),
        (0.0..50.0f64).prop_map(|bits| bits.exp2().floor())
    ]
    .boxed()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_direct_solver_is_exact_on_any_graph(edges in any_edges(counts())) {
        let case = Case::new(&edges);
        prop_assert!(error(&case.direct(), &case.exact()) < 1e-14);
        prop_assert_eq!(case.check(&case.direct()), Ok(()));
    }

    #[test]
    fn weights_may_span_the_range_of_f64(edges in any_edges((-1074.0..1023.9f64).prop_map(f64::exp2).boxed())) {
        let case = Case::new(&edges);
        prop_assert!(error(&case.direct(), &case.exact()) < 1e-14);
        prop_assert!(case.iterate().frequencies.iter().all(|visits| visits.is_finite()));
    }

    #[test]
    fn an_iteration_that_says_it_converged_is_right(edges in any_edges((0..1000).prop_map(f64::from).boxed())) {
        let case = Case::new(&edges);
        let iterated = case.iterate();
        prop_assert!(!iterated.converged || error(&iterated.frequencies, &case.exact()) < 1e-4);
    }

    #[test]
    fn the_checker_catches_one_wrong_block(edges in any_edges((0..9).prop_map(f64::from).boxed()), block in 0..12usize) {
        let case = Case::new(&edges);
        let mut visits = case.direct();
        let wrong = &mut visits[block % case.graph.blocks()];
        *wrong = *wrong * 1.001 + 1e-9;
        prop_assert!(case.check(&visits).is_err());
    }
}

#[test]
fn slow_mixing_costs_the_direct_solver_no_digit_and_iteration_owns_up() {
    for k in (1..=15).map(|digits| 10f64.powi(digits) - 1.0) {
        let case = twin_loops(k);
        assert!(error(&case.direct()[1..2], &[1.5 * (k + 1.0)]) < 1e-15);
        assert!(error(&case.direct(), &case.exact()) < 1e-15);
        let iterated = case.iterate();
        assert_eq!(iterated.converged, k < 10.0, "k = {k}: {iterated:?}");
    }
}

#[test]
fn larger_irreducible_graphs_are_exact() {
    let tangles = (0..20).map(|seed| tangle(80, 12, 30.0, seed));
    for case in tangles.chain([lua_interpreter(0.0)]) {
        assert!(error(&case.direct(), &case.exact()) < 1e-13);
    }
}

#[test]
fn iteration_has_nothing_to_repair_in_a_reducible_graph() {
    let case = nest(2, 1000.0);
    let iterated = case.iterate();
    assert!(iterated.converged);
    assert_eq!(iterated.updates, case.graph.blocks());
    assert!(error(&iterated.frequencies, &case.exact()) < 1e-9);
}

#[test]
fn an_endless_loop_makes_4096_trips_and_its_inner_loops_keep_theirs() {
    // 1 → 2 → 1 never ends, since its way out has the weight 0. Block 2 repeats a million times.
    let case = Case::new(&[
        (0, 1, 1.0),
        (0, 3, 3.0),
        (1, 2, 1.0),
        (2, 2, 999_999.0),
        (2, 1, 1.0),
        (2, 3, 0.0),
    ]);
    let expected = [1.0, 1024.0, 1024e6, 0.75];
    assert!(error(&case.direct(), &expected) < 1e-14);
    assert!(error(&case.iterate().frequencies, &expected) < 1e-6);
}

#[test]
fn graphs_that_llvm_never_meets() {
    assert_eq!(Case::new(&[]).direct(), [1.0]);
    assert_eq!(Case::new(&[]).iterate().frequencies, [1.0]);
    assert_eq!(Case::new(&[(0, 0, 1.0)]).direct(), [4096.0]);
    let entry_in_a_loop = Case::new(&[(0, 1, 0.0), (0, 3, 0.0), (1, 0, 1.0), (2, 0, 1.0)]);
    assert_eq!(entry_in_a_loop.direct(), [2.0, 1.0, 0.0, 1.0]);
    assert_eq!(entry_in_a_loop.iterate().frequencies, [2.0, 1.0, 0.0, 1.0]);
}

#[test]
fn errors_name_the_edge_or_the_block() {
    let case = twin_loops(1.0);
    let solve = |weights: &[f64]| bfi::frequencies(&case.graph, weights);
    assert_eq!(
        solve(&[1.0]),
        Err(Error::WeightCount {
            weights: 1,
            edges: 9
        })
    );
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let mut weights = case.weights.clone();
        weights[4] = bad;
        assert!(matches!(
            solve(&weights),
            Err(Error::BadWeight { edge: 4, .. })
        ));
    }
    let mut visits = case.direct();
    visits[0] = f64::NAN;
    assert!(matches!(
        case.check(&visits),
        Err(CheckError::Imbalance { block: 0, .. })
    ));
}
