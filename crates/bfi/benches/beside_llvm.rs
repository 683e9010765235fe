//! Our solvers beside LLVM's on the same graphs, and the direct one alone on 100,000 blocks.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use support::graphs::{Flow, lua_interpreter, nest, tangle, twin_loops};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .sample_size(10)
        .configure_from_args();
    for (name, case) in [
        ("lua-counts", lua_interpreter(0.0)),
        ("lua-counts-plus-1", lua_interpreter(1.0)),
        ("twin-loops", twin_loops(9999.0)),
        ("tangle-30", tangle(30, 5, 2.0, 0)),
        ("tangle-1000", tangle(1000, 12, 3.0, 0)),
    ] {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("direct", |b| b.iter(|| case.direct()));
        group.bench_function("iterate", |b| b.iter(|| case.iterate()));
        for (method, name) in ["llvm-usual", "llvm-iterative"].into_iter().enumerate() {
            group.bench_function(name, |b| {
                b.iter_custom(|runs| (0..runs).map(|_| case.llvm_times()[method]).sum())
            });
        }
    }
    let mut random = Flow::through(100_000);
    random.add_cluster(0..99_999, 1e3..1e6);
    let mut group = criterion.benchmark_group("direct-100000");
    group.sampling_mode(SamplingMode::Flat);
    for (name, case) in [
        ("nest", nest(50_000, 10.0)),
        ("tangle", tangle(100_000, 12, 3.0, 0)),
        ("random", random.solved().0),
    ] {
        group.bench_function(name, |b| b.iter(|| case.direct()));
    }
    group.finish();
    criterion.final_summary();
}
