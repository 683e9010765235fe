//! Where a start-up goes, for any program, and what would help.
//!
//! This crate serves only the `layoutlab` binary, and promises nothing.
//!
//! | file | job |
//! |---|---|
//! | `runs` | runs the program in each of the ways that it is observed |
//! | `files`, `space` | the files that it maps; the file and section at an address |
//! | `usage` | faults, reads and memory, by section and by page |
//! | `phases`, `coverage` | where the time goes; the functions that ran, and the dear initialisers |
//! | `remedies` | what would help, and by how much |
//! | `screen`, `page` | all that as text, and as HTML |

#![allow(missing_docs, reason = "only layoutlab's own crates call it")]

mod coverage;
mod files;
mod page;
mod phases;
mod remedies;
mod runs;
mod screen;
mod space;
mod usage;

use std::path::Path;

use anyhow::Result;
use host::Watcher;
use host::text::describe;
use programs::Workload;
use serde::Serialize;

use coverage::{Coverage, Initialiser};
use files::Files;
use phases::{Kind, Phase};
pub use remedies::Remedy;
use runs::{Runner, Totals};
use usage::{FaultsOf, MemoryOf, Usage};

const VERSION: u32 = 1;

/// A list is empty if this machine cannot tell it, and a note then says why.
#[derive(Serialize)]
pub struct Explanation {
    version: u32,
    /// The workload's name.
    command: String,
    cold: bool,
    /// The medians of runs that nothing watched.
    #[serde(flatten)]
    totals: Totals,
    warm_ms: f64,
    phases: Vec<Phase>,
    /// The dearest first.
    initialisers: Vec<Initialiser>,
    faults: Vec<FaultsOf>,
    memory: Vec<MemoryOf>,
    unused_libraries: Vec<String>,
    /// The most useful first.
    pub remedies: Vec<Remedy>,
    pub notes: Vec<String>,
    #[serde(skip)]
    timeline: usage::Timeline,
    #[serde(skip)]
    maps: Vec<usage::Map>,
}

/// Runs the workload on `program` up to thirty times, and about seven if it is slow. Any exit status will do.
pub fn explain(
    workload: &Workload,
    program: &Path,
    is_cold: bool,
    watcher: &dyn Watcher,
) -> Result<Explanation> {
    let _phase = watcher.begin("Running the program", 1);
    let mut notes = Vec::new();
    let may_trace = probe::check_ptrace()
        .map_err(|why| {
            notes.push(format!(
                "Phases, memory and the code that ran are unknown: {}",
                describe(&why.into())
            ))
        })
        .is_ok();
    let mut runner = Runner::new(workload, program, may_trace);
    let first = runner.watch(None)?;
    if !first.status.success() {
        notes.push(format!(
            "The program failed ({}), so this may not be its usual start-up.",
            first.status
        ));
    }
    let mut files = Files::mapped_in(&first);
    if let (2.., Some(id)) = (first.processes.len(), files.executable) {
        notes.push(format!(
            "It starts other processes. The phases are those of the first, {}, and unused libraries are not sought.",
            files[id].short_name()
        ));
    }
    let warm = runner.totals()?;
    if is_cold {
        runner.evict_from_now_on(&files, &mut notes);
    }
    let totals = if is_cold { runner.totals()? } else { warm };
    let relocating = runner.share_of_relocation()?;
    let seen = runner.watch_typical(files.marks().as_ref())?;
    let mut usage = Usage::new(&seen, &mut files, &runner.evicted, &mut notes);
    runner.evicted.clear();

    let mut coverage = match may_trace {
        true => Coverage::record(&runner, &files, &seen, &mut notes)?,
        false => Coverage::default(),
    };
    usage.add_code(&files, &coverage);
    let phases = phases::of(&seen, relocating, totals.ms);
    let is_before_main = phases.iter().any(|it| it.kind == Kind::AfterMain);
    if let Some(phase) = phases
        .iter()
        .find(|it| is_before_main && it.kind == Kind::Initialisers)
    {
        coverage.limit_initialisers(phase.ms);
    }
    if may_trace && seen.passed.entry.is_none() {
        notes.push("The phases are unknown, since this machine offers no debug registers.".into());
    }
    let evidence = remedies::Evidence {
        files: &files,
        usage: &usage,
        coverage: &coverage,
        phases: &phases,
        totals,
        warm_ms: warm.ms,
    };
    Ok(Explanation {
        version: VERSION,
        command: workload.name.clone(),
        cold: is_cold,
        totals,
        warm_ms: warm.ms,
        remedies: evidence.remedies(),
        faults: usage.faults(&files),
        memory: usage.memory(&files),
        maps: usage.maps(&files),
        timeline: usage.timeline,
        unused_libraries: coverage.unused.iter().map(|&id| files[id].name()).collect(),
        initialisers: coverage.initialisers,
        phases,
        notes,
    })
}

fn size(bytes: u64) -> String {
    report::show(bytes as f64, "bytes")
}

fn time(ms: f64) -> String {
    report::show(ms, "ms")
}
