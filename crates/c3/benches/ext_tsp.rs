//! Ext-TSP beside LLVM's, from many small functions to one large.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use support::functions::{Function, ask_llvm};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100));
    criterion = criterion
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for (count, blocks) in [
        (20_000, 20),
        (2_000, 50),
        (100, 200),
        (10, 1_000),
        (1, 5_000),
    ] {
        let functions: Vec<_> = (0..count)
            .map(|seed| Function::generate(blocks, seed))
            .collect();
        let mut group = criterion.benchmark_group(format!("ext-tsp-{count}x{blocks}"));
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("ours", |b| {
            b.iter(|| functions.iter().map(Function::order).collect::<Vec<_>>())
        });
        group.bench_function("llvm", |b| {
            b.iter_custom(|runs| {
                (0..runs)
                    .flat_map(|_| ask_llvm(&functions))
                    .map(|answer| answer.time)
                    .sum()
            });
        });
    }
    criterion.final_summary();
}
