//! Graphs too large for rational arithmetic, built so that their solution is known.

mod support;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use support::graphs::{Flow, nest, tangle};
use support::{Case, error};

fn assert_solved(flow: &Flow) {
    let (case, truth) = flow.solved();
    let error = error(&case.direct(), &truth);
    assert!(error < 1e-10, "{error}");
}

#[test]
fn a_nest_beyond_the_range_of_f64_still_leaves_once() {
    let case = nest(50_000, 10.0);
    let visits = case.direct();
    assert!(error(&[visits[300], visits[100_001]], &[1e300, 1.0]) < 1e-10);
    assert_eq!(visits[50_000], f64::MAX);

    let iterated = nest(1000, 10.0).iterate();
    assert!(!iterated.converged && iterated.frequencies.iter().all(|visits| visits.is_finite()));
}

#[test]
fn a_tangle_of_100_000_blocks() {
    let case = tangle(100_000, 12, 3.0, 0);
    assert_eq!(case.check(&case.direct()), Ok(()));
}

#[test]
fn a_switch_of_100_000_cases_in_a_loop() {
    let mut flow = Flow::through(100_003);
    (3..100_002).for_each(|case| flow.add_cycle(&[1, case, 2], case as f64));
    assert_solved(&flow);
}

#[test]
fn a_grid_whose_fill_takes_several_turns() {
    let side = 80;
    let mut flow = Flow::through(side * side + 1);
    for corner in 0..side * (side - 1) - 1 {
        let square = [corner, corner + 1, corner + side + 1, corner + side];
        flow.add_cycle(&square, (1_000_000 + corner % 7) as f64);
    }
    assert_solved(&flow);
}

#[test]
fn a_random_graph_that_no_elimination_could_hold() {
    let mut flow = Flow::through(30_001);
    flow.add_cluster(0..30_000, 1e11..1e12);
    assert_solved(&flow);
}

#[test]
fn dense_clusters_that_exchange_one_visit_in_a_trillion() {
    let mut flow = Flow::through(30_001);
    for (cluster, flows) in [1e9..1e10, 1e12..1e13, 1e6..1e7].into_iter().enumerate() {
        flow.add_cluster(cluster * 10_000..(cluster + 1) * 10_000, flows);
    }
    flow.add_cycle(&[5, 25_000, 15_000], 3.0);
    assert_solved(&flow);
}

#[test]
fn jumps_back_that_make_the_far_end_colder_by_thousands_of_digits() {
    let blocks = 50_000;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut edges = vec![(0, 1, 1.0)];
    for block in 1..blocks - 1 {
        edges.extend([block + 1, random.random_range(1..=block)].map(|to| (block, to, 1.0)));
    }
    let visits = Case::new(&edges).direct();

    // Backwards from the exit, a block passes on one call and all that jumps back over the gap.
    let mut returning = vec![0.0; blocks];
    let mut onward = 1.0;
    for block in (blocks - 900..blocks - 1).rev() {
        assert!(error(&[visits[block]], &[2.0 * onward]) < 1e-10, "{block}");
        returning[edges[2 * block].1] += onward;
        onward = 2.0 * onward - returning[block];
    }
    assert_eq!(visits[1], f64::MAX);
}
