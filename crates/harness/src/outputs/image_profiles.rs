//! The profiles of all images. The first image's are in the folder itself, and each other's in a subfolder.

use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::files;
use pipeline::{Baseline, without_version};
use profile::Run;
use programs::{Program, Workload};
use report::Role;
use serde::{Deserialize, Serialize};
use textfile::Limit;

use super::folder::OutputFolder;
use super::profiles::{Found, Profiles, folder_of};

const INDEX: &str = "images.json";
const VERSION: u32 = 1;
const LIMIT: Limit = Limit::new(1, "check that layoutlab wrote it");

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    #[serde(default)]
    images: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    /// Where the build left it, from the program's folder if it lies below that.
    image: String,
    folder: String,
}

pub(crate) struct ImageProfiles {
    main: Profiles,
    others: Vec<(Entry, Profiles)>,
}

/// Profiles on the images of one build.
pub(crate) struct Matched {
    /// For each image. `None` if it has no profile.
    pub found: Vec<Option<Found>>,
    /// The images that have profiles, and that this build lacks.
    pub absent: Vec<String>,
}

impl ImageProfiles {
    /// `runs` has a run for each image and workload, and `blocks` one for each image or none at all.
    pub(crate) fn new(
        program: &Program,
        baseline: &Baseline,
        workloads: &[Workload],
        runs: &[Vec<Run>],
        blocks: &[Run],
    ) -> Self {
        let mut each = zip(&baseline.images, runs)
            .enumerate()
            .map(|(index, (image, runs))| {
                let mut profiles = Profiles::of_runs(&image.binary, workloads, runs);
                if let Some(run) = blocks.get(index).filter(|_| !profiles.is_empty()) {
                    profiles.add_blocks(&image.binary, run.clone());
                }
                profiles
            });
        let main = each.next().unwrap_or_default();
        let entries = zip(paths(program, baseline), baseline.built.image_names()).skip(1);
        let entries = entries.map(|(image, name)| Entry {
            image,
            folder: files::stem_for(&name.replace(['.', '/'], "_")),
        });
        let mut others = Vec::from_iter(zip(entries, each).filter(|(_, it)| !it.is_empty()));
        for index in 1..others.len() {
            if others[..index]
                .iter()
                .any(|(it, _)| it.folder == others[index].0.folder)
            {
                others[index].0.folder += &format!("-{index}");
            }
        }
        Self { main, others }
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let with_profiles =
            |entry: Entry| Profiles::read(&folder.join(&entry.folder)).map(|it| (entry, it));
        Ok(Self {
            main: Profiles::read(folder)?,
            others: read_index(folder)?
                .into_iter()
                .map(with_profiles)
                .collect::<Result<_>>()?,
        })
    }

    pub(crate) fn write(&self, out: &OutputFolder, role: Role) -> Result<()> {
        let folder = folder_of(&out.root, role);
        for earlier in read_index(&folder).unwrap_or_default() {
            if !self
                .others
                .iter()
                .any(|(it, _)| it.folder == earlier.folder)
            {
                out.set_aside_listed(&folder, &earlier.folder)?;
            }
        }
        self.main.write(out, &folder)?;
        for (entry, profiles) in &self.others {
            profiles.write(out, &folder.join(&entry.folder))?;
        }
        let index = Index {
            version: VERSION,
            images: self.others.iter().map(|(it, _)| it.clone()).collect(),
        };
        match index.images[..] {
            [] => out.set_aside(&folder.join(INDEX)),
            _ => out.write(&folder.join(INDEX), &serde_json::to_vec_pretty(&index)?),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Profiles> {
        [&self.main]
            .into_iter()
            .chain(self.others.iter().map(|(_, it)| it))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all().all(Profiles::is_empty)
    }

    pub(crate) fn have_blocks(&self) -> bool {
        self.all().any(Profiles::have_blocks)
    }

    /// Where the images beyond the first were built.
    pub(crate) fn further_images(&self) -> Vec<PathBuf> {
        self.others
            .iter()
            .map(|(it, _)| PathBuf::from(&it.image))
            .collect()
    }

    /// An image is known by its path, or else by its name without a version if no other has that.
    pub(crate) fn resolve(&self, program: &Program, baseline: &Baseline) -> Matched {
        let paths = paths(program, baseline);
        let stem = |path: &str| without_version(&files::file_name(Path::new(path))).to_owned();
        let mut profiles = vec![None; paths.len()];
        profiles[0] = Some(&self.main);
        let mut absent = Vec::new();
        for (Entry { image, .. }, own) in &self.others {
            let namesakes =
                Vec::from_iter((1..paths.len()).filter(|&it| stem(&paths[it]) == stem(image)));
            match namesakes
                .iter()
                .find(|&&it| paths[it] == *image || namesakes.len() == 1)
            {
                Some(&index) => profiles[index] = Some(own),
                None => absent.push(image.clone()),
            }
        }
        let resolve = |(own, image): (Option<&Profiles>, &pipeline::Image)| {
            Some(own.filter(|it| !it.is_empty())?.resolve(&image.binary))
        };
        Matched {
            found: zip(profiles, &baseline.images).map(resolve).collect(),
            absent,
        }
    }
}

fn read_index(folder: &Path) -> Result<Vec<Entry>> {
    let path = folder.join(INDEX);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let read = || {
        let index: Index = serde_json::from_slice(&textfile::read(&path, LIMIT)?)?;
        ensure!(
            index.version <= VERSION,
            "it has version {}; upgrade layoutlab",
            index.version
        );
        Ok(index.images)
    };
    read().with_context(|| format!("cannot use {}", path.display()))
}

impl Matched {
    pub(crate) fn into_runs(self) -> Vec<Vec<Run>> {
        let runs = |found: Option<Found>| found.map(|it| it.runs).unwrap_or_default();
        self.found.into_iter().map(runs).collect()
    }
}

/// Of the build's files, from the program's folder for those below it.
pub(crate) fn paths(program: &Program, baseline: &Baseline) -> Vec<String> {
    let folder = program.folder.canonicalize().unwrap_or_default();
    let path = |file: &PathBuf| {
        file.strip_prefix(&folder)
            .unwrap_or(file)
            .display()
            .to_string()
    };
    baseline.built.files().iter().map(path).collect()
}
