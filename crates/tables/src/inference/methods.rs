//! Each row's estimate of the counts.

use std::path::Path;

use anyhow::Result;
use counts::{Event, Samples};
use flowinfer::{Config, Flow};
use rayon::prelude::*;

use super::profi::{self, Question};
use super::scores::{self, Scores};
use super::truth::{Counts, Function, Truth};

pub(super) const RAW: &str = "raw samples";
pub(super) const LLVM: &str = catalog::Method::LLVM.name;
pub(super) const OURS: &str = catalog::Method::OURS.name;
pub(super) const METHODS: [&str; 6] = [
    RAW,
    "static bfi",
    LLVM,
    "ours, llvm costs",
    "ours, llvm costs, uneven",
    OURS,
];

/// The solvers take whole numbers, and a sample divided by a block's length is less than one.
const UNITS_PER_SAMPLE: f64 = 1000.0;

/// In the order of [`METHODS`].
pub(super) fn scores(truth: &Truth, samples: &Samples, oracle: &Path) -> Result<Vec<Scores>> {
    let raw: Vec<_> = (truth.functions.iter())
        .map(|function| raw(function, samples))
        .collect();
    let by_llvm = |unsampled| {
        let asked = Asked::new(&truth.functions, &raw, unsampled);
        let estimate = asked.by_llvm(oracle)?;
        anyhow::Ok((scores::block_overlap(truth, &estimate), asked, estimate))
    };
    let (as_zero, as_unknown) = rayon::join(|| by_llvm(Some(0)), || by_llvm(None));
    let (as_zero, as_unknown) = (as_zero?, as_unknown?);
    let (_, asked, llvm) = if as_zero.0 >= as_unknown.0 {
        as_zero
    } else {
        as_unknown
    };
    let with_llvm_costs = |even_distribution| {
        let mut config = Config::llvm();
        config.even_distribution = even_distribution;
        let flows = asked.questions.par_iter().map(|one| one.solve(&config));
        anyhow::Ok(asked.estimate(flows.collect::<Result<Vec<_>>>()?))
    };
    let guessed = (truth.functions.iter().zip(&raw)).map(|(function, raw)| guessed(function, raw));
    let estimates = [
        &raw,
        &guessed.collect::<Result<_>>()?,
        &llvm,
        &with_llvm_costs(true)?,
        &with_llvm_costs(false)?,
        &ours(truth, samples),
    ];
    (estimates.into_iter())
        .map(|estimate| Scores::of(truth, estimate))
        .collect()
}

/// Each block's samples, divided by its length if they measure time. Each block's count is dealt
/// to its edges in the ratio of their targets' counts.
pub(crate) fn raw(function: &Function, samples: &Samples) -> Counts {
    let blocks: Vec<f64> = (function.cfg.blocks.iter())
        .map(|block| {
            let hits = samples.within(block.address..block.address + block.size);
            let length = match samples.event() {
                Event::Blocks => 1,
                _ => block.instructions.max(1),
            };
            hits.iter().map(|hit| hit.1 as f64).sum::<f64>() * UNITS_PER_SAMPLE / f64::from(length)
        })
        .collect();
    let graph = &function.graph;
    let onward: Vec<f64> = (0..graph.blocks())
        .map(|block| graph.successors(block).map(|next| blocks[next]).sum())
        .collect();
    let edge = |&(source, target): &(usize, usize)| {
        if onward[source] > 0.0 {
            blocks[source] * blocks[target] / onward[source]
        } else {
            blocks[source] / graph.out_edges(source).len() as f64
        }
    };
    Counts {
        edges: function.cfg.edges.iter().map(edge).collect(),
        blocks,
    }
}

/// Frequencies from the graph's shape. Samples only set the scale of each function.
fn guessed(function: &Function, raw: &Counts) -> Result<Counts> {
    let graph = &function.graph;
    let is_cold = |block: &binary::Block| block.is_dead_end || block.is_landing_pad;
    let cold: Vec<_> = function.cfg.blocks.iter().map(is_cold).collect();
    let weights = bfi::static_weights(graph, &cold);
    let visits = bfi::frequencies(graph, &weights)?;
    let scale = raw.blocks.iter().sum::<f64>() / visits.iter().sum::<f64>();
    let blocks: Vec<_> = visits.iter().map(|visits| visits * scale).collect();
    let edges = (bfi::probabilities(graph, &weights)?.into_iter().enumerate())
        .map(|(edge, probability)| probability * blocks[graph.source(edge)])
        .collect();
    Ok(Counts { blocks, edges })
}

fn ours(truth: &Truth, samples: &Samples) -> Vec<Counts> {
    let ran: Vec<_> = truth.functions.iter().map(|function| function.id).collect();
    // A real run may stray into a function that the counted one did not.
    (counts::estimate_blocks(truth.binary, &ran, samples).into_iter())
        .filter(|function| ran.binary_search(&function.id).is_ok())
        .map(|function| Counts {
            blocks: function.blocks,
            edges: function.edges,
        })
        .collect()
}

/// The functions that profi would work on. The others keep their samples.
pub(crate) struct Asked<'a> {
    functions: &'a [Function],
    raw: &'a [Counts],
    places: Vec<usize>,
    pub(super) questions: Vec<Question<'a>>,
}

impl<'a> Asked<'a> {
    pub(crate) fn new(
        functions: &'a [Function],
        raw: &'a [Counts],
        unsampled: Option<u64>,
    ) -> Self {
        let question = |(place, (function, raw)): (usize, (&'a Function, &Counts))| {
            let samples: Vec<_> = (function.cfg.blocks.iter().zip(&raw.blocks))
                .map(|(block, count)| match count.ceil() as u64 {
                    _ if block.size == 0 => None,
                    0 => unsampled,
                    count => Some(count),
                })
                .collect();
            Some((place, function.for_llvm.as_ref()?.ask(&samples)?))
        };
        let (places, questions) = functions
            .iter()
            .zip(raw)
            .enumerate()
            .filter_map(question)
            .unzip();
        Self {
            functions,
            raw,
            places,
            questions,
        }
    }

    pub(crate) fn by_llvm(&self, oracle: &Path) -> Result<Vec<Counts>> {
        let answers = profi::answers(oracle, &[], &self.questions)?;
        Ok(self.estimate(answers.into_iter().map(|answer| answer.flow)))
    }

    fn estimate(&self, flows: impl IntoIterator<Item = Flow>) -> Vec<Counts> {
        let mut estimate = self.raw.to_vec();
        for ((&place, question), flow) in self.places.iter().zip(&self.questions).zip(flows) {
            let whole = &self.functions[place].graph;
            estimate[place] = question.function.counts(whole, &flow);
        }
        estimate
    }
}
