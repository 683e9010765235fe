//! A source file that has been through the front end, to be compiled many times.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use super::job::Job;
use super::object;
use super::observer::observe;
use crate::Error;
use crate::facts::Facts;
use crate::outcome::Outcome;
use crate::question::Question;
use crate::workshop::{Workshop, digest};

/// Unoptimised bitcode and the flags to compile it with. The object file is the one that
/// clang would make straight from the source.
#[derive(Clone, Debug)]
pub struct Module {
    job: Job,
    bitcode: PathBuf,
    /// Of the compiler, the flags, the files that they name and the preprocessed source.
    pub(crate) digest: u64,
    facts: OnceLock<Option<Facts>>,
}

impl Module {
    pub(crate) fn prepare(job: &Job, workshop: &Workshop) -> Result<Self, Error> {
        let source = job.source_path();
        let mut text = match job.language.as_str() {
            "ir" => fs::read(&source).map_err(Error::file("read", &source))?,
            _ => job.front_end(&["-E"])?,
        };
        for path in job.named_files() {
            text.extend(fs::read(&path).map_err(Error::file("read", &path))?);
        }
        let digest = digest((job.compiler_stamp(), &job.flags, text));
        let bitcode = workshop.path(digest, "bc");
        if !bitcode.exists() {
            workshop.write(&bitcode, &job.bitcode()?)?;
        }
        Ok(Self {
            job: job.clone(),
            bitcode,
            digest,
            facts: OnceLock::new(),
        })
    }

    pub(crate) fn source(&self) -> &str {
        self.job.source()
    }

    pub(crate) fn file_name(&self) -> &str {
        self.job.file_name()
    }

    pub(crate) fn facts(&self) -> Option<&Facts> {
        // If the bitcode cannot be read, clang is about to say so.
        let read = || Facts::of(&fs::read(&self.bitcode).ok()?);
        self.facts.get_or_init(read).as_ref()
    }

    /// A rough measure of the time that a compile takes.
    pub(crate) fn bitcode_bytes(&self) -> u64 {
        self.bitcode.metadata().map_or(0, |file| file.len())
    }

    fn back_end(&self) -> Command {
        let mut command = self.job.command();
        command.args(["-emit-obj", "-x", "ir"]).arg(&self.bitcode);
        command
    }

    /// The object file under LLVM's own heuristic, perhaps with another threshold.
    pub(crate) fn compile_by_heuristic(&self, threshold: Option<i32>) -> Result<Vec<u8>, Error> {
        let mut command = self.back_end();
        if let Some(threshold) = threshold {
            command.args(["-mllvm", &format!("-inline-threshold={threshold}")]);
        }
        self.job.run(command.args(["-o", "-"]))
    }

    /// The object file with the answers of `decide`.
    pub(crate) fn compile(
        &self,
        mut decide: impl FnMut(&Question) -> bool,
    ) -> Result<Vec<u8>, Error> {
        let decide = |_: &str, _: &str, question: &_| decide(question);
        Ok(observe(self.back_end(), self.source(), self.facts(), decide)?.1)
    }

    /// Compiles with the answers of `decide`, which is given the caller, the callee and the
    /// question, and measures each function.
    pub(crate) fn observe(
        &self,
        decide: impl FnMut(&str, &str, &Question) -> bool,
    ) -> Result<Outcome, Error> {
        let (mut outcome, object) = observe(self.back_end(), self.source(), self.facts(), decide)?;
        outcome.add_sizes(object::measure(&object, self.source())?);
        Ok(outcome)
    }
}
