//! What can be refused before the build has taken its time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use binary::Glibc;
use host::{files, tools};
use programs::Program;
use report::Role;

use super::settings::Settings;
use crate::outputs::image_profiles::ImageProfiles;
use crate::outputs::profiles::folder_of;

pub(super) const NO_BLOCKS: &str = "the profiles have no block counts; make them with `optimize --blocks` \
     and no --profiles, or with `record --blocks`";

/// Returns the saved profiles, if any were named.
pub(super) fn check(program: &Program, settings: &Settings) -> Result<Option<ImageProfiles>> {
    ensure!(
        settings.profiles.is_some() || !program.train.is_empty(),
        "there is nothing to train on; give a typical run with --run, or saved profiles with --profiles"
    );
    ensure!(
        !(settings.in_place && program.build.is_copy),
        "{} is built in a copy inside the cache, so --in-place has nothing to replace; leave it out",
        program.name
    );
    require_runnable(settings.planning.min_glibc)?;
    pipeline::refuse_hopeless_build(program)?;
    let saved = settings
        .profiles
        .as_deref()
        .map(read_profiles)
        .transpose()?;
    ensure!(
        settings.bolt.is_none() || saved.as_ref().is_none_or(ImageProfiles::have_blocks),
        NO_BLOCKS
    );
    files::create_folder(&settings.out)?;
    check_targets(program, settings)?;
    Ok(saved)
}

/// The finished file is checked here, and what it holds must not depend on where that is.
fn require_runnable(min_glibc: Option<Glibc>) -> Result<()> {
    let least = Glibc::PACKS_RELOCATIONS;
    let own =
        (min_glibc >= Some(least)).then(|| tools::printed_by("getconf", &["GNU_LIBC_VERSION"]));
    match own
        .flatten()
        .and_then(|text| text.strip_prefix("glibc")?.parse::<Glibc>().ok())
    {
        Some(own) if own < least => bail!(
            "this machine has glibc {own}, and could not check a file that needs {least}; leave out --min-glibc"
        ),
        _ => Ok(()),
    }
}

/// Again after the build, which may have made the folders, or links to them.
pub(super) fn check_targets(program: &Program, settings: &Settings) -> Result<()> {
    for built in program.built_images() {
        let target = settings.out.join(files::file_name(&built));
        let is_beside = |built: &Path| {
            built.with_file_name("").canonicalize().ok() == settings.out.canonicalize().ok()
        };
        ensure!(
            !is_beside(&built) && !built.canonicalize().is_ok_and(|real| is_beside(&real)),
            "--out is the folder of {}; give another, and --in-place to replace that file",
            built.display()
        );
        ensure!(
            !target.exists() || binary::is_whole_image(&target),
            "{} is no program, and would be replaced; give another --out",
            target.display()
        );
        files::check_output(&target, [])?;
    }
    Ok(())
}

/// Takes an output folder, its `profiles`, or the folder of the files themselves.
fn read_profiles(given: &Path) -> Result<ImageProfiles> {
    let nested: [PathBuf; 2] = [
        folder_of(given, Role::Train),
        given.join(Role::Train.name()),
    ];
    let folder = nested
        .iter()
        .find(|it| it.is_dir())
        .map_or(given, PathBuf::as_path);
    let remedy = "--profiles takes the folder profiles/train of an earlier run";
    let profiles = ImageProfiles::read(folder).context(remedy)?;
    ensure!(
        !profiles.is_empty(),
        "{} holds no *.profile; {remedy}",
        folder.display()
    );
    Ok(profiles)
}
