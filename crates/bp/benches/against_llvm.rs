//! Times `bp::order` beside `llvm::BalancedPartitioning::run` on the same graphs.
//!
//! `BP_BENCH_ITEMS=100000,1000000` sets the sizes. At a million items LLVM's ten samples take
//! minutes for each family, so add a filter: `cargo bench -p bp -- clustered`.

#[path = "../tests/support/mod.rs"]
mod support;

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use support::inputs::FAMILIES;
use support::oracle::llvm_order;

fn main() {
    let sizes = std::env::var("BP_BENCH_ITEMS").unwrap_or_else(|_| "10000,30000".into());
    let parse = |size: &str| {
        size.trim()
            .parse()
            .expect("BP_BENCH_ITEMS lists numbers, with commas")
    };
    let sizes: Vec<usize> = sizes.split(',').map(parse).collect();
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let config = bp::Config::default();
    for (name, family) in FAMILIES {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for &items in &sizes {
            // Not built at all if the filter leaves it out.
            let graph = LazyCell::new(|| family(items, 0));
            group.bench_function(BenchmarkId::new("bp", items), |bencher| {
                let graph = &*graph;
                bencher.iter(|| bp::order(graph, &config));
            });
            group.bench_function(BenchmarkId::new("llvm", items), |bencher| {
                bencher.iter_custom(|runs| (0..runs).map(|_| llvm_order(&graph).time).sum());
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
