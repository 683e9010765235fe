//! Deciding with facts in a compile that is not ours.
//!
//! The facts need the module, and the names of each call, which LLVM gives only as remarks on
//! standard error. The user's compile must stay as it is. So the front end and the optimiser run
//! once beforehand, in private, and the real compile gets the same answers. No code is generated.

use std::io::{Seek, Write};

use super::job::Job;
use super::observer::observe;
use crate::Model;
use crate::decisions::{Recorder, Script};
use crate::facts::Facts;

/// The model's answers for a job. `None` if anything stands in the way: the real compile then
/// reports it, or goes ahead without facts.
pub(crate) fn rehearse(job: &Job, model: &Model) -> Option<Script> {
    if !job.can_be_repeated() || !job.is_optimised() {
        return None;
    }
    let bitcode = job.bitcode().ok()?;
    let facts = Facts::of(&bitcode)?;
    // It has no name, so nothing is left behind if we are killed.
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(&bitcode).ok()?;
    input.rewind().ok()?;
    let mut command = job.command();
    command.args(["-emit-llvm-only", "-x", "ir", "-"]);
    command.stdin(input);

    let mut recorder = Recorder::new(job.file_name());
    let decide =
        |_: &str, _: &str, question: &_| recorder.add(question, model.should_inline(question));
    observe(command, job.source(), Some(&facts), decide).ok()?;
    Some(recorder.finish())
}
