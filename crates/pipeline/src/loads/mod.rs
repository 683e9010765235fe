//! Which files the workloads load: to find a build's images, and to prove that a layout's are the ones that run.
//!
//! | file | job |
//! |---|---|
//! | this one | watches the runs, and chooses the images that must be swapped in |
//! | `proof` | holds what a layout's runs load against what the build's did |
//! | `foreign` | says how much of the code is in other people's files |

mod foreign;
mod proof;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::iter::zip;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, bail, ensure};
use binary::Outline;
use host::text::describe;
use host::{Steps, Watcher, files};
use probe::Mode;
use programs::{Inputs, Program, Swap, Workload};
use serde::{Deserialize, Serialize};

use crate::baseline::Baseline;
pub(crate) use proof::Proof;

/// Each system call stops the program twice.
const SLOWDOWN: u32 = 4;
/// The driver of a run whose arguments are a whole command.
const WHOLE_COMMAND: &str = r#"exec "$@""#;

/// What one run loaded.
#[derive(Default, Serialize, Deserialize)]
struct Loaded {
    /// The files that were together in some process, each with its resident code.
    processes: Vec<Vec<(OsString, u64)>>,
    /// Of those files' contents.
    digest: String,
    why_unseen: Option<String>,
}

/// What each training and test workload loads of the build's own files.
#[derive(Default)]
pub(crate) struct Loads(BTreeMap<String, Loaded>);

impl Loaded {
    fn observe(workload: &Workload, binary: &Path) -> Result<Self> {
        Self::observe_for(workload.timeout * SLOWDOWN, workload, binary)
    }

    fn observe_for(timeout: Duration, workload: &Workload, binary: &Path) -> Result<Self> {
        let start = SystemTime::now();
        let (processes, _) = workload.run(binary, &[], |command| probe::loads(command, timeout))?;
        // A file that the run itself wrote is no part of any build.
        let is_older = |(file, _): &(PathBuf, u64)| {
            fs::metadata(file)
                .and_then(|it| it.modified())
                .is_ok_and(|time| time < start)
        };
        let own = |mapped: probe::Mapped| {
            mapped
                .into_iter()
                .filter(is_older)
                .map(|(file, bytes)| (file.into(), bytes))
                .collect()
        };
        let mut loaded = Self {
            processes: processes.into_iter().map(own).collect(),
            ..Self::default()
        };
        loaded.digest = loaded.digest_now();
        Ok(loaded)
    }

    /// A program that refuses to be traced still has its named images.
    fn observe_if_possible(workload: &Workload, binary: &Path) -> Result<Self> {
        // More time is given only to a run that is known to end.
        if let Ok(loaded) = Self::observe_for(workload.timeout, workload, binary) {
            return Ok(loaded);
        }
        let mode = Mode::Supervised {
            timeout: workload.timeout,
        };
        workload.run(binary, &[], |command| Ok((probe::run(command, mode)?, ())))?;
        Self::observe(workload, binary).or_else(|error| {
            ensure!(!probe::interrupted(), "interrupted");
            let mut unseen = Self {
                why_unseen: Some(describe(&error)),
                ..Self::default()
            };
            unseen.digest = unseen.digest_now();
            Ok(unseen)
        })
    }

    /// A kept result holds for as long as the files in it are unchanged.
    fn kept(
        steps: &Steps,
        folder: &Path,
        inputs: &str,
        observe: impl Fn() -> Result<Self>,
    ) -> Result<Self> {
        let once = || steps.once(folder, (inputs, &steps.own_code), &observe);
        match once()? {
            kept if kept.digest == kept.digest_now() => Ok(kept),
            _ => files::reset_folder(folder).and_then(|()| once()),
        }
    }

    fn digest_now(&self) -> String {
        let contents = |file| files::digest_file(file).ok();
        files::digest(Vec::from_iter(self.files().into_iter().map(contents)))
    }

    fn files(&self) -> BTreeSet<&Path> {
        self.processes
            .iter()
            .flatten()
            .map(|(file, _)| Path::new(file))
            .collect()
    }
}

impl Loads {
    /// Runs the built program. First it puts an executable before the named libraries, if there is one.
    pub(crate) fn observe(
        program: &mut Program,
        steps: &Steps,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        program
            .workloads_mut()
            .for_each(|workload| workload.swap = None);
        let is_hosted = choose_main(program)?;
        if program.build.only_named && program.build.images.len() == 1 && !is_hosted {
            return Ok(Self::default());
        }
        let (main, inputs) = (
            program.folder.join(program.main_image()).canonicalize()?,
            Inputs::new(program, None)?,
        );
        let contents = files::digest_file(&main)?;
        let observe = |&workload: &&Workload| {
            let (folder, inputs) = (
                steps.folder("loads", &workload.name),
                files::digest((inputs.of(workload), &main, &contents)),
            );
            let loaded = Loaded::kept(steps, &folder, &inputs, || {
                Loaded::observe_if_possible(workload, &main)
            })?;
            if let Some(why) = &loaded.why_unseen {
                watcher.note(&format!("The libraries of workload `{}` were not looked for, since it fails under ptrace: {why}", workload.name));
            }
            Ok((workload.name.clone(), loaded))
        };
        let workloads = Vec::from_iter(program.train.iter().chain(&program.test));
        let loads = watcher.each(
            "Seeing what the runs load",
            program.parallel,
            &workloads,
            observe,
        )?;
        Ok(Self(loads.into_iter().collect()))
    }

    pub(crate) fn files(&self) -> BTreeSet<&Path> {
        self.0.values().flat_map(Loaded::files).collect()
    }

    /// Makes the workloads load each layout's own files, and proves that for `input`.
    pub(crate) fn apply(
        self,
        program: &mut Program,
        baseline: &mut Baseline,
        steps: &Steps,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let originals = baseline.built.files().to_vec();
        baseline.foreign_code =
            foreign::describe(self.0.values().flat_map(|it| &it.processes), &originals);
        baseline
            .foreign_code
            .iter()
            .for_each(|text| watcher.note(text));
        if self.0.is_empty() || (originals.len() == 1 && !Outline::is_library(&originals[0])) {
            return Ok(());
        }
        let loaded = self.files();
        ensure!(
            originals.iter().any(|it| loaded.contains(it.as_path())) || loaded.is_empty(),
            "no run loads {}; a run or its driver must load that very file, and not a copy or an installed one",
            originals[0].display()
        );
        let inputs = Inputs::new(program, None)?;
        let bypassed = |&workload: &&Workload| {
            let (folder, input) = (steps.folder("loads-input", &workload.name), &baseline.input);
            let inputs = files::digest((inputs.of(workload), input.files(), &input.digest));
            let seen = Loaded::kept(steps, &folder, &inputs, || {
                Loaded::observe(workload, input.path())
            });
            ensure!(!probe::interrupted(), "interrupted");
            // A mixture of our files and the build's need not work at all.
            let is_bypassed = |file: &&PathBuf| {
                seen.as_ref()
                    .map_or(true, |it| it.files().contains(file.as_path()))
            };
            Ok(Vec::from_iter(
                originals.iter().filter(is_bypassed).cloned(),
            ))
        };
        let workloads = Vec::from_iter(program.workloads());
        let bypassed = watcher.each(
            "Seeing how they find it",
            program.parallel,
            &workloads,
            bypassed,
        )?;
        let bypassed = BTreeSet::from_iter(bypassed.concat());
        if !bypassed.is_empty() {
            let names = zip(&originals, baseline.built.image_names());
            let names = Vec::from_iter(
                names.filter_map(|(file, name)| bypassed.contains(file).then_some(name)),
            );
            watcher.note(&format!(
                "The runs load {} from the build's folder. So during each run, a link to the layout under test stands in its place.",
                host::text::listed(&names)
            ));
            let swap = Arc::new(Swap {
                main: originals[0].clone(),
                originals: bypassed.into_iter().collect(),
            });
            program.parallel = false;
            program
                .workloads_mut()
                .for_each(|workload| workload.swap = Some(Arc::clone(&swap)));
        }
        baseline.proof = Proof::new(
            self.0.iter().map(|(name, it)| (name, it.files())),
            &originals,
        );
        baseline
            .proof
            .check(
                program,
                std::slice::from_ref(&baseline.input),
                &inputs,
                steps,
                watcher,
            )
            .map(drop)
            .map_err(|error| blame_installing(baseline).unwrap_or(error))
    }
}

/// A relinked file has the run paths of its link, which lead to other libraries than the installed ones.
fn blame_installing(baseline: &Baseline) -> Option<anyhow::Error> {
    let (changed, _) =
        zip(baseline.built.files(), baseline.input.files()).find(|(built, ours)| {
            let outlines = Outline::read(built).zip(Outline::read(ours));
            outlines
                .is_some_and(|(built, ours)| built.differences(&ours).contains(&Outline::RUN_PATHS))
        })?;
    Some(anyhow!(
        "the build changed the run paths of {} after linking, as cmake --install does, so its libraries cannot be \
         swapped; end --build before that step, give --binary the file in the build folder, add --in-place, and install afterwards",
        changed.display()
    ))
}

/// Returns whether all named images are libraries. A run without a driver is then a whole command.
fn choose_main(program: &mut Program) -> Result<bool> {
    let Program { folder, build, .. } = program;
    let mut seen = BTreeSet::new();
    build
        .images
        .retain(|it| seen.insert(folder.join(it).canonicalize().ok()));
    if let Some(first) = build
        .images
        .iter()
        .position(|it| !Outline::is_library(&folder.join(it)))
    {
        build.images[..=first].rotate_right(1);
        return Ok(false);
    }
    let library = program.main_image().to_owned();
    for workload in program.workloads_mut().filter(|it| it.driver.is_none()) {
        let path = workload
            .env
            .get("PATH")
            .map(OsString::from)
            .or_else(|| std::env::var_os("PATH"));
        if workload
            .args
            .first()
            .is_none_or(|host| which::which_in(host, path, &workload.folder).is_err())
        {
            bail!(
                "{} is a shared library, and workload `{}` does not begin with a program that could load it; \
                 give a whole command, as in --run 'python3 use.py', or name the executable with --binary too",
                library.display(),
                workload.name
            );
        }
        workload.driver = Some(WHOLE_COMMAND.into());
    }
    Ok(true)
}
