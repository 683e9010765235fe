//! Builds the program, replays its link unchanged, and refuses a build that cannot be reordered.

use anyhow::{Result, bail};
use binary::Binary;

use super::Experiment;
use super::placed::Placed;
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

pub(super) fn prepare(experiment: &Experiment) -> Result<Baseline> {
    let program = &experiment.program;
    program.check_tools()?;
    probe::check_ptrace()?;
    program::fetch_sources(program)?;

    let _progress = Progress::start(
        format!("Building {} and capturing its link", program.name),
        1,
    );
    let captured = experiment.steps.folder("capture", ());
    let (link, capture) = link::build_and_capture(program, &captured, &experiment.lld)?;
    let sharing = capture.sharing;
    judge_sections(experiment, &sharing)?;
    let link_digest = files::digest((
        capture.binary_digest,
        &sharing.functions,
        tools::version(&experiment.lld),
    ));

    let placed = Placed::new(experiment, experiment.steps.folder("link", "input"))?;
    let digest = experiment
        .steps
        .once(&placed.step, (&link_digest, &placed.path), || {
            placed.create_folder()?;
            link.replay(&[], &placed.path)?;
            files::digest_file(&placed.path)
        })?;
    placed.mirror_neighbours()?;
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
