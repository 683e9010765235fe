//! A built-in data set as its own build leaves it.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use host::{Watcher, files, tools};
use programs::{Program, datasets};
use terminal::Terminal;

pub(super) struct Built {
    /// Its folder, with the fetched `sources`, and its workloads.
    pub program: Program,
    pub binary: PathBuf,
    /// Of the binary and the workloads: the input of any step that runs them.
    pub digest: String,
}

impl Built {
    pub(super) fn new(name: &str) -> Result<Self> {
        let program =
            datasets::unpack(name)?.with_context(|| format!("there is no data set {name}"))?;
        let binary = program.folder.join(program.main_image());
        // Two tables that are made at once take turns.
        let folder = File::open(&program.folder)?;
        folder.lock()?;
        let receipt = program.folder.join(".built");
        let digest = || -> Result<String> {
            let parts = (datasets::digest(name), files::digest_file(&binary)?);
            Ok(files::digest(parts))
        };
        let kept = fs::read_to_string(&receipt).ok();
        let digest = match digest() {
            Ok(digest) if Some(&digest) == kept.as_ref() => digest,
            _ => {
                build(&program)?;
                let digest = digest()?;
                files::write_whole(&receipt, &digest)?;
                digest
            }
        };
        Ok(Self {
            program,
            binary,
            digest,
        })
    }
}

fn build(program: &Program) -> Result<()> {
    program.check_tools()?;
    programs::fetch_sources(program, &Terminal)?;
    let _progress = Terminal.begin(&format!("Building {}", program.name), 1);
    let what = format!("the build of {}", program.name);
    tools::run(program.build_command()?, &what, program.build.timeout)
}
