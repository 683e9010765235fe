//! Any clang command, with our inlining decisions.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::clang::channel::Channel;
use crate::decisions::Replay;
use crate::{Decisions, Error, Job, Model};

/// How a [`compile`] ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// Clang's own.
    pub status: ExitStatus,
    /// The sources that changed since they were tuned. The model decided the rest of each.
    pub stale: Vec<String>,
}

/// Runs `clang ARGS` on our standard streams. Sources that `decisions` knows get those, and
/// all others the model's.
///
/// The arguments are not interpreted, so they may ask for anything: clang hands the channel to
/// each compiler that it starts, and only one that inlines opens it.
pub fn compile(
    clang: &Path,
    args: &[OsString],
    model: &Model,
    decisions: &Decisions,
) -> Result<Compiled, Error> {
    let channel = Channel::new()?;
    let mut command = Command::new(clang);
    // `-cc1` and its like must come first, and bypass the driver.
    let first = args.first().map(|arg| arg.as_encoded_bytes());
    let is_for_driver = first.is_some_and(|arg| !arg.starts_with(b"-cc1"));
    if is_for_driver {
        command.arg("--start-no-unused-arguments");
        for option in channel.llvm_options() {
            command.args(["-Xclang", "-mllvm", "-Xclang"]).arg(option);
        }
        command.arg("--end-no-unused-arguments");
    }
    command.args(args);

    let mut sources = Vec::new();
    if is_for_driver && !decisions.is_empty() {
        // If clang refuses the arguments, it is about to say so itself.
        let jobs = Job::list_as_given(clang, args, Path::new(".")).unwrap_or_default();
        sources.extend(jobs.iter().map(|job| job.file_name().to_owned()));
    }
    let mut replay = Replay::new(decisions, model, sources);
    let status = channel.serve(&mut command, &mut replay)?;
    let mut stale = replay.finish();
    stale.retain(|_| status.success());
    Ok(Compiled { status, stale })
}
