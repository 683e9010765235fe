//! `c3` against lld, on the call graph of a real clang.

use std::collections::HashMap;
use std::fmt::Write;

use binary::Binary;

use crate::support::Sandbox;

#[test]
fn c3_and_cdsort_agree_with_lld_on_clangs_call_graph() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!(
        "cp -R '{}'/datasets/clang-bootstrap/. . && sh build.sh",
        env!("CARGO_MANIFEST_DIR")
    ));
    sandbox.run("layoutlab record -o p --calls exact -- ./clang -O2 -c workloads/table.c");
    let calls = sandbox.run("layoutlab export --to callgraph p");
    let clang = Binary::open(&sandbox.path("clang")).unwrap();

    // Each function gets a section of its own size, so that lld and `c3` see one graph.
    let (mut graph, mut ids, mut assembly) = (c3::CallGraph::new(), HashMap::new(), String::new());
    for line in calls.lines().filter(|line| !line.starts_with('#')) {
        let [caller, callee, count] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let [caller, callee] = [caller, callee].map(|name| {
            *ids.entry(name.to_owned()).or_insert_with(|| {
                let size = clang.function(clang.named(name)[0]).size;
                writeln!(
                    assembly,
                    ".section \".text.{name}\",\"ax\"\n.type \"{name}\",@function"
                )
                .unwrap();
                writeln!(
                    assembly,
                    "\"{name}\": .zero {size}\n.size \"{name}\", {size}"
                )
                .unwrap();
                graph.add_function(size)
            })
        });
        graph.add_call(caller, callee, count.parse().unwrap());
    }
    assert!(ids.len() > 5000, "{}", ids.len());
    sandbox.write("calls", &calls);
    sandbox.write("graph.s", &assembly);
    sandbox.run("llvm-mc-22 -filetype=obj -triple=x86_64 -o graph.o graph.s");
    let order_of_lld = |sort: &str| -> Vec<c3::FuncId> {
        sandbox.run(&format!("ld.lld-22 -e0 -o {sort} graph.o --call-graph-ordering-file=calls --call-graph-profile-sort={sort}"));
        sandbox
            .functions(sort)
            .iter()
            .map(|name| ids[name])
            .collect()
    };

    assert!(
        c3::c3(&graph) == order_of_lld("hfsort"),
        "C3 differs from lld's hfsort"
    );
    let config = c3::CdsortConfig::default();
    assert!(
        c3::cdsort(&graph, &config) == order_of_lld("cdsort"),
        "CDSort differs from lld's"
    );
}
