//! The 13 other inputs of LLVM's learned inliner, as they are before it inlines anything.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Context, Function, Opcode};
use crate::program::live_users;
use crate::{CallSite, Input, Inputs};

#[derive(Default)]
struct Properties {
    blocks: i64,
    conditional_successors: i64,
    users: i64,
    /// Defined functions that it calls, even from unreachable blocks.
    callees: Vec<usize>,
}

pub(crate) struct CallGraph<'m> {
    numbers: FxHashMap<Function<'m>, usize>,
    functions: Vec<Properties>,
    heights: Vec<i64>,
    defined_functions: i64,
    reachable_calls: i64,
}

impl<'m> CallGraph<'m> {
    pub(crate) fn new(context: &'m Context) -> Self {
        let mut graph = Self {
            numbers: context.functions().zip(0..).collect(),
            functions: Vec::new(),
            heights: Vec::new(),
            defined_functions: 0,
            reachable_calls: 0,
        };
        for function in context.functions() {
            graph.add(function);
        }
        graph.heights = heights(&graph.functions);
        graph
    }

    fn add(&mut self, function: Function<'m>) {
        let mut open = Vec::from_iter(function.blocks().next());
        self.defined_functions += open.len() as i64;
        let mut reachable = FxHashSet::from_iter(open.clone());
        let mut properties = Properties::default();
        while let Some(block) = open.pop() {
            let slots = block.successors().len() as i64;
            properties.conditional_successors += match block.terminator().opcode() {
                Opcode::LLVMSwitch => slots,
                Opcode::LLVMBr if slots > 1 => slots,
                _ => 0,
            };
            open.extend(
                block
                    .successors()
                    .filter(|&successor| reachable.insert(successor)),
            );
        }
        for block in function.blocks() {
            let callees = block
                .instructions()
                .filter_map(|instruction| instruction.as_call()?.callee());
            for callee in callees.filter(|callee| !callee.global().is_declaration()) {
                properties.callees.push(self.numbers[&callee]);
                self.reachable_calls += i64::from(reachable.contains(&block));
            }
        }
        properties.blocks = reachable.len() as i64;
        properties.users =
            live_users(*function).count() as i64 + i64::from(!function.global().is_local());
        self.functions.push(properties);
    }

    pub(crate) fn inputs(&self, site: &CallSite<'m>, estimate: i32) -> Inputs {
        let [caller, callee] =
            [site.caller, site.callee].map(|function| &self.functions[self.numbers[&function]]);
        Inputs(std::array::from_fn(|index| match Input::ALL[index] {
            Input::CalleeBasicBlockCount => callee.blocks,
            Input::CallsiteHeight => self.heights[self.numbers[&site.caller]],
            Input::NodeCount => self.defined_functions,
            Input::NrCtantParams => site
                .call
                .arguments()
                .filter_map(|argument| argument.as_constant())
                .count() as i64,
            Input::CostEstimate => estimate.into(),
            Input::EdgeCount => self.reachable_calls,
            Input::CallerUsers => caller.users,
            Input::CallerConditionallyExecutedBlocks => caller.conditional_successors,
            Input::CallerBasicBlockCount => caller.blocks,
            Input::CalleeConditionallyExecutedBlocks => callee.conditional_successors,
            Input::CalleeUsers => callee.users,
            Input::IsCalleeAvailExternal => site.callee.global().is_available_externally().into(),
            Input::IsCallerAvailExternal => site.caller.global().is_available_externally().into(),
        }))
    }
}

/// The functions of a cycle share one height: 1 more than the highest that they call outside it.
fn heights(functions: &[Properties]) -> Vec<i64> {
    let calls = functions.iter().enumerate().flat_map(|(caller, function)| {
        function.callees.iter().map(move |&callee| (caller, callee))
    });
    let mut heights = vec![0; functions.len()];
    let Ok(graph) = flowgraph::Graph::new(functions.len(), calls) else {
        return heights;
    };
    let cycles = graph.components();
    for members in cycles.iter().collect::<Vec<_>>().into_iter().rev() {
        let callees = members.iter().flat_map(|&member| graph.successors(member));
        let outside = callees.filter(|&callee| cycles.of(callee) != cycles.of(members[0]));
        let height = outside.map(|callee| heights[callee] + 1).max().unwrap_or(0);
        members.iter().for_each(|&member| heights[member] = height);
    }
    heights
}
