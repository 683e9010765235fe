//! One function's counts, and the step that makes its blocks agree with their evidence.

use flowinfer::{Config, Flow, Problem};

use super::evidence::{Evidence, Units};
use super::model::Model;
use super::program::{Function, Program};
use super::scales::Links;
use super::{noise, prior};

/// A function with less evidence keeps the shape that `bfi` gives it.
const LEAST_HITS: f64 = 3.0;
/// A branch with a lower count is not worth the solver's time to split.
const LEAST_SPLIT: f64 = 0.3;
/// Nested loops can multiply a guess beyond all reason.
const MOST_GUESSED_VISITS: f64 = 1e9;
/// How firmly the entry count stays where it was, if the callers do not tell it.
const ENTRY_INERTIA: f64 = 0.05;
/// What it costs for all runs of a branch to take an edge that was ruled out.
const RULED_OUT_TOLL: f64 = 20.0;

/// The counts of one call.
#[derive(Clone)]
pub(super) struct Shape {
    pub(super) blocks: Vec<f64>,
    edges: Vec<f64>,
}

pub(super) struct Estimate {
    pub(super) calls: f64,
    /// What the function's own samples say of `calls`, given the shape.
    pub(super) own: Evidence,
    /// The part of that exposure which does not rest on the trip count of a loop.
    pub(super) exposure_outside_loops: f64,
    probabilities: Vec<f64>,
    guessed: Shape,
    solved: Option<Shape>,
    /// For each block.
    evidence: Vec<Evidence>,
}

impl Estimate {
    pub(super) fn new(function: &Function, program: &Program, model: &Model) -> Self {
        let graph = &function.graph;
        let probabilities = prior::probabilities(function, model);
        let visits = bfi::frequencies(graph, &probabilities).expect("these are probabilities");
        let blocks = Vec::from_iter(visits.iter().map(|runs| runs.min(MOST_GUESSED_VISITS)));
        let edges = (probabilities.iter().enumerate())
            .map(|(edge, probability)| probability * blocks[graph.source(edge)])
            .collect();
        let plain = noise::plain(function, model);
        let exposures = plain.iter().zip(&blocks);
        let exposure: f64 = exposures.map(|(block, runs)| block.exposure * runs).sum();
        let calls = (function.hits + 0.1) / exposure;
        // The guess may be far off, so a block with hits is first judged mostly by itself.
        let counts: Vec<_> = (plain.iter().zip(&blocks))
            .map(|(&block, runs)| {
                let shrunk = (block + Evidence::towards(runs * calls, 1.0)).count();
                shrunk.max(block.hits / (4.0 * block.exposure).max(1e-9))
            })
            .collect();
        let mut estimate = Self {
            calls,
            own: Evidence::default(),
            exposure_outside_loops: 0.0,
            probabilities,
            guessed: Shape { blocks, edges },
            solved: None,
            evidence: plain,
        };
        estimate.weigh(function, program, model, &counts);
        estimate
    }

    pub(super) fn shape(&self) -> &Shape {
        self.solved.as_ref().unwrap_or(&self.guessed)
    }

    fn counts(&self) -> Vec<f64> {
        let visits = self.shape().blocks.iter();
        visits.map(|runs| runs * self.calls).collect()
    }

    /// Of the blocks and of the edges. A function that ran was called at least once.
    pub(super) fn executions(&self, per_sample: f64) -> (Vec<f64>, Vec<f64>) {
        let calls = self.calls * per_sample;
        let missing = (1.0 - calls).max(0.0);
        let mix = |found: &[f64], guessed: &[f64]| {
            let pairs = found.iter().zip(guessed);
            pairs.map(|(a, b)| a * calls + b * missing).collect()
        };
        let (shape, guessed) = (self.shape(), &self.guessed);
        (
            mix(&shape.blocks, &guessed.blocks),
            mix(&shape.edges, &guessed.edges),
        )
    }

    fn weigh(&mut self, function: &Function, program: &Program, model: &Model, counts: &[f64]) {
        if let Some(timing) = &model.timing {
            let is_solved = self.solved.is_some();
            self.evidence = noise::weighed(function, timing, counts, program.hits, is_solved);
        }
        let (mut own, mut outside_loops) = (Evidence::default(), 0.0);
        for (block, (evidence, runs)) in self.evidence.iter().zip(&self.shape().blocks).enumerate()
        {
            let exposure = evidence.exposure * runs;
            own += Evidence {
                exposure,
                ..*evidence
            };
            if !function.is_in_loop[block] {
                outside_loops += exposure;
            }
        }
        (self.own, self.exposure_outside_loops) = (own, outside_loops);
    }

    /// Finds the flow that best fits the samples, the callees, the callers and the guess.
    pub(super) fn refine(
        &mut self,
        function: &Function,
        program: &Program,
        model: &Model,
        links: &Links,
        place: usize,
    ) {
        let mut counts = self.counts();
        let mut evidence = self.evidence.clone();
        for &(block, callee) in function.calls.iter().filter(|call| call.1 != place) {
            evidence[block] += links.of_call(callee, counts[block], model);
        }
        let hits: f64 = evidence.iter().map(|block| block.hits).sum();
        if hits.max(function.hits) < LEAST_HITS {
            return;
        }
        if self.solved.is_none() {
            raise_near_hits(function, &evidence, &mut counts);
        }
        let entry = if program.is_open[place] {
            Evidence::towards(self.calls, ENTRY_INERTIA)
        } else {
            let calls = links.calls_to(place).max(0.3 * self.calls);
            Evidence::towards(calls, model.entry_pull)
        };
        let units = Units::up_to(counts.iter().copied().fold(0.0, f64::max));
        // The solver refuses only counts that overflow. The last shape is then the best there is.
        if let Ok(flow) = self.solve(function, model, &counts, (entry, evidence), units) {
            self.adopt(function, model, &flow, units);
            self.weigh(function, program, model, &self.counts());
        }
    }

    /// Blocks that must have equal counts need no pooling here: conservation does that.
    fn solve(
        &self,
        function: &Function,
        model: &Model,
        counts: &[f64],
        (entry, mut blocks): (Evidence, Vec<Evidence>),
        units: Units,
    ) -> Result<Flow, flowinfer::Error> {
        let graph = &function.graph;
        let mut problem = Problem::new(graph);
        problem.set_call_cost(entry.pieces(units))?;
        for (edge, &(source, target)) in function.cfg.edges.iter().enumerate() {
            let pull = Evidence::towards(
                counts[source],
                model.branch_pull + function.paths_from(source),
            );
            let pull = match graph.out_edges(source).len() {
                1 => continue,
                _ if counts[source] < LEAST_SPLIT => continue,
                _ if function.ruled_out[target] => Evidence {
                    hits: 0.0,
                    exposure: RULED_OUT_TOLL / counts[source],
                },
                2 => Evidence {
                    hits: pull.hits * self.probabilities[edge],
                    ..pull
                },
                _ => continue,
            };
            if target != 0 && graph.in_edges(target).len() == 1 {
                blocks[target] += pull;
            } else {
                problem.set_edge_cost(edge, pull.pieces(units))?;
            }
        }
        for (block, evidence) in blocks.iter().enumerate() {
            problem.set_cost(block, evidence.pieces(units))?;
        }
        // The pulls leave few ties, and `adopt` connects what is isolated.
        let mut config = Config::default();
        config.even_distribution = model.is_even;
        config.join_components = false;
        config.rebalance_unknown = false;
        flowinfer::solve(&problem, &config)
    }

    /// A trickle of the guessed flow is added, so that whatever may have run has a count.
    fn adopt(&mut self, function: &Function, model: &Model, flow: &Flow, units: Units) {
        let trickle = model.trickle / self.guessed.blocks.iter().sum::<f64>();
        let repeats: u64 = function
            .graph
            .in_edges(0)
            .map(|edge| flow.edges[edge])
            .sum();
        let calls = (flow.blocks[0] - repeats) as f64 * units.count + trickle;
        let per_call = |found: &[u64], guessed: &[f64]| {
            (found.iter().zip(guessed))
                .map(|(&found, guessed)| (found as f64 * units.count + guessed * trickle) / calls)
                .collect()
        };
        self.solved = Some(Shape {
            blocks: per_call(&flow.blocks, &self.guessed.blocks),
            edges: per_call(&flow.edges, &self.guessed.edges),
        });
        self.calls = calls;
    }
}

/// A pull towards a count that is far too low would keep flow from blocks that have hits.
fn raise_near_hits(function: &Function, evidence: &[Evidence], counts: &mut [f64]) {
    const STEPS: usize = 3;
    const FADING: f64 = 0.3;
    for (count, block) in counts.iter_mut().zip(evidence) {
        if block.hits > 0.0 {
            *count = count.max(block.count() * block.hits / (block.hits + 1.0));
        }
    }
    for _ in 0..STEPS {
        let before = counts.to_vec();
        for &(source, target) in &function.cfg.edges {
            if !function.ruled_out[target] && function.graph.out_edges(source).len() <= 2 {
                counts[target] = counts[target].max(before[source] * FADING);
            }
            if function.graph.in_edges(target).len() <= 2 {
                counts[source] = counts[source].max(before[target] * FADING);
            }
        }
    }
}
