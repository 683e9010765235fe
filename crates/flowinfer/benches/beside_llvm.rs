//! Inference beside LLVM's on the same graphs, with all three steps on; and alone at scale.

#[path = "../tests/support/mod.rs"]
mod support;

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use flowinfer::{Config, Costs, solve};
use support::graphs::{Family, Sampled};
use support::{compiled, oracle};

fn bench(
    criterion: &mut Criterion,
    name: &str,
    with_llvm: bool,
    cases: impl FnOnce() -> Vec<Sampled>,
) {
    let cases = LazyCell::new(cases);
    let config = Config::llvm();
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for (name, costs) in [
        ("llvm-costs", Costs::Llvm),
        ("default-costs", Costs::Relative),
    ] {
        group.bench_function(name, |b| {
            let cases = &*cases;
            b.iter(|| {
                for case in cases {
                    black_box(solve(&case.problem(costs), &config).unwrap());
                }
            });
        });
    }
    if with_llvm {
        group.bench_function("profi", |b| {
            let answers = || oracle::profi(&cases, &config);
            b.iter_custom(|runs| {
                (0..runs)
                    .flat_map(|_| answers())
                    .map(|answer| answer.time)
                    .sum()
            });
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .configure_from_args();
    bench(&mut criterion, "compiled", true, compiled::functions);
    for (blocks, with_llvm) in [(4000, true), (100_000, false)] {
        for family in Family::ALL {
            let name = format!("{family:?}-{blocks}");
            bench(&mut criterion, &name, with_llvm, || {
                vec![family.sampled(blocks, 0)]
            });
        }
    }
    criterion.final_summary();
}
