//! Any clang command, with our inlining decisions.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::clang::channel::{Adviser, Channel};
use crate::clang::rehearsal::rehearse;
use crate::decisions::Player;
use crate::question::Question;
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
/// all others the model's. If that [uses facts](Model::without_facts), each of them first goes
/// through the front end and the optimiser in private.
///
/// The arguments are not interpreted, so they may ask for anything: clang hands the channel to
/// each compiler that it starts, and only one that inlines opens it.
pub fn compile(
    clang: &Path,
    args: &[OsString],
    model: &Model,
    decisions: &Decisions,
) -> Result<Compiled, Error> {
    // `-cc1` and its like must come first, and bypass the driver.
    let first = args.first().map(|arg| arg.as_encoded_bytes());
    let is_for_driver = first.is_some_and(|arg| !arg.starts_with(b"-cc1"));
    let has_plans = model.uses_facts() || !decisions.is_empty();
    let mut jobs = Vec::new();
    if is_for_driver && has_plans && may_optimise_files(args) {
        // If clang refuses the arguments, it is about to say so itself.
        jobs = Job::list_as_given(clang, args, Path::new(".")).unwrap_or_default();
    }
    let plans = jobs.iter().map(|job| Plan::new(job, model, decisions));
    let mut adviser = Follower {
        model,
        plans: plans.collect(),
        begun: 0,
    };

    let channel = Channel::new()?;
    let mut command = Command::new(clang);
    if is_for_driver {
        command.arg("--start-no-unused-arguments");
        for option in channel.llvm_options() {
            command.args(["-Xclang", "-mllvm", "-Xclang"]).arg(option);
        }
        command.arg("--end-no-unused-arguments");
    }
    command.args(args);
    let status = channel.serve(&mut command, &mut adviser)?;
    let begun = adviser.plans.into_iter().take(adviser.begun);
    let unfinished = begun.filter(|plan| status.success() && !plan.player.is_finished());
    let stale = unfinished.filter_map(|plan| plan.tuned_source).collect();
    Ok(Compiled { status, stale })
}

/// Whether the arguments are worth a look beforehand, and can bear one: a shell's `<(...)` and
/// standard input can be read only once.
fn may_optimise_files(args: &[OsString]) -> bool {
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let is_stream = |arg: &str| arg.contains("/dev/fd/") || arg.contains("/dev/stdin");
    !args.iter().any(|arg| is_stream(arg))
        && args
            .iter()
            .any(|arg| arg.starts_with("-O") || arg.starts_with('@'))
}

/// The answers that are ready for one source.
struct Plan {
    player: Player,
    tuned_source: Option<String>,
}

impl Plan {
    fn new(job: &Job, model: &Model, decisions: &Decisions) -> Self {
        let mut scripts = decisions.scripts_for(job.file_name());
        let tuned_source = (!scripts.is_empty()).then(|| job.file_name().to_owned());
        if scripts.is_empty() && model.uses_facts() {
            scripts.extend(rehearse(job, model));
        }
        Self {
            player: Player::new(scripts),
            tuned_source,
        }
    }
}

/// Answers from each source's plan while it fits, and otherwise from the model without facts.
struct Follower<'a> {
    model: &'a Model,
    plans: Vec<Plan>,
    begun: usize,
}

impl Adviser for Follower<'_> {
    fn begin_module(&mut self) {
        self.begun += 1;
    }

    fn should_inline(&mut self, question: Question) -> Result<bool, Error> {
        let plan = self
            .begun
            .checked_sub(1)
            .and_then(|it| self.plans.get_mut(it));
        let planned = plan.and_then(|plan| plan.player.answer(&question));
        Ok(planned.unwrap_or_else(|| self.model.should_inline(&question)))
    }
}
