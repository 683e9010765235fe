//! How often the gate is right, on a chain of evaluations of one unchanged program.
//!
//! `scripts/gate-rates.sh` makes the chain and runs this. Each folder is compared with the one
//! before it: as it is, and with all its times multiplied. Both are done with the times of
//! `eval --against`, and again without them.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use report::{Comparison, RowWriter, RunInfo, Thresholds, Verdict, read_rows};

const VERDICTS: [Verdict; 3] = [
    Verdict::Regression,
    Verdict::TooNoisy,
    Verdict::NoRegression,
];

fn main() -> Result<(), Box<dyn Error>> {
    let chain = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    println!("| way | the new times are | regression | too noisy | no regression |");
    println!("|---|---|--:|--:|--:|");
    for (way, is_paired) in [("`eval --against`", true), ("separate", false)] {
        for (change, factor) in [("unchanged", 1.0), ("10% longer", 1.1), ("doubled", 2.0)] {
            let mut verdicts = Vec::new();
            for [old, new] in chain.array_windows() {
                let slowed = tempfile::tempdir()?;
                copy_slowed(new, slowed.path(), factor, is_paired)?;
                let comparison = Comparison::new(old, slowed.path(), Thresholds::default())?;
                if factor == 1.0 && !comparison.passed() {
                    eprintln!("{}, {way}:\n{}", new.display(), comparison.markdown());
                }
                verdicts.push(comparison.verdict());
            }
            let [a, b, c] =
                VERDICTS.map(|it| verdicts.iter().filter(|&&other| other == it).count());
            println!("| {way} | {change} | {a} | {b} | {c} |");
        }
    }
    Ok(())
}

/// The reference job and the old binaries keep their times.
fn copy_slowed(from: &Path, to: &Path, factor: f64, is_paired: bool) -> Result<(), Box<dyn Error>> {
    let mut writer = RowWriter::append_to(&to.join("results.csv"))?;
    for mut row in read_rows(&from.join("results.csv"))? {
        if row.unit == "ms" && !row.workload.is_empty() {
            row.value = row.value.map(|time| time * factor);
        }
        writer.write(&row)?;
    }
    let mut info = RunInfo::read(&from.join("run.json"))?;
    info.against.take_if(|_| !is_paired);
    for timings in info.against.iter_mut().flat_map(|it| &mut it.timings) {
        timings
            .rounds
            .iter_mut()
            .for_each(|[_, new]| *new *= factor);
    }
    Ok(fs::write(to.join("run.json"), info.to_bytes())?)
}
