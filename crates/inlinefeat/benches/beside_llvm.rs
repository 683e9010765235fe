//! The time to analyse every call of a module that has been read, ours beside LLVM's.
//!
//! `INLINEFEAT_BENCH=a.bc:b.ll` takes those files instead of the small built-in programs.

#[path = "../tests/support/mod.rs"]
mod support;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use inlinefeat::{Analysis, Config};
use support::{BEFORE_OPTIMISATION, Ir};

fn modules() -> Vec<(String, Ir)> {
    if let Some(paths) = std::env::var_os("INLINEFEAT_BENCH") {
        let read = |path| Ir::new(std::fs::read(path).expect("INLINEFEAT_BENCH names files of IR"));
        return std::env::split_paths(&paths)
            .map(|path| (path.display().to_string(), read(path)))
            .collect();
    }
    let before = [
        ("c++", Ir::templates(BEFORE_OPTIMISATION)),
        ("rust", Ir::rust("-O -Cno-prepopulate-passes")),
    ];
    let stages = before.into_iter().flat_map(|(name, ir)| {
        [
            (format!("{name}-after"), ir.opt("-O2")),
            (format!("{name}-before"), ir),
        ]
    });
    stages.collect()
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for (name, ir) in modules() {
        let module = ir.parse();
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        // From nothing each time, so lowering counts. It gives the scalar cost as well.
        group.bench_function("ours", |b| {
            b.iter(|| {
                let mut analysis = Analysis::new(&module, &Config::default());
                for site in module.call_sites().filter(|site| site.is_callee_defined()) {
                    black_box(analysis.cost(&site).ok());
                }
            });
        });
        // "Warm" keeps target information and assumption caches from an earlier pass.
        for (name, columns) in [
            ("llvm-features", 0..1),
            ("llvm-warm-features", 1..2),
            ("llvm-warm-features-and-cost", 1..3),
        ] {
            group.bench_function(name, |b| {
                b.iter_custom(|passes| {
                    let times = ir.ask_llvm("time", &[&passes.to_string()]);
                    Duration::from_nanos(
                        times
                            .iter()
                            .flat_map(|pass| &pass[columns.clone()])
                            .sum::<i64>() as u64,
                    )
                });
            });
        }
    }
    criterion.final_summary();
}
