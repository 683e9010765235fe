//! Block counts from timer samples alone: as they are, and as LLVM's algorithms mend them.

use std::collections::BTreeSet;
use std::iter::zip;
use std::path::Path;

use anyhow::Result;
use binary::Binary;
use counts::Samples;
use profile::{Blocks, Evidence, Executions, Run};
use rayon::prelude::*;

use crate::frequency::{Weighted, iterated_by_llvm};
use crate::inference::methods::{self, Asked};
use crate::inference::truth::{Counts, Function};

/// The functions that have a sample, with some counts for each.
pub(super) struct Inferred<'a> {
    binary: &'a Binary,
    functions: Vec<Function>,
    counts: Vec<Counts>,
}

impl<'a> Inferred<'a> {
    pub(super) fn raw(binary: &'a Binary, samples: &Samples) -> Result<Self> {
        let flow = binary.control_flow();
        let hit = samples
            .hits()
            .iter()
            .filter_map(|hit| binary.containing(hit.0));
        let owners = BTreeSet::from_iter(hit.map(|id| flow.owner(id)));
        let functions = owners
            .into_par_iter()
            .map(|id| Function::new(id, flow.of(id), None));
        let functions: Vec<_> = functions.collect::<Result<_>>()?;
        let counts = functions
            .iter()
            .map(|it| methods::raw(it, samples))
            .collect();
        Ok(Self {
            binary,
            functions,
            counts,
        })
    }

    /// As in the compiler, a block without samples has a count of 0.
    pub(super) fn apply_profi(&mut self, oracle: &Path) -> Result<()> {
        self.counts = Asked::new(&self.functions, &self.counts, Some(0)).by_llvm(oracle)?;
        Ok(())
    }

    /// Keeps each branch's odds and each function's total, and has LLVM work out the rest again.
    pub(super) fn apply_iterative_frequencies(&mut self, oracle: &Path) -> Result<()> {
        let weighted = |(function, counts): (&Function, &Counts)| {
            Weighted::of(&function.cfg, |_| counts.edges.clone())
        };
        let graphs: Vec<_> = zip(&self.functions, &self.counts)
            .map(weighted)
            .collect::<Result<_>>()?;
        let frequencies = iterated_by_llvm(oracle, &graphs)?;
        for ((function, counts), frequencies) in
            zip(&self.functions, &mut self.counts).zip(frequencies)
        {
            let scale = counts.blocks.iter().sum::<f64>() / frequencies.iter().sum::<f64>();
            counts.blocks = frequencies.iter().map(|it| it * scale).collect();
            let shares = bfi::probabilities(&function.graph, &counts.edges)?;
            counts.edges = (zip(&function.cfg.edges, shares))
                .map(|(edge, share)| counts.blocks[edge.0] * share)
                .collect();
        }
        Ok(())
    }

    pub(super) fn run(&self) -> Run {
        let graphs = zip(&self.functions, &self.counts)
            .map(|(function, counts)| (&function.cfg, &counts.blocks[..], &counts.edges[..]));
        let blocks = Blocks::of_estimates(
            self.binary,
            graphs,
            &Executions::default(),
            Evidence::Inferred,
        );
        Run::default().with_blocks(blocks)
    }
}
