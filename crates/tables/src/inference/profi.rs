//! A function as LLVM's profi accepts it, and profi's answers.
//!
//! The compiler passes only the blocks that can reach an exit, and marks the jumps into blocks that
//! do not return, and into landing pads, as unlikely. So does this.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use binary::Cfg;
use flowgraph::Graph;
use flowinfer::{Config, Costs, Flow, Problem};

use super::truth::Counts;
use crate::oracles;

pub(super) struct Accepted {
    pub graph: Graph,
    /// The function's own block or edge behind each of the graph's. An entry that is also the
    /// head of a loop gets a new block before it, which has none.
    blocks: Vec<Option<usize>>,
    edges: Vec<Option<usize>>,
    unlikely: Vec<bool>,
}

/// One graph with its samples.
pub(super) struct Question<'a> {
    pub function: &'a Accepted,
    samples: Vec<Option<u64>>,
}

pub(super) struct Answer {
    pub flow: Flow,
    /// Of the library call alone.
    pub milliseconds: f64,
}

impl Accepted {
    /// `None` if the function has no way out.
    pub(super) fn of(cfg: &Cfg, graph: &Graph) -> Result<Option<Self>> {
        let mut has_way_out: Vec<_> = (0..graph.blocks()).map(|at| graph.is_exit(at)).collect();
        let mut pending: Vec<_> = (0..graph.blocks()).filter(|&at| has_way_out[at]).collect();
        while let Some(block) = pending.pop() {
            let earlier = graph.predecessors(block);
            pending.extend(earlier.filter(|&at| !std::mem::replace(&mut has_way_out[at], true)));
        }
        if !has_way_out[0] {
            return Ok(None);
        }
        let needs_entry = graph.in_edges(0).len() > 0;
        let own = (0..graph.blocks()).filter(|&at| has_way_out[at]).map(Some);
        let blocks: Vec<_> = needs_entry.then_some(None).into_iter().chain(own).collect();
        let own = (0..graph.edges()).filter(|&edge| has_way_out[graph.target(edge)]);
        let edges: Vec<_> = (needs_entry.then_some(None).into_iter())
            .chain(own.map(Some))
            .collect();
        let place = |block| blocks.partition_point(|&other| other < Some(block));
        let ends = |edge: usize| (place(graph.source(edge)), place(graph.target(edge)));
        let is_unlikely = |edge: usize| {
            let target = &cfg.blocks[graph.target(edge)];
            // LLVM misreads the flow of a self-loop that has a cost.
            (target.is_dead_end || target.is_landing_pad)
                && graph.source(edge) != graph.target(edge)
        };
        Ok(Some(Self {
            graph: Graph::new(blocks.len(), edges.iter().map(|at| at.map_or((0, 1), ends)))?,
            unlikely: edges.iter().map(|at| at.is_some_and(is_unlikely)).collect(),
            blocks,
            edges,
        }))
    }

    /// `None` unless there is something to infer, as the compiler has it.
    pub(super) fn ask(&self, samples: &[Option<u64>]) -> Option<Question<'_>> {
        let mut samples: Vec<_> = self.blocks.iter().map(|&at| samples[at?]).collect();
        let is_worth_it = samples.len() > 1 && samples.iter().any(|&count| count > Some(0));
        samples[0] = samples[0].map(|count| count.max(1));
        is_worth_it.then_some(Question {
            function: self,
            samples,
        })
    }

    pub(super) fn counts(&self, whole: &Graph, flow: &Flow) -> Counts {
        let mut counts = Counts::zero(whole);
        for (into, places, from) in [
            (&mut counts.blocks, &self.blocks, &flow.blocks),
            (&mut counts.edges, &self.edges, &flow.edges),
        ] {
            for (place, &count) in places.iter().zip(from) {
                if let Some(place) = *place {
                    into[place] = count as f64;
                }
            }
        }
        counts
    }
}

impl Question<'_> {
    /// What LLVM minimises.
    pub(super) fn problem(&self) -> Result<Problem<'_>> {
        let Accepted {
            graph, unlikely, ..
        } = self.function;
        let mut problem = Problem::from_samples(graph, &self.samples, Costs::Llvm)?;
        for edge in (0..graph.edges()).filter(|&edge| unlikely[edge]) {
            problem.set_unlikely(edge)?;
        }
        Ok(problem)
    }

    pub(super) fn solve(&self, config: &Config) -> Result<Flow> {
        Ok(flowinfer::solve(&self.problem()?, config)?)
    }
}

pub(super) fn answers(oracle: &Path, args: &[&str], all: &[Question]) -> Result<Vec<Answer>> {
    let mut input = String::new();
    for Question { function, samples } in all {
        let graph = &function.graph;
        writeln!(input, "{} {}", graph.blocks(), graph.edges())?;
        for samples in samples {
            writeln!(input, "{}", samples.map_or(-1, i128::from))?;
        }
        for (edge, &is_unlikely) in function.unlikely.iter().enumerate() {
            let (source, target) = (graph.source(edge), graph.target(edge));
            writeln!(input, "{source} {target} {}", u8::from(is_unlikely))?;
        }
    }
    let output = oracles::ask(oracle, args, &input)?;
    ensure!(output.lines().count() == all.len(), "profi left graphs out");
    let answer = |(line, question): (&str, &Question)| {
        let numbers: Vec<u64> = line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        let (head, edges) = (numbers.split_at_checked(1 + question.samples.len()))
            .context("profi left blocks out")?;
        Ok(Answer {
            milliseconds: head[0] as f64 / 1e6,
            flow: Flow {
                blocks: head[1..].to_vec(),
                edges: edges.to_vec(),
            },
        })
    };
    output.lines().zip(all).map(answer).collect()
}
