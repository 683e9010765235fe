//! What holds for every method on every graph, and the checker that says so.

mod support;

use c3::{CallGraph, CdsortConfig, FuncId, OrderError, call_score, check_order};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::graphs::{Call, Family, Graph};
use support::indices;

const METHODS: [fn(&CallGraph) -> Vec<FuncId>; 3] = [c3::pettis_hansen, c3::c3, |graph| {
    c3::cdsort(graph, &CdsortConfig::default())
}];

fn amount() -> impl Strategy<Value = u64> {
    prop_oneof![0..3u64, 0..5000u64, any::<u64>(), Just(u64::MAX)]
}

fn extreme_graph() -> impl Strategy<Value = Graph> {
    use proptest::collection::vec;
    (1..24usize).prop_flat_map(|n| {
        let call = (0..n, 0..n, amount(), proptest::option::of(amount())).prop_map(
            |(caller, callee, count, offset)| Call {
                caller,
                callee,
                count,
                offset,
            },
        );
        (vec(amount(), n), vec(call, 0..60)).prop_map(|(sizes, calls)| Graph { sizes, calls })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_sizes_and_counts_give_an_order_of_mentioned_functions(graph in extreme_graph()) {
        let built = graph.build();
        for method in METHODS {
            let order = method(&built);
            prop_assert_eq!(check_order(&built, &order), Ok(()));
            prop_assert!(call_score(&built, &order, &CdsortConfig::default())?.is_finite());
            for f in indices(&order) {
                let called = graph.calls.iter().any(|call| f == call.caller || f == call.callee);
                prop_assert!(called);
            }
        }
    }

    #[test]
    fn any_parameters_give_an_order(
        graph in extreme_graph(),
        integers in proptest::array::uniform3(prop_oneof![0..4u32, Just(u32::MAX)]),
        reals in proptest::array::uniform2(proptest::num::f64::ANY),
    ) {
        let mut config = CdsortConfig::default();
        [config.cache_entries, config.cache_entry_bytes, config.max_chain_len] = integers;
        [config.distance_power, config.frequency_scale] = reals;
        let graph = graph.build();
        prop_assert_eq!(check_order(&graph, &c3::cdsort(&graph, &config)), Ok(()));
    }

    #[test]
    fn the_sequence_of_functions_does_not_matter(graph in extreme_graph()) {
        let mirror = |f| graph.sizes.len() - 1 - f;
        let mut mirrored = graph.clone();
        mirrored.sizes.reverse();
        for call in &mut mirrored.calls {
            (call.caller, call.callee) = (mirror(call.caller), mirror(call.callee));
        }
        for method in METHODS {
            let expected: Vec<_> = method(&graph.build()).iter().map(|id| mirror(id.index())).collect();
            prop_assert_eq!(indices(&method(&mirrored.build())), expected);
        }
    }

    #[test]
    fn a_repeat_counts_as_part_of_the_first_call(graph in extreme_graph()) {
        let mut split = graph.clone();
        for (index, call) in graph.calls.iter().enumerate() {
            split.calls[index].count = call.count / 3;
            split.calls.push(Call { count: call.count - call.count / 3, ..*call });
        }
        for method in METHODS {
            prop_assert_eq!(method(&split.build()), method(&graph.build()));
        }
    }
}

#[test]
fn an_empty_graph_has_an_empty_order() {
    for method in METHODS {
        assert_eq!(method(&CallGraph::new()), []);
    }
}

#[test]
fn every_method_beats_the_input_order() {
    let graph = Family::Program.graph(2000, 0).build();
    let score = |order: &[FuncId]| call_score(&graph, order, &CdsortConfig::default()).unwrap();
    for method in METHODS {
        assert!(score(&method(&graph)) > 1.2 * score(&[]));
    }
}

/// Recursion would overflow the stack here, and a quadratic step would not finish.
#[test]
fn a_hundred_thousand_callers_callees_or_levels_are_ordered() {
    // A hub costs time in proportion to the chain limit, so a low one keeps the test quick.
    let mut config = CdsortConfig::default();
    config.max_chain_len = 8;
    for family in [Family::ManyCallers, Family::ManyCallees, Family::Path] {
        let graph = family.graph(100_001, 0).build();
        for order in [
            c3::pettis_hansen(&graph),
            c3::c3(&graph),
            c3::cdsort(&graph, &config),
        ] {
            assert_eq!(check_order(&graph, &order), Ok(()), "{family:?}");
        }
    }
}

#[test]
fn the_checker_names_each_fault() {
    let graph = Graph::new(&[8; 4], &[(0, 1, 5), (0, 3, 0), (2, 2, 1)]).build();
    let ids: Vec<_> = Graph::new(&[8; 5], &[]).build().ids().collect();
    let [a, b, c, _, foreign] = ids.try_into().unwrap();
    assert_eq!(check_order(&graph, &[c, b, a]), Ok(()));
    assert_eq!(check_order(&graph, &[a, c]), Err(OrderError::Missing(b)));
    assert_eq!(check_order(&graph, &[a, b]), Err(OrderError::Missing(c)));
    assert_eq!(
        check_order(&graph, &[a, b, c, a]),
        Err(OrderError::Repeated(a))
    );
    assert_eq!(
        check_order(&graph, &[a, b, c, foreign]),
        Err(OrderError::Unknown(foreign))
    );
}

#[test]
fn the_score_measures_from_the_call_to_the_start_of_its_target() {
    let graph = Graph::new(&[32, 65], &[(0, 1, 6), (1, 1, 99)]).build();
    let ids: Vec<_> = graph.ids().collect();
    let score = |order: &[FuncId]| call_score(&graph, order, &CdsortConfig::default()).unwrap();
    // 16 bytes forwards, or 81 backwards: their fourth roots are 2 and 3.
    assert!((score(&ids) - 3.0).abs() < 1e-12);
    assert!((score(&ids[1..]) - 2.0).abs() < 1e-12);
}
