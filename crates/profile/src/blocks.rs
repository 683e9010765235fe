//! How often the blocks inside functions ran, and the edges between them.
//!
//! A place is a function and an offset, so it holds in every build in which that function's code is the same.

use std::collections::HashMap;

use binary::{Binary, Callee, Cfg, FuncId, Operation};
use rayon::prelude::*;

use crate::{Evidence, Executions};

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// A `.cold` part is a function of its own.
    pub function: FuncId,
    /// How many bytes into the function it starts.
    pub offset: u32,
}

/// Instructions that run one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockCount {
    /// The first of them.
    pub start: Place,
    /// Their length in bytes.
    pub size: u32,
    /// How often they ran.
    pub count: u64,
}

/// A jump, a fall into the next block, or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeCount {
    /// The last instruction of a block, or the call.
    pub from: Place,
    /// The start of a block.
    pub to: Place,
    /// How often.
    pub count: u64,
}

/// The blocks and edges that ran. In a function that has any, the others are taken not to have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocks {
    /// How the numbers were obtained.
    pub evidence: Evidence,
    /// None has a count of 0.
    pub blocks: Vec<BlockCount>,
    /// Those that exceptions take are not among them, nor one that only returns from a call
    /// into a block with no other way in.
    pub edges: Vec<EdgeCount>,
}

impl Place {
    fn at(binary: &Binary, address: u64) -> Option<Self> {
        let function = binary.containing(address)?;
        let offset = u32::try_from(address - binary.function(function).address).ok()?;
        Some(Self { function, offset })
    }

    /// Where it is in `binary`.
    pub fn address(self, binary: &Binary) -> u64 {
        binary.function(self.function).address + u64::from(self.offset)
    }
}

impl Blocks {
    /// With nothing in it yet.
    pub fn new(evidence: Evidence) -> Self {
        Self {
            evidence,
            blocks: Vec::new(),
            edges: Vec::new(),
        }
    }

    fn add(&mut self, binary: &Binary, cfg: &Cfg, blocks: &[u64], edges: &[u64]) {
        let block = |(block, &count): (&binary::Block, &u64)| {
            (count > 0 && block.size > 0).then_some(())?;
            Some(BlockCount {
                start: Place::at(binary, block.address)?,
                size: block.size.try_into().ok()?,
                count,
            })
        };
        let mut ways_in = vec![0; cfg.blocks.len()];
        cfg.edges.iter().for_each(|&(_, to)| ways_in[to] += 1);
        let edge = |(&(from, to), &count): (&(usize, usize), &u64)| {
            let (last, target) = (cfg.instructions_of(from).last()?, &cfg.blocks[to]);
            // Such a call ends its block only because it may throw. BOLT would know no such edge.
            let is_of_call = matches!(last.operation, Operation::Call | Operation::IndirectCall)
                && (target.is_landing_pad || ways_in[to] == 1);
            (count > 0 && target.size > 0 && !is_of_call).then_some(())?;
            Some(EdgeCount {
                from: Place::at(binary, last.address)?,
                to: Place::at(binary, target.address)?,
                count,
            })
        };
        (self.blocks).extend(cfg.blocks.iter().zip(blocks).filter_map(block));
        (self.edges).extend(cfg.edges.iter().zip(edges).filter_map(edge));
    }

    fn add_indirect_calls(
        &mut self,
        binary: &Binary,
        sites: &HashMap<u64, u64>,
        seen: &Executions,
    ) {
        let mut transfers = Vec::from_iter(seen.transfers().filter(|it| sites.contains_key(&it.0)));
        transfers.sort_unstable();
        for (site, target, times) in transfers {
            let share = times as f64 / seen.departures_from(site).max(1) as f64;
            if let Some(Place {
                function,
                offset: 0,
            }) = Place::at(binary, target)
            {
                self.add_call(
                    binary,
                    site,
                    function,
                    (share * sites[&site] as f64).ceil() as u64,
                );
            }
        }
    }

    fn add_call(&mut self, binary: &Binary, site: u64, function: FuncId, count: u64) {
        let (from, to) = (
            Place::at(binary, site).filter(|_| count > 0),
            Place {
                function,
                offset: 0,
            },
        );
        self.edges
            .extend(from.map(|from| EdgeCount { from, to, count }));
    }

    /// Of every function in which something was counted.
    pub fn of_executions(binary: &Binary, executions: &Executions, evidence: Evidence) -> Self {
        let flow = binary.control_flow();
        let mut owners = executions.functions(binary);
        owners.iter_mut().for_each(|id| *id = flow.owner(*id));
        owners.sort_unstable();
        owners.dedup();
        let counted = |&id: &FuncId| {
            let cfg = flow.of(id);
            (executions.of_blocks(&cfg), executions.of_edges(&cfg), cfg)
        };
        let counted: Vec<_> = owners.par_iter().map(counted).collect();
        let functions = counted
            .iter()
            .map(|(blocks, edges, cfg)| (cfg, blocks.clone(), edges.clone()));
        Self::of_graphs(binary, functions, executions, evidence)
    }

    /// Each graph comes with an estimate for each block and for each edge.
    #[doc(hidden)]
    pub fn of_estimates<'a>(
        binary: &Binary,
        functions: impl Iterator<Item = (&'a Cfg, &'a [f64], &'a [f64])>,
        seen: &Executions,
        evidence: Evidence,
    ) -> Self {
        let whole = |counts: &[f64]| Vec::from_iter(counts.iter().map(|it| it.round() as u64));
        let functions = functions.map(|(cfg, blocks, edges)| (cfg, whole(blocks), whole(edges)));
        Self::of_graphs(binary, functions, seen, evidence)
    }

    /// Each graph comes with a count for each block and for each edge. A call is as frequent as
    /// its block, and an indirect one is shared among the targets that `seen` has for it.
    fn of_graphs<'a>(
        binary: &Binary,
        functions: impl Iterator<Item = (&'a Cfg, Vec<u64>, Vec<u64>)>,
        seen: &Executions,
        evidence: Evidence,
    ) -> Self {
        let (mut all, mut sites) = (Self::new(evidence), HashMap::new());
        for (cfg, blocks, edges) in functions {
            all.add(binary, cfg, &blocks, &edges);
            for (block, count) in cfg.blocks.iter().zip(blocks) {
                for call in &block.calls {
                    match call.target {
                        Callee::Direct(callee) => all.add_call(binary, call.address, callee, count),
                        Callee::Indirect => drop(sites.insert(call.address, count)),
                        _ => {}
                    }
                }
            }
        }
        all.add_indirect_calls(binary, &sites, seen);
        all
    }

    /// Every function that it mentions, with repeats.
    pub(crate) fn functions(&self) -> impl Iterator<Item = FuncId> {
        let ends = self.edges.iter().flat_map(|edge| [edge.from, edge.to]);
        let places = self.blocks.iter().map(|block| block.start).chain(ends);
        places.map(|place| place.function)
    }
}
