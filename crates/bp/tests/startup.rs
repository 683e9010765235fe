//! `order_for_startup`, judged by the page-fault area.

mod support;

use std::collections::{BTreeSet, HashMap, HashSet};

use bp::{Config, Error, Trace};
use proptest::collection::vec;
use proptest::prelude::*;
use support::{inputs, oracle};

const PAGE: u64 = 64 << 10;

fn order(sizes: &[u64], traces: &[Trace]) -> Vec<u32> {
    bp::order_for_startup(sizes, traces, &Config::default()).unwrap()
}

fn trace(weight: f64, items: impl IntoIterator<Item = u32>) -> Trace {
    Trace {
        weight,
        items: Vec::from_iter(items),
    }
}

fn first_touch(traces: &[Trace]) -> Vec<u32> {
    let mut traces = traces.to_vec();
    traces.sort_by_key(|trace| trace.items.len());
    let mut seen = HashSet::new();
    traces
        .into_iter()
        .flat_map(|trace| trace.items)
        .filter(|&item| seen.insert(item))
        .collect()
}

/// The pages touched so far, summed over the steps of all traces.
fn area(sizes: &[u64], order: &[u32], traces: &[Trace]) -> usize {
    let mut end = 0;
    let mut pages_of = HashMap::new();
    for &item in order {
        let start = end;
        end += sizes[item as usize];
        pages_of.insert(item, start / PAGE..end.div_ceil(PAGE));
    }
    let mut area = 0;
    for trace in traces {
        let mut touched = BTreeSet::new();
        for pages in trace.items.iter().filter_map(|item| pages_of.get(item)) {
            touched.extend(pages.clone());
            area += touched.len();
        }
    }
    area
}

fn varied_sizes(items: u64) -> Vec<u64> {
    (0..items).map(|item| 16 << (item * 7 % 9)).collect()
}

fn any_sizes() -> impl Strategy<Value = Vec<u64>> {
    vec(
        prop_oneof![8 => 0..5000_u64, 4 => 0..1_u64 << 20, 1 => Just(u64::MAX)],
        60,
    )
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn exactly_the_traced_items_are_ordered(
        sizes in any_sizes(),
        traces in vec((prop_oneof![Just(0.0), Just(f64::MAX), 0.0..9.0], vec(0..60_u32, 0..50)), 0..6),
    ) {
        let traces = Vec::from_iter(traces.into_iter().map(|(weight, items)| trace(weight, items)));
        let (mut ordered, mut traced) = (order(&sizes, &traces), first_touch(&traces));
        ordered.sort_unstable();
        traced.sort_unstable();
        prop_assert_eq!(ordered, traced);
    }

    #[test]
    fn copies_of_one_trace_give_it_back(
        sizes in any_sizes(),
        items in vec(0..60_u32, 0..90),
        copies in 1..4_usize,
    ) {
        let traces = vec![trace(1.0, items); copies];
        prop_assert_eq!(order(&sizes, &traces), first_touch(&traces));
    }
}

#[test]
fn unseen_runs_touch_fewer_pages_than_under_first_touch_or_llvm() {
    let sizes = varied_sizes(9000);
    for seed in 0..3 {
        let traces = inputs::modular_traces(sizes.len(), 28, seed);
        let (training, unseen) = traces.split_at(8);
        let (items, graph) = inputs::prefix_graph(training);
        let llvms = Vec::from_iter(
            oracle::llvm_order(&graph)
                .order
                .iter()
                .map(|&i| items[i as usize]),
        );
        let [ours, simple, llvms] = [order(&sizes, training), first_touch(training), llvms]
            .map(|order| area(&sizes, &order, unseen));
        assert!(
            ours < simple && ours as f64 <= 0.9 * llvms as f64,
            "seed {seed}: {ours}, {simple}, {llvms}"
        );
    }
}

#[test]
fn nested_runs_do_as_well_as_under_first_touch() {
    let sizes = varied_sizes(8000);
    let traces = [8, 4, 2, 1].map(|stride| trace(1.0, (0..8000).step_by(stride)));
    let [ours, simple] =
        [order(&sizes, &traces), first_touch(&traces)].map(|order| area(&sizes, &order, &traces));
    assert!(
        ours as f64 <= 1.02 * simple as f64,
        "{ours} against {simple}"
    );
}

#[test]
fn shared_items_come_first_and_then_the_heavier_trace() {
    for size in [100, 30_000, 1 << 20] {
        for (weights, next) in [
            ([9.0, 1.0], 32..64),
            ([1.0, 9.0], 64..96),
            ([0.0, 1.0], 64..96),
        ] {
            let traces = [
                trace(weights[0], 0..64),
                trace(weights[1], (0..32).chain(64..96)),
            ];
            let order = order(&[size; 96], &traces);
            let mean_place = |items: std::ops::Range<u32>| {
                (0..96)
                    .filter(|&at| items.contains(&order[at]))
                    .sum::<usize>()
                    / 32
            };
            let places = (mean_place(0..32), mean_place(next));
            assert!(
                places.0 < 24 && (40..56).contains(&places.1),
                "{size} {weights:?} {order:?}"
            );
        }
    }
}

#[test]
fn bad_traces_are_named() {
    let refusal = |bad| bp::order_for_startup(&[1; 3], &[trace(1.0, [0]), bad], &Config::default());
    assert_eq!(
        refusal(trace(1.0, [3])),
        Err(Error::UnknownItem {
            trace: 1,
            item: 3,
            items: 3
        })
    );
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            refusal(trace(weight, [0])),
            Err(Error::TraceWeight { trace: 1, .. })
        ));
    }
}
