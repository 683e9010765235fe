//! `layoutlab inline cc`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use inliner::Decisions;
use terminal::output;

use super::{ClangOption, ModelOption};
use crate::commands::record::end_like;

/// Run clang with a policy that inlines for size; a drop-in CC or CXX
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab inline cc -- -Oz -c parser.c
  make -j8 CFLAGS=-Oz CC='layoutlab inline cc --' CXX='layoutlab inline cc --clang clang++-22 --'

The streams and the exit status are clang's.")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelOption,
    /// Replay what `inline tune` saved, for the sources that it knows; may be repeated
    #[arg(long, value_name = "FILE")]
    decisions: Vec<PathBuf>,
    /// Decide on LLVM's inputs alone, which compiles faster but gives larger code
    #[arg(long)]
    one_pass: bool,
    #[command(flatten)]
    clang: ClangOption,
    /// Clang's arguments
    #[arg(last = true, value_name = "CLANG_ARGS")]
    args: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let mut decisions = Decisions::default();
    for path in &args.decisions {
        decisions.merge(Decisions::read(path)?);
    }
    let mut model = args.model.read()?;
    if args.one_pass {
        model = model.without_facts();
    }
    let compiled = inliner::compile(&args.clang.find()?, &args.args, &model, &decisions)?;
    for source in &compiled.stale {
        output::note(format!(
            "{} or its flags changed since it was tuned, or it is another file of that name, so \
             the policy decided the rest; run `layoutlab inline tune` on it",
            host::text::printable(source)
        ));
    }
    Ok(end_like(compiled.status))
}
