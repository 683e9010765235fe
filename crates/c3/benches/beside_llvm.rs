//! Our methods beside LLVM's on the same graphs, and alone at ten times the size.
//!
//! `C3_BENCH_HUBS=1` adds two large graphs in which one function is linked to all others.

#[path = "../tests/support/mod.rs"]
mod support;

use std::cell::LazyCell;
use std::time::Duration;

use c3::CdsortConfig;
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use support::graphs::{Family, Graph};
use support::{lld, oracle};

fn group<'a>(
    criterion: &'a mut Criterion,
    family: Family,
    functions: usize,
) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(format!("{family:?}-{functions}"));
    group.sampling_mode(SamplingMode::Flat);
    group
}

fn ours(group: &mut BenchmarkGroup<WallTime>, graph: &Graph) {
    let graph = graph.build();
    let config = CdsortConfig::default();
    group.bench_function("pettis-hansen", |b| b.iter(|| c3::pettis_hansen(&graph)));
    group.bench_function("c3", |b| b.iter(|| c3::c3(&graph)));
    group.bench_function("cdsort", |b| b.iter(|| c3::cdsort(&graph, &config)));
}

fn llvm(group: &mut BenchmarkGroup<WallTime>, graph: &Graph) {
    let config = CdsortConfig::default();
    group.bench_function("llvm-cdsort", |b| {
        b.iter_custom(|runs| (0..runs).map(|_| oracle::cdsort(graph, &config).time).sum());
    });
    // hfsort has no library entry: its cost is the difference between these two links.
    let object = LazyCell::new(|| lld::Object::new(graph));
    for sort in ["hfsort", "none"] {
        group.bench_function(format!("lld-link-{sort}"), |b| {
            b.iter_custom(|runs| (0..runs).map(|_| object.link_time(sort)).sum());
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    // The first is the size of what one run of a compiler touches.
    for (family, functions) in [(Family::Program, 20_000), (Family::ManyCallers, 4_000)] {
        let graph = family.graph(functions, 0);
        let mut group = group(&mut criterion, family, functions);
        ours(&mut group, &graph);
        llvm(&mut group, &graph);
    }
    let mut large = vec![Family::Program];
    if std::env::var_os("C3_BENCH_HUBS").is_some() {
        large.extend([Family::ManyCallers, Family::ManyCallees]);
    }
    for family in large {
        ours(
            &mut group(&mut criterion, family, 200_000),
            &family.graph(200_000, 0),
        );
    }
    criterion.final_summary();
}
