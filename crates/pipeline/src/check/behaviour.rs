//! Whether two binaries behave alike on a workload.
//!
//! Exit status, both streams and the declared output files must agree. A program may differ from
//! itself, though: threads print in any order, and logs hold times. So a difference counts only if
//! the reference's own reruns do not show the like, and the candidate's reruns show it again.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};
use host::text::describe;
use host::tools;
use probe::Mode;
use programs::{Outcome, Workload};
use serde::{Deserialize, Serialize};

use super::output::{Output, Reading};
use super::pattern::{Misfit, Pattern};

/// How often the reference may run again to show that it varies too.
const RERUNS: usize = 12;
/// A difference must come again in so many of so many further runs of the candidate.
const REPEATS: usize = 2;
const RETRIES: usize = 3;
const READINGS: [Reading; 2] = [Reading::Exact, Reading::WithoutNumbers];

/// What a comparison showed of one output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub output: String,
    /// The lines that were the same in all runs of the reference, apart from their numbers.
    pub compared_lines: usize,
    /// Those that were not quite the same.
    pub varying_lines: usize,
    pub in_any_order: bool,
    /// A difference that repeated.
    pub difference: Option<String>,
    /// One that did not.
    pub accident: Option<String>,
}

/// A binary to run, and the part of its path that is no part of its behaviour.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub binary: &'a Path,
    pub own_path: &'a Path,
}

/// The outputs of one run.
pub struct Behaviour(Vec<Output>);

impl Behaviour {
    pub fn observe(workload: &Workload, subject: Subject) -> Result<Self> {
        let mode = Mode::Supervised {
            timeout: workload.timeout,
        };
        let date = |file| {
            let file = workload.folder.join(file).metadata().ok()?;
            Some((file.ino(), file.ctime(), file.ctime_nsec()))
        };
        let dates_before: Vec<_> = workload.outputs.iter().map(date).collect();
        let (
            (),
            Outcome {
                stdout,
                stderr,
                served,
                ..
            },
        ) = workload.run(subject.binary, &[], |command| {
            Ok((probe::run(command, mode)?, ()))
        })?;
        let mut files = vec![
            ("standard output".to_owned(), stdout),
            ("standard error".to_owned(), stderr),
        ];
        files.extend(served.and_then(|it| Some(("load's output".to_owned(), it.load?.1))));
        for (path, before) in workload.outputs.iter().zip(dates_before) {
            let file = File::open(workload.folder.join(path))
                .ok()
                .filter(|_| date(path) != before);
            let mut file = file.with_context(|| {
                format!(
                    "workload `{}` did not write {}, one of its outputs (--writes, or `outputs` in a manifest)",
                    workload.name,
                    path.display()
                )
            })?;
            // The next run writes over it.
            let mut copy = tools::scratch_file()?;
            std::io::copy(&mut file, &mut copy)
                .with_context(|| format!("cannot copy {}", path.display()))?;
            files.push((format!("file {}", path.display()), copy));
        }
        let own_path = subject.own_path.as_os_str().as_encoded_bytes();
        let outputs = files
            .into_iter()
            .map(|(name, file)| Output::new(name, file, own_path));
        Ok(Self(outputs.collect::<Result<_, _>>()?))
    }

    /// The same, but a failure counts only if it comes again. If it does not, it is returned too.
    pub fn observe_patiently(
        workload: &Workload,
        subject: Subject,
    ) -> Result<(Self, Option<String>)> {
        let failure = match Self::observe(workload, subject) {
            Ok(behaviour) => return Ok((behaviour, None)),
            Err(failure) => describe(&failure),
        };
        for _ in 1..RETRIES {
            Self::observe(workload, subject)?;
        }
        Ok((Self::observe(workload, subject)?, Some(failure)))
    }

    /// Compares this behaviour, which `reference` showed, with what was `seen` of `candidate`.
    pub fn compare(
        &self,
        seen: &Self,
        workload: &Workload,
        reference: Subject,
        candidate: Subject,
    ) -> Result<Vec<Comparison>> {
        let mut trials = Vec::new();
        for (expected, seen) in self.0.iter().zip(&seen.0) {
            trials.push(Trial::new(expected, seen)?);
        }
        let is_open = |trials: &[Trial]| trials.iter().any(|trial| trial.difference.is_some());
        for _ in 0..RERUNS {
            if is_open(&trials) {
                let again = Self::observe(workload, reference)?;
                (trials.iter_mut().zip(&again.0))
                    .try_for_each(|(trial, output)| trial.widen(output))?;
            }
        }
        for _ in 0..RETRIES {
            if is_open(&trials) {
                let again = Self::observe(workload, candidate)?;
                for (trial, output) in trials.iter_mut().zip(&again.0) {
                    trial.repeats += usize::from(trial.difference_of(output)?.is_some());
                }
            }
        }
        Ok(trials.into_iter().map(Trial::conclude).collect())
    }
}

/// One output of the candidate, held against ever more runs of the reference.
struct Trial<'a> {
    expected: &'a Output,
    seen: &'a Output,
    /// One for each reading. None are needed if the two outputs are the same.
    patterns: Vec<Pattern>,
    difference: Option<String>,
    repeats: usize,
}

impl<'a> Trial<'a> {
    fn new(expected: &'a Output, seen: &'a Output) -> Result<Self> {
        let readings = READINGS
            .into_iter()
            .filter(|_| expected.digest != seen.digest);
        let patterns = readings.map(|reading| expected.lines(reading).map(Pattern::new));
        let mut trial = Self {
            expected,
            seen,
            patterns: patterns.collect::<Result<_, _>>()?,
            difference: None,
            repeats: 0,
        };
        trial.difference = trial.difference_of(seen)?;
        Ok(trial)
    }

    fn widen(&mut self, again: &Output) -> Result<()> {
        if self.difference.is_some() && again.digest != self.expected.digest {
            for (pattern, reading) in self.patterns.iter_mut().zip(READINGS) {
                pattern.widen(again.lines(reading)?);
            }
            self.difference = self.difference_of(self.seen)?;
        }
        Ok(())
    }

    fn difference_of(&self, output: &Output) -> Result<Option<String>> {
        let usual = |line| self.expected.quote(line);
        for (pattern, reading) in self.patterns.iter().zip(READINGS) {
            return Ok(Some(match pattern.misfit(&output.lines(reading)?) {
                None => continue,
                Some(Misfit::Changed { expected, seen }) => {
                    format!(
                        "line {} is {} in place of {}",
                        seen + 1,
                        output.quote(seen)?,
                        usual(expected)?
                    )
                }
                Some(Misfit::Missing { expected }) => {
                    format!("line {}, {}, is missing", expected + 1, usual(expected)?)
                }
                Some(Misfit::Added { seen }) => {
                    format!("line {}, {}, is new", seen + 1, output.quote(seen)?)
                }
                Some(Misfit::Moved { seen }) => format!(
                    "line {}, {}, has come too early",
                    seen + 1,
                    output.quote(seen)?
                ),
            }));
        }
        Ok(None)
    }

    fn conclude(self) -> Comparison {
        let (exact, loose) = (self.patterns.first(), self.patterns.last());
        let has_repeated = self.repeats >= REPEATS;
        Comparison {
            output: self.expected.name.clone(),
            compared_lines: match (exact, loose) {
                // Without its numbers, a line that holds nothing else says nothing.
                (Some(exact), Some(loose)) => {
                    exact.steady_lines().max(loose.steady_lines_other_than(0))
                }
                _ => self.expected.line_count,
            },
            varying_lines: exact.map_or(0, Pattern::varying_lines),
            in_any_order: exact.is_some_and(|it| !it.keeps_order()),
            accident: self.difference.clone().filter(|_| !has_repeated),
            difference: self.difference.filter(|_| has_repeated),
        }
    }
}
