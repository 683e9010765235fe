//! BOLT as a peer: its cdsort order of functions from our training profiles, and nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use binary::Binary;
use host::{files, tools};
use layout::Format;
use profile::{ExportFormat, Profile, Run};

use super::ordered::Ordered;
use crate::baseline::Image;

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

pub struct Bolt {
    pub path: PathBuf,
    pub version: String,
}

impl Bolt {
    pub fn find() -> Result<Self> {
        let path = which::which("llvm-bolt-22")
            .or_else(|_| which::which("llvm-bolt"))
            .ok()
            .context("--blocks and --bolt need llvm-bolt-22 or llvm-bolt on the PATH; install BOLT (Debian and Ubuntu: \
                 apt-get install bolt-22, from apt.llvm.org if need be; Fedora: dnf install llvm-bolt)")?;
        let version = tools::version(&path)
            .with_context(|| format!("{} does not run; install it again", path.display()))?;
        Ok(Self { path, version })
    }

    /// Writes `output`, and leaves BOLT's other files in the folder `scratch`.
    pub(super) fn rewrite(
        &self,
        image: &Image,
        training: &[Run],
        output: &Path,
        scratch: &Path,
    ) -> Result<Ordered> {
        let [input, fdata, order] =
            ["with-relocations", "fdata", "bolt-order"].map(|name| scratch.join(name));
        image.link_for_bolt(&input)?;
        files::write_whole(&fdata, fdata_for(&Binary::open(&input)?, image, training)?)?;
        let mut bolt = Command::new(&self.path);
        bolt.arg(&input).args(OPTIONS);
        for (option, path) in [
            ("--data", fdata.as_path()),
            ("--generate-function-order", &order),
            ("-o", output),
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
        let linked = Binary::open(output)?;
        Ok(Ordered {
            text: order_in(&linked),
            linked,
            stated: Some(layout::read_order(&order)?),
            order_ms: None,
        })
    }
}

/// BOLT numbers equally named statics by their places in its own input.
pub(super) fn fdata_for(input: &Binary, image: &Image, training: &[Run]) -> Result<String> {
    let runs = Profile::new(&image.binary, training).resolve(input).runs;
    Ok(profile::export(
        ExportFormat::Fdata,
        &[Profile::new(input, &runs)],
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
