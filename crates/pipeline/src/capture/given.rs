//! A program whose files are given as they are. Only BOLT can lay those out, and only with their relocations.

use anyhow::{Context, Result, bail, ensure};
use binary::{Binary, Outline};
use host::{Steps, Watcher, files};
use programs::{Program, Swap};

use crate::baseline::{Baseline, Image, Layout};
use crate::loads::Loads;
use crate::placed::Placed;

pub fn has_relocations(program: &Program) -> bool {
    program
        .built_images()
        .all(|file| Outline::has_section(&file, ".rela.text"))
}

/// Runs no build.
pub fn take_as_given(
    program: &mut Program,
    steps: &Steps,
    watcher: &dyn Watcher,
) -> Result<Baseline> {
    probe::check_ptrace()?;
    require_relocations(program)?;
    let loads = Loads::observe(program, steps, watcher)?;
    let mut baseline = copy(program, steps)?;
    loads.apply(program, &mut baseline, steps, watcher)?;
    Ok(baseline)
}

fn require_relocations(program: &Program) -> Result<()> {
    for file in program.built_images() {
        Swap::put_back(&file)?;
        Binary::open(&file)?;
    }
    let Some(file) = program
        .built_images()
        .find(|it| !Outline::has_section(it, ".rela.text"))
    else {
        return Ok(());
    };
    let marks = [".bolt.org.text", ".text.cold", ".bolt.org.eh_frame"];
    ensure!(
        !marks.iter().any(|name| Outline::has_section(&file, name)),
        "BOLT has already rewritten {}; link it again, and give that file",
        file.display()
    );
    bail!(
        "{} lacks the relocations that BOLT needs; give its build with --build, or link it with -Wl,--emit-relocs",
        file.strip_prefix(&program.folder)
            .unwrap_or(&file)
            .display()
    )
}

fn copy(program: &Program, steps: &Steps) -> Result<Baseline> {
    let originals = program.built_images().map(|file| file.canonicalize());
    let originals = originals.collect::<Result<Vec<_>, _>>()?;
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
            is_named: true,
        });
    }
    placed.mirror_neighbours()?;
    let digest = placed.digest()?;
    Ok(Baseline {
        images,
        foreign_code: None,
        proof: Default::default(),
        link_digest: digest.clone(),
        built: Layout::unordered("the given file", placed.in_place(), digest.clone()),
        input: Layout::unordered(name, placed, digest),
    })
}
