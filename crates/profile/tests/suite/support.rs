//! Builds the test programs, runs outside tools, and spells runs out by name.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use binary::{Binary, FuncId};
use profile::{Call, Counts, Error, Evidence, ImportFormat, Imported, Run};
use tempfile::TempDir;

pub(crate) const BY_ADDRESS: &str = "--dump-instr=yes --dump-line=no --demangle=no --show-below-main=yes --separate-recs=1 --separate-callers=1";

/// What `calls.c` enters, in order.
pub(crate) const ENTRIES: [&str; 8] = [
    "main", "other", "helper#2", "tail", "leaf", "helper#1", "recurse", "compare",
];

/// The calls that `calls.c` makes to its own functions, sorted.
pub(crate) const CALLS: [&str; 7] = [
    "main helper#1 1",
    "main other 1",
    "main recurse 1",
    "main tail 5",
    "other helper#2 2",
    "recurse recurse 3",
    "tail leaf 5",
];

/// A scratch folder that holds the test programs' sources.
pub(crate) struct Lab(TempDir);

impl Lab {
    pub(crate) fn new() -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        for source in
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")).unwrap()
        {
            let source = source.unwrap();
            fs::copy(source.path(), lab.0.path().join(source.file_name())).unwrap();
        }
        lab
    }

    /// With `calls.c` built as `calls`.
    pub(crate) fn with_calls() -> (Self, Binary) {
        let lab = Self::new();
        let binary = lab.build(
            "calls",
            "gcc -O2 -ffunction-sections calls.c other.c -Wl,--emit-relocs",
        );
        (lab, binary)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Runs blank-separated words, and returns all that the command printed.
    pub(crate) fn run(&self, command: &str) -> String {
        let mut words = command.split_whitespace();
        let tool = words.next().unwrap();
        let program = if tool.starts_with("./") {
            self.path(tool)
        } else {
            tool.into()
        };
        let output = Command::new(program)
            .args(words)
            .current_dir(self.0.path())
            .output();
        let output =
            output.unwrap_or_else(|error| panic!("cannot run {tool} ({error}): run scripts/setup"));
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "`{command}` failed:\n{printed}");
        printed
    }

    pub(crate) fn build(&self, name: &str, command: &str) -> Binary {
        self.run(&format!("{command} -o {name}"));
        Binary::open(&self.path(name)).unwrap()
    }

    /// Callgrind's files for one run of `command`.
    pub(crate) fn callgrind(&self, options: &str, command: &str) -> Vec<PathBuf> {
        let folder = tempfile::tempdir_in(self.0.path()).unwrap().keep();
        let name = folder.file_name().unwrap().display();
        self.run(&format!(
            "valgrind --tool=callgrind {options} --callgrind-out-file={name}/out.%p {command}"
        ));
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }

    pub(crate) fn record(&self, binary: &Binary) -> Run {
        let files = self.callgrind(
            BY_ADDRESS,
            &format!("./{}", binary.path().file_name().unwrap().display()),
        );
        profile::import_callgrind(&files, binary, binary.path()).unwrap()
    }

    pub(crate) fn import(
        &self,
        format: ImportFormat,
        text: impl AsRef<[u8]>,
        binary: &Binary,
    ) -> Result<Imported, Error> {
        profile::import(format, &self.write("imported", text), binary)
    }
}

/// A function's name, with `#N` for the n-th of several.
pub(crate) fn label(binary: &Binary, id: FuncId) -> String {
    let name = &binary.function(id).name;
    match binary.named(name) {
        [_] => name.clone(),
        all => format!(
            "{name}#{}",
            all.iter().position(|&other| other == id).unwrap() + 1
        ),
    }
}

pub(crate) fn id(binary: &Binary, wanted: &str) -> FuncId {
    binary
        .ids()
        .find(|&id| label(binary, id) == wanted)
        .unwrap_or_else(|| panic!("no function {wanted}"))
}

fn is_start_up_code(label: &str) -> bool {
    label.starts_with('_') || label.ends_with("_tm_clones") || label == "frame_dummy"
}

/// The trace, without the C library's start-up code.
pub(crate) fn entries(binary: &Binary, run: &Run) -> Vec<String> {
    run.trace
        .iter()
        .map(|&id| label(binary, id))
        .filter(|label| !is_start_up_code(label))
        .collect()
}

/// Sorted `caller callee count` lines, summed over offsets, without the start-up code.
pub(crate) fn calls(binary: &Binary, run: &Run) -> Vec<String> {
    let mut sums = std::collections::BTreeMap::new();
    for call in &counts(run).calls {
        *sums
            .entry((label(binary, call.caller), label(binary, call.callee)))
            .or_insert(0) += call.count;
    }
    sums.retain(|(caller, _), _| !is_start_up_code(caller));
    sums.iter()
        .map(|((caller, callee), count)| format!("{caller} {callee} {count}"))
        .collect()
}

pub(crate) fn counts(run: &Run) -> &Counts {
    run.counts.as_ref().unwrap()
}

pub(crate) fn traced(binary: &Binary, labels: &[&str]) -> Run {
    Run::traced(labels.iter().map(|label| id(binary, label)).collect())
}

pub(crate) fn counted(binary: &Binary, weight: f64, calls: &[(&str, &str, u32, u64)]) -> Run {
    let call = |&(caller, callee, offset, count)| Call {
        caller: id(binary, caller),
        callee: id(binary, callee),
        offset: Some(offset),
        count,
    };
    let counts = Counts::new(Evidence::Exact, calls.iter().map(call).collect());
    Run::default().with_weight(weight).with_counts(counts)
}
