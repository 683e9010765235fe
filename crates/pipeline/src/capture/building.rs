//! Runs the build, and again only if it did not link some image that the workloads load.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::text::{describe, listed};
use host::{Steps, Watcher, files};
use programs::{Program, Swap};

use super::backdated::Backdated;
use super::hidden::{self, Hidden};
use super::receipt::Receipt;
use super::watch::{self, Seen};
use super::{NotLinked, candidates, libtool, twins};
use crate::loads::Loads;

/// The images of the last run, which a power cut may have left swapped or hidden.
const LAST_FOUND: &str = "found.json";

/// An image, and how it was made.
pub(super) struct Made {
    /// Canonical.
    pub original: PathBuf,
    pub receipt: Receipt,
    /// Ours to write in.
    pub home: PathBuf,
}

pub(super) struct Building<'a> {
    steps: &'a Steps,
    watcher: &'a dyn Watcher,
    shelf: &'a Path,
    seen: Seen,
    builds: usize,
}

impl<'a> Building<'a> {
    pub(super) fn new(steps: &'a Steps, shelf: &'a Path, watcher: &'a dyn Watcher) -> Self {
        Self {
            steps,
            watcher,
            shelf,
            seen: Seen::default(),
            builds: 0,
        }
    }

    /// The named images come first.
    pub(super) fn run(mut self, program: &mut Program) -> Result<(Vec<Made>, Loads)> {
        program.build.found.clear();
        self.put_back(program)?;
        let mut made = self.make_named(program)?;
        let loads = Loads::observe(program, self.steps, self.watcher)?;
        let named = canonical(program)?;
        made.sort_by_key(|it| named.iter().position(|file| *file == it.original));
        made.dedup_by(|a, b| a.original == b.original);
        if program.build.only_named {
            return Ok((made, loads));
        }
        let candidates = candidates::among(&loads.files(), program, &named, &self.seen);
        let names = Vec::from_iter(candidates.iter().map(|it| it.as_os_str()));
        files::write_whole(
            &self.steps.folder(LAST_FOUND, ()),
            serde_json::to_vec(&names)?,
        )?;
        let mut found = Vec::from_iter(candidates.iter().map(|it| self.made(it)));
        let unseen = candidates
            .iter()
            .zip(&found)
            .filter(|(file, made)| made.is_err() && !self.is_known_as_foreign(file));
        let unseen = Vec::from_iter(unseen.map(|(file, _)| files::file_name(file)));
        if !unseen.is_empty() {
            self.watcher.note(&format!(
                "The runs load {}, so the build runs again, to show whether it links them.",
                listed(&unseen)
            ));
            // Whatever links against a new file must be seen to do so.
            let (mut backdated, mut hidden) =
                (Backdated::default(), Vec::from_iter(program.built_images()));
            for file in candidates.iter().filter(|it| !self.is_known_as_foreign(it)) {
                match twins::is_cargos(file) && twins::of(file).len() > 1 {
                    true => hidden.push(file.clone()),
                    false => backdated.add(file),
                }
            }
            self.build(program, &hidden)?;
            made = named
                .iter()
                .map(|it| self.made(it))
                .collect::<Result<_>>()?;
            found = candidates.iter().map(|it| self.made(it)).collect();
        }
        let may_be_edited = made.iter().any(|it| it.receipt.edits.is_none());
        for (file, result) in candidates.iter().zip(found) {
            let why = match result {
                Ok(image) if image.receipt.edits.is_some() || may_be_edited => {
                    made.push(image);
                    continue;
                }
                Ok(_) => {
                    "the build changes it after linking, in a way that cannot be repeated".into()
                }
                Err(error) if error.is::<NotLinked>() => {
                    files::write_whole(
                        &self.steps.folder("foreign", file),
                        files::digest_file(file)?,
                    )?;
                    "the build was not seen to link it; if it does, name it with --binary too"
                        .into()
                }
                Err(error) => describe(&error),
            };
            self.watcher
                .note(&format!("{} is left out, since {why}.", file.display()));
        }
        Ok((made, loads))
    }

    fn put_back(&self, program: &Program) -> Result<()> {
        let last = fs::read(self.steps.folder(LAST_FOUND, ())).unwrap_or_default();
        let last: Vec<std::ffi::OsString> = serde_json::from_slice(&last).unwrap_or_default();
        for file in program
            .built_images()
            .chain(last.into_iter().map(PathBuf::from))
        {
            Swap::put_back(&file)?;
            hidden::settle(&file).with_context(|| format!("cannot put {} back", file.display()))?;
        }
        Ok(())
    }

    fn make_named(&mut self, program: &mut Program) -> Result<Vec<Made>> {
        let mut unseen = Vec::new();
        for file in program.built_images() {
            let real =
                libtool::wrapper_of(&file).map_or(file.clone(), |it| libtool::program_of(&it));
            let Some(real) = real.canonicalize().ok().filter(|it| it.is_file()) else {
                continue;
            };
            let (digest, home) = (files::digest_file(&real)?, self.home(&real));
            // A build that is up to date links nothing, unless its file has gone.
            if Receipt::kept(&home, &digest).is_none() {
                if Receipt::last(&home).is_some_and(|last| last.built != digest) {
                    self.watcher.note(&format!(
                        "{} has changed since layoutlab saw it linked, so the build makes it anew.",
                        file.display()
                    ));
                }
                unseen.push(file);
            }
        }
        let had_receipts = program
            .built_images()
            .any(|it| it.is_file() && !unseen.contains(&it));
        self.build(program, &unseen)?;
        libtool::unwrap(program);
        let all = |this: &Self| {
            canonical(program)?
                .iter()
                .map(|it| this.made(it))
                .collect::<Result<_>>()
        };
        match all(self) {
            // Meson links a changed library again, and not the program that uses it.
            Err(error) if had_receipts && error.is::<NotLinked>() => {
                self.build(program, &Vec::from_iter(program.built_images()))?;
                all(self)
            }
            made => made,
        }
    }

    fn build(&mut self, program: &Program, to_hide: &[PathBuf]) -> Result<()> {
        let _phase = self.watcher.begin(&format!("Building {}", program.name), 0);
        self.builds += 1;
        let (shelf, mut hidden) = (
            self.shelf.join(self.builds.to_string()),
            Hidden::new(self.watcher),
        );
        files::create_folder(&shelf)?;
        to_hide
            .iter()
            .try_for_each(|file| hidden.hide(file, &shelf))?;
        let seen = watch::build(program, &shelf)?;
        self.seen.links.extend(seen.links);
        self.seen.edits.extend(seen.edits);
        for file in program.built_images() {
            let script = libtool::wrapper_of(&file).filter(|script| *script == file);
            let file = script.map_or(file, |it| libtool::program_of(&it));
            ensure!(
                file.is_file(),
                NotLinked(format!(
                    "the build succeeded but did not make {}; give the path of the linked program \
                     (--binary, or `binary` in a manifest)",
                    file.display()
                ))
            );
        }
        Ok(())
    }

    fn made(&self, original: &Path) -> Result<Made> {
        let home = self.home(original);
        let receipt = Receipt::for_file(original, &self.seen, &home)?;
        Ok(Made {
            original: original.to_owned(),
            receipt,
            home,
        })
    }

    fn home(&self, original: &Path) -> PathBuf {
        self.steps.folder("capture", original)
    }

    /// An earlier run had the build try, and the file has not changed since.
    fn is_known_as_foreign(&self, file: &Path) -> bool {
        let kept = fs::read_to_string(self.steps.folder("foreign", file));
        kept.is_ok_and(|kept| files::digest_file(file).is_ok_and(|digest| digest == kept))
    }
}

fn canonical(program: &Program) -> Result<Vec<PathBuf>> {
    program
        .built_images()
        .map(|it| Ok(it.canonicalize()?))
        .collect()
}
