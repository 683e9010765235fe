//! One source file with the flags that clang's driver gives its compiler for it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

/// What a compiler job may be told to make, where that needs the optimiser.
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];
/// Flags whose value is a file to write, or is only about one.
const OUTPUTS: [&str; 6] = [
    "-o",
    "-dependency-file",
    "-MT",
    "-serialize-diagnostic-file",
    "-stack-usage-file",
    "-opt-record-file",
];
/// The same, with the value in the flag's own word.
const JOINED_OUTPUTS: [&str; 2] = ["-ftime-trace=", "-stats-file="];
const COVERAGE_NOTES: &str = "-coverage-notes-file=";

/// The compile of one source file, not yet run.
#[derive(Clone, Debug)]
pub struct Job {
    compiler: PathBuf,
    folder: PathBuf,
    /// Without the action, the outputs and the input.
    pub(super) flags: Vec<String>,
    pub(super) language: String,
    source: String,
}

impl Job {
    /// The compiles that `clang ARGS` would run in `folder`, made fit for measuring: with a
    /// section for each function, and without debug information or LTO.
    pub fn list(
        clang: &Path,
        args: &[impl AsRef<OsStr>],
        folder: &Path,
    ) -> Result<Vec<Self>, Error> {
        let mut args: Vec<_> = args.iter().map(AsRef::as_ref).collect();
        let end = args.iter().position(|&arg| arg == "--");
        let end = end.unwrap_or(args.len());
        let ours = ["-ffunction-sections", "-g0", "-fno-lto"];
        args.splice(end..end, ours.map(OsStr::new));
        let jobs = Self::list_as_given(clang, &args, folder)?;
        if jobs.is_empty() {
            return Err(Error::NoModules);
        }
        if jobs.iter().any(|job| job.source == "-") {
            return Err(Error::StandardInput);
        }
        let mut flags = jobs.iter().flat_map(|job| &job.flags);
        if flags.any(|flag| flag.starts_with("-save-temps")) {
            return Err(Error::SavedTemporaries);
        }
        Ok(jobs)
    }

    pub(crate) fn list_as_given(
        clang: &Path,
        args: &[impl AsRef<OsStr>],
        folder: &Path,
    ) -> Result<Vec<Self>, Error> {
        let mut driver = Command::new(clang);
        driver.arg("-###").args(args).current_dir(folder);
        let output = driver.output().map_err(Error::start(clang))?;
        let listing = String::from_utf8(output.stderr).map_err(|_| Error::NotUtf8)?;
        // Every word is quoted, and may hold a line break.
        let mut commands = listing.split("\n \"");
        let messages = commands.next().unwrap_or_default();
        if !output.status.success() {
            let errors = messages.lines().filter(|line| line.contains("error: "));
            let errors = Vec::from_iter(errors).join("\n");
            return Err(Error::clang(
                "its arguments",
                output.status,
                errors.as_bytes(),
            ));
        }
        let job = |command: &str| {
            let words = format!("\"{}\"", command.rsplit_once('"')?.0);
            Self::parse(&shell_words::split(&words).ok()?, folder)
        };
        Ok(commands.filter_map(job).collect())
    }

    fn parse(words: &[String], folder: &Path) -> Option<Self> {
        let [compiler, mode, given @ .., x, language, source] = words else {
            return None;
        };
        let is_action = |word: &String| ACTIONS.contains(&word.as_str());
        if mode != "-cc1" || x != "-x" || !given.iter().any(is_action) {
            return None;
        }
        let (mut given, mut flags) = (given.iter(), Vec::new());
        while let Some(word) = given.next() {
            if OUTPUTS.contains(&word.as_str()) {
                given.next();
            } else if word.starts_with(COVERAGE_NOTES) {
                // It also switches the instrumentation on, so it has to stay.
                flags.push(format!("{COVERAGE_NOTES}/dev/null"));
            } else if !is_action(word) && !JOINED_OUTPUTS.iter().any(|it| word.starts_with(it)) {
                flags.push(word.clone());
            }
        }
        Some(Self {
            compiler: compiler.into(),
            folder: folder.to_owned(),
            flags,
            language: language.clone(),
            source: source.clone(),
        })
    }

    /// The source file, as the arguments spelled it.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The source file's name without its folder.
    pub(crate) fn file_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn source_path(&self) -> PathBuf {
        self.folder.join(&self.source)
    }

    /// What flags such as `-fprofile-use=FILE` have the compiler read beside the source.
    pub(super) fn named_files(&self) -> impl Iterator<Item = PathBuf> {
        let flags = self.flags.iter().filter(|flag| flag.starts_with("-f"));
        let paths = flags.filter_map(|flag| Some(self.folder.join(flag.split_once('=')?.1)));
        paths.filter(|path| path.is_file())
    }

    /// The compiler with these flags, still to be given an action and an input.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.arg("-cc1").args(&self.flags).arg("-w");
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// Runs a command to its end, and returns its standard output.
    pub(super) fn run(&self, command: &mut Command) -> Result<Vec<u8>, Error> {
        let output = command.output().map_err(Error::start(&self.compiler))?;
        if !output.status.success() {
            return Err(Error::clang(&self.source, output.status, &output.stderr));
        }
        Ok(output.stdout)
    }

    /// What the front end prints for the source.
    pub(super) fn front_end(&self, action: &[&str]) -> Result<Vec<u8>, Error> {
        let input = ["-o", "-", "-x", &self.language, &self.source];
        self.run(self.command().args(action).args(input))
    }

    /// The module before any optimisation.
    pub(super) fn bitcode(&self) -> Result<Vec<u8>, Error> {
        // The order of a value's uses steers the optimiser, and bitcode forgets it by default.
        self.front_end(&[
            "-emit-llvm-bc",
            "-emit-llvm-uselists",
            "-disable-llvm-passes",
        ])
    }

    /// A pipe can be read only once.
    pub(super) fn can_be_repeated(&self) -> bool {
        self.source != "-" && self.source_path().is_file()
    }

    pub(super) fn is_optimised(&self) -> bool {
        let level = self.flags.iter().rfind(|flag| flag.starts_with("-O"));
        level.is_some_and(|level| level != "-O0")
    }

    /// Changes when the compiler is replaced.
    pub(super) fn compiler_stamp(&self) -> impl std::hash::Hash {
        let metadata = self.compiler.metadata().ok();
        metadata.map(|file| (file.len(), file.modified().ok()))
    }
}
