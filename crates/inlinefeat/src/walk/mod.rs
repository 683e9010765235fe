//! The walk: one pass over a callee, breadth-first, under what a call says of its arguments.
//!
//! Each visited instruction is free or charged. Constants flow forwards, and a branch on one
//! leaves its other targets unvisited. There is no fixed point, so the cost is linear.
//!
//! This file has the order of the blocks; `state` has what is known and what is owed; `values`,
//! `memory` and `calls` have the rule for each instruction.

mod calls;
mod memory;
mod object_size;
mod state;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::body::{Body, Instruction, Kind, Operand};
use crate::constants::ConstId;
use crate::llvm::{Class, Value};
use crate::program::Program;
use crate::site::Pattern;
use crate::weights::*;
use crate::x86::Lowering;
use crate::{Feature, Features, Refusal};
pub(crate) use state::Place;
use state::{Fact, Slot};

/// An instruction's fate, and the rule that decided it.
#[derive(Clone, Copy, Debug)]
#[repr(usize)] // With a tag of one byte, each is copied across words, which stalls.
pub(crate) enum Visit {
    Free(&'static str),
    Charged(&'static str),
}
use Visit::{Charged, Free};

/// The totals so far, and at the end the result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) features: Features,
    pub(crate) cost: i32,
    pub(crate) stack_bytes: u64,
    pub(crate) has_noduplicate_call: bool,
    instructions: u32,
    vector_instructions: u32,
}

impl Outcome {
    /// `base` with its bonuses, less what the callee did not earn.
    pub(crate) fn threshold(&self, base: i32, single_block_bonuses_lost: i32) -> i32 {
        let single_block = base * SINGLE_BLOCK_BONUS_PERCENT / 100;
        let vector = base * VECTOR_BONUS_PERCENT / 100;
        let vector_lost = match self.vector_instructions {
            _ if self.instructions == 0 => 0,
            count if count <= self.instructions / HALF_VECTOR_BONUS_ONE_IN => vector,
            count if count <= self.instructions / WHOLE_VECTOR_BONUS_ONE_IN => vector / 2,
            _ => 0,
        };
        base + single_block * (1 - single_block_bonuses_lost) + vector - vector_lost
    }
}

/// One visited instruction, for an explanation.
pub(crate) struct Record {
    pub(crate) position: u32,
    pub(crate) visit: Result<Visit, Refusal>,
    pub(crate) constant: Option<ConstId>,
    pub(crate) totals: Outcome,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    is_queued: bool,
    is_dead: bool,
    dead_incoming_edges: u32,
    /// The one successor of a resolved branch.
    taken: Option<u32>,
}

/// Memory that one walk leaves to the next.
#[derive(Default)]
pub(crate) struct Scratch<'m> {
    facts: Vec<Fact>,
    slots: Vec<Slot>,
    blocks: Vec<BlockState>,
    queue: Vec<u32>,
    aggregates: FxHashMap<u32, Value<'m>>,
    loaded_constants: FxHashSet<ConstId>,
}

struct Walk<'a, 'm> {
    program: &'a mut Program<'m>,
    body: &'a Body<'m>,
    pattern: &'a Pattern<'m>,
    known: &'a mut Scratch<'m>,
    records: Option<&'a mut Vec<Record>>,
    totals: Outcome,
    block: u32,
    /// The result of the instruction being visited.
    local: u32,
    has_returned: bool,
    is_clobbered: bool,
    repeated_loads: i32,
}

pub(crate) fn walk<'m>(
    program: &mut Program<'m>,
    body: &Body<'m>,
    pattern: &Pattern<'m>,
    known: &mut Scratch<'m>,
    records: Option<&mut Vec<Record>>,
) -> Result<Outcome, Refusal> {
    let totals = Outcome {
        cost: pattern.starting_cost,
        ..Outcome::default()
    };
    if body.blocks.is_empty() {
        return Ok(totals);
    }
    known.start(body, pattern);
    let walk = Walk {
        program,
        body,
        pattern,
        known,
        records,
        totals,
        block: 0,
        local: 0,
        has_returned: false,
        is_clobbered: false,
        repeated_loads: 0,
    };
    walk.run()
}

impl<'m> Walk<'_, 'm> {
    fn run(mut self) -> Result<Outcome, Refusal> {
        let mut unresolved_blocks = 0;
        let mut next = 0;
        self.enqueue(0);
        while let Some(&block) = self.known.queue.get(next) {
            next += 1;
            self.block = block;
            self.visit_block()?;
            unresolved_blocks += i32::from(self.known.blocks[block as usize].taken.is_none());
        }
        if self.pattern.is_caller_minsize {
            let headers = self.body.loop_headers().iter();
            let live = headers
                .filter(|&&header| !self.known.blocks[header as usize].is_dead)
                .count();
            self.charge(Feature::NumLoops, LOOP_PENALTY * live as i32);
        }
        self.totals.features[Feature::Threshold] =
            self.totals.threshold(STARTING_THRESHOLD, unresolved_blocks);
        Ok(self.totals)
    }

    fn visit_block(&mut self) -> Result<(), Refusal> {
        let block = &self.body.blocks[self.block as usize];
        if self.body.has_block_address && block.source.has_address_taken() {
            return Err(Refusal::BlockAddress);
        }
        for position in block.instructions.clone() {
            let instruction = &self.body.instructions[position as usize];
            if instruction.is_skipped {
                continue;
            }
            self.local = self.body.local(position);
            self.totals.instructions += 1;
            self.totals.vector_instructions += u32::from(instruction.is_vector);
            let visit = self.visit(instruction);
            match visit {
                Ok(Free(_)) => self.totals.features[Feature::SimplifiedInstructions] += 1,
                Ok(Charged(_)) => self.charge(Feature::UnsimplifiedCommonInstructions, INSTRUCTION),
                Err(_) => {}
            }
            if position + 1 == block.instructions.end {
                self.leave_block(instruction);
            }
            if let Some(records) = &mut self.records {
                let constant = self.known.facts[self.local as usize].constant;
                records.push(Record {
                    position,
                    visit,
                    constant,
                    totals: self.totals,
                });
            }
            visit?;
        }
        Ok(())
    }

    fn visit(&mut self, instruction: &Instruction<'m>) -> Result<Visit, Refusal> {
        let (source, operands) = (instruction.source, self.body.operands(instruction));
        Ok(match instruction.kind {
            Kind::StaticAlloca { bytes } => self.stack_slot(bytes.into()),
            Kind::Alloca => self.alloca(source, operands[0])?,
            Kind::Load { is_simple } => self.load(source, operands[0], is_simple),
            Kind::Store { is_simple } => self.store(operands[1], is_simple),
            Kind::Call(call) => self.call(self.body.calls[call as usize], operands)?,
            Kind::Phi { incoming } => self.phi(operands, &self.body.incoming[incoming as usize..]),
            Kind::Select => self.select(source, operands),
            Kind::ExtractValue => self.extract_value(source, operands[0]),
            Kind::Arithmetic { is_expensive } => self.arithmetic(source, operands, is_expensive),
            Kind::Gep
            | Kind::BitCast
            | Kind::PointerCast { .. }
            | Kind::Cast { .. }
            | Kind::Compare
            | Kind::InsertValue
                if self.fold(source, operands) =>
            {
                Free("folds")
            }
            Kind::Gep => self.gep(source, operands),
            Kind::BitCast => self.pointer_cast(operands[0], true, true),
            Kind::PointerCast {
                keeps_place,
                is_free,
            } => self.pointer_cast(operands[0], keeps_place, is_free),
            Kind::Cast {
                is_expensive,
                is_free,
            } => self.cast(operands[0], is_expensive, is_free),
            Kind::Compare => self.compare(source, operands[0], operands[1]),
            Kind::InsertValue => self.default_rule(operands, false),
            Kind::Other { is_free } => self.default_rule(operands, is_free),
            Kind::Return if !std::mem::replace(&mut self.has_returned, true) => {
                Free("first return")
            }
            Kind::Return | Kind::Unwind => Charged("remains"),
            Kind::Branch { .. } if operands.is_empty() => Free("unconditional"),
            Kind::Branch { .. } | Kind::Switch { .. } if self.integer(operands[0]).is_some() => {
                Free("constant condition")
            }
            Kind::Branch { is_implicit: true } => Free("implicit null check"),
            Kind::Branch { .. } => Charged("remains"),
            Kind::Switch {
                lowering,
                is_default_unreachable,
            } => self.switch(lowering, is_default_unreachable),
            Kind::IndirectBranch => return Err(Refusal::IndirectBranch),
        })
    }

    fn integer(&self, operand: Operand) -> Option<ConstId> {
        self.constant(operand)
            .filter(|&id| self.program.constants.class(id) == Class::Int)
    }

    fn switch(&mut self, lowering: Lowering, is_default_unreachable: bool) -> Visit {
        match lowering {
            Lowering::JumpTable { entries } => {
                self.charge(
                    Feature::JumpTablePenalty,
                    INSTRUCTION * entries as i32 + TABLE_JUMP,
                );
                if !is_default_unreachable {
                    self.charge(Feature::SwitchDefaultDestPenalty, COMPARE_AND_BRANCH);
                }
                Charged("jump table")
            }
            Lowering::Comparisons { clusters } if clusters as i32 <= MAX_CHAINED_CLUSTERS => {
                let amount =
                    COMPARE_AND_BRANCH * (clusters as i32 - i32::from(is_default_unreachable));
                self.totals.features[Feature::CaseClusterPenalty] += amount;
                // In LLVM's scalar cost the count is unsigned, and wraps if there is no case.
                self.add_cost(if amount < 0 { i32::MAX } else { amount });
                Charged("chain of comparisons")
            }
            Lowering::Comparisons { clusters } => {
                self.charge(
                    Feature::SwitchPenalty,
                    COMPARE_AND_BRANCH * (3 * clusters as i32 / 2 - 1),
                );
                Charged("tree of comparisons")
            }
        }
    }

    fn leave_block(&mut self, terminator: &Instruction) {
        let (operands, successors) = (
            self.body.operands(terminator),
            self.body.successors(self.block),
        );
        // A literal condition resolves nothing.
        let condition = match (terminator.kind, operands) {
            (Kind::Branch { .. } | Kind::Switch { .. }, &[condition @ Operand::Local(_), ..]) => {
                self.integer(condition)
            }
            _ => None,
        };
        let Some(condition) = condition else {
            self.totals.features[Feature::IsMultipleBlocks] |= i32::from(successors.len() > 1);
            successors
                .iter()
                .for_each(|&successor| self.enqueue(successor));
            return;
        };
        let slot = match terminator.kind {
            Kind::Branch { .. } => self.program.constants.get(condition).is_zero().into(),
            _ => operands
                .iter()
                .position(|&case| case == Operand::Constant(condition))
                .unwrap_or(0),
        };
        let taken = successors[slot];
        self.known.blocks[self.block as usize].taken = Some(taken);
        self.enqueue(taken);
        self.kill_edges(
            successors
                .iter()
                .copied()
                .filter(|&successor| successor != taken)
                .collect(),
        );
    }

    fn enqueue(&mut self, block: u32) {
        if !std::mem::replace(&mut self.known.blocks[block as usize].is_queued, true) {
            self.known.queue.push(block);
        }
    }

    /// A block dies with the last edge into it. A skipped loop keeps its back edge, and lives.
    fn kill_edges(&mut self, mut targets: SmallVec<[u32; 8]>) {
        while let Some(target) = targets.pop() {
            let state = &mut self.known.blocks[target as usize];
            state.dead_incoming_edges += 1;
            if state.dead_incoming_edges == self.body.blocks[target as usize].incoming_edges {
                state.is_dead = true;
                self.totals.features[Feature::DeadBlocks] += 1;
                targets.extend_from_slice(self.body.successors(target));
            }
        }
    }

    fn is_edge_dead(&self, from: u32) -> bool {
        let source = self.known.blocks[from as usize];
        source.is_dead || source.taken.is_some_and(|taken| taken != self.block)
    }
}
