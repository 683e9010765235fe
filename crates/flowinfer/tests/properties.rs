//! What holds on every graph, by the checker.

mod support;

use flowinfer::{
    Graph, Piece, Problem, check_conservation, check_optimality, check_reachability, objective,
    solve,
};
use rand::Rng;
use support::graphs::{Family, Sampled, lawless, rng};
use support::{BOTH_COSTS, steps};

/// Under each choice of steps.
fn assert_solved(graph: &Graph, problem: &Problem) {
    for (even, rebalance) in [(false, false), (false, true), (true, false), (true, true)] {
        let cheapest = solve(problem, &steps(even, false, rebalance)).unwrap();
        assert_eq!(check_optimality(problem, &cheapest), Ok(()), "{problem:?}");

        let joined = solve(problem, &steps(even, true, rebalance)).unwrap();
        assert_eq!(check_conservation(graph, &joined), Ok(()), "{problem:?}");
        assert_eq!(check_reachability(graph, &joined), Ok(()), "{problem:?}");
        if !rebalance && check_reachability(graph, &cheapest).is_ok() {
            assert_eq!(joined, cheapest, "{problem:?}");
        }
        assert!(objective(problem, &joined).unwrap() >= objective(problem, &cheapest).unwrap());
    }
}

#[test]
fn any_graph_gets_a_cheapest_flow() {
    for seed in 0..2000 {
        let rng = &mut rng(seed);
        let most = [3, 1000, 1 << 58][seed as usize % 3];
        let case = Sampled::at_random(lawless(14, rng), most, rng);
        for costs in BOTH_COSTS {
            assert_solved(&case.graph, &case.problem(costs));
        }
    }
}

#[test]
fn every_family_gets_a_cheapest_flow() {
    for family in Family::ALL {
        for (seed, blocks) in [4, 9, 30, 100, 300].into_iter().enumerate() {
            let case = family.sampled(blocks, seed as u64);
            for costs in BOTH_COSTS {
                assert_solved(&case.graph, &case.problem(costs));
            }
        }
    }
}

fn any_cost(steepest: i32, rng: &mut impl Rng) -> Vec<Piece> {
    let mut slopes: Vec<i32> = (0..rng.random_range(0..6))
        .map(|_| rng.random_range(-steepest..=steepest))
        .collect();
    slopes.sort();
    slopes.extend(slopes.last().map(|&last| last.max(0)));
    let pieces = slopes.into_iter().scan(0, |from, slope| {
        let piece = Piece { from: *from, slope };
        *from += rng.random_range(0..40);
        Some(piece)
    });
    pieces.collect()
}

#[test]
fn any_costs_and_weights_get_a_cheapest_flow() {
    for seed in 0..2000 {
        let rng = &mut rng(seed);
        let graph = lawless(20, rng);
        let mut problem = Problem::new(&graph);
        let steepest = [2, 50, i32::MAX][seed as usize % 3];
        for block in 0..graph.blocks() {
            problem.set_cost(block, any_cost(steepest, rng)).unwrap();
        }
        let mut weights = Vec::new();
        for edge in 0..graph.edges() {
            weights.push([0.0, 1e-300, 1.0, 3.0, f64::MAX][rng.random_range(0..5)]);
            match rng.random_range(0..10) {
                0 => problem.set_unlikely(edge).unwrap(),
                1 => problem
                    .set_edge_cost(edge, any_cost(steepest, rng))
                    .unwrap(),
                _ => {}
            }
        }
        problem.set_weights(&weights).unwrap();
        problem.set_call_cost(any_cost(steepest, rng)).unwrap();
        problem.set_least_entry([0, 1, 500][rng.random_range(0..3)]);
        assert_solved(&graph, &problem);
    }
}

#[test]
fn a_large_switch_gets_a_cheapest_flow_however_full_its_cases() {
    for seed in 0..60 {
        let rng = &mut rng(seed);
        let family = [Family::Switch, Family::Interpreter][seed as usize % 2];
        let most = [3, 1000, 1 << 59, u64::MAX][seed as usize / 2 % 4];
        let mut case = Sampled::at_random(family.graph(60, rng), most, rng);
        if rng.random_bool(0.5) {
            case.samples[0] = Some(most.saturating_mul(20));
            case.samples[59] = case.samples[0];
        }
        for costs in BOTH_COSTS {
            let problem = case.problem(costs);
            for even in [false, true] {
                let flow = solve(&problem, &steps(even, false, even)).unwrap();
                assert_eq!(check_optimality(&problem, &flow), Ok(()), "{case:?}");
            }
        }
    }
}
