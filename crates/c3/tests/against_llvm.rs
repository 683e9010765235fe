//! C3 and CDSort give exactly the orders of lld and of LLVM's library.

mod support;

use c3::CdsortConfig;
use support::graphs::{Family, Graph};
use support::{indices, lld, oracle};

fn assert_same_as_lld(graph: &Graph, name: &str) {
    let object = lld::Object::new(graph);
    let built = graph.build();
    let cdsort = c3::cdsort(&built, &CdsortConfig::default());
    for (sort, order) in [("hfsort", c3::c3(&built)), ("cdsort", cdsort)] {
        let rest = built.ids().filter(|id| !order.contains(id));
        let layout: Vec<_> = order.iter().copied().chain(rest).collect();
        assert_eq!(indices(&layout), object.layout(sort), "{sort} on {name}");
    }
}

fn assert_same_as_library(graph: &Graph, config: &CdsortConfig, name: &str) {
    let ours = indices(&c3::cdsort(&graph.build(), config));
    assert_eq!(
        ours,
        oracle::cdsort(graph, config).order,
        "{name} with {config:?}"
    );
}

#[test]
fn random_graphs_link_as_in_lld() {
    for family in Family::ALL {
        for seed in 0..12 {
            assert_same_as_lld(&family.small(seed), &format!("{family:?} {seed}"));
        }
    }
}

#[test]
fn thousands_of_functions_link_as_in_lld() {
    for seed in 1..3 {
        assert_same_as_lld(
            &Family::Program.graph(4000, seed),
            &format!("Program {seed}"),
        );
    }
}

#[test]
fn each_limit_of_c3_falls_where_it_does_in_lld() {
    for step in 0..3 {
        let size = Graph::new(&[1 << 19, (1 << 19) - 1 + step], &[(0, 1, 5)]);
        assert_same_as_lld(&size, "cluster size");
        let share = Graph::new(&[8, 8], &[(0, 1, 10), (1, 1, 89 + step)]);
        assert_same_as_lld(&share, "best caller's share");
        // Function 2 comes between the other two if they stay apart.
        let density = Graph::new(&[10, 79 + step, 10], &[(0, 0, 80), (0, 1, 10), (2, 2, 50)]);
        assert_same_as_lld(&density, "loss of density");
    }
}

#[test]
fn offsets_order_as_in_the_library() {
    for family in Family::ALL {
        for seed in 20..28 {
            let graph = family.small(seed).with_offsets(seed);
            assert_same_as_library(
                &graph,
                &CdsortConfig::default(),
                &format!("{family:?} {seed}"),
            );
        }
    }
}

#[test]
fn every_parameter_acts_as_in_the_library() {
    let changes: [fn(&mut CdsortConfig); 6] = [
        |config| config.cache_entries = 3,
        |config| config.cache_entry_bytes = 64,
        |config| config.max_chain_len = 2,
        |config| config.max_chain_len = 1000,
        |config| config.distance_power = 0.7,
        |config| config.frequency_scale = 0.0,
    ];
    let graph = Family::Program.graph(1500, 0).with_offsets(0);
    let usual = c3::cdsort(&graph.build(), &CdsortConfig::default());
    for change in changes {
        let mut config = CdsortConfig::default();
        change(&mut config);
        assert_ne!(
            c3::cdsort(&graph.build(), &config),
            usual,
            "{config:?} changes nothing"
        );
        assert_same_as_library(&graph, &config, "Program");
    }
}
