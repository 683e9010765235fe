//! `layoutlab inline` in a build without the feature `llvm`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

/// Inline for size (not in this build, which lacks the cargo feature `llvm`)
#[derive(clap::Args)]
#[command(
    after_help = "To get `layoutlab inline`:\n  cargo install --path crates/harness --features llvm"
)]
pub(crate) struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(_: Args) -> Result<ExitCode> {
    bail!(
        "this build has no `layoutlab inline`; install LLVM 22 (Debian: apt-get install clang-22 \
         llvm-22-dev), then run `cargo install --path crates/harness --features llvm`"
    )
}
