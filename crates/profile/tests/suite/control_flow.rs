//! Recovered control-flow graphs, against the jumps that callgrind saw.

use std::collections::BTreeMap;

use binary::{Binary, Callee, Cfg, FuncId, Operation};
use profile::{Executions, import_executions};
use rand::SeedableRng;

use crate::mutation::mutated;
use crate::support::{BY_ADDRESS, Lab, id};

struct Counted {
    binary: Binary,
    executions: Executions,
    graphs: BTreeMap<FuncId, Cfg>,
}

fn callgrind(lab: &Lab) -> Vec<std::path::PathBuf> {
    let options = format!("{BY_ADDRESS} --collect-jumps=yes --skip-plt=no");
    lab.callgrind(&options, "./program")
}

impl Counted {
    fn new(lab: &Lab, build: &str) -> Self {
        println!("{build}");
        let binary = lab.build("program", build);
        let executions = import_executions(&callgrind(lab), &binary, binary.path()).unwrap();
        let flow = binary.control_flow();
        let ran = executions.functions(&binary).into_iter();
        let graphs = (ran.map(|id| flow.owner(id)))
            .map(|id| (id, flow.of(id)))
            .collect();
        let counted = Self {
            binary,
            executions,
            graphs,
        };
        counted.assert_all_that_ran_is_there();
        counted
    }

    fn graph(&self, name: &str) -> &Cfg {
        &self.graphs[&id(&self.binary, name)]
    }

    fn assert_all_that_ran_is_there(&self) {
        let flow = self.binary.control_flow();
        let graph_at = |address| Some(&self.graphs[&flow.owner(self.binary.containing(address)?)]);
        for (address, _) in self.executions.instructions() {
            if let Some(cfg) = graph_at(address) {
                let place = cfg.instruction_at(address);
                let start = place.map(|place| cfg.instructions[place].address);
                assert_eq!(start, Some(address), "{address:#x} is missing");
            }
        }
        let mut checked = 0;
        for (from, to, _) in self.executions.transfers() {
            let Some(cfg) = graph_at(from) else { continue };
            let mut calls = cfg.blocks.iter().flat_map(|block| &block.calls);
            let is_there = match calls
                .find(|call| call.address == from)
                .map(|one| one.target)
            {
                Some(Callee::Direct(callee)) => self.binary.containing(to) == Some(callee),
                Some(_) => cfg.block_at(to).is_none_or(|block| block == 0),
                // A string instruction jumps to itself.
                None if from == to => true,
                None => cfg.edges.iter().any(|&(source, target)| {
                    cfg.block_at(from) == Some(source) && cfg.blocks[target].address == to
                }),
            };
            assert!(is_there, "the jump from {from:#x} to {to:#x} is missing");
            checked += 1;
        }
        assert!(checked > 5);
    }

    fn assert_flow_is_conserved(&self) {
        for cfg in self.graphs.values() {
            let mut inflow = vec![0; cfg.blocks.len()];
            for (edge, count) in cfg.edges.iter().zip(self.executions.of_edges(cfg)) {
                inflow[edge.1] += count;
            }
            assert_eq!(
                inflow[1..],
                self.executions.of_blocks(cfg)[1..],
                "{:x?}",
                cfg.blocks[0]
            );
        }
    }
}

/// How many successors each indirect jump has.
fn fan_outs(cfg: &Cfg) -> Vec<usize> {
    let jumps = cfg.instructions.iter();
    (jumps.filter(|one| one.operation == Operation::IndirectJump))
        .map(|jump| {
            (cfg.edges.iter())
                .filter(|edge| edge.0 == jump.block as usize)
                .count()
        })
        .collect()
}

fn tail_calls(cfg: &Cfg) -> Vec<Callee> {
    let calls = cfg.blocks.iter().flat_map(|block| &block.calls);
    let tail_calls = calls.filter(|call| call.is_tail);
    tail_calls.map(|call| call.target).collect()
}

#[test]
fn c_has_all_the_jumps_that_ran_and_no_table_runs_over() {
    let lab = Lab::new();
    for build in [
        "gcc -O2 -pie",
        "gcc -O2 -fno-pie -no-pie -fno-plt",
        "gcc -O2 -fcf-protection -Wl,-z,ibtplt",
        "gcc -O0",
        "clang-22 -Os -fuse-ld=lld",
        "clang-22 -O2 -fno-pie -no-pie",
        "clang-22 -O0",
    ] {
        let counted = Counted::new(&lab, &format!("{build} flow.c"));
        counted.assert_flow_is_conserved();
        let graph = |name| counted.graph(name);
        let mut switches = fan_outs(graph("two_switches"));
        switches.sort_unstable();
        switches.dedup();
        assert_eq!(switches, [5, 6]);
        let mut gotos = fan_outs(graph("interpret"));
        gotos.dedup();
        assert_eq!(gotos, [4]);

        let blocks = graph("checked").blocks.iter();
        assert_eq!(blocks.filter(|block| block.is_dead_end).count(), 2);
        let leaf = id(&counted.binary, "leaf");
        let stored = counted.binary.control_flow().stored_in_data();
        assert!(stored.contains(&leaf) && !stored.contains(&id(&counted.binary, "split")));
        if !build.contains("-O0") {
            assert_eq!(tail_calls(graph("dispatch")), [Callee::Indirect]);
            assert_eq!(tail_calls(graph("sometimes")), [Callee::Direct(leaf)]);
        }
        if build.contains("-Os") {
            let empty = graph("sometimes").blocks.len() - 1;
            assert_eq!(graph("sometimes").blocks[empty].size, 0);
            assert_eq!(counted.executions.of_blocks(graph("sometimes"))[empty], 38);
        }
        if build.starts_with("gcc -O2") {
            let counts = counted.executions.of_blocks(graph("split"));
            let cold = graph("split").blocks.iter().position(|block| block.is_cold);
            assert_eq!(counts[cold.unwrap()], 36);
        }
    }
}

#[test]
fn exceptions_land_on_pads() {
    let lab = Lab::new();
    for compiler in ["g++ -O2", "clang++-22 -O2", "g++ -O0 -fno-pie -no-pie"] {
        let counted = Counted::new(&lab, &format!("{compiler} throws.cpp"));
        let main = counted.graph("main");
        let counts = main.blocks.iter().zip(counted.executions.of_blocks(main));
        let landings = counts.filter(|(block, _)| block.is_landing_pad);
        assert_eq!(landings.map(|(_, count)| count).sum::<u64>(), 5);
        assert!((counted.graph("risky").blocks.iter()).any(|block| block.is_dead_end));
    }
}

#[test]
fn rust_has_all_the_jumps_that_ran() {
    let lab = Lab::new();
    for level in [0, 3] {
        let build =
            format!("rustc --edition 2024 -Cstrip=debuginfo -Copt-level={level} generics.rs");
        let counted = Counted::new(&lab, &build);
        counted.assert_flow_is_conserved();
        let mut jumps = counted.graphs.values().flat_map(fan_outs);
        assert!(jumps.any(|successors| successors > 2));
    }
}

#[test]
fn damaged_counts_give_an_error_or_some_counts() {
    let lab = Lab::new();
    let counted = Counted::new(&lab, "gcc -O2 flow.c");
    let text = std::fs::read(&callgrind(&lab)[0]).unwrap();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let (binary, main) = (&counted.binary, counted.graph("main"));
    let mut read = 0;
    for _ in 0..100 {
        let file = lab.write("damaged", mutated(&text, &mut random));
        if let Ok(executions) = import_executions(&[file], binary, binary.path()) {
            assert_eq!(executions.of_blocks(main).len(), main.blocks.len());
            read += 1;
        }
    }
    assert!((10..95).contains(&read), "{read}");
}
