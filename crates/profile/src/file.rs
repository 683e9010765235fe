//! The profile file: JSON in which runs refer to a table of function identities.
//!
//! Version 1 must stay readable. New fields need a default; any other change needs a new version.

use std::path::Path;

use serde::{Deserialize, Serialize};
use textfile::Limit;

use crate::identity::{Identity, Index};
use crate::{Error, Evidence};

const FORMAT: &str = "layoutlab-profile";
const VERSION: u64 = 1;
const LIMIT: Limit = Limit::new(1 << 10, "check that it is a profile");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// The fingerprint of the binary that ran.
    pub build: String,
    pub functions: Vec<Identity>,
    pub runs: Vec<StoredRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredRun {
    pub weight: f64,
    pub trace: Vec<Index>,
    pub counts: Option<StoredCounts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<StoredBlocks>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredBlocks {
    pub evidence: Evidence,
    /// Function, offset, size and count.
    pub blocks: Vec<(Index, u32, u32, u64)>,
    /// The function and offset of the source, those of the target, and the count.
    pub edges: Vec<(Index, u32, Index, u32, u64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredCounts {
    pub evidence: Evidence,
    /// Caller, callee, offset and count.
    pub calls: Vec<(Index, Index, Option<u32>, u64)>,
    pub instructions: Vec<(Index, u64)>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize)]
struct Whole<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    contents: &'a Contents,
}

impl Contents {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let whole = Whole {
            format: FORMAT,
            version: VERSION,
            contents: self,
        };
        let mut bytes =
            serde_json::to_vec(&whole).expect("strings, numbers and lists always serialise");
        bytes.push(b'\n');
        bytes
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let bytes = textfile::read(path, LIMIT).map_err(Error::read(path))?;
        Self::parse(&bytes, path)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let path = || path.to_owned();
        if bytes.trim_ascii().is_empty() {
            return Err(Error::Empty { path: path() });
        }
        let damaged = |problem| Error::Damaged {
            path: path(),
            problem,
        };
        // The header is read alone first, because a later version may change everything else.
        let header: Header = serde_json::from_slice(bytes).map_err(|error| {
            if error.is_eof() && bytes.trim_ascii().starts_with(b"{") {
                Error::Truncated { path: path() }
            } else if bytes
                .windows(FORMAT.len())
                .take(64)
                .any(|window| window == FORMAT.as_bytes())
            {
                damaged(error.to_string())
            } else {
                Error::NotAProfile { path: path() }
            }
        })?;
        match header.version {
            _ if header.format != FORMAT => return Err(Error::NotAProfile { path: path() }),
            0 => return Err(damaged("there is no version 0".into())),
            VERSION => {}
            version => {
                return Err(Error::NewerVersion {
                    path: path(),
                    version,
                });
            }
        }
        let contents: Self =
            serde_json::from_slice(bytes).map_err(|error| damaged(error.to_string()))?;
        contents.validate().map_err(damaged)?;
        Ok(contents)
    }

    fn validate(&self) -> Result<(), String> {
        let listed = self.functions.len();
        let used = self
            .functions
            .iter()
            .flat_map(|function| function.uses.iter().map(|&(_, index)| index));
        let mut indices = used.chain(self.runs.iter().flat_map(StoredRun::indices));
        if let Some(index) = indices.find(|&index| index as usize >= listed) {
            return Err(format!(
                "it refers to function {index}, but lists only {listed}"
            ));
        }
        if self.runs.is_empty() {
            return Err("it holds no run".into());
        }
        let mut last_run_of = vec![0; listed];
        for (number, run) in (1_usize..).zip(&self.runs) {
            if !(run.weight.is_finite() && run.weight > 0.0) {
                return Err(format!(
                    "run {number} has weight {}, which is not above zero",
                    run.weight
                ));
            }
            if let Some(name) = run.blocks.as_ref().and_then(|it| self.overrun_by(it)) {
                return Err(format!(
                    "run {number} has a block outside its function {name:?}"
                ));
            }
            for &index in &run.trace {
                if std::mem::replace(&mut last_run_of[index as usize], number) == number {
                    return Err(format!(
                        "the trace of run {number} repeats function {index}"
                    ));
                }
            }
        }
        Ok(())
    }

    fn overrun_by(&self, blocks: &StoredBlocks) -> Option<&str> {
        let starts = blocks.blocks.iter().map(|&(index, at, ..)| (index, at));
        let ends = (blocks.edges.iter()).flat_map(|&(from, a, to, b, _)| [(from, a), (to, b)]);
        starts.chain(ends).find_map(|(index, offset)| {
            let function = &self.functions[index as usize];
            (u64::from(offset) >= function.size).then_some(&*function.name)
        })
    }
}

impl StoredRun {
    fn indices(&self) -> impl Iterator<Item = Index> {
        let counted = self.counts.iter().flat_map(|counts| {
            let ends = counts
                .calls
                .iter()
                .flat_map(|&(caller, callee, ..)| [caller, callee]);
            ends.chain(counts.instructions.iter().map(|&(index, _)| index))
        });
        let in_blocks = self.blocks.iter().flat_map(|it| {
            let ends = it.edges.iter().flat_map(|&(from, _, to, ..)| [from, to]);
            ends.chain(it.blocks.iter().map(|&(index, ..)| index))
        });
        self.trace.iter().copied().chain(counted).chain(in_blocks)
    }
}
