//! Other tools' files. Each format's module holds both its reader and its writer.

mod bolt_yaml;
mod callgraph;
mod callgrind;
mod demangled;
mod fdata;
mod lines;
mod llvm_sample;
mod names;
mod proftext;
mod trace;

use std::path::Path;

use binary::Binary;

pub use self::callgrind::{Executions, import_callgrind, import_executions};
use self::lines::Lines;
use self::names::Names;
use crate::file::StoredRun;
use crate::identity::{Identity, Index};
use crate::run::{distinct, weighted};
use crate::{Error, Profile, Run};
pub use demangled::demangle;
pub use llvm_sample::{LlvmSample, export_llvm_sample};

/// A kind of file that [`import`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportFormat {
    /// One symbol a line, in order of first entry.
    Trace,
    /// lld's `caller callee count`.
    Callgraph,
    /// LLVM's text profile with temporal traces.
    Proftext,
    /// BOLT's profile, of branches or of plain samples, also in its YAML form.
    Fdata,
    /// The output of `valgrind --tool=callgrind`.
    Callgrind,
}

/// A kind of file that [`export`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// One symbol a line, in order of first entry.
    Trace,
    /// For `ld.lld --call-graph-ordering-file`.
    Callgraph,
    /// For `llvm-profdata` and `ld.lld --irpgo-profile`.
    Proftext,
    /// For `llvm-bolt -data`.
    Fdata,
}

impl ImportFormat {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Trace,
        Self::Callgraph,
        Self::Proftext,
        Self::Fdata,
        Self::Callgrind,
    ];

    /// The spelling on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Callgraph => "callgraph",
            Self::Proftext => "proftext",
            Self::Fdata => "fdata",
            Self::Callgrind => "callgrind",
        }
    }
}

impl ExportFormat {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Trace, Self::Callgraph, Self::Proftext, Self::Fdata];

    /// The spelling on the command line.
    pub fn name(self) -> &'static str {
        let same = match self {
            Self::Trace => ImportFormat::Trace,
            Self::Callgraph => ImportFormat::Callgraph,
            Self::Proftext => ImportFormat::Proftext,
            Self::Fdata => ImportFormat::Fdata,
        };
        same.name()
    }

    /// The functions that [`export`] leaves out, because the format can carry none of their names.
    pub fn left_out(self, profiles: &[Profile]) -> Vec<&str> {
        let functions = profiles.iter().flat_map(|profile| &profile.0.functions);
        let lost = functions.filter(|function| self.names_for(function).next().is_none());
        distinct(lost.map(|function| function.name.as_str()))
    }

    /// Those of a function's names that the format can carry.
    fn names_for(self, function: &Identity) -> impl Iterator<Item = &str> {
        function.names().filter(move |name| self.carries(name))
    }

    fn carries(self, name: &str) -> bool {
        let fits_a_line =
            !name.is_empty() && name.trim() == name && !name.contains(char::is_control);
        fits_a_line
            && match self {
                Self::Trace => !name.starts_with('#'),
                Self::Callgraph => !name.starts_with('#') && !name.contains(char::is_whitespace),
                Self::Proftext => proftext::carries(name),
                Self::Fdata => true,
            }
    }
}

/// Another tool's file, in terms of one binary's functions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// One run, or one for each trace of an LLVM profile.
    pub runs: Vec<Run>,
    /// The file's names that the binary lacks, each once.
    pub unknown: Vec<String>,
    /// The share of the file's counts that belong to those names. `None` if it has no counts.
    pub lost: Option<f64>,
}

/// Reads another tool's file. It is an error if nothing in it matches `binary`.
pub fn import(format: ImportFormat, path: &Path, binary: &Binary) -> Result<Imported, Error> {
    let lines = Lines::open(path, format)?;
    let mut names = Names::new(binary);
    let mut runs = match format {
        ImportFormat::Trace => vec![trace::read(lines, &mut names)?],
        ImportFormat::Callgraph => vec![callgraph::read(lines, &mut names)?],
        ImportFormat::Proftext => proftext::read(lines, &mut names)?,
        ImportFormat::Fdata => vec![fdata::read(lines, &mut names)?],
        ImportFormat::Callgrind => vec![callgrind::read(lines, &mut names)?],
    };
    runs.retain(|run| run.functions().next().is_some());
    let (lost, unknown) = (names.lost_share(), names.into_unknown());
    if runs.is_empty() {
        let example = unknown
            .first()
            .map(|name| format!(" (it names {})", lines::quoted(name)));
        let example = example.unwrap_or_default();
        return Err(Error::NothingMatches {
            path: path.into(),
            binary: binary.path().into(),
            example,
        });
    }
    Ok(Imported {
        runs,
        unknown,
        lost,
    })
}

/// Writes profiles as one file for another tool. It is an error if they lack what the format holds.
pub fn export(format: ExportFormat, profiles: &[Profile]) -> Result<String, Error> {
    let runs = profiles.iter().flat_map(|Profile(contents)| {
        contents.runs.iter().map(|run| NamedRun {
            functions: &contents.functions,
            run,
        })
    });
    let runs: Vec<_> = runs.collect();
    let no_trace = Error::NoTrace {
        format: format.name(),
    };
    let no_calls = Error::NoCalls {
        format: format.name(),
    };
    let with_blocks = profiles.iter().filter(|it| it.has_blocks());
    let builds = Vec::from_iter(with_blocks.map(|Profile(contents)| &contents.build));
    if format == ExportFormat::Fdata && builds.iter().any(|it| *it != builds[0]) {
        return Err(Error::BlocksOfSeveralBuilds);
    }
    let (text, lack) = match format {
        ExportFormat::Trace => (trace::write(&runs), no_trace),
        ExportFormat::Callgraph => (callgraph::write(&runs), no_calls),
        ExportFormat::Proftext => (proftext::write(&runs), no_trace),
        ExportFormat::Fdata => (fdata::write(&runs), no_calls),
    };
    if text.is_empty() { Err(lack) } else { Ok(text) }
}

/// A run as the writers see it: with identities for indices, and counts scaled by its weight.
struct NamedRun<'a> {
    functions: &'a [Identity],
    run: &'a StoredRun,
}

impl<'a> NamedRun<'a> {
    fn function(&self, index: Index) -> &'a Identity {
        &self.functions[index as usize]
    }

    fn trace(&self) -> impl Iterator<Item = &'a Identity> {
        self.run.trace.iter().map(|&index| self.function(index))
    }

    fn calls(&self) -> impl Iterator<Item = (&'a Identity, &'a Identity, Option<u32>, u64)> {
        self.run.counts.iter().flat_map(|counts| &counts.calls).map(
            |&(caller, callee, offset, count)| {
                (
                    self.function(caller),
                    self.function(callee),
                    offset,
                    weighted(count, self.run.weight),
                )
            },
        )
    }

    /// Each with the offset of its start.
    fn blocks(&self) -> impl Iterator<Item = (&'a Identity, u32, u64)> {
        let blocks = self.run.blocks.iter().flat_map(|it| &it.blocks);
        blocks.map(|&(index, offset, _, count)| {
            (
                self.function(index),
                offset,
                weighted(count, self.run.weight),
            )
        })
    }

    fn edges(&self) -> impl Iterator<Item = ([(&'a Identity, u32); 2], u64)> {
        let edges = self.run.blocks.iter().flat_map(|it| &it.edges);
        edges.map(|&(from, last, to, start, count)| {
            let ends = [(self.function(from), last), (self.function(to), start)];
            (ends, weighted(count, self.run.weight))
        })
    }

    fn instructions(&self) -> impl Iterator<Item = (&'a Identity, u64)> {
        let counts = self
            .run
            .counts
            .iter()
            .flat_map(|counts| &counts.instructions);
        counts.map(|&(index, count)| (self.function(index), weighted(count, self.run.weight)))
    }
}
