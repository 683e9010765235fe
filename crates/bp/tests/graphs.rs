//! Properties of `order`, and the checker on cases worked out on paper.

mod support;

use bp::check::{self, NotAPermutation};
use bp::{Config, Error, Graph};
use proptest::collection::vec;
use proptest::prelude::*;
use support::inputs::{self, graph_of};

fn order(graph: &Graph) -> Vec<u32> {
    bp::order(graph, &Config::default())
}

fn lists() -> impl Strategy<Value = Vec<Vec<u32>>> {
    vec(vec(0..24_u32, 0..8), 0..80)
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn any_graph_gives_a_permutation(
        lists in lists(),
        weights in vec(prop_oneof![Just(0.0), Just(5e-324), Just(f64::MAX), 0.0..9.0], 0..24),
        seed: u64,
        max_rounds in 0..50_u32,
        max_depth in 0..12_u32,
    ) {
        let mut graph = graph_of(lists);
        for (label, weight) in (0..).zip(weights) {
            graph.set_weight(label, weight)?;
        }
        let mut config = Config::default();
        (config.seed, config.max_rounds, config.max_depth) = (seed, max_rounds, max_depth);
        check::permutation(graph.len(), &bp::order(&graph, &config))?;
    }

    #[test]
    fn repeats_and_the_values_of_labels_do_not_matter(lists in lists()) {
        let noisy = lists.iter().map(|list| list.iter().chain(list).map(|l| u32::MAX - 99 + l * 4));
        prop_assert_eq!(order(&graph_of(noisy)), order(&graph_of(lists.clone())));
    }

    #[test]
    fn a_weight_of_two_is_a_utility_given_twice(lists in lists()) {
        let twin = |list: &Vec<u32>| list.contains(&23).then_some(24);
        let twice = graph_of(lists.iter().map(|list| list.iter().copied().chain(twin(list))));
        let mut weighted = graph_of(lists);
        weighted.set_weight(23, 2.0)?;
        prop_assert_eq!(order(&weighted), order(&twice));
    }

    #[test]
    fn without_shared_utilities_the_order_stays(items in 0..50_u32) {
        let graph = graph_of((0..items).map(|item| [item, 1000]));
        prop_assert_eq!(order(&graph), Vec::from_iter(0..items));
    }
}

#[test]
fn the_heavier_utilities_win() {
    for heavy in [[0, 1], [2, 3]] {
        // Rows (0, 1) and columns (2, 3) of a grid cannot both be kept together.
        let labels = |item: u32| [item % 2, 2 + item / 2 % 2];
        let mut graph = graph_of((0..16).map(labels));
        heavy
            .iter()
            .for_each(|&label| graph.set_weight(label, 10.0).unwrap());
        let only_heavy = (0..16).map(|item| labels(item).into_iter().filter(|l| heavy.contains(l)));
        assert_eq!(
            check::log_gap_cost(&graph_of(only_heavy), &order(&graph)),
            Ok(0.0)
        );
    }
}

#[test]
fn the_thread_count_changes_nothing_and_the_seed_does() {
    let graph = inputs::clustered_graph(20_000, 1);
    let traces = inputs::modular_traces(8000, 6, 1);
    let contents = inputs::similar_contents(5000, 8, 1);
    let contents = Vec::from_iter(contents.iter().map(Vec::as_slice));
    let orders = |threads, seed| {
        let mut config = Config::default();
        config.seed = seed;
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                [
                    bp::order(&graph, &config),
                    bp::order_for_startup(&[3000; 8000], &traces, &config).unwrap(),
                    bp::order_for_compression(&contents, &config).unwrap(),
                ]
            })
    };
    let alone = orders(1, 5);
    assert!(orders(2, 5) == alone && orders(7, 5) == alone);
    assert!(orders(2, 6)[0] != alone[0]);
}

#[test]
fn bad_weights_are_refused() {
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        let refusal = Graph::new().set_weight(3, weight);
        assert!(matches!(
            refusal,
            Err(Error::UtilityWeight { label: 3, .. })
        ));
    }
}

#[test]
fn the_checker_names_each_fault() {
    assert_eq!(check::permutation(3, &[2, 0, 1]), Ok(()));
    assert_eq!(
        check::permutation(3, &[2, 3, 1]),
        Err(NotAPermutation::Unknown(3))
    );
    assert_eq!(
        check::permutation(3, &[2, 0, 2]),
        Err(NotAPermutation::Repeated(2))
    );
    assert_eq!(
        check::log_gap_cost(&graph_of([[1], [1]]), &[0]),
        Err(NotAPermutation::Missing(1))
    );
}

#[test]
fn the_checker_computes_the_documented_costs() {
    let mut graph = graph_of([vec![5], vec![], vec![], vec![5]]);
    graph.set_weight(5, 2.0).unwrap();
    assert_eq!(
        check::log_gap_cost(&graph, &[0, 1, 2, 3]),
        Ok(2.0 * 3_f64.log2())
    );
    assert_eq!(check::log_gap_cost(&graph, &[1, 0, 3, 2]), Ok(0.0));
    // Two halves of two items, each with one member.
    assert_eq!(
        check::bisection_cost(&graph, &[1, 0, 3, 2]),
        Ok(2.0 * 2.0 * 1.5_f64.log2())
    );
    assert_eq!(check::bisection_cost(&graph, &[0, 3, 1, 2]), Ok(0.0));
}
