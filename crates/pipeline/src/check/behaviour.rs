//! Whether two binaries behave alike on a workload.
//!
//! Exit status, both streams and the declared output files must agree. A program
//! may differ from itself, though: threads print in any order, and logs hold times.
//! So a difference is held against the reference's own reruns, and each output is
//! compared as strictly as the reference repeats it.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};
use probe::Mode;
use programs::{Streams, Workload};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// How often the reference may run again to show that it varies too.
const RERUNS: usize = 12;

/// From the strictest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Likeness {
    Identical,
    SameLines,
    Different,
}

/// What a comparison showed of one output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub output: String,
    pub found: Likeness,
    /// How like itself the reference was from run to run.
    pub allowed: Likeness,
}

impl Comparison {
    pub fn fails(&self) -> bool {
        self.found > self.allowed
    }
}

#[derive(Clone, Copy)]
struct Fingerprint {
    in_order: u64,
    in_any_order: u64,
}

impl Fingerprint {
    /// `folder` is the binary's own, which each layout would print differently.
    fn of(mut file: File, folder: &[u8]) -> Result<Self> {
        file.rewind()?;
        let (mut in_order, mut in_any_order) = (Xxh3::new(), 0u64);
        let (mut reader, mut line) = (BufReader::new(file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 {
            let hash = xxh3_64(&bstr::ByteSlice::replace(&line[..], folder, ""));
            in_order.update(&hash.to_le_bytes());
            in_any_order = in_any_order.wrapping_add(hash);
            line.clear();
        }
        Ok(Self {
            in_order: in_order.digest(),
            in_any_order,
        })
    }

    fn likeness(self, other: Self) -> Likeness {
        if self.in_order == other.in_order {
            Likeness::Identical
        } else if self.in_any_order == other.in_any_order {
            Likeness::SameLines
        } else {
            Likeness::Different
        }
    }
}

/// A binary to run, and the part of its path that is no part of its behaviour.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub binary: &'a Path,
    pub own_path: &'a Path,
}

/// The outputs of one run.
pub struct Behaviour(Vec<(String, Fingerprint)>);

impl Behaviour {
    pub fn observe(workload: &Workload, subject: Subject) -> Result<Self> {
        let mode = Mode::Supervised {
            timeout: workload.timeout,
        };
        let date = |file| {
            workload
                .folder
                .join(file)
                .metadata()
                .ok()
                .map(|file| (file.ino(), file.ctime(), file.ctime_nsec()))
        };
        let dates_before: Vec<_> = workload.outputs.iter().map(date).collect();
        let ((), Streams { stdout, stderr }) = workload.run(subject.binary, &[], |command| {
            Ok((probe::run(command, mode)?, ()))
        })?;
        let mut outputs = vec![
            ("standard output".to_owned(), stdout),
            ("standard error".to_owned(), stderr),
        ];
        for (path, before) in workload.outputs.iter().zip(dates_before) {
            let file = File::open(workload.folder.join(path))
                .ok()
                .filter(|_| date(path) != before);
            let file = file.with_context(|| {
                format!(
                    "workload `{}` did not write {}, one of its `outputs`",
                    workload.name,
                    path.display()
                )
            })?;
            outputs.push((path.display().to_string(), file));
        }
        let own_path = subject.own_path.as_os_str().as_encoded_bytes();
        let fingerprints = outputs
            .into_iter()
            .map(|(name, file)| Ok((name, Fingerprint::of(file, own_path)?)));
        fingerprints.collect::<Result<_>>().map(Self)
    }

    fn likeness_to<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Likeness> + 'a {
        self.0
            .iter()
            .zip(&other.0)
            .map(|(ours, theirs)| ours.1.likeness(theirs.1))
    }

    /// Compares this behaviour, which `reference` showed, with what was `seen` of `candidate`.
    pub fn compare(
        &self,
        seen: &Self,
        workload: &Workload,
        reference: Subject,
        candidate: Subject,
    ) -> Result<Vec<Comparison>> {
        let mut comparisons: Vec<_> = (self.0.iter().zip(self.likeness_to(seen)))
            .map(|((name, _), found)| Comparison {
                output: name.clone(),
                found,
                allowed: Likeness::Identical,
            })
            .collect();
        for _ in 0..RERUNS {
            if !comparisons.iter().any(Comparison::fails) {
                break;
            }
            let again = Self::observe(workload, reference)?;
            for (comparison, likeness) in comparisons.iter_mut().zip(self.likeness_to(&again)) {
                comparison.allowed = comparison.allowed.max(likeness);
            }
            // A rare race between threads may show in the candidate alone. It is a race,
            // not a change, if the candidate also prints its lines in the usual order.
            if comparisons
                .iter()
                .any(|c| c.fails() && c.found == Likeness::SameLines)
            {
                let again = Self::observe(workload, candidate)?;
                for (comparison, likeness) in comparisons.iter_mut().zip(self.likeness_to(&again)) {
                    if likeness == Likeness::Identical && comparison.found == Likeness::SameLines {
                        comparison.allowed = comparison.allowed.max(Likeness::SameLines);
                    }
                }
            }
        }
        Ok(comparisons)
    }
}
