//! BOLT as a peer: its cdsort order of functions from our training profiles, and nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use binary::Binary;
use layout::Format;
use profile::{ExportFormat, Profile, Run};

use super::baseline::Baseline;
use super::placed::Placed;
use crate::{files, tools};

pub(super) const NAME: &str = "bolt";

/// Why BOLT's binary has no figure that is computed from the file.
pub(super) const NO_MODELS: &str = "BOLT copies the profiled functions to a second code section and keeps the \
     old one, through which some calls still pass; so sizes, areas and page maps would mislead";

const OPTIONS: &[&str] = &[
    "--reorder-functions=cdsort",
    // Only functions with a profile are disassembled and moved.
    "--lite",
    // The rest undoes what BOLT does unasked. Splitting, folding and inlining are off by default.
    "--reorder-blocks=none",
    "--peepholes=none",
    "--eliminate-unreachable=false",
    "--simplify-conditional-tail-calls=false",
    "--shorten-instructions=false",
    "--strip-rep-ret=false",
    "--x86-strip-redundant-address-size=false",
    "--keep-nops",
    // As compilers align functions.
    "--use-compact-aligner=false",
    "--align-functions=16",
    "--align-functions-max-bytes=15",
];

pub(crate) struct Bolt {
    path: PathBuf,
    pub version: String,
}

impl Bolt {
    pub(crate) fn find() -> Result<Self> {
        let path = which::which("llvm-bolt-22")
            .or_else(|_| which::which("llvm-bolt"))
            .ok()
            .context("`eval --bolt` needs llvm-bolt-22 or llvm-bolt; install BOLT (Debian: apt-get install bolt-22)")?;
        let version = tools::version(&path)
            .with_context(|| format!("{} does not run; install it again", path.display()))?;
        Ok(Self { path, version })
    }

    /// Returns the rewritten binary, and the order that BOLT says it gave it.
    pub(super) fn rewrite(
        &self,
        baseline: &Baseline,
        training: &[Run],
        placed: &Placed,
    ) -> Result<(Binary, Vec<String>)> {
        let [input, fdata, order] =
            ["with-relocations", "fdata", "bolt-order"].map(|name| placed.step.join(name));
        baseline.link.replay(&["--emit-relocs".into()], &input)?;
        files::write_whole(&fdata, fdata_for(&input, baseline, training)?)?;
        let mut bolt = Command::new(&self.path);
        bolt.arg(&input).args(OPTIONS);
        for (option, path) in [
            ("--data", &fdata),
            ("--generate-function-order", &order),
            ("-o", &placed.path),
        ] {
            bolt.arg(option).arg(path);
        }
        let outcome = tools::run(
            bolt,
            &self.path.display().to_string(),
            tools::GENEROUS_TIMEOUT,
        );
        fs::remove_file(&input)?;
        outcome?;
        ensure!(
            order.metadata().is_ok_and(|file| file.len() > 0),
            "BOLT ordered no function"
        );
        Ok((Binary::open(&placed.path)?, layout::read_order(&order)?))
    }
}

/// BOLT numbers equally named statics by their places in its own input.
fn fdata_for(input: &Path, baseline: &Baseline, training: &[Run]) -> Result<String> {
    let input = Binary::open(input)?;
    let runs = Profile::new(&baseline.binary, training)
        .resolve(&input)
        .runs;
    Ok(profile::export(
        ExportFormat::Fdata,
        &[Profile::new(&input, &runs)],
    )?)
}

/// The moved functions as they lie in BOLT's new section, for lld.
pub(super) fn order_in(rewritten: &Binary) -> String {
    let moved: Vec<_> = rewritten
        .ids()
        .filter(|&id| rewritten.in_text(id))
        .collect();
    layout::write_order(rewritten, &moved, Format::Lld).text
}
