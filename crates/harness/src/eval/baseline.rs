//! Builds the program, replays its link unchanged, and refuses a build that cannot be reordered.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use binary::Binary;

use super::Experiment;
use crate::link::advice::BuildSystem;
use crate::link::{self, Link, SectionSharing};
use crate::progress::Progress;
use crate::{files, program, tools};

/// Shares of the program's own code that cannot move function by function.
const SHARING_TO_REFUSE: f64 = 0.5;
const SHARING_TO_MENTION: f64 = 0.1;

pub(super) struct Baseline {
    pub link: Link,
    /// Changes when a replay of the link would.
    pub link_digest: String,
    pub placed: Placed,
    pub binary: Binary,
    pub digest: String,
    pub sharing: SectionSharing,
}

/// A place for one relinked binary. Its folder and the one above mirror those of the original,
/// with symbolic links, so that the program finds `../lib` and its other neighbours.
#[derive(Clone)]
pub(super) struct Placed {
    pub step: PathBuf,
    pub path: PathBuf,
    original: PathBuf,
}

impl Placed {
    pub(super) fn new(experiment: &Experiment, step: PathBuf) -> Result<Self> {
        let original = experiment
            .program
            .folder
            .join(&experiment.program.build.binary)
            .canonicalize()?;
        let last_two: Vec<_> = original.iter().skip(1).collect();
        let path = step.join("run").join(PathBuf::from_iter(
            &last_two[last_two.len().saturating_sub(2)..],
        ));
        Ok(Self {
            step,
            path,
            original,
        })
    }

    pub(super) fn create_folder(&self) -> Result<()> {
        files::create_folder(&self.path.with_file_name(""))
    }

    /// To be called once the binary is there.
    pub(super) fn mirror_neighbours(&self) -> Result<()> {
        for (real, mirror) in self
            .original
            .ancestors()
            .zip(self.path.ancestors())
            .skip(1)
            .take(2)
        {
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                let link = mirror.join(entry.file_name());
                if !link.exists() && !link.is_symlink() {
                    std::os::unix::fs::symlink(entry.path(), link)?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn prepare(experiment: &Experiment) -> Result<Baseline> {
    let program = &experiment.program;
    if let Some(tool) = program
        .build
        .requires
        .iter()
        .find(|tool| which::which(tool).is_err())
    {
        bail!(
            "{} needs {tool}, which is not on the PATH; install it (in layoutlab's own checkout, \
             scripts/setup does)",
            program.name
        );
    }
    probe::check_ptrace()?;
    program::fetch_sources(program)?;

    let _progress = Progress::start(
        format!("Building {} and capturing its link", program.name),
        1,
    );
    let captured = experiment.steps.folder("capture", ());
    let (link, built_digest) = link::build_and_capture(program, &captured, &experiment.lld)?;
    let link_digest = files::digest((built_digest, tools::version(&experiment.lld)));

    let placed = Placed::new(experiment, experiment.steps.folder("link", "input"))?;
    let (digest, sharing) =
        experiment
            .steps
            .once(&placed.step, (&link_digest, &placed.path), || {
                placed.create_folder()?;
                let sharing = link_with_map(&link, &placed.path, &placed.step.join("map"))?;
                Ok((files::digest_file(&placed.path)?, sharing))
            })?;
    placed.mirror_neighbours()?;
    judge_sections(experiment, &sharing)?;
    let binary = Binary::open(&placed.path)?;
    Ok(Baseline {
        link,
        link_digest,
        placed,
        binary,
        digest,
        sharing,
    })
}

fn link_with_map(link: &Link, output: &Path, map: &Path) -> Result<SectionSharing> {
    link.replay(
        &[format!("--Map={}", map.display()), "--no-demangle".into()],
        output,
    )?;
    let sharing = SectionSharing::read(map, &Binary::open(output)?)?;
    fs::remove_file(map)?;
    Ok(sharing)
}

fn judge_sections(experiment: &Experiment, sharing: &SectionSharing) -> Result<()> {
    let finding = format!(
        "{:.0}% of the code of {} was compiled without function sections ({}, for one), so a \
         linker cannot move its functions apart; {}",
        sharing.own_share * 100.0,
        experiment.program.build.binary.display(),
        sharing.example.as_deref().unwrap_or_default(),
        BuildSystem::of(&experiment.program).function_sections(),
    );
    if sharing.own_share > SHARING_TO_REFUSE {
        bail!(finding);
    }
    if sharing.own_share > SHARING_TO_MENTION {
        experiment.note(finding);
    }
    Ok(())
}
