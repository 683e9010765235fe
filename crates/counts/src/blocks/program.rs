//! The functions that ran, with all that stays the same from round to round.

use binary::{Binary, Callee, Cfg, ControlFlow, FuncId};
use flowgraph::Graph;
use rayon::prelude::*;

use super::noise::{self, Class};
use super::prior;
use crate::coverage::Seen;
use crate::{Coverage, Samples};

pub(super) struct Program {
    /// By rising id. A function is named by its *place* here.
    pub(super) functions: Vec<Function>,
    pub(super) hits: f64,
    /// For each function, whether it may have callers besides the direct calls that are known.
    pub(super) is_open: Vec<bool>,
}

pub(super) struct Function {
    pub(super) id: FuncId,
    pub(super) cfg: Cfg,
    pub(super) graph: Graph,
    pub(super) hits: f64,
    /// The block and the callee of each direct call.
    pub(super) calls: Vec<(usize, usize)>,
    pub(super) seen: Option<Seen>,
    /// For each block.
    pub(super) ruled_out: Vec<bool>,
    pub(super) is_in_loop: Vec<bool>,
    /// For each edge.
    pub(super) traits: Vec<u16>,
    /// For each instruction.
    classes: Vec<Class>,
    instruction_hits: Vec<f32>,
}

impl Program {
    pub(super) fn new(
        binary: &Binary,
        ran: &[FuncId],
        samples: &Samples,
        coverage: Option<&Coverage>,
    ) -> Self {
        let flow = binary.control_flow();
        let hit = (samples.hits().iter()).filter_map(|&(address, _)| binary.containing(address));
        let mut ids: Vec<_> = (ran.iter().copied().chain(hit))
            .map(|id| flow.owner(id))
            .collect();
        ids.sort_unstable();
        ids.dedup();
        // A tracer does not see a function where it cannot put a trap.
        let never_ran = |id| !ran.is_empty() && binary.input_place(id).is_some();
        let functions: Vec<_> = (ids.par_iter())
            .map(|&id| Function::new(id, flow.of(id), &ids, &never_ran, samples, coverage))
            .collect();
        Self {
            hits: functions.iter().map(|function| function.hits).sum(),
            is_open: match ran {
                [] => vec![true; ids.len()],
                _ => open(binary, &flow, &ids, &functions),
            },
            functions,
        }
    }
}

/// The functions that no other calls directly, or whose address is taken.
fn open(binary: &Binary, flow: &ControlFlow, ids: &[FuncId], functions: &[Function]) -> Vec<bool> {
    let place = |id: FuncId| ids.binary_search(&id).ok();
    let mut is_open = vec![true; ids.len()];
    for (caller, function) in functions.iter().enumerate() {
        for &(_, callee) in &function.calls {
            is_open[callee] &= callee == caller;
        }
    }
    let mentioned_but_not_called = |function: &Function| {
        let mut called: Vec<_> = function.calls.iter().map(|call| call.1).collect();
        called.sort_unstable();
        let mentioned = binary.references(function.id).into_iter().filter_map(place);
        mentioned.filter(move |place| called.binary_search(place).is_err())
    };
    let in_code: Vec<_> = (functions.par_iter())
        .flat_map_iter(mentioned_but_not_called)
        .collect();
    let in_data = flow.stored_in_data().into_iter().filter_map(place);
    for place in in_data.chain(in_code) {
        is_open[place] = true;
    }
    is_open
}

impl Function {
    fn new(
        id: FuncId,
        cfg: Cfg,
        ids: &[FuncId],
        never_ran: &(impl Fn(FuncId) -> bool + Sync),
        samples: &Samples,
        coverage: Option<&Coverage>,
    ) -> Self {
        let graph = Graph::new(cfg.blocks.len(), cfg.edges.iter().copied())
            .expect("a recovered graph has an entry, and its edges join its blocks");
        let mut instruction_hits = vec![0.0; cfg.instructions.len()];
        let mut is_sampled = vec![false; cfg.blocks.len()];
        let (mut calls, mut barred) = (Vec::new(), Vec::new());
        for (place, block) in cfg.blocks.iter().enumerate() {
            let hits = samples.within(block.address..block.address + block.size);
            is_sampled[place] = !hits.is_empty();
            for &(address, times) in hits {
                if let Some(instruction) = cfg.instruction_at(address) {
                    instruction_hits[instruction] += times as f32;
                }
            }
            let mut is_barred = block.is_dead_end || block.is_landing_pad;
            for call in &block.calls {
                if let Callee::Direct(callee) = call.target {
                    match ids.binary_search(&callee) {
                        Ok(callee) => calls.push((place, callee)),
                        Err(_) => is_barred |= never_ran(callee),
                    }
                }
            }
            barred.push(is_barred);
        }
        let seen = coverage.map(|it| it.of(id, &cfg, &graph));
        for (place, &paths) in seen.iter().flat_map(|it| &it.blocks).enumerate() {
            is_sampled[place] |= paths > 0;
            if let Some(first) = cfg
                .instruction_at(cfg.blocks[place].address)
                .filter(|_| cfg.blocks[place].size > 0)
            {
                instruction_hits[first] += paths as f32;
            }
        }
        let ruled_out = match seen.as_ref().and_then(|it| it.has_run.as_ref()) {
            Some(has_run) => has_run.iter().map(|has_run| !has_run).collect(),
            None => prior::ruled_out(&graph, &barred, &is_sampled),
        };
        let components = graph.components();
        let is_in_loop = |block| {
            let mut successors = graph.successors(block);
            successors.any(|next| components.of(next) == components.of(block))
        };
        Self {
            id,
            hits: instruction_hits.iter().copied().map(f64::from).sum(),
            calls,
            is_in_loop: (0..graph.blocks()).map(is_in_loop).collect(),
            traits: prior::traits(&cfg, &graph, &ruled_out),
            ruled_out,
            seen,
            classes: noise::classes(&cfg, &graph),
            instruction_hits,
            cfg,
            graph,
        }
    }

    /// How many sampled paths were seen to leave a block.
    pub(super) fn paths_from(&self, block: usize) -> f64 {
        let leaving = |seen: &Seen| {
            self.graph
                .out_edges(block)
                .map(|edge| seen.edges[edge] as f64)
                .sum()
        };
        self.seen.as_ref().map_or(0.0, leaving)
    }

    /// The block, class and hits of each instruction.
    pub(super) fn instructions(&self) -> impl Iterator<Item = (usize, Class, f64)> {
        let all = self.cfg.instructions.iter().zip(&self.classes);
        all.zip(&self.instruction_hits)
            .map(|((instruction, &class), &hits)| (instruction.block as usize, class, hits.into()))
    }
}
