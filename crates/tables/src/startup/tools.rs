//! Has `llvm-profdata` and lld order a program's traces, and computes again the area that each prints.
//!
//! They get a stand-in for the program: a section of the same size for each function that ran, named
//! by its number. A linked binary no longer shows the sections and symbols that lld would count.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use binary::{Binary, FuncId};
use catalog::Metric;
use host::{files, tools};
use report::Role;

use crate::lab::Lab;
use crate::relinked::Bench;
use crate::relinked::areas::{lld_area, profdata_area};

/// In place of a strategy: who computed an area.
pub(super) const PRINTED: &str = "LLVM's tool";
pub(super) const RECOMPUTED: &str = "our version";
/// In place of a workload.
pub(super) const PROFDATA: &str = "llvm-profdata-22";
const LLD: &str = "ld.lld-22";
pub(super) const AREA: Metric =
    Metric::cost("area_of_the_tools_order", "pages", report::Source::Computed);

type Trace = Vec<FuncId>;

pub(super) fn compare(lab: &Lab, bench: &Bench) -> Result<()> {
    let (program, binary) = (&bench.program.name, bench.binary());
    let inputs = (&bench.digest, lab.tool(PROFDATA)?, lab.tool(LLD)?);
    let step = format!("asking LLVM's tools for the areas of {program}");
    let areas = lab.step(&step, inputs, |folder| {
        let traces = bench.traces_in(binary);
        let [training, tests] = [Role::Train, Role::Test].map(|role| {
            let traces = traces.iter().filter(|trace| trace.role == role);
            Vec::from_iter(traces.map(|trace| trace.functions.clone()))
        });
        Ok([
            by_profdata(folder, &training, &tests)?,
            by_lld(folder, binary, &training)?,
        ])
    })?;
    for (tool, (printed, recomputed)) in [PROFDATA, LLD].into_iter().zip(areas) {
        lab.at(program, tool, PRINTED).add(AREA, printed);
        lab.at(program, tool, RECOMPUTED)
            .add(AREA, recomputed as f64);
    }
    Ok(())
}

fn by_profdata(folder: &Path, training: &[Trace], tests: &[Trace]) -> Result<(f64, u64)> {
    write_profile(folder, &[training, tests].concat())?;
    let held_out = format!("--num-test-traces={}", tests.len());
    let printed = run(folder, PROFDATA, &["order", "traces", &held_out])?;
    let order = printed.lines().filter(|line| !line.starts_with('#'));
    Ok((area_in(&printed)?, profdata_area(&positions(order, tests))))
}

fn by_lld(folder: &Path, binary: &Binary, training: &[Trace]) -> Result<(f64, u64)> {
    write_profile(folder, training)?;
    let mut assembly = String::new();
    for &id in BTreeSet::from_iter(training.iter().flatten()) {
        let (name, size) = (name(id), binary.function(id).size);
        writeln!(
            assembly,
            ".section .text.{name},\"ax\"\n.type {name},@function\n{name}: .zero {size}\n.size {name},{size}"
        )?;
    }
    files::write_whole(&folder.join("a.s"), assembly)?;
    run(
        folder,
        "llvm-mc-22",
        &["-filetype=obj", "-triple=x86_64", "-o", "a.o", "a.s"],
    )?;
    let options = [
        "-e0",
        "a.o",
        "--irpgo-profile=traces",
        "--bp-startup-sort=function",
        "--verbose-bp-section-orderer",
    ];
    let printed = run(folder, LLD, &options)?;
    let linked = Binary::open(&folder.join("a.out"))?;
    let order = linked
        .functions()
        .iter()
        .map(|function| function.name.as_str());
    let sizes = Vec::from_iter(linked.functions().iter().map(|function| function.size));
    Ok((
        area_in(&printed)?,
        lld_area(&sizes, &positions(order, training)),
    ))
}

fn name(id: FuncId) -> String {
    format!("f{}", id.index())
}

fn write_profile(folder: &Path, traces: &[Trace]) -> Result<()> {
    let mut text = format!(":ir\n:temporal_prof_traces\n{0}\n{0}\n", traces.len());
    for trace in traces {
        writeln!(
            text,
            "1\n{}",
            Vec::from_iter(trace.iter().copied().map(name)).join(",")
        )?;
    }
    // LLVM recovers a name only from its counter record.
    for &id in BTreeSet::from_iter(traces.iter().flatten()) {
        writeln!(text, "\n{}\n0\n1\n1", name(id))?;
    }
    files::write_whole(&folder.join("traces"), text)
}

/// The traces as positions in `order`, without the functions that it lacks.
fn positions<'a>(order: impl Iterator<Item = &'a str>, traces: &[Trace]) -> Vec<Vec<usize>> {
    let position: HashMap<&str, usize> = order.zip(0..).collect();
    let find = |&id: &FuncId| position.get(name(id).as_str()).copied();
    (traces
        .iter()
        .map(|trace| trace.iter().filter_map(find).collect()))
    .collect()
}

fn area_in(printed: &str) -> Result<f64> {
    let area = |line: &str| {
        line.split_once("area under the page fault curve: ")?
            .1
            .parse()
            .ok()
    };
    printed
        .lines()
        .find_map(area)
        .context("the tool printed no area")
}

/// Both streams of a tool.
fn run(folder: &Path, tool: &str, args: &[&str]) -> Result<String> {
    let mut log = tools::scratch_file()?;
    let mut command = Command::new(tool);
    command.current_dir(folder).args(args);
    let status = (command
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .status())
    .with_context(|| format!("cannot run {tool}"))?;
    ensure!(
        status.success(),
        "{tool} failed ({status}){}",
        tools::last_words(&mut log)
    );
    let mut printed = String::new();
    log.rewind()?;
    log.read_to_string(&mut printed)?;
    Ok(printed)
}
