//! The two tables that `just regress` holds against `reports/baseline`.
//!
//! Their inputs are made up from seeds, so that they are the same on any machine and with any
//! compiler: [`functions`] makes control-flow graphs, [`calls`] links them by calls, `ir` writes
//! them as LLVM IR, and [`program`] makes a whole program to order.

mod calls;
mod functions;
#[cfg(feature = "llvm")]
mod ir;
mod program;
pub(super) mod quality;
pub(super) mod speed;

use std::fs;
use std::process::Command;

use anyhow::Result;
use binary::Binary;
use host::tools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::lab::Lab;

/// The workload of every row.
const MADE_UP: &str = "made up";

fn random(lab: &Lab) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(lab.seed("inputs", 1))
}

/// Links functions `f0`, `f1` and so on from their x86-64 assembly.
fn assemble(bodies: impl Iterator<Item = String>) -> Result<Binary> {
    let function = |(n, body)| format!(".type f{n},@function\nf{n}:\n{body}.size f{n},.-f{n}\n");
    let text: String = bodies.enumerate().map(function).collect();
    let folder = host::scratch::ScratchFolder::new()?;
    fs::write(folder.path().join("a.s"), text)?;
    let mut command = Command::new("clang-22");
    command.current_dir(&folder).args([
        "--target=x86_64-linux-gnu",
        "-fuse-ld=lld",
        "-nostdlib",
        "-static",
        "-Wl,--entry=0",
        "a.s",
    ]);
    tools::run(command, "assembling with clang-22", tools::GENEROUS_TIMEOUT)?;
    Ok(Binary::open(&folder.path().join("a.out"))?)
}
