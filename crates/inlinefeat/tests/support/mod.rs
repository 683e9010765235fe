//! LLVM's answers, and real IR to ask about. The benchmark uses this too.

#![allow(dead_code)]

#[path = "../../../../scripts/oracles/ask.rs"]
mod ask;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use ask::printed_by;
use inlinefeat::{Analysis, Config, Cost, Module};
use tempfile::TempDir;

pub(crate) const BEFORE_OPTIMISATION: &str = "-O2 -Xclang -disable-llvm-passes";

/// A file of IR, which is removed when this is dropped.
pub(crate) struct Ir {
    pub(crate) path: PathBuf,
    folder: TempDir,
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

impl Ir {
    pub(crate) fn new(contents: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("module.bc");
        fs::write(&path, contents).unwrap();
        Self { path, folder }
    }

    fn made_by(tool: &str, flags: &str, input: &Path) -> Self {
        let ir = Self::new("");
        printed_by(
            Command::new(tool)
                .args(flags.split_whitespace())
                .arg(input)
                .arg("-o")
                .arg(&ir.path),
        );
        ir
    }

    pub(crate) fn clang(source: &str, flags: &str) -> Self {
        let flags = format!("--target=x86_64-linux-gnu -w -emit-llvm -c {flags}");
        Self::made_by("clang-22", &flags, &in_repository(source))
    }

    pub(crate) fn templates(flags: &str) -> Self {
        Self::clang("datasets/inline-features/templates.cpp", flags)
    }

    pub(crate) fn rust(flags: &str) -> Self {
        let flags =
            format!("--crate-type=lib --edition=2024 --emit=llvm-bc -Ccodegen-units=1 {flags}");
        Self::made_by(
            "rustc",
            &flags,
            &in_repository("datasets/inline-features/collections.rs"),
        )
    }

    pub(crate) fn opt(&self, flags: &str) -> Self {
        Self::made_by("opt-22", flags, &self.path)
    }

    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn parse(&self) -> Module {
        Module::parse(&fs::read(&self.path).unwrap()).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The lines of numbers that `scripts/oracles/inline_features.cpp` prints.
    pub(crate) fn ask_llvm(&self, mode: &str, more: &[&str]) -> Vec<Vec<i64>> {
        let printed = printed_by(
            Command::new(ask::program("inline_features"))
                .arg(mode)
                .arg(&self.path)
                .args(more),
        );
        let numbers = |line: &str| {
            line.split(' ')
                .filter_map(|word| word.parse().ok())
                .collect()
        };
        printed.lines().map(numbers).collect()
    }

    /// Holds every call against LLVM and against the checker.
    pub(crate) fn compare(&self) -> Comparison {
        let module = self.parse();
        let (sites, theirs) = (
            Vec::from_iter(module.call_sites()),
            self.ask_llvm("rows", &[]),
        );
        assert_eq!(sites.len(), theirs.len());
        let mut analysis = Analysis::new(&module, &Config::default());
        let mut comparison = Comparison::default();
        for (site, theirs) in sites.iter().zip(theirs) {
            let cost = analysis.cost(site).ok();
            let name = format!(
                "{}:{} calls {}",
                site.caller(),
                site.position(),
                site.callee()
            );
            assert_eq!(
                cost.iter().try_for_each(inlinefeat::check),
                Ok(()),
                "{name}: {cost:?}"
            );
            let ours = cost
                .iter()
                .flat_map(|cost| [cost.features.as_slice(), &[cost.estimate]].concat());
            let ours = Vec::from_iter(ours.map(i64::from));
            if ours != theirs {
                comparison
                    .differences
                    .push(format!("{name}\n  ours {ours:?}\n  LLVM {theirs:?}"));
            }
            comparison
                .costs
                .extend(site.is_callee_defined().then_some(cost));
        }
        comparison
    }

    /// Returns the number of calls whose callee has a body.
    #[track_caller]
    pub(crate) fn assert_equal_to_llvm(&self) -> usize {
        let Comparison { costs, differences } = self.compare();
        let first = differences[..differences.len().min(20)].join("\n");
        assert!(
            differences.is_empty(),
            "{} of {} calls differ:\n{first}",
            differences.len(),
            costs.len()
        );
        costs.len()
    }
}

#[derive(Default)]
pub(crate) struct Comparison {
    /// Of the calls whose callee has a body.
    pub(crate) costs: Vec<Option<Cost>>,
    pub(crate) differences: Vec<String>,
}
