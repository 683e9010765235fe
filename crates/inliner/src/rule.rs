//! The ways of deciding that can be compared, and the object files that they give.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use crate::clang::object::{self, Linkage};
use crate::decisions::Player;
use crate::workshop::digest;
use crate::{Decisions, Error, Model, Module, Workshop};

/// Who decides what to inline. What is marked `always_inline` or `noinline` is never asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Rule<'a> {
    /// LLVM's own heuristic.
    Heuristic,
    /// LLVM's heuristic with this `-inline-threshold`.
    Threshold(i32),
    /// Nothing is inlined.
    Never,
    /// A model.
    Policy(&'a Model),
    /// Saved decisions, and a model where they do not fit.
    Replay(&'a Decisions, &'a Model),
}

impl Rule<'_> {
    fn digest(self) -> u64 {
        match self {
            Self::Heuristic => digest("heuristic"),
            Self::Threshold(threshold) => digest(threshold),
            Self::Never => digest("never"),
            Self::Policy(model) => digest(model.to_json()),
            Self::Replay(decisions, model) => digest((decisions, model.to_json())),
        }
    }

    fn compile(self, module: &Module) -> Result<Vec<u8>, Error> {
        match self {
            Self::Heuristic => module.compile_by_heuristic(None),
            Self::Threshold(threshold) => module.compile_by_heuristic(Some(threshold)),
            Self::Never => module.compile(|_| false),
            Self::Policy(model) => module.compile(|question| model.should_inline(question)),
            Self::Replay(decisions, model) => {
                let mut player = Player::new(decisions.scripts_for(module.file_name()));
                module.compile(|it| player.answer(it).unwrap_or_else(|| model.should_inline(it)))
            }
        }
    }
}

impl Workshop<'_> {
    /// Compiles the modules under a rule, as a phase of that title. Returns their object files.
    pub fn build(
        &self,
        title: &str,
        modules: &[Module],
        rule: Rule,
    ) -> Result<Vec<PathBuf>, Error> {
        self.watcher.begin(title, modules.len());
        let rule_digest = rule.digest();
        let build = |module: &Module| {
            let path = self.path((module.digest, rule_digest), "o");
            if !path.exists() {
                self.write(&path, &rule.compile(module)?)?;
            }
            Ok(path)
        };
        self.for_each(modules, |it| it, build)
    }
}

/// The bytes of the functions that a linker keeps from these object files: of an inline function
/// or a template, only the first copy.
pub fn linked_code_bytes(objects: &[PathBuf]) -> Result<u64, Error> {
    let (mut seen, mut total) = (HashSet::new(), 0);
    for path in objects {
        let bytes = fs::read(path).map_err(Error::file("read", path))?;
        for (name, code) in object::measure(&bytes, &path.to_string_lossy())? {
            if code.linkage != Linkage::Shared || seen.insert(name) {
                total += code.bytes;
            }
        }
    }
    Ok(total)
}
