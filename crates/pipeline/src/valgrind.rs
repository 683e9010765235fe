//! Runs a workload under one of valgrind's tools.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use binary::Binary;
use bstr::ByteSlice;
use host::scratch::ScratchFolder;
use host::{files, tools};
use probe::Mode;
use programs::Workload;

/// How many times a workload's time limit a run under valgrind may take.
const SLOWDOWN: u32 = 100;

/// Valgrind's version, or why it is not used.
pub struct Valgrind(Result<String, String>);

impl Valgrind {
    pub fn if_installed() -> Self {
        let version = find().map(|path| tools::version(path).unwrap_or_default());
        Self(version.map_err(|error| error.to_string()))
    }

    pub fn unwanted(why: &str) -> Self {
        Self(Err(why.to_owned()))
    }

    pub fn version(&self) -> Result<&str> {
        self.0.as_deref().map_err(|why| anyhow!("{why}"))
    }
}

pub fn find() -> Result<PathBuf> {
    which::which("valgrind")
        .ok()
        .with_context(|| format!("valgrind was not found: {}", tools::VALGRIND_REMEDY))
}

/// One run under one of valgrind's tools, and the folder that takes a file from each process.
pub struct Session {
    folder: ScratchFolder,
    /// The words to put before the program's own.
    pub launcher: Vec<OsString>,
}

impl Session {
    /// `output_option` is the tool's option for its output file, if it writes one.
    pub fn new(options: &[&str], output_option: Option<&str>) -> Result<Self> {
        let valgrind = find()?;
        let folder = ScratchFolder::new()?;
        let template = folder.path().as_os_str().as_bytes().replace("%", "%%");
        let file_option = |option: &str, name: &str| {
            OsString::from_vec([option.as_bytes(), b"=", &template, b"/", name.as_bytes()].concat())
        };
        let mut launcher = vec![valgrind.into_os_string()];
        let shared = [
            "--command-line-only=yes",
            "--trace-children=yes",
            "--demangle=no",
            "--vgdb=no",
        ];
        launcher.extend(options.iter().chain(&shared).map(Into::into));
        launcher.extend(output_option.map(|option| file_option(option, "out.%p")));
        launcher.push(file_option("--log-file", "log.%p"));
        Ok(Self { folder, launcher })
    }

    /// Valgrind 3.19 gives up on clang's DWARF 5 as it loads the program, before any of it runs.
    /// If it did, this returns a copy of the program in which it finds no debug sections.
    pub fn copy_if_refused(&self, binary: &Binary) -> Result<Option<PathBuf>> {
        let path = binary.path().canonicalize()?;
        let was_refused = self
            .files("log.")?
            .iter()
            .filter_map(|log| Some(String::from_utf8_lossy(&fs::read(log).ok()?).into_owned()))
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

    pub fn run_workload(&self, workload: &Workload, binary: &Path) -> Result<()> {
        let mode = Mode::Supervised {
            timeout: workload.timeout * SLOWDOWN,
        };
        let finished = workload.run(binary, &self.launcher, |command| {
            Ok((probe::run(command, mode)?, ()))
        });
        finished.map(drop).context("under valgrind")
    }

    /// A file from each process that ran to its end.
    pub fn outputs(&self) -> Result<Vec<PathBuf>> {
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
