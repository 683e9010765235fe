//! The graphs of the functions that ran, with their exact counts.

use std::collections::BTreeSet;

use anyhow::Result;
use binary::{Binary, Cfg, FuncId};
use flowgraph::Graph;
use pipeline::record::callgrind;
use programs::Workload;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::profi::Accepted;
use super::scores;
use crate::built::Built;
use crate::lab::Lab;

pub(super) struct Truth<'a> {
    pub binary: &'a Binary,
    /// By rising id.
    pub functions: Vec<Function>,
    /// The Ext-TSP score of the layouts that the exact counts give.
    pub best_layouts: f64,
}

pub(crate) struct Function {
    pub id: FuncId,
    pub cfg: Cfg,
    pub graph: Graph,
    pub exact: Counts,
    pub(super) for_llvm: Option<Accepted>,
}

/// Of one function.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub blocks: Vec<f64>,
    pub edges: Vec<f64>,
}

impl Function {
    /// Exact counts that are not known are 0.
    pub(crate) fn new(id: FuncId, cfg: Cfg, exact: Option<Counts>) -> Result<Self> {
        let graph = Graph::new(cfg.blocks.len(), cfg.edges.iter().copied())?;
        Ok(Self {
            id,
            for_llvm: Accepted::of(&cfg, &graph)?,
            exact: exact.unwrap_or_else(|| Counts::zero(&graph)),
            cfg,
            graph,
        })
    }
}

impl Counts {
    fn of(blocks: &[u64], edges: &[u64]) -> Self {
        let real = |counts: &[u64]| counts.iter().map(|&count| count as f64).collect();
        Self {
            blocks: real(blocks),
            edges: real(edges),
        }
    }

    pub(super) fn zero(graph: &Graph) -> Self {
        Self {
            blocks: vec![0.0; graph.blocks()],
            edges: vec![0.0; graph.edges()],
        }
    }
}

impl<'a> Truth<'a> {
    pub(super) fn count(
        lab: &Lab,
        built: &Built,
        binary: &'a Binary,
        workloads: &[Workload],
    ) -> Result<Self> {
        let flow = binary.control_flow();
        let inputs = (&built.digest, lab.tool("valgrind")?);
        let step = format!("counting the blocks of {}", built.program.name);
        let counted: Vec<(usize, Counts)> = lab.step(&step, inputs, |_| {
            let executions = callgrind::count_executions(workloads, binary)?;
            let ran = executions.functions(binary).into_iter();
            let owners = BTreeSet::from_iter(ran.map(|id| flow.owner(id)));
            let count = |id: FuncId| {
                let cfg = flow.of(id);
                let (blocks, edges) = (executions.of_blocks(&cfg), executions.of_edges(&cfg));
                (id.index(), Counts::of(&blocks, &edges))
            };
            Ok(owners.into_iter().map(count).collect())
        })?;
        let ids: Vec<_> = binary.ids().collect();
        let function = |(index, exact): (usize, _)| {
            Function::new(ids[index], flow.of(ids[index]), Some(exact))
        };
        let functions: Vec<_> = counted
            .into_par_iter()
            .map(function)
            .collect::<Result<_>>()?;
        let exact: Vec<_> = functions.iter().map(|one| one.exact.clone()).collect();
        Ok(Self {
            binary,
            best_layouts: scores::ext_tsp(&functions, &exact)?,
            functions,
        })
    }
}
