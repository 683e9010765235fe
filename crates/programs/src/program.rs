//! A build and its workloads.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use host::{Steps, files, tools};

use crate::figures::Metrics;
use crate::workload::Workload;

pub struct Program {
    pub name: String,
    pub description: Option<String>,
    /// Where the build and the workloads run.
    pub folder: PathBuf,
    pub build: Build,
    /// Functions that must get no breakpoint.
    pub skip: Vec<String>,
    /// Whether workloads may run side by side while nothing is being timed.
    pub parallel: bool,
    pub train: Vec<Workload>,
    pub test: Vec<Workload>,
    /// Run on every layout to compare behaviour; never recorded or timed.
    pub checks: Vec<Workload>,
}

pub struct Build {
    pub command: String,
    /// The executables and shared libraries that the user named, from the program's folder. There
    /// is at least one, and the first is the one that workloads run.
    pub images: Vec<PathBuf>,
    /// Further ones that the build links and the workloads load, once those have been seen.
    pub found: Vec<PathBuf>,
    /// Those to take for loaded without having seen it, since saved profiles name them.
    pub expected: Vec<PathBuf>,
    /// Whether to look for no further ones.
    pub only_named: bool,
    pub timeout: Duration,
    /// Programs that the build needs on the `PATH`.
    pub requires: Vec<String>,
    /// Packages of the Cargo registry, and their exact versions.
    pub sources: BTreeMap<String, String>,
    /// Whether the build runs in a copy inside the cache, rather than in the user's own folder.
    pub is_copy: bool,
}

impl Build {
    pub fn new(command: String, images: Vec<PathBuf>) -> Self {
        Self {
            command,
            images,
            found: Vec::new(),
            expected: Vec::new(),
            only_named: false,
            timeout: tools::GENEROUS_TIMEOUT,
            requires: Vec::new(),
            sources: BTreeMap::new(),
            is_copy: false,
        }
    }
}

impl Program {
    /// The image that workloads run, as the user named it.
    pub fn main_image(&self) -> &Path {
        &self.build.images[0]
    }

    /// Where the build leaves each image.
    pub fn built_images(&self) -> impl Iterator<Item = PathBuf> {
        let images = self.build.images.iter().chain(&self.build.found);
        images.map(|it| self.folder.join(it))
    }

    /// The finished work on this build, which one layoutlab at a time may hold.
    pub fn open_steps(&self, fresh: bool) -> Result<Steps> {
        let binary = self.folder.join(self.main_image());
        let name = format!("{}-{}", files::stem_for(&self.name), files::digest(&binary));
        Steps::open(&name, &format!("evaluating {}", binary.display()), fresh)
    }

    pub fn check_tools(&self) -> Result<()> {
        if let Some(tool) = self
            .build
            .requires
            .iter()
            .find(|tool| which::which(tool).is_err())
        {
            bail!(
                "{} needs {tool}, which is not on the PATH; install it (in layoutlab's own checkout, \
             scripts/setup does)",
                self.name
            );
        }
        Ok(())
    }

    /// The build, with an lld on its `PATH`.
    pub fn build_command(&self) -> Result<Command> {
        let mut command = tools::shell(&self.build.command);
        command.current_dir(&self.folder);
        if let Some(folder) = tools::folder_to_find_lld() {
            let path = env::var_os("PATH").unwrap_or_default();
            let folders = env::split_paths(&path).chain([folder]);
            command.env("PATH", env::join_paths(folders)?);
        }
        Ok(command)
    }

    /// Keeps the workloads marked `quick`, in each list that marks any.
    pub fn keep_quick_workloads(&mut self) {
        for list in [&mut self.train, &mut self.test, &mut self.checks] {
            if list.iter().any(|workload| workload.quick) {
                list.retain(|workload| workload.quick);
            }
        }
    }

    pub fn metrics(&self) -> Option<&Metrics> {
        Some(&self.workloads().next()?.metrics)
    }

    pub fn workloads_mut(&mut self) -> impl Iterator<Item = &mut Workload> {
        (self.train.iter_mut().chain(&mut self.test)).chain(&mut self.checks)
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.train.iter().chain(&self.test).chain(&self.checks)
    }
}
