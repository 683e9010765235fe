//! `layoutlab inline`, one file a subcommand.

mod cc;
mod features;
mod sizes;
mod train;
mod tune;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use host::files;
use inliner::Model;
use tables::CLANG;

/// Inline for size: print LLVM's cost features, and train, apply or tune a policy
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab inline features module.ll
  make CFLAGS=-Oz CC='layoutlab inline cc --'")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Features(features::Args),
    Train(train::Args),
    Cc(cc::Args),
    Tune(tune::Args),
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    match args.command {
        Command::Features(args) => return features::run(args),
        Command::Cc(args) => return cc::run(args),
        Command::Train(args) => train::run(args)?,
        Command::Tune(args) => tune::run(args)?,
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
struct ClangOption {
    /// The clang to run, of version 22
    #[arg(long, value_name = "PROGRAM", default_value = CLANG)]
    clang: PathBuf,
}

impl ClangOption {
    fn find(&self) -> Result<PathBuf> {
        which::which(&self.clang).with_context(|| {
            format!(
                "{} cannot be run; install clang 22 (Debian: apt-get install clang-22), or name \
                 it with --clang",
                self.clang.display()
            )
        })
    }
}

#[derive(clap::Args)]
struct ModelOption {
    /// A model from `inline train` [default: the built-in one]
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
}

impl ModelOption {
    fn read(&self) -> Result<Model> {
        Ok(match &self.model {
            Some(path) => Model::read(path)?,
            None => Model::shipped(),
        })
    }
}

/// Clang reads headers and response files that we cannot list, so an output may replace only a
/// file of its own kind.
fn check_output<T>(path: &Path, read: fn(&Path) -> Result<T, inliner::Error>) -> Result<()> {
    let has_contents = path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
    if has_contents && let Err(error) = read(path) {
        bail!("{error}. It is not replaced; remove it, or give the output another name");
    }
    files::check_output(path, [])
}
