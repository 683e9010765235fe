//! The YAML form of BOLT's profile, which no tool of BOLT's turns back into fdata.
//!
//! ```yaml
//! functions:
//!   - name: main
//!     fid: 1
//!     blocks:
//!       - { insns: 5, exec: 1, calls: [ { fid: 2, cnt: 7 } ] }
//! ```

use std::collections::HashMap;

use binary::Resolver;
use serde::Deserialize;

use super::names::Tally;
use super::{Lines, Names};
use crate::{Error, Evidence, Run};

/// The parser holds all of it in memory, several times over.
const MOST_MIB: u64 = 512;

#[derive(Deserialize)]
struct Document {
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    fid: u32,
    #[serde(default)]
    exec: u64,
    #[serde(default)]
    blocks: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    insns: u64,
    exec: u64,
    /// Plain samples.
    events: u64,
    calls: Vec<Call>,
    succ: Vec<Edge>,
}

#[derive(Deserialize)]
struct Call {
    fid: u32,
    cnt: u64,
}

#[derive(Deserialize)]
struct Edge {
    cnt: u64,
}

impl Block {
    /// BOLT leaves out how often a block ran where its edges tell.
    fn work(&self) -> u64 {
        let left = (self.succ.iter()).fold(0, |sum: u64, edge| sum.saturating_add(edge.cnt));
        self.exec
            .max(left)
            .saturating_mul(self.insns)
            .max(self.events)
    }
}

pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Run, Error> {
    let text = lines.rest(MOST_MIB)?;
    let Document { functions } = serde_norway::from_slice(&text).map_err(|cause| {
        let line = cause.location().map_or(1, |place| place.line() as u64);
        lines.error_at(line, format!("it is not BOLT's YAML either ({cause})"))
    })?;
    let mut tally = Tally::new(names.binary);
    let mut by_number = HashMap::new();
    for function in &functions {
        // `f(*2)` has two names.
        let name = function.name.split("(*").next().unwrap_or_default();
        let found = names.find_by(name, Resolver::bolt_symbol);
        let work = function.blocks.iter().map(Block::work);
        let work = work.fold(0, u64::saturating_add).max(function.exec);
        tally.add_instructions(&found, work);
        names.weigh(work);
        by_number.insert(function.fid, found);
    }
    for function in &functions {
        for call in function.blocks.iter().flat_map(|block| &block.calls) {
            if let Some(callees) = by_number.get(&call.fid).filter(|_| call.cnt > 0) {
                tally.add_calls(&by_number[&function.fid], callees, None, call.cnt);
            }
        }
    }
    Ok(Run::default().with_counts(tally.finish(Evidence::Sampled)))
}
