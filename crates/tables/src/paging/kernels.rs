//! Major faults in code for both kinds of kernel at both sizes of read-ahead.

use anyhow::Result;
use binary::Binary;
use catalog::{Metric, Source, Strategy};
use host::text::describe;
use measure::paging::{Kernel, Paging};
use pipeline::Layout;
use report::Role;

use crate::lab::Lab;
use crate::relinked::Bench;

/// Each metric, as the model gives it.
pub(super) const KERNELS: [(Metric, Kernel); 4] = [
    kernel("forwards_512_KiB", true, 512),
    kernel("around_512_KiB", false, 512),
    kernel("forwards_128_KiB", true, 128),
    kernel("around_128_KiB", false, 128),
];
pub(super) const BEFORE_5_18: &str = "optimized, before Linux 5.18";
const COUNTED: [Strategy; 4] = [
    Strategy::INPUT,
    Strategy::FIRST_TOUCH,
    Strategy::JOINT,
    Strategy::OPTIMIZED,
];

const fn kernel(name: &'static str, reads_forwards: bool, kib: u64) -> (Metric, Kernel) {
    (
        Metric::cost(name, "count", Source::Simulated),
        Kernel {
            reads_forwards,
            read_ahead_bytes: kib << 10,
        },
    )
}

pub(super) fn count(lab: &Lab, bench: &Bench, layouts: &[Layout]) -> Result<()> {
    let program = &bench.program;
    for layout in layouts
        .iter()
        .filter(|layout| COUNTED.iter().any(|it| it.name == layout.name))
    {
        let (binary, at_hand) = (Binary::open(layout.path())?, Kernel::at_hand(layout.path()));
        let traces = bench
            .traces_in(&binary)
            .into_iter()
            .filter(|it| it.role == Role::Test);
        for (workload, trace) in program.test.iter().zip(traces) {
            let at = |row| lab.at(&program.name, &workload.name, row);
            let paging = Paging::new(&binary, &trace.functions)?;
            for (metric, kernel) in KERNELS {
                at(&layout.name).add(metric, paging.modelled(kernel) as f64);
                match at_hand.contains(&kernel).then(|| paging.replayed(kernel)) {
                    Some(Ok(faults)) => drop(
                        at(&layout.name).add(metric.with_source(Source::Kernel), faults as f64),
                    ),
                    Some(Err(why)) => lab.lacks("the replay of faults", &describe(&why)),
                    None => {}
                }
            }
            if layout.name == Strategy::OPTIMIZED.name {
                let paging = paging.without_large_pieces();
                for (metric, kernel) in KERNELS.into_iter().filter(|(_, it)| !it.reads_forwards) {
                    at(BEFORE_5_18).add(metric, paging.modelled(kernel) as f64);
                }
            }
        }
    }
    Ok(())
}
