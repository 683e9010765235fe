//! The checker finds each fault that it is there for.

use flowinfer::{
    Costs, Flow, Graph, Problem, Violation, check_conservation, check_optimality,
    check_reachability, objective,
};

fn flow(blocks: [u64; 3], edges: [u64; 3]) -> Flow {
    Flow {
        blocks: blocks.into(),
        edges: edges.into(),
    }
}

fn self_loop() -> Graph {
    Graph::new(3, [(0, 1), (1, 1), (1, 2)]).unwrap()
}

#[test]
fn leaks_and_islands() {
    let graph = self_loop();
    let gains = check_conservation(&graph, &flow([1, 5, 2], [1, 4, 1]));
    assert_eq!(
        gains,
        Err(Violation::Inflow {
            block: 2,
            count: 2,
            carried: 1
        })
    );
    let loses = check_conservation(&graph, &flow([1, 5, 0], [1, 4, 0]));
    assert_eq!(
        loses,
        Err(Violation::Outflow {
            block: 1,
            count: 5,
            carried: 4
        })
    );
    let empty = Flow {
        blocks: vec![],
        edges: vec![],
    };
    assert_eq!(
        check_conservation(&graph, &empty),
        Err(Violation::Size {
            blocks: 0,
            edges: 0
        })
    );

    let island = flow([0, 5, 0], [0, 5, 0]);
    assert_eq!(check_conservation(&graph, &island), Ok(()));
    assert_eq!(
        check_reachability(&graph, &island),
        Err(Violation::Isolated { block: 1 })
    );
}

#[test]
fn only_the_cheapest_of_all_flows_pass() {
    let graph = self_loop();
    let mut problem = Problem::from_samples(&graph, &[3, 2, 6].map(Some), Costs::Llvm).unwrap();
    for (calls, trips) in (0..8).flat_map(|calls| (0..8).map(move |trips| (calls, trips))) {
        let flow = flow([calls, calls + trips, calls], [calls, trips, calls]);
        let expected = if (calls, trips) == (3, 0) {
            Ok(())
        } else {
            Err(Violation::NotOptimal)
        };
        assert_eq!(check_optimality(&problem, &flow), expected);
    }
    let best = flow([3, 3, 3], [3, 0, 3]);
    assert_eq!(objective(&problem, &best), Ok(10 + 3 * 20));
    problem.set_least_entry(4);
    assert_eq!(
        check_optimality(&problem, &best),
        Err(Violation::TooFewCalls { calls: 3, least: 4 })
    );
}
