//! The first-entry trace of one run.

use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use binary::{Binary, FuncId};
use globset::{Glob, GlobSet, GlobSetBuilder};
use probe::Mode;

/// The functions of a binary that get a breakpoint.
pub(crate) struct Breakpoints<'a> {
    binary: &'a Binary,
    functions: Vec<FuncId>,
}

impl<'a> Breakpoints<'a> {
    pub(crate) fn new(binary: &'a Binary, skip: &Skip) -> Self {
        let functions = binary
            .ids()
            .filter(|&id| binary.is_breakable(id) && !skip.covers(binary, id));
        Self {
            binary,
            functions: functions.collect(),
        }
    }

    /// The trace is empty if no process loaded the binary.
    pub(crate) fn trace(
        &self,
        command: Command,
        mode: Mode,
    ) -> Result<(ExitStatus, Vec<FuncId>), probe::Error> {
        let offsets: Vec<_> = self
            .functions
            .iter()
            .map(|&id| self.binary.file_offset(id))
            .collect();
        let entries = probe::trace_entries(command, self.binary.path(), &offsets, mode)?;
        if entries.outlived {
            crate::output::note(
                "a process outlived the program and runs on unrecorded; to record a daemon, keep it in the foreground",
            );
        }
        Ok((
            entries.status,
            entries
                .order
                .iter()
                .map(|&index| self.functions[index])
                .collect(),
        ))
    }
}

/// Patterns for the functions that a recording leaves alone.
pub(crate) struct Skip(GlobSet);

impl Skip {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(Glob::new(pattern).context("cannot use a pattern of functions to skip")?);
        }
        Ok(Self(set.build()?))
    }

    pub(crate) fn covers(&self, binary: &Binary, id: FuncId) -> bool {
        let function = binary.function(id);
        std::iter::once(&function.name)
            .chain(&function.aliases)
            .any(|name| self.0.is_match(name))
    }
}
