//! A made-up program, and runs of it.
//!
//! Functions belong to hidden modules, call mostly within them, and resemble their module's other
//! functions. A run works in one module after another.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use binary::{Binary, FuncId};
use profile::{Call, Counts, Evidence, Run};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

const MODULE: usize = 50;
/// The modules that every run starts with.
const COMMON: usize = 4;
const CALLEES: usize = 4;
const TASKS_PER_MODULE: usize = 150;
const DEPTH: usize = 8;

pub(super) struct Program {
    pub binary: Binary,
    /// Indices of functions, a module after a module.
    members: Vec<usize>,
    callees: Vec<[usize; CALLEES]>,
}

pub(super) struct Execution {
    pub run: Run,
    /// Each function as control enters it or returns to it.
    pub visits: Vec<FuncId>,
}

impl Program {
    pub(super) fn new(modules: usize, random: &mut impl Rng) -> Result<Self> {
        let mut members = Vec::from_iter(0..modules * MODULE);
        members.shuffle(random);
        let mut callees = vec![[0; CALLEES]; members.len()];
        let mut bodies = vec![String::new(); members.len()];
        for module in members.chunks(MODULE) {
            let constants: [u64; 64] = std::array::from_fn(|_| random.random());
            for &function in module {
                callees[function] = std::array::from_fn(|_| {
                    let is_near = random.random_bool(0.9);
                    let among = if is_near { module } else { &members };
                    among[random.random_range(0..among.len())]
                });
                let length = random.random_range(2..constants.len());
                for constant in constants.choose_multiple(random, length) {
                    writeln!(bodies[function], "movabs ${constant:#x},%rax")?;
                }
                bodies[function] += "ret\n";
            }
        }
        Ok(Self {
            binary: super::assemble(bodies.into_iter())?,
            members,
            callees,
        })
    }

    pub(super) fn execute(&self, random: &mut impl Rng) -> Execution {
        let ids = Vec::from_iter(self.binary.ids());
        let (mut visits, mut counts) = (Vec::new(), BTreeMap::new());
        for (at, module) in self.members.chunks(MODULE).enumerate() {
            if at >= COMMON && !random.random_bool(0.1 + 0.2 * (at % 4) as f64) {
                continue;
            }
            for _ in 0..TASKS_PER_MODULE {
                let mut stack = vec![module[random.random_range(0..CALLEES)]];
                while stack.len() < DEPTH {
                    let caller = stack[stack.len() - 1];
                    // Each callee is a quarter as likely as the one before.
                    let rank = random.random::<u32>().leading_zeros() as usize / 2;
                    let callee = self.callees[caller][rank.min(CALLEES - 1)];
                    *counts.entry((ids[caller], ids[callee])).or_insert(0) += 1;
                    stack.push(callee);
                }
                let there_and_back = stack.iter().chain(stack.iter().rev());
                visits.extend(there_and_back.map(|&function| ids[function]));
            }
        }
        let mut is_new = vec![true; ids.len()];
        let trace = (visits.iter().copied()).filter(|id| std::mem::take(&mut is_new[id.index()]));
        let call = |((caller, callee), count)| Call {
            caller,
            callee,
            offset: None,
            count,
        };
        let calls = counts.into_iter().map(call).collect();
        let run = Run::traced(trace.collect()).with_counts(Counts::new(Evidence::Exact, calls));
        Execution { run, visits }
    }

    /// For each function, the functions that it calls, as utilities.
    pub(super) fn utilities(&self) -> Result<bp::Graph> {
        let mut graph = bp::Graph::new();
        for callees in &self.callees {
            graph.add_item(callees.map(|callee| callee as u32))?;
        }
        Ok(graph)
    }
}
