//! The TOML file that describes a program; `docs/reference/manifest.md` is its reference.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use host::{files, tools};
use serde::Deserialize;
use textfile::Limit;

use crate::copies;
use crate::figures::{Declared, Metrics};
use crate::program::{Build, Program};
use crate::server::{Ready, Server, Stop};
use crate::workload::{DEFAULT_TIMEOUT_SECONDS, Workload, split_arguments};

pub(crate) const FILE_NAME: &str = "layoutlab.toml";
const FORMAT: u32 = 1;
const LIMIT: Limit = Limit::new(1, "check that it is a manifest");

/// Read on its own first, since a newer format may have keys that this one refuses.
#[derive(Deserialize)]
struct Version {
    format: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "format")]
    _format: Option<u32>,
    name: Option<String>,
    description: Option<String>,
    timeout: Option<Positive>,
    #[serde(default)]
    parallel: bool,
    #[serde(default)]
    skip: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    decide_by: Option<String>,
    #[serde(default)]
    metrics: BTreeMap<String, Declared>,
    build: BuildTable,
    train: Vec<WorkloadTable>,
    #[serde(default)]
    test: Vec<WorkloadTable>,
    #[serde(default)]
    check: Vec<WorkloadTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuildTable {
    command: String,
    binary: Images,
    #[serde(default)]
    only_named: bool,
    timeout: Option<Positive>,
    #[serde(default)]
    requires: Vec<String>,
    #[serde(default)]
    sources: BTreeMap<String, String>,
    #[serde(default)]
    copy: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkloadTable {
    name: String,
    args: Option<Words>,
    driver: Option<String>,
    setup: Option<String>,
    stdin: Option<PathBuf>,
    timeout: Option<Positive>,
    weight: Option<Positive>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    status: u8,
    #[serde(default)]
    inputs: Vec<PathBuf>,
    #[serde(default)]
    outputs: Vec<PathBuf>,
    #[serde(default)]
    quick: bool,
    ready: Option<Ready>,
    load: Option<String>,
    stop: Option<Stop>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a path, or a list of paths")]
enum Images {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string of arguments, or a list of strings")]
enum Words {
    Line(String),
    List(Vec<String>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Positive(f64);

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if number > 0.0 && number <= 1e6 {
            Ok(Self(number))
        } else {
            Err("expected a number above 0 and at most 1000000")
        }
    }
}

impl Positive {
    fn seconds(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }
}

/// Reads the manifest at `path`, which may also be the folder that holds it.
pub(crate) fn read(path: &Path) -> Result<Program> {
    let path = if path.is_dir() {
        path.join(FILE_NAME)
    } else {
        path.to_owned()
    };
    let read = || {
        let bytes = textfile::read(&path, LIMIT)?;
        let manifest = Manifest::parse(str::from_utf8(&bytes).context("save it as UTF-8")?)?;
        let home = std::path::absolute(&path)?
            .with_file_name("")
            .canonicalize()?;
        let folder = if manifest.build.copy {
            copies::copy_to_cache(&home)?
        } else {
            home.clone()
        };
        manifest.into_program(&files::file_name(&home), folder)
    };
    read().with_context(|| format!("cannot use the manifest {}", path.display()))
}

/// The program that `text` describes, with its files in `folder`.
pub(crate) fn parse(text: &str, default_name: &str, folder: PathBuf) -> Result<Program> {
    Manifest::parse(text)?.into_program(default_name, folder)
}

impl Manifest {
    fn parse(text: &str) -> Result<Self> {
        // TOML keeps the CRLF of a multi-line string, which a shell would take for part of a word.
        let text = text.replace("\r\n", "\n");
        let format = toml::from_str::<Version>(&text)?.format.unwrap_or(FORMAT);
        ensure!(
            format == FORMAT,
            "it has format {format}, and this layoutlab reads {FORMAT}; upgrade layoutlab"
        );
        Ok(toml::from_str(&text)?)
    }

    fn into_program(self, default_name: &str, folder: PathBuf) -> Result<Program> {
        ensure!(
            !self.train.is_empty(),
            "it has no workload to train on; add a [[train]] table"
        );
        let timeout = self
            .timeout
            .unwrap_or(Positive(DEFAULT_TIMEOUT_SECONDS.into()));
        let images = match self.build.binary {
            Images::One(image) => vec![image],
            Images::Several(images) => images,
        };
        ensure!(
            !images.is_empty(),
            "`binary` is an empty list; name the linked program"
        );
        let metrics = Arc::new(Metrics::new(self.metrics, self.decide_by)?);
        let mut names = HashSet::new();
        let mut workloads = |tables: Vec<WorkloadTable>| -> Result<Vec<Workload>> {
            let mut list = Vec::new();
            for table in tables {
                ensure!(
                    !table.name.trim().is_empty(),
                    "a workload has an empty `name`; give it one"
                );
                if !names.insert(table.name.clone()) {
                    bail!("two workloads are named `{}`; rename one", table.name);
                }
                ensure!(
                    !(self.parallel && matches!(table.ready, Some(Ready::Port(_)))),
                    "workload `{}` listens on a port, so it cannot run beside itself; take out `parallel`",
                    table.name
                );
                list.push(table.into_workload(&folder, timeout, &self.env, &metrics)?);
            }
            Ok(list)
        };
        Ok(Program {
            train: workloads(self.train)?,
            test: workloads(self.test)?,
            checks: workloads(self.check)?,
            name: self
                .name
                .filter(|name| !name.trim().is_empty())
                .unwrap_or_else(|| default_name.to_owned()),
            description: self.description,
            folder,
            build: Build {
                only_named: self.build.only_named,
                timeout: self
                    .build
                    .timeout
                    .map_or(tools::GENEROUS_TIMEOUT, Positive::seconds),
                requires: self.build.requires,
                sources: self.build.sources,
                is_copy: self.build.copy,
                ..Build::new(self.build.command, images)
            },
            skip: self.skip,
            parallel: self.parallel,
        })
    }
}

impl WorkloadTable {
    fn into_workload(
        self,
        folder: &Path,
        default_timeout: Positive,
        shared_env: &BTreeMap<String, String>,
        metrics: &Arc<Metrics>,
    ) -> Result<Workload> {
        let server = match self.ready {
            Some(Ready::Line(text)) if text.trim().is_empty() => {
                bail!(
                    "the `ready` line of workload `{}` is empty; give some words that the server prints",
                    self.name
                )
            }
            Some(ready) => Some(Server {
                ready,
                load: self.load,
                stop: self.stop.unwrap_or_default(),
            }),
            None if self.load.is_some() || self.stop.is_some() => bail!(
                "workload `{}` has `load` or `stop`, so it needs `ready = {{ port = N }}` or `ready = {{ line = \"TEXT\" }}`",
                self.name
            ),
            None => None,
        };
        let args = match self.args {
            None => Vec::new(),
            Some(Words::List(words)) => words,
            Some(Words::Line(line)) => split_arguments(&line)
                .with_context(|| format!("cannot split the `args` of workload `{}`", self.name))?,
        };
        Ok(Workload {
            name: self.name,
            folder: folder.to_owned(),
            args: args.into_iter().map(Into::into).collect(),
            driver: self.driver,
            setup: self.setup,
            stdin: self.stdin,
            env: shared_env.clone().into_iter().chain(self.env).collect(),
            timeout: self.timeout.unwrap_or(default_timeout).seconds(),
            status: self.status.into(),
            weight: self.weight.map_or(1.0, |weight| weight.0),
            inputs: self.inputs,
            outputs: self.outputs,
            quick: self.quick,
            server,
            metrics: Arc::clone(metrics),
            swap: None,
        })
    }
}

#[cfg(test)]
mod tests;
