//! How near the counts come to the truth, and that the order of the input plays no part.

mod support;

use flowinfer::{Config, Graph, infer};
use rand::seq::SliceRandom;
use support::graphs::{Family, rng};
use support::noise;

const FAMILIES: [Family; 5] = [
    Family::Diamonds,
    Family::Ladder,
    Family::Interpreter,
    Family::IfNest,
    Family::Local,
];

#[test]
fn consistent_counts_come_back_unchanged() {
    for (seed, family) in (0..100).zip(FAMILIES.into_iter().cycle()) {
        let rng = &mut rng(seed);
        let graph = family.graph(30, rng);
        let counts = noise::runs(&graph, 1 + seed as usize, rng).blocks;
        let counts: Vec<u64> = counts.iter().map(|count| count << (seed % 45)).collect();
        let samples: Vec<_> = counts.iter().copied().map(Some).collect();
        for config in [Config::default(), Config::llvm()] {
            assert_eq!(infer(&graph, &samples, &config).unwrap().blocks, counts);
        }
    }
}

#[test]
fn the_default_costs_come_nearer_to_the_truth_than_llvms() {
    // Counts thinned to a few samples or to many, and errors that grow with the count.
    for (rate, spread) in [(0.02, 0.0), (1.0, 0.0), (1.0, 0.2), (1.0, 0.7)] {
        let mut errors = [0.0; 2];
        for (seed, family) in (0..100).zip(FAMILIES.into_iter().cycle()) {
            let rng = &mut rng(seed);
            let graph = family.graph(30, rng);
            let counts = noise::runs(&graph, 300, rng).blocks;
            let truth: Vec<f64> = counts.iter().map(|&count| count as f64 * rate).collect();
            let samples: Vec<_> = truth
                .iter()
                .map(|&mean| Some(noise::sample(mean, spread, rng)))
                .collect();
            for (error, config) in errors.iter_mut().zip([Config::default(), Config::llvm()]) {
                let inferred = infer(&graph, &samples, &config).unwrap().blocks;
                *error += inferred
                    .iter()
                    .zip(&truth)
                    .map(|(&a, b)| (a as f64 - b).abs())
                    .sum::<f64>();
            }
        }
        assert!(errors[0] < errors[1], "{rate} {spread}: {errors:?}");
    }
}

#[test]
fn the_even_split_does_not_depend_on_the_order_of_the_input() {
    let reducible = [
        Family::Diamonds,
        Family::Ladder,
        Family::Switch,
        Family::IfNest,
        Family::LoopNest,
        Family::Grid,
    ];
    let mut uneven = 0;
    for (seed, family) in (0..300).zip(reducible.into_iter().cycle()) {
        let rng = &mut rng(seed);
        let case = family.sampled(20, seed);
        let mut renamed: Vec<usize> = (0..20).collect();
        renamed[1..].shuffle(rng);
        let ends = |edge| {
            (
                renamed[case.graph.source(edge)],
                renamed[case.graph.target(edge)],
            )
        };
        let mut edges: Vec<_> = (0..case.graph.edges()).map(ends).collect();
        edges.shuffle(rng);
        let shuffled = Graph::new(20, edges).unwrap();
        let mut samples = vec![None; 20];
        (0..20).for_each(|block| samples[renamed[block]] = case.samples[block]);

        let difference = |even| {
            let config = support::steps(even, false, false);
            let before = infer(&case.graph, &case.samples, &config).unwrap().blocks;
            let after = infer(&shuffled, &samples, &config).unwrap().blocks;
            (0..20)
                .map(|block| before[block].abs_diff(after[renamed[block]]))
                .max()
                .unwrap()
        };
        assert!(
            difference(true) <= 2,
            "{family:?} {seed}: {}",
            difference(true)
        );
        uneven += usize::from(difference(false) > 2);
    }
    assert!(uneven > 50, "only {uneven} graphs have a tie to break");
}
