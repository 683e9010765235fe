//! A program whose files are given as they are. Only BOLT can lay those out, and only with their relocations.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use binary::{Binary, Outline};
use host::{Steps, files};
use programs::Program;

use crate::baseline::{Baseline, Image, Layout};
use crate::placed::Placed;

pub fn has_relocations(program: &Program) -> bool {
    program
        .built_images()
        .all(|file| Outline::has_section(&file, ".rela.text"))
}

/// Runs no build.
pub fn take_as_given(program: &Program, steps: &Steps) -> Result<Baseline> {
    probe::check_ptrace()?;
    let mut originals = Vec::new();
    for file in program.built_images() {
        Binary::open(&file)?;
        originals.push(file.canonicalize()?);
    }
    let is_rewritten = |file: &&PathBuf| {
        [".bolt.org.text", ".text.cold", ".bolt.org.eh_frame"]
            .iter()
            .any(|name| Outline::has_section(file, name))
    };
    if let Some(file) = originals
        .iter()
        .find(is_rewritten)
        .filter(|_| !has_relocations(program))
    {
        bail!(
            "BOLT has already rewritten {}; link it again, and give that file",
            file.display()
        );
    }
    ensure!(
        has_relocations(program),
        "{} lacks the relocations that BOLT needs; give its build with --build, or link it with -Wl,--emit-relocs",
        program.main_image().display()
    );
    let name = catalog::Strategy::INPUT.name;
    let placed = Placed::new(&originals, steps.folder("link", name));
    files::reset_folder(&placed.step)?;
    placed.create_folders()?;
    let mut images = Vec::new();
    for (original, file) in originals.iter().zip(&placed.files) {
        std::fs::copy(original, file)
            .with_context(|| format!("cannot write {}", file.display()))?;
        images.push(Image {
            binary: Binary::open(file)?,
            map: Default::default(),
            link: None,
            edits: None,
            sharing: Default::default(),
        });
    }
    placed.mirror_neighbours()?;
    let digest = placed.digest()?;
    Ok(Baseline {
        images,
        link_digest: digest.clone(),
        built: Layout::unordered("the given file", placed.in_place(), digest.clone()),
        input: Layout::unordered(name, placed, digest),
    })
}
