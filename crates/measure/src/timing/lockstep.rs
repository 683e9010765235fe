//! A round in which all contenders run at once, in short turns, for a fine comparison of long runs.

use std::thread;

use anyhow::Result;
use catalog::{Metric, Source};
use probe::Lockstep;
use programs::Workload;

use super::Contender;

pub const CPU_IN_LOCKSTEP: Metric = Metric::cost("cpu_in_lockstep", "ms", Source::Kernel);

/// Each one's CPU time in milliseconds. The workload must bear running beside itself.
pub fn in_lockstep(workload: &Workload, contenders: &[&Contender]) -> Result<Vec<f64>> {
    let (lockstep, timeout) = (Lockstep::new()?, workload.timeout * contenders.len() as u32);
    let run = |contender: &Contender| {
        let (cpu, _) = workload.run(&contender.files[0], &[], |command| {
            lockstep.run(command, timeout)
        })?;
        Ok(cpu.as_secs_f64() * 1e3)
    };
    thread::scope(|scope| {
        let runs = Vec::from_iter(
            contenders
                .iter()
                .map(|contender| scope.spawn(|| run(contender))),
        );
        let joined = runs.into_iter().map(|run| {
            run.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        joined.collect()
    })
}
