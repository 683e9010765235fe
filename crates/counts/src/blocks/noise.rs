//! How many samples an instruction catches for each execution, and how much that varies.
//!
//! An interrupt waits for the oldest instruction to finish, so its address is that of the *next*
//! one. An instruction is therefore classed by what precedes it. Code that runs seldom also waits
//! for the caches and the branch predictor, mostly on the first instruction after a jump.

use binary::{Cfg, Instruction, Operation};
use flowgraph::Graph;

use super::evidence::Evidence;
use super::model::{Model, Timing};
use super::program::Function;

/// What the time that is charged to an instruction was spent on.
#[derive(Clone, Copy)]
pub(super) enum After {
    Entry,
    Jump,
    Branch,
    Return,
    Division,
    Serializing,
    Update,
    ComparingLoad,
    Load,
    Store,
    Push,
    Pop,
    LongArithmetic,
    Arithmetic,
    Other,
    /// A string instruction is interrupted in itself.
    Itself,
}

/// Where an instruction stands, as far as it matters in code that runs seldom.
#[derive(Clone, Copy)]
pub(super) enum Place {
    SecondOfFunction,
    SecondAfterFallingIn,
    SecondAfterJump,
    FirstOfFunction,
    AfterLoad,
    Elsewhere,
}

pub(super) const AFTERS: usize = After::Itself as usize + 1;
pub(super) const PLACES: usize = Place::Elsewhere as usize + 1;

pub(super) type Class = (After, Place);

pub(super) fn classes(cfg: &Cfg, graph: &Graph) -> Vec<Class> {
    let class = |(at, instruction): (usize, &Instruction)| {
        let block = instruction.block as usize;
        let start = cfg.blocks[block].address;
        let is_first = instruction.address == start;
        let previous = cfg.instructions[..at].last().filter(|previous| {
            use Operation::{IndirectJump, Jump, Return};
            previous.end() == instruction.address
                && !matches!(previous.operation, Jump | IndirectJump | Return)
        });
        let after = match previous {
            _ if is_first && block == 0 => After::Entry,
            _ if instruction.operation == Operation::Repeat => After::Itself,
            Some(previous) => after(previous, is_first && graph.in_edges(block).len() > 1),
            None => After::Jump,
        };
        let falls_in = |from: usize| cfg.blocks[from].address + cfg.blocks[from].size == start;
        let place = match previous {
            _ if is_first && block == 0 => Place::FirstOfFunction,
            Some(previous) if previous.address == start => match block {
                0 => Place::SecondOfFunction,
                _ if graph.predecessors(block).all(falls_in) => Place::SecondAfterFallingIn,
                _ => Place::SecondAfterJump,
            },
            Some(previous) if previous.loads => Place::AfterLoad,
            _ => Place::Elsewhere,
        };
        (after, place)
    };
    cfg.instructions.iter().enumerate().map(class).collect()
}

fn after(previous: &Instruction, is_also_jumped_to: bool) -> After {
    match previous.operation {
        Operation::Branch => After::Branch,
        Operation::Call | Operation::IndirectCall => After::Return,
        _ if is_also_jumped_to => After::Jump,
        Operation::Divide => After::Division,
        Operation::Serialize | Operation::Repeat => After::Serializing,
        _ if previous.loads && previous.stores => After::Update,
        Operation::Compare if previous.loads => After::ComparingLoad,
        _ if previous.loads => After::Load,
        _ if previous.stores => After::Store,
        Operation::Push => After::Push,
        Operation::Pop => After::Pop,
        Operation::Multiply | Operation::Vector => After::LongArithmetic,
        Operation::Arithmetic => After::Arithmetic,
        _ => After::Other,
    }
}

impl Timing {
    /// 1 for code that is one in 65,536 of all instructions executed, and more for rarer code.
    pub(super) fn coldness(count: f64, all_hits: f64) -> f64 {
        (all_hits / 65_536.0 / count.max(1e-30)).sqrt().min(30.0)
    }

    /// Samples for each execution, where an average instruction has 1.
    pub(super) fn time(&self, (after, place): Class, coldness: f64) -> f64 {
        self.warm[after as usize] + self.cold[place as usize] * coldness
    }

    /// Far more hits than expected are a stall, such as a cache miss, and count only a little.
    pub(super) fn without_stall(&self, hits: f64, expected: f64) -> f64 {
        let ceiling = self.stall * expected + 2.0;
        if hits > ceiling {
            ceiling * (1.0 + (hits / ceiling).ln())
        } else {
            hits
        }
    }
}

/// Each block's hits, all taken at face value.
pub(super) fn plain(function: &Function, model: &Model) -> Vec<Evidence> {
    let mut blocks = vec![Evidence::default(); function.cfg.blocks.len()];
    for (block, class, hits) in function.instructions() {
        blocks[block].hits += hits;
        match &model.timing {
            Some(timing) => blocks[block].exposure += timing.time(class, 0.5),
            None => blocks[block].exposure = 1.0,
        }
    }
    blocks
}

/// Each block's hits, weighed by how much can be learnt from them if `counts` are about right.
/// Only counts that add up are trusted to tell a stall.
pub(super) fn weighed(
    function: &Function,
    timing: &Timing,
    counts: &[f64],
    all_hits: f64,
    finds_stalls: bool,
) -> Vec<Evidence> {
    let coldness: Vec<_> = (counts.iter())
        .map(|&count| Timing::coldness(count, all_hits))
        .collect();
    let mut blocks = vec![Evidence::default(); counts.len()];
    for (block, class, mut hits) in function.instructions() {
        let exposure = timing.time(class, coldness[block]);
        let expected = exposure * counts[block];
        if finds_stalls {
            hits = timing.without_stall(hits, expected);
        }
        let variance = timing.doubt * timing.variance[class.0 as usize];
        blocks[block] += Evidence { hits, exposure }.times(1.0 / (1.0 + variance * expected));
    }
    blocks
}
