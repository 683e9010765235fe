//! Exact counts, from callgrind.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use binary::Binary;
use profile::{Blocks, Evidence, Executions, Run};
use programs::Workload;

use crate::valgrind::Session;

const OUTPUT: Option<&str> = Some("--callgrind-out-file");

const CALLGRIND: &[&str] = &[
    "--tool=callgrind",
    "--dump-instr=yes",
    "--dump-line=no",
    "--show-below-main=yes",
    "--separate-recs=1",
    // Keeps equally named statics apart, each at its own place in the trace.
    "--separate-callers=1",
    // Without these, a forked child repeats its parent's counts.
    "--dump-before=fork",
    "--dump-before=fork@*",
];

/// Without the last, a stub's instructions are charged to the call that led to it.
const CALLGRIND_JUMPS: &[&str] = &["--collect-jumps=yes", "--skip-plt=no"];

pub fn session() -> Result<Session> {
    Session::new(CALLGRIND, OUTPUT)
}

/// One that counts jumps too.
pub fn session_for_blocks() -> Result<Session> {
    Session::new(&[CALLGRIND, CALLGRIND_JUMPS].concat(), OUTPUT)
}

/// The blocks that such a session counted in `binary`, which ran from `loaded`.
pub fn counted_blocks(session: &Session, binary: &Binary, loaded: &Path) -> Result<Blocks> {
    let executions = profile::import_executions(&session.outputs()?, binary, loaded)?;
    Ok(Blocks::of_executions(binary, &executions, Evidence::Exact))
}

/// The calls, instruction counts and first entries of `binary`, which ran from `loaded`.
pub fn counted_run(session: &Session, binary: &Binary, loaded: &Path) -> Result<Run> {
    Ok(profile::import_callgrind(
        &session.outputs()?,
        binary,
        loaded,
    )?)
}

/// What the workload does in each image, when it runs the first.
pub(super) fn count_calls(workload: &Workload, images: &[&Binary]) -> Result<Vec<Run>> {
    let session = session()?;
    session.run_workload(workload, images[0].path())?;
    of_each(&session, images, profile::import_callgrind)
}

/// The same for each instruction and jump.
pub(super) fn count_jumps(workload: &Workload, images: &[&Binary]) -> Result<Vec<Executions>> {
    let session = session_for_blocks()?;
    session.run_workload(workload, images[0].path())?;
    of_each(&session, images, profile::import_executions)
}

fn of_each<T: Default>(
    session: &Session,
    images: &[&Binary],
    import: impl Fn(&[PathBuf], &Binary, &Path) -> Result<T, profile::Error>,
) -> Result<Vec<T>> {
    let outputs = session.outputs()?;
    let of_image = |binary: &&Binary| match import(&outputs, binary, binary.path()) {
        // A workload may well leave one of several images alone.
        Err(profile::Error::ObjectNotRun { .. }) if images.len() > 1 => Ok(T::default()),
        counted => Ok(counted?),
    };
    images.iter().map(of_image).collect()
}

/// How often each instruction and jump of `binary` ran, summed over the workloads.
pub fn count_executions(workloads: &[Workload], binary: &Binary) -> Result<Executions> {
    let session = session_for_blocks()?;
    let mut loaded = binary.path().to_owned();
    let mut sum = Executions::default();
    for workload in workloads {
        if let Err(error) = session.run_workload(workload, &loaded) {
            let is_original = loaded == binary.path();
            let copy = session.copy_if_refused(binary)?.filter(|_| is_original);
            loaded = copy.ok_or(error)?;
            session.run_workload(workload, &loaded)?;
        }
        let outputs = session.outputs()?;
        sum.add(&profile::import_executions(&outputs, binary, &loaded)?);
        outputs.iter().try_for_each(fs::remove_file)?;
    }
    Ok(sum)
}
