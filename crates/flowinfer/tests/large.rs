//! Large graphs finish, on a stack too small for any recursion. The benchmark has more shapes.

mod support;

use flowinfer::{Config, check_conservation, check_optimality, check_reachability, infer, solve};
use support::graphs::Family;

#[test]
fn a_hundred_thousand_blocks() {
    let work = || {
        for family in [Family::Chain, Family::Switch, Family::LoopNest] {
            let case = family.sampled(100_000, 0);
            let flow = infer(&case.graph, &case.samples, &Config::llvm()).unwrap();
            assert_eq!(check_conservation(&case.graph, &flow), Ok(()), "{family:?}");
            assert_eq!(check_reachability(&case.graph, &flow), Ok(()), "{family:?}");
        }
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    thread.spawn(work).unwrap().join().unwrap();
}

#[test]
fn three_thousand_blocks_of_any_shape_get_a_cheapest_flow() {
    for (family, costs) in Family::ALL
        .into_iter()
        .zip(support::BOTH_COSTS.into_iter().cycle())
    {
        let case = family.sampled(3000, 0);
        let problem = case.problem(costs);
        let flow = solve(&problem, &support::steps(true, false, true)).unwrap();
        assert_eq!(check_optimality(&problem, &flow), Ok(()), "{family:?}");
    }
}
