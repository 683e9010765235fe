//! Builds the fixtures, and turns their functions into offsets and back.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use probe::{Counter, Entries, Error, Mode, Pauses, Reading};
use tempfile::TempDir;

/// Long enough for a loaded machine. No test that passes waits this long.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const SUPERVISED: Mode = Mode::Supervised { timeout: TIMEOUT };

pub(crate) static PROCESSES: LazyLock<Fixture> =
    LazyLock::new(|| Fixture::build("processes", &["-pie"]));
pub(crate) static SIGNALS: LazyLock<Fixture> =
    LazyLock::new(|| Fixture::build("signals", &["-pie"]));
pub(crate) static BUSY: LazyLock<Fixture> = LazyLock::new(|| Fixture::build("busy", &["-pie"]));
pub(crate) static LIBRARY: LazyLock<Fixture> =
    LazyLock::new(|| Fixture::build("library", &["-shared"]));

/// A new directory on the disk that holds the build: `/tmp` may be tmpfs.
pub(crate) fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub(crate) struct Fixture {
    pub path: PathBuf,
    names: Vec<String>,
    pub offsets: Vec<u64>,
}

impl Fixture {
    pub(crate) fn build(name: &str, flags: &[&str]) -> Self {
        let file = format!("probe-{name}{}", flags.concat());
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
        // A host process uses what the test that started it has built.
        if crate::host::directory().is_none() {
            let directory = scratch();
            let built = directory.path().join(name);
            let source = format!(
                "{}/tests/probe/fixtures/{name}.c",
                env!("CARGO_MANIFEST_DIR")
            );
            let mut cc = Command::new("cc");
            cc.args(["-O0", "-fPIC", "-pthread", &source, "-ldl", "-o"])
                .arg(&built)
                .args(flags);
            let output = cc
                .output()
                .expect("these tests need `cc`: run scripts/setup");
            assert!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            fs::rename(built, &path).unwrap();
        }
        let bytes = fs::read(&path).unwrap();
        let elf = object::File::parse(&*bytes).unwrap();
        let functions = elf
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Text);
        let located = functions.filter_map(|symbol| {
            let section = elf.section_by_index(symbol.section_index()?).unwrap();
            let offset = section.file_range()?.0 + symbol.address() - section.address();
            Some((symbol.name().unwrap().to_owned(), offset))
        });
        let (names, offsets) = located.unzip();
        Self {
            path,
            names,
            offsets,
        }
    }

    pub(crate) fn command(&self, scenario: &str, directory: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(scenario).current_dir(directory);
        command
    }

    /// The last function that starts at or before `offset`.
    pub(crate) fn name_at(&self, offset: u64) -> &str {
        let before = self
            .offsets
            .iter()
            .zip(&self.names)
            .filter(|(start, _)| **start <= offset);
        before.max().map_or("", |(_, name)| name)
    }

    /// Breaks on every function, and returns the `f_` ones that were entered, without that prefix.
    pub(crate) fn trace(&self, command: Command, mode: Mode) -> (ExitStatus, String) {
        let entries = probe::trace_entries(command, &self.path, &self.offsets, mode).unwrap();
        self.names_in(&entries)
    }

    /// The same, pausing it very often. Also returns how many times.
    pub(crate) fn trace_with_pauses(&self, command: Command) -> (Entries, usize) {
        let (mut count, period) = (0, Duration::from_micros(20));
        let pauses = Pauses {
            period,
            look: &mut |_| {
                count += 1;
                period
            },
        };
        let traced = probe::trace_with(
            command,
            &[&self.path],
            &self.offsets,
            SUPERVISED,
            None,
            Some(pauses),
        );
        (traced.unwrap().0, count)
    }

    fn names_in(&self, entries: &Entries) -> (ExitStatus, String) {
        assert!(entries.image_loaded);
        let names = entries
            .order
            .iter()
            .filter_map(|&index| self.names[index].strip_prefix("f_"));
        (entries.status, names.collect::<Vec<_>>().join(" "))
    }

    /// Traces a scenario in both modes and with pauses, and checks that it ends as it does untraced.
    pub(crate) fn entries(&self, scenario: &str) -> String {
        let untraced = self.command(scenario, scratch().path()).status().unwrap();
        assert!(
            !matches!(untraced.code(), Some(98 | 99)),
            "the fixture fails by itself"
        );
        let [supervised, foreground] = [SUPERVISED, Mode::Foreground].map(|mode| {
            let (status, names) = self.trace(self.command(scenario, scratch().path()), mode);
            assert_eq!(status, untraced, "{mode:?}");
            names
        });
        assert_eq!(supervised, foreground);
        let (paused, _) = self.trace_with_pauses(self.command(scenario, scratch().path()));
        assert_eq!(
            self.names_in(&paused),
            (untraced, foreground),
            "with pauses"
        );
        supervised
    }
}

/// `None` on a machine that cannot even count, where sampling must fail for that reason. In CI
/// that fails the test.
pub(crate) fn unless_denied<T>(result: Result<T, Error>) -> Option<T> {
    match (probe::check_counter(Counter::TaskClock), result) {
        (Reading::Denied, Err(Error::SamplingDenied))
        | (Reading::Unsupported, Err(Error::SamplingUnsupported)) => {
            assert!(
                std::env::var_os("CI").is_none(),
                "CI needs perf_event; see `layoutlab doctor`"
            );
            None
        }
        (_, result) => Some(result.unwrap()),
    }
}

pub(crate) fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < TIMEOUT / 2, "never happened: {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Waits for a fixture to announce its process id under `name`.
pub(crate) fn announced(directory: &Path, name: &str) -> i32 {
    eventually(name, || directory.join(name).exists());
    fs::read_to_string(directory.join(name))
        .unwrap()
        .parse()
        .unwrap()
}

/// Whether any thread of the process still runs.
pub(crate) fn is_alive(pid: i32) -> bool {
    fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten()
        .any(|thread| {
            fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| !stat.contains(") Z "))
        })
}
