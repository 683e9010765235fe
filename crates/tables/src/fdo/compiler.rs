//! The compiler's rows: the program is built again with each profile.
//!
//! A build takes part if its command mentions `$SUFFIX`. It must put that after the name of its
//! program, and give clang `$PROFILE_FLAGS`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use binary::Binary;
use host::{Watcher, files, tools};
use profile::{Profile, Run};
use programs::Program;

use super::cost::Cost;
use super::inferred::Inferred;
use super::recorded::{self, Recording};
use super::{EXACT, ITERATIVE, Made, PROFI, RAW};
use crate::lab::Lab;
use crate::relinked::Bench;

const PROFDATA: &str = "llvm-profdata-22";
/// The guide's flag. The profile's name follows it.
const SAMPLE_USE: &str = "-fprofile-sample-use=";

struct Job {
    row: &'static str,
    /// They end in the option that takes the profile.
    flags: String,
    profile: Vec<u8>,
    cost: Cost,
}

pub(super) fn can_rebuild(program: &Program) -> bool {
    program.build.command.contains("$SUFFIX")
}

pub(super) fn make_all(lab: &Lab, bench: &Bench, ours: &[Recording]) -> Result<Vec<Made>> {
    let (binary, version) = (bench.binary(), lab.tool("clang-22")?);
    // Only the build's own file has its line tables.
    let built = Binary::open(bench.baseline.built.path())?;
    let sampled = |row, flags: &str, runs: &[Run], cost| {
        let runs = Profile::new(binary, runs).resolve(&built).runs;
        let profile = profile::export_llvm_sample(&built, &runs)?
            .text
            .into_bytes();
        anyhow::Ok(Job {
            row,
            flags: format!("{flags} {SAMPLE_USE}"),
            profile,
            cost,
        })
    };
    let (samples, cost) = recorded::samples(lab, bench, binary)?;
    let raw = [Inferred::raw(binary, &samples)?.run()];
    let mut jobs = vec![
        sampled(RAW, "-fno-sample-profile-use-profi", &raw, cost)?,
        sampled(PROFI, "-fsample-profile-use-profi", &raw, cost)?,
        sampled(
            ITERATIVE,
            "-fsample-profile-use-profi -mllvm -use-iterative-bfi-inference",
            &raw,
            cost,
        )?,
    ];
    for Recording { row, runs, cost } in ours {
        jobs.push(sampled(row, "", runs, *cost)?);
    }
    jobs.push(instrumented(lab, bench, &version)?);
    let (program, digest, watcher): (_, _, &dyn Watcher) =
        (&bench.program, &bench.lasting_digest, &host::Unwatched);
    watcher.each("", true, &jobs, |job| {
        let step = format!("compiling {} with {}", program.name, job.row);
        let file = lab.lasting_step(
            &step,
            (digest, &version, &job.flags, &job.profile),
            |folder| {
                // In the build's folder, its name needs no quoting.
                let name = format!("profile-{}", files::file_name(folder));
                files::write_whole(&program.folder.join(&name), &job.profile)?;
                let run = |command| tools::run(command, "the build", program.build.timeout);
                let built = build(program, &format!("{}{name}", job.flags), folder, run);
                fs::remove_file(program.folder.join(&name))?;
                Ok(built?.0)
            },
        )?;
        Ok(Made {
            row: job.row,
            file,
            cost: job.cost,
        })
    })
}

fn instrumented(lab: &Lab, bench: &Bench, version: &str) -> Result<Job> {
    let (program, inputs) = (
        &bench.program,
        (&bench.lasting_digest, version, lab.tool(PROFDATA)?),
    );
    let step = format!("instrumenting {} with clang", program.name);
    let (file, cost): (PathBuf, _) = lab.lasting_step(&step, inputs, |folder| {
        let timed = |command| {
            Cost::of_tool(
                &command,
                "the instrumented build (it needs libclang-rt-22-dev)",
            )
        };
        let (binary, cost) = build(program, "-fprofile-generate", folder, timed)?;
        let (counts, merged) = (folder.join("counts"), folder.join("merged"));
        let cost = cost.then(Cost::of_runs(
            &program.train,
            &binary,
            &[("LLVM_PROFILE_FILE", &counts.join("%p"))],
        )?);
        let mut merge = Command::new(PROFDATA);
        merge.arg("merge").arg(&counts).arg("-o").arg(&merged);
        Ok((merged, cost.then(Cost::of_tool(&merge, PROFDATA)?)))
    })?;
    Ok(Job {
        row: EXACT,
        flags: "-fprofile-use=".into(),
        profile: fs::read(file)?,
        cost,
    })
}

/// Leaves the program in `folder`.
fn build<T>(
    program: &Program,
    flags: &str,
    folder: &Path,
    run: impl FnOnce(Command) -> Result<T>,
) -> Result<(PathBuf, T)> {
    let (suffix, mut command) = (
        format!("-{}", files::file_name(folder)),
        program.build_command()?,
    );
    let mut built = program.folder.join(program.main_image()).into_os_string();
    built.push(&suffix);
    // That of an interrupted run would pass for up to date.
    let _ = fs::remove_file(&built);
    command.env("SUFFIX", suffix).env("PROFILE_FLAGS", flags);
    let (result, file) = (run(command)?, folder.join("program"));
    fs::copy(&built, &file)
        .with_context(|| format!("the build did not make {}", built.display()))?;
    fs::remove_file(&built)?;
    Ok((file, result))
}
