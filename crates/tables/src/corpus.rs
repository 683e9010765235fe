//! The training corpus and the test programs of `datasets/inlining`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSetBuilder};
use host::files;
use inliner::Job;
use programs::{datasets, vendor};
use serde::Deserialize;
use walkdir::WalkDir;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    format: u32,
    project: Vec<Project>,
}

/// Sources from one package of the Cargo registry, which are linked together.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub name: String,
    pub package: String,
    pub version: String,
    #[serde(default)]
    flags: String,
    files: Vec<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    pub validation: bool,
    #[serde(default)]
    pub quick: bool,
    driver: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    pub stdin: Option<String>,
}

pub fn corpus() -> Result<Vec<Project>> {
    listed_in("inlining/corpus.toml")
}

pub fn test_programs() -> Result<Vec<Project>> {
    listed_in("inlining/programs.toml")
}

fn listed_in(path: &str) -> Result<Vec<Project>> {
    let manifest: Manifest = toml::from_str(datasets::text(path)?)?;
    ensure!(manifest.format == 1, "{path} has an unknown format");
    Ok(manifest.project)
}

impl Project {
    /// Fetches the sources, and lists their compiles. All paths are relative, so the code does
    /// not depend on where the cache is.
    pub fn jobs(&self, clang: &Path) -> Result<Vec<Job>> {
        let release = format!("{}-{}", self.package, self.version);
        let home = files::cache_folder()?.join("inlining").join(release);
        let pin = (self.package.clone(), self.version.clone());
        vendor(&BTreeMap::from([pin]), &home, &terminal::Terminal)?;
        let folder = home.join("sources").join(&self.package);
        let ours = Path::new("../..").join(&self.name);
        files::create_folder(&home.join(&self.name))?;
        for (name, text) in &self.headers {
            files::write_whole(&folder.join(&ours).join(name), text)?;
        }
        let mut sources = self.sources_in(&folder)?;
        if let Some(driver) = &self.driver {
            let path = ours.join(files::file_name(Path::new(driver)));
            files::write_whole(&folder.join(&path), datasets::text(driver)?)?;
            sources.push(path);
        }
        let include = format!("-I{}", ours.display());
        let flags = ["-Oz", "-DNDEBUG", &include].into_iter();
        let flags = flags.chain(self.flags.split_whitespace()).chain(["-c"]);
        let args: Vec<_> = flags.map(PathBuf::from).chain(sources).collect();
        Job::list(clang, &args, &folder).with_context(|| format!("cannot compile {}", self.name))
    }

    fn sources_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut patterns = GlobSetBuilder::new();
        for pattern in &self.files {
            patterns.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
        }
        let (patterns, mut sources) = (patterns.build()?, Vec::new());
        for entry in WalkDir::new(folder) {
            let path = entry?.path().strip_prefix(folder)?.to_owned();
            sources.extend(patterns.is_match(&path).then_some(path));
        }
        sources.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        Ok(sources)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_test_program_comes_from_a_package_of_the_corpus() {
        let corpus = corpus().unwrap();
        assert!(corpus.iter().any(|project| project.validation));
        for program in test_programs().unwrap() {
            assert!(corpus.iter().all(|it| it.package != program.package));
            for file in [program.driver.unwrap()].iter().chain(&program.stdin) {
                datasets::text(file).unwrap();
            }
        }
    }
}
