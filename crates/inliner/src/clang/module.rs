//! A source file that has been through the front end, to be compiled many times.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use super::channel::{Adviser, Channel};
use super::job::Job;
use super::{object, remarks};
use crate::Error;
use crate::outcome::{Call, Outcome};
use crate::question::Question;
use crate::workshop::{Workshop, digest};

/// Unoptimised bitcode and the flags to compile it with. The object file is the one that
/// clang would make straight from the source.
#[derive(Clone, Debug)]
pub struct Module {
    job: Job,
    bitcode: PathBuf,
    /// Of the compiler, the flags and the preprocessed source.
    pub(crate) digest: u64,
}

impl Module {
    pub(crate) fn prepare(job: &Job, workshop: &Workshop) -> Result<Self, Error> {
        let source = job.source_path();
        let text = match job.language.as_str() {
            "ir" => fs::read(&source).map_err(Error::file("read", &source))?,
            _ => job.front_end(&["-E"])?,
        };
        let digest = digest((job.compiler_stamp(), &job.flags, text));
        let bitcode = workshop.path(digest, "bc");
        if !bitcode.exists() {
            // The order of a value's uses steers the optimiser, and bitcode forgets it by default.
            let action = [
                "-emit-llvm-bc",
                "-emit-llvm-uselists",
                "-disable-llvm-passes",
            ];
            workshop.write(&bitcode, &job.front_end(&action)?)?;
        }
        Ok(Self {
            job: job.clone(),
            bitcode,
            digest,
        })
    }

    /// The source file, as the arguments spelled it.
    pub fn source(&self) -> &str {
        self.job.source()
    }

    pub(crate) fn file_name(&self) -> &str {
        self.job.file_name()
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

    /// The object file with `adviser`'s answers.
    pub(crate) fn compile(&self, adviser: &mut impl Adviser) -> Result<Vec<u8>, Error> {
        self.compile_with(&[], |_| adviser)
    }

    /// Compiles with the answers of `decide`, which is given the caller, the callee and the
    /// question, and measures each function.
    pub(crate) fn observe(
        &self,
        decide: impl FnMut(&str, &str, &Question) -> bool,
    ) -> Result<Outcome, Error> {
        let mut outcome = Outcome::default();
        let object = self.compile_with(&remarks::FLAGS, |stderr| Observer {
            stderr,
            decide,
            outcome: &mut outcome,
        })?;
        outcome.add_sizes(object::measure(&object, self.source())?);
        Ok(outcome)
    }

    fn compile_with<A: Adviser>(
        &self,
        flags: &[&str],
        adviser: impl FnOnce(File) -> A,
    ) -> Result<Vec<u8>, Error> {
        let channel = Channel::new()?;
        let (object, log) = (channel.folder().join("o"), channel.folder().join("log"));
        let mut command = self.back_end();
        command.args(flags).arg("-o").arg(&object);
        for option in channel.llvm_options() {
            command.arg("-mllvm").arg(option);
        }
        command.stderr(File::create(&log).map_err(Error::file("write", &log))?);
        let stderr = File::open(&log).map_err(Error::file("read", &log))?;
        let status = channel.serve(&mut command, &mut adviser(stderr))?;
        if !status.success() {
            let messages = fs::read(&log).map_err(Error::file("read", &log))?;
            return Err(Error::clang(self.source(), status, &messages));
        }
        fs::read(&object).map_err(Error::file("read", &object))
    }
}

struct Observer<'a, F> {
    stderr: File,
    decide: F,
    outcome: &'a mut Outcome,
}

impl<F: FnMut(&str, &str, &Question) -> bool> Adviser for Observer<'_, F> {
    fn should_inline(&mut self, question: Question) -> Result<bool, Error> {
        // A call that LLVM did not name is decided like any other, but never experimented on.
        let (caller, callee) = remarks::pending_call(&mut self.stderr)?.unwrap_or_default();
        let is_inlined = (self.decide)(&caller, &callee, &question);
        let call = Call {
            callee,
            is_inlined,
            question,
        };
        self.outcome.add_call(caller, call);
        Ok(is_inlined)
    }
}
