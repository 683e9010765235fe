//! Small graphs whose answers can be seen by eye.

mod support;

use flowinfer::{Config, Costs, Counted, Error, Flow, Graph, Piece, Problem, infer, solve};
use support::graphs::Sampled;
use support::{oracle, steps};

const DIAMOND: &[(usize, usize)] = &[(0, 1), (0, 2), (1, 3), (2, 3)];
const LOOP: &[(usize, usize)] = &[(0, 1), (1, 2), (2, 1), (2, 3)];

/// `?` is unknown.
fn case(samples: &str, edges: &[(usize, usize)]) -> Sampled {
    let samples: Vec<_> = samples.split(' ').map(|word| word.parse().ok()).collect();
    let graph = Graph::new(samples.len(), edges.iter().copied()).unwrap();
    Sampled {
        graph,
        samples,
        unlikely: Vec::new(),
    }
}

fn flow(samples: &str, edges: &[(usize, usize)], config: &Config) -> Flow {
    let case = case(samples, edges);
    infer(&case.graph, &case.samples, config).unwrap()
}

fn piece(from: u64, slope: i32) -> Piece {
    Piece { from, slope }
}

#[test]
fn llvms_costs_give_llvms_counts() {
    let unlikely_arm = Sampled {
        unlikely: vec![0],
        ..case("100 70 ? 100", DIAMOND)
    };
    let (cases, edges): (Vec<_>, Vec<&[u64]>) = [
        (case("101 ? ? 101", DIAMOND), &[51, 50, 51, 50][..]),
        (case("100 60 30 100", DIAMOND), &[65, 35, 65, 35]),
        (case("100 70 50 100", DIAMOND), &[60, 40, 60, 40]),
        (unlikely_arm, &[0, 100, 0, 100]),
        (case("100 50 100", &[(0, 1), (1, 2)]), &[100, 100]),
        (case("10 100 10", &[(0, 1), (1, 1), (1, 2)]), &[10, 90, 10]),
        (case("0 100 100 0", LOOP), &[1, 101, 100, 1]),
        (case("100 ? ? 100", LOOP), &[100, 100, 0, 100]),
    ]
    .into_iter()
    .unzip();
    for ((case, edges), llvm) in cases
        .iter()
        .zip(edges)
        .zip(oracle::profi(&cases, &Config::llvm()))
    {
        let ours = solve(&case.problem(Costs::Llvm), &Config::llvm()).unwrap();
        assert_eq!(ours.edges, edges, "{case:?}");
        assert_eq!(ours, llvm.flow, "{case:?}");
    }
}

#[test]
fn by_default_blocks_meet_in_between() {
    let blocks = |samples, edges| flow(samples, edges, &Config::default()).blocks;
    assert_eq!(blocks("101 ? ? 101", DIAMOND), [101, 51, 50, 101]);
    assert_eq!(blocks("100 0 ? 100", DIAMOND), [100, 0, 100, 100]);
    assert!((75..=100).contains(&blocks("100 50 100", &[(0, 1), (1, 2)])[0]));
    let [entry, left, right, _] = blocks("100 60 30 100", DIAMOND)[..] else {
        panic!()
    };
    assert!((90..=100).contains(&entry) && (60..=70).contains(&left) && (30..=35).contains(&right));
    // One wild sample does not carry the others away.
    assert!(blocks("100 1000000 100", &[(0, 1), (1, 2)])[0] <= 120);
}

#[test]
fn graphs_that_llvm_rejects() {
    for config in [Config::default(), Config::llvm()] {
        let edges = |samples, edges| flow(samples, edges, &config).edges;
        assert_eq!(
            edges("100 100", &[(0, 1), (0, 1)]),
            [50, 50],
            "parallel edges"
        );
        assert_eq!(edges("10 1000", &[(0, 1), (1, 1)]), [10, 990], "no exit");
        assert_eq!(
            edges("100 100 10", &[(0, 1), (1, 0), (1, 2)]),
            [100, 90, 10],
            "a loop at the entry"
        );
        assert_eq!(
            flow("5 5 9", &[(0, 1), (2, 2), (2, 1)], &config).blocks,
            [5, 5, 0]
        );
        assert_eq!(flow("7", &[], &config).blocks, [7]);
        assert_eq!(flow("? ? ? ?", LOOP, &config).blocks, [0; 4]);
    }
}

#[test]
fn the_largest_counts_do_not_overflow() {
    let most = u64::MAX;
    for config in [Config::default(), Config::llvm()] {
        let split = flow(&format!("{most} ? ? {most}"), DIAMOND, &config).blocks;
        assert_eq!(split, [most, most / 2 + 1, most / 2, most]);
        let crowded = flow(&format!("? {most} {most} ?"), DIAMOND, &config).blocks;
        assert_eq!((crowded[0], crowded[1] + crowded[2]), (most, most));
    }
    let isolated = case(&format!("0 {most} {most} 0"), LOOP);
    let result = infer(&isolated.graph, &isolated.samples, &Config::llvm());
    assert!(matches!(result, Err(Error::Overflow { block: 1 | 2 })));
}

#[test]
fn either_step_splits_nested_unknown_branches_by_their_weights() {
    let nested = case(
        "1000 ? ? ? ? 1000",
        &[(0, 1), (0, 2), (1, 3), (1, 4), (2, 5), (3, 5), (4, 5)],
    );
    let mut problem = nested.problem(Costs::Llvm);
    problem
        .set_weights(&[4.0, 1.0, 1.0, 3.0, 1.0, 1.0, 1.0])
        .unwrap();
    for config in [steps(true, false, false), steps(false, false, true)] {
        assert_eq!(
            solve(&problem, &config).unwrap().blocks,
            [1000, 800, 200, 200, 600, 1000]
        );
    }
}

#[test]
fn edges_between_known_blocks_are_shared_in_proportion() {
    let edges = [(0, 1), (0, 2), (1, 3), (1, 4), (2, 3), (2, 4)];
    let shared = flow("100 80 20 75 25", &edges, &Config::default());
    assert_eq!(shared.edges[2..], [60, 20, 15, 5]);
}

#[test]
fn edge_costs_and_a_least_entry_count() {
    let diamond = case("? ? ? ?", DIAMOND);
    let mut problem = diamond.problem(Costs::Llvm);
    problem
        .set_edge_cost(0, [piece(0, -5), piece(30, 5)])
        .unwrap();
    assert_eq!(
        solve(&problem, &Config::default()).unwrap().blocks,
        [30, 30, 0, 30]
    );
    problem.set_least_entry(50);
    assert_eq!(
        solve(&problem, &Config::default()).unwrap().blocks,
        [50, 30, 20, 50]
    );
    problem.set_call_cost([piece(0, -1), piece(70, 1)]).unwrap();
    assert_eq!(
        solve(&problem, &Config::default()).unwrap().blocks,
        [70, 30, 40, 70]
    );
}

#[test]
fn bad_input_is_named() {
    let graph = case("? ? ? ?", DIAMOND).graph;
    let too_few = infer(&graph, &[None], &Config::default());
    assert_eq!(
        too_few,
        Err(Error::SampleCount {
            samples: 1,
            blocks: 4
        })
    );

    let mut problem = Problem::new(&graph);
    let of = Counted::Block(2);
    assert_eq!(
        problem.set_cost(2, [piece(1, 0)]),
        Err(Error::NotConvex { of, piece: 0 })
    );
    assert_eq!(
        problem.set_cost(2, [piece(0, 2), piece(5, 1)]),
        Err(Error::NotConvex { of, piece: 1 })
    );
    assert_eq!(
        problem.set_cost(2, [piece(0, -1)]),
        Err(Error::Unbounded { of })
    );
    assert_eq!(
        problem.set_cost(4, []),
        Err(Error::NoSuchBlock {
            block: 4,
            blocks: 4
        })
    );
    assert_eq!(
        problem.set_unlikely(4),
        Err(Error::NoSuchEdge { edge: 4, edges: 4 })
    );
    assert_eq!(
        problem.set_weights(&[1.0]),
        Err(Error::WeightCount {
            weights: 1,
            edges: 4
        })
    );
    let not_a_number = problem.set_weights(&[1.0, f64::NAN, 1.0, 1.0]);
    assert!(matches!(
        not_a_number,
        Err(Error::BadWeight { edge: 1, .. })
    ));
    assert_eq!(solve(&problem, &Config::default()).unwrap().blocks, [0; 4]);
}
