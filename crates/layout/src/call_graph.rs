//! The runs' calls as the graph that lld would build from them: a node for each input section,
//! and no edge that leaves the main code section.

use binary::{Binary, FuncId};
use profile::Run;

use crate::units::Units;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Offsets {
    Ignored,
    Recorded,
}

pub(crate) struct CallGraph {
    graph: c3::CallGraph,
    /// The function that stands for each node.
    functions: Vec<FuncId>,
}

impl CallGraph {
    pub(crate) fn new(binary: &Binary, units: &Units, runs: &[Run], offsets: Offsets) -> Self {
        let mut graph = c3::CallGraph::new();
        let nodes: Vec<_> = units
            .sizes
            .iter()
            .map(|&size| graph.add_function(size))
            .collect();
        let calls = profile::merged_calls(runs);
        for call in &calls {
            let (Some(caller), Some(callee)) = (units.of(call.caller), units.of(call.callee))
            else {
                continue;
            };
            match call.offset.filter(|_| offsets == Offsets::Recorded) {
                Some(offset) => {
                    let offset = units.offset_of(binary, call.caller) + u64::from(offset);
                    // A profile of an older build may point past the function's present end.
                    let offset = offset.min(units.sizes[caller]);
                    graph.add_call_at(nodes[caller], nodes[callee], call.count, offset);
                }
                None => graph.add_call(nodes[caller], nodes[callee], call.count),
            }
        }
        let functions =
            units.representatives(calls.iter().flat_map(|call| [call.caller, call.callee]));
        Self { graph, functions }
    }

    pub(crate) fn order_by(
        &self,
        method: impl FnOnce(&c3::CallGraph) -> Vec<c3::FuncId>,
    ) -> Vec<FuncId> {
        method(&self.graph)
            .into_iter()
            .map(|node| self.functions[node.index()])
            .collect()
    }
}
