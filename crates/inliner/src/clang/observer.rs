//! A compile of our own, in which each question comes with its names and its facts.

use std::fs::{self, File};
use std::process::Command;

use super::channel::{Adviser, Channel};
use super::remarks;
use crate::Error;
use crate::facts::{Facts, Ledger};
use crate::outcome::{Call, Outcome};
use crate::question::Question;

/// Runs a `-cc1` command with the answers of `decide`, which is given the caller, the callee
/// and the question. Returns the calls without any sizes, and what the command wrote.
pub(super) fn observe(
    mut command: Command,
    source: &str,
    facts: Option<&Facts>,
    decide: impl FnMut(&str, &str, &Question) -> bool,
) -> Result<(Outcome, Vec<u8>), Error> {
    let channel = Channel::new()?;
    let (output, log) = (channel.folder().join("o"), channel.folder().join("log"));
    command.args(remarks::FLAGS).args(["-o", "-"]);
    for option in channel.llvm_options() {
        command.arg("-mllvm").arg(option);
    }
    command.stdout(File::create(&output).map_err(Error::file("write", &output))?);
    command.stderr(File::create(&log).map_err(Error::file("write", &log))?);
    let mut observer = Observer {
        stderr: File::open(&log).map_err(Error::file("read", &log))?,
        decide,
        ledger: facts.map(Ledger::new),
        outcome: Outcome::default(),
    };
    let status = channel.serve(&mut command, &mut observer)?;
    if !status.success() {
        let messages = fs::read(&log).map_err(Error::file("read", &log))?;
        return Err(Error::clang(source, status, &messages));
    }
    let written = fs::read(&output).map_err(Error::file("read", &output))?;
    Ok((observer.outcome, written))
}

struct Observer<'a, F> {
    stderr: File,
    decide: F,
    ledger: Option<Ledger<'a>>,
    outcome: Outcome,
}

impl<F: FnMut(&str, &str, &Question) -> bool> Adviser for Observer<'_, F> {
    fn should_inline(&mut self, mut question: Question) -> Result<bool, Error> {
        // A call that LLVM did not name is decided without facts, and never experimented on.
        let (caller, callee) = remarks::pending_call(&mut self.stderr)?.unwrap_or_default();
        let mut ledger = self.ledger.as_mut().filter(|_| !callee.is_empty());
        if let Some(ledger) = &ledger {
            question = question.with_facts(ledger.facts(&caller, &callee));
        }
        let is_inlined = (self.decide)(&caller, &callee, &question);
        if let Some(ledger) = &mut ledger {
            ledger.enter(&caller, &callee, &question, is_inlined);
        }
        let call = Call {
            callee,
            is_inlined,
            question,
        };
        self.outcome.add_call(caller, call);
        Ok(is_inlined)
    }
}
