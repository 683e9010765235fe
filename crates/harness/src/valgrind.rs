//! Valgrind's two services: exact counts from callgrind, and cache models from cachegrind.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use binary::Binary;
use probe::Mode;
use profile::{Executions, Run};
use tempfile::TempDir;

use crate::program::Workload;
use crate::{files, tools};

/// How many times a workload's time limit a run under valgrind may take.
const SLOWDOWN: u32 = 100;

const CALLGRIND: &[&str] = &[
    "--tool=callgrind",
    "--dump-instr=yes",
    "--dump-line=no",
    "--show-below-main=yes",
    "--separate-recs=1",
    // Keeps equally named statics apart, each at its own place in the trace.
    "--separate-callers=1",
    // Without these, a forked child repeats its parent's counts.
    "--dump-before=fork",
    "--dump-before=fork@*",
];

/// Without the last, a stub's instructions are charged to the call that led to it.
const CALLGRIND_JUMPS: &[&str] = &["--collect-jumps=yes", "--skip-plt=no"];

/// The caches that do not matter are given so that none is copied from the host's processor.
const CACHEGRIND: &[&str] = &[
    "--tool=cachegrind",
    "--cache-sim=yes",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
    // Translating a large program takes longer than running it. These change no count.
    "--vex-iropt-level=0",
    "--vex-guest-chase=no",
];

/// What cachegrind's instruction cache stands for.
#[derive(Clone, Copy)]
pub(crate) enum Cache {
    Itlb,
    L1i,
}

impl Cache {
    fn option(self) -> &'static str {
        match self {
            // 64 fully associative lines of 4 KiB are an LRU i-TLB of 64 entries.
            Self::Itlb => "--I1=262144,64,4096",
            Self::L1i => "--I1=32768,8,64",
        }
    }

    pub(crate) fn model(self) -> &'static str {
        match self {
            Self::Itlb => {
                "Simulated i-TLB misses come from cachegrind running each linked binary: 64 entries \
                 of 4 KiB, fully associative, LRU."
            }
            Self::L1i => {
                "Simulated L1i misses come from cachegrind running each linked binary: 32 KiB in \
                 lines of 64 B, 8 ways, LRU, no prefetching."
            }
        }
    }
}

pub(crate) fn find() -> Result<PathBuf> {
    which::which("valgrind")
        .ok()
        .with_context(|| format!("valgrind was not found: {}", tools::VALGRIND_REMEDY))
}

/// One run under one of valgrind's tools, and the folder that takes a file from each process.
pub(crate) struct Session {
    folder: TempDir,
    /// The words to put before the program's own.
    pub launcher: Vec<OsString>,
}

impl Session {
    pub(crate) fn callgrind() -> Result<Self> {
        Self::new(CALLGRIND, "--callgrind-out-file")
    }

    fn new(options: &[&str], output_option: &str) -> Result<Self> {
        let valgrind = find()?;
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let template = folder.path().to_string_lossy().replace('%', "%%");
        let mut launcher = vec![valgrind.into_os_string()];
        let shared = [
            "--command-line-only=yes",
            "--trace-children=yes",
            "--demangle=no",
            "--vgdb=no",
        ];
        launcher.extend(options.iter().chain(&shared).map(Into::into));
        launcher.push(format!("{output_option}={template}/out.%p").into());
        launcher.push(format!("--log-file={template}/log.%p").into());
        Ok(Self { folder, launcher })
    }

    /// The calls, instruction counts and first entries of `binary`, which ran from `loaded`.
    pub(crate) fn counted_run(&self, binary: &Binary, loaded: &Path) -> Result<Run> {
        Ok(profile::import_callgrind(&self.outputs()?, binary, loaded)?)
    }

    /// Valgrind 3.19 gives up on clang's DWARF 5 as it loads the program, before any of it runs.
    /// If it did, this returns a copy of the program in which it finds no debug sections.
    pub(crate) fn copy_if_refused(&self, binary: &Binary) -> Result<Option<PathBuf>> {
        let path = binary.path().canonicalize()?;
        let was_refused = self
            .files("log.")?
            .iter()
            .filter_map(|log| fs::read_to_string(log).ok())
            .any(|log| {
                log.contains("debuginfo reader") && log.contains(&format!("\"{}\"", path.display()))
            });
        if !was_refused {
            return Ok(None);
        }
        let folder = self.folder.path().join("copy");
        files::create_folder(&folder)?;
        let copy = folder.join(files::file_name(&path));
        files::write_whole(&copy, binary.without_debug_info())?;
        fs::set_permissions(&copy, Permissions::from_mode(0o700))?;
        Ok(Some(copy))
    }

    fn run_workload(&self, workload: &Workload, binary: &Path) -> Result<()> {
        let mode = Mode::Supervised {
            timeout: workload.timeout * SLOWDOWN,
        };
        let finished = workload.run(binary, &self.launcher, |command| {
            Ok((probe::run(command, mode)?, ()))
        });
        finished.map(drop).context("under valgrind")
    }

    fn outputs(&self) -> Result<Vec<PathBuf>> {
        let outputs = self.files("out.")?;
        if outputs.is_empty() {
            let log = self
                .files("log.")?
                .first()
                .and_then(|log| File::open(log).ok());
            let words = log
                .map(|mut log| tools::last_words(&mut log))
                .unwrap_or_default();
            bail!("valgrind could not run the program to its end{words}");
        }
        Ok(outputs)
    }

    /// The non-empty files with that prefix, by rising process id.
    fn files(&self, prefix: &str) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for entry in fs::read_dir(self.folder.path())? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(prefix)
                && entry.metadata()?.len() > 0
            {
                found.push(entry.path());
            }
        }
        found.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        Ok(found)
    }
}

pub(crate) fn count_calls(workload: &Workload, binary: &Binary) -> Result<Run> {
    let session = Session::callgrind()?;
    session.run_workload(workload, binary.path())?;
    session.counted_run(binary, binary.path())
}

/// How often each instruction and jump of `binary` ran, summed over the workloads.
pub(crate) fn count_executions(workloads: &[Workload], binary: &Binary) -> Result<Executions> {
    let options = [CALLGRIND, CALLGRIND_JUMPS].concat();
    let session = Session::new(&options, "--callgrind-out-file")?;
    let mut loaded = binary.path().to_owned();
    let mut sum = Executions::default();
    for workload in workloads {
        if let Err(error) = session.run_workload(workload, &loaded) {
            let is_original = loaded == binary.path();
            let copy = session.copy_if_refused(binary)?.filter(|_| is_original);
            loaded = copy.ok_or(error)?;
            session.run_workload(workload, &loaded)?;
        }
        let outputs = session.outputs()?;
        sum.add(&profile::import_executions(&outputs, binary, &loaded)?);
        outputs.iter().try_for_each(fs::remove_file)?;
    }
    Ok(sum)
}

/// The misses of `binary` in that cache.
pub(crate) fn simulate(cache: Cache, workload: &Workload, binary: &Path) -> Result<u64> {
    let options = [CACHEGRIND, &[cache.option()]].concat();
    let session = Session::new(&options, "--cachegrind-out-file")?;
    if let Err(error) = session.run_workload(workload, binary) {
        let copy = Binary::open(binary)
            .ok()
            .map(|opened| session.copy_if_refused(&opened));
        return match copy.transpose()?.flatten() {
            Some(copy) => simulate(cache, workload, &copy),
            None => Err(error),
        };
    }
    let mut processes = Vec::new();
    for output in session.outputs()? {
        let text = String::from_utf8_lossy(&fs::read(&output)?).into_owned();
        let misses = instruction_misses(&text).context("cachegrind's output has no I1mr total")?;
        let is_the_binary = text.contains(&format!("\ncmd: {}", binary.display()));
        processes.push((is_the_binary, misses));
    }
    // A driver script's own misses do not count. A library has no process of its own.
    let has_own_process = processes.iter().any(|&(is_the_binary, _)| is_the_binary);
    Ok(processes
        .iter()
        .filter(|(own, _)| *own == has_own_process)
        .map(|(_, misses)| misses)
        .sum())
}

fn instruction_misses(output: &str) -> Option<u64> {
    let words_after = |label| {
        Some(
            output
                .lines()
                .rev()
                .find_map(|line| line.strip_prefix(label))?
                .split_whitespace(),
        )
    };
    let column = words_after("events:")?.position(|event| event == "I1mr")?;
    words_after("summary:")?.nth(column)?.parse().ok()
}
