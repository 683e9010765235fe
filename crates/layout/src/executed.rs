//! The runs in terms of *items*: the units that ran, numbered densely by first mention.

use std::borrow::Cow;
use std::cmp::Reverse;

use binary::FuncId;
use profile::Run;

use crate::units::Units;

pub(crate) struct Executed {
    /// The function that stands for each item.
    pub(crate) functions: Vec<FuncId>,
    pub(crate) sizes: Vec<u64>,
    pub(crate) runs: Vec<ItemRun>,
}

pub(crate) struct ItemRun {
    pub(crate) weight: f64,
    /// The trace, and after it whatever only the counts mention. No repeats.
    pub(crate) items: Vec<u32>,
    /// Between different items, and never of count 0.
    pub(crate) calls: Vec<ItemCall>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ItemCall {
    pub(crate) caller: u32,
    pub(crate) count: u64,
    pub(crate) offset: Option<u32>,
    pub(crate) callee: u32,
}

/// Whether [`Executed`] would hold any call.
pub(crate) fn has_calls(units: &Units, runs: &[Run]) -> bool {
    let counts = runs.iter().filter_map(|run| run.counts.as_ref());
    counts.flat_map(|counts| &counts.calls).any(|call| {
        let ends = units.of(call.caller).zip(units.of(call.callee));
        call.count > 0 && ends.is_some_and(|(caller, callee)| caller != callee)
    })
}

/// A run of plain samples has neither a trace nor calls. Its functions, the busiest first, stand
/// in for its trace. A run of blocks alone says nothing of the order, and is left out.
pub(crate) fn with_stand_in_traces<'a>(units: &Units, runs: &'a [Run]) -> Cow<'a, [Run]> {
    let mut completed = Cow::Borrowed(runs);
    for (index, run) in runs.iter().enumerate() {
        let is_bare = run.trace.is_empty() && !has_calls(units, std::slice::from_ref(run));
        if let Some(counts) = run.counts.as_ref().filter(|_| is_bare) {
            let ends =
                |call: &profile::Call| [(call.caller, call.count), (call.callee, call.count)];
            let mut busiest = counts.instructions.clone();
            busiest.extend(counts.calls.iter().flat_map(ends));
            busiest.sort_by_key(|&(_, count)| Reverse(count));
            completed.to_mut()[index].trace = units.distinct(busiest.into_iter().map(|(id, _)| id));
        }
    }
    if runs.iter().any(Run::has_only_blocks) {
        completed.to_mut().retain(|run| !run.has_only_blocks());
    }
    completed
}

impl Executed {
    pub(crate) fn new(units: &Units, runs: &[Run]) -> Self {
        let mut executed = Self {
            functions: Vec::new(),
            sizes: Vec::new(),
            runs: Vec::new(),
        };
        let mut item_of_unit = vec![None; units.sizes.len()];
        let heaviest = runs.iter().map(|run| run.weight).fold(0.0, f64::max);
        for run in runs {
            let calls = || {
                run.counts
                    .iter()
                    .flat_map(|counts| &counts.calls)
                    .filter(|call| call.count > 0)
            };
            let mut item = |id| {
                let unit = units.of(id)?;
                Some(*item_of_unit[unit].get_or_insert_with(|| {
                    executed.functions.push(id);
                    executed.sizes.push(units.sizes[unit]);
                    executed.sizes.len() as u32 - 1
                }))
            };
            // A trace lists all that ran, but calls alone leave out a function that only looped.
            let counts = run.counts.iter().filter(|_| run.trace.is_empty());
            let busy = counts
                .flat_map(|counts| &counts.instructions)
                .map(|&(id, _)| id);
            let mentioned = run
                .trace
                .iter()
                .copied()
                .chain(calls().flat_map(|call| [call.caller, call.callee]))
                .chain(busy);
            let items = units
                .distinct(mentioned)
                .into_iter()
                .filter_map(&mut item)
                .collect();
            let calls = calls().filter_map(|call| {
                let (caller, callee) = (item(call.caller)?, item(call.callee)?);
                (caller != callee).then_some(ItemCall {
                    caller,
                    count: call.count,
                    offset: call.offset,
                    callee,
                })
            });
            let calls = calls.collect();
            executed.runs.push(ItemRun {
                weight: run.weight / heaviest,
                items,
                calls,
            });
        }
        executed
    }

    pub(crate) fn functions_of<'a>(&self, items: impl IntoIterator<Item = &'a u32>) -> Vec<FuncId> {
        items
            .into_iter()
            .map(|&item| self.functions[item as usize])
            .collect()
    }

    /// Orders `chains`, which hold every item once, for start-up. Each chain stays whole.
    pub(crate) fn order_for_startup(
        &self,
        chains: &[Vec<u32>],
        config: &bp::Config,
    ) -> Result<Vec<FuncId>, bp::Error> {
        let mut chain_of = vec![0; self.sizes.len()];
        for (chain, items) in (0..).zip(chains) {
            items
                .iter()
                .for_each(|&item| chain_of[item as usize] = chain);
        }
        let trace = |run: &ItemRun| bp::Trace {
            weight: run.weight,
            items: run
                .items
                .iter()
                .map(|&item| chain_of[item as usize])
                .collect(),
        };
        let bytes = |items: &Vec<u32>| items.iter().map(|&item| self.sizes[item as usize]).sum();
        let sizes: Vec<u64> = chains.iter().map(bytes).collect();
        let order =
            bp::order_for_startup(&sizes, &Vec::from_iter(self.runs.iter().map(trace)), config)?;
        Ok(self.functions_of(order.iter().flat_map(|&chain| &chains[chain as usize])))
    }

    /// Every item as a chain of its own.
    pub(crate) fn unchained(&self) -> Vec<Vec<u32>> {
        (0..self.sizes.len() as u32)
            .map(|item| vec![item])
            .collect()
    }
}
