//! Follows control from a function's entry, carrying what the registers hold.
//!
//! What is known at a label only ever shrinks, one register at a time, so each instruction is
//! visited a bounded number of times. A jump keeps every table that it was ever seen to use.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use address::LinkAddress;

use super::body::Body;
use super::tables::{Table, Tables};
use super::values::{Registers, Value};
use crate::step::Control;
use crate::{Callee, ControlFlow, Operation};

/// What was found out about the steps of a body.
pub(super) struct Reached {
    pub(super) steps: Vec<bool>,
    /// For each step that ends a block, the steps that may come next.
    pub(super) successors: BTreeMap<usize, BTreeSet<usize>>,
    pub(super) calls: FxHashMap<usize, Callee>,
    pub(super) dead_ends: FxHashSet<usize>,
    pub(super) landing_pads: FxHashSet<usize>,
}

struct Walk<'a> {
    flow: &'a ControlFlow<'a>,
    body: &'a Body,
    tables: Tables<'a>,
    is_label: Vec<bool>,
    known: FxHashMap<usize, Registers>,
    /// Taken by rising address, which is close to the order in which values flow.
    waiting: BTreeSet<usize>,
    /// What each call or jump out was seen to go to.
    targets: FxHashMap<usize, Value>,
    used_tables: FxHashSet<(usize, Table)>,
    /// Indirect jumps that use no known table.
    unexplained: BTreeSet<usize>,
    reached: Reached,
}

pub(super) fn from_entry(flow: &ControlFlow, body: &Body) -> Reached {
    let mut is_label = vec![false; body.steps.len()];
    for step in &body.steps {
        if let Control::Branch(target) | Control::Jump(target) = step.control
            && let Some(label) = body.at(target)
        {
            is_label[label] = true;
        }
    }
    let mut walk = Walk {
        flow,
        body,
        tables: Tables::new(flow, body),
        is_label,
        known: FxHashMap::default(),
        waiting: BTreeSet::new(),
        targets: FxHashMap::default(),
        used_tables: FxHashSet::default(),
        unexplained: BTreeSet::new(),
        reached: Reached {
            steps: vec![false; body.steps.len()],
            successors: BTreeMap::new(),
            calls: FxHashMap::default(),
            dead_ends: FxHashSet::default(),
            landing_pads: FxHashSet::default(),
        },
    };
    walk.arrive(body.entry, &Registers::UNKNOWN);
    walk.drain();
    walk.guess_the_rest();
    for (&step, &target) in &walk.targets {
        walk.reached.calls.insert(step, flow.callee(target));
    }
    walk.reached
}

impl Walk<'_> {
    fn arrive(&mut self, label: usize, registers: &Registers) {
        self.is_label[label] = true;
        let before = self.known.get(&label);
        let joined = before.map_or(*registers, |before| before.meet(registers));
        if before != Some(&joined) {
            self.known.insert(label, joined);
            self.waiting.insert(label);
        }
    }

    /// Makes `from` the end of a block, with these among its successors.
    fn connect(&mut self, from: usize, to: impl IntoIterator<Item = usize>, with: &Registers) {
        self.reached.successors.entry(from).or_default();
        for label in to {
            self.reached
                .successors
                .entry(from)
                .or_default()
                .insert(label);
            self.arrive(label, with);
        }
    }

    fn drain(&mut self) {
        while let Some(mut step) = self.waiting.pop_first() {
            let mut registers = self.known[&step];
            while let Some(next) = self.visit(step, &mut registers) {
                if self.is_label[next] {
                    self.arrive(next, &registers);
                    break;
                }
                step = next;
            }
        }
    }

    /// Returns the step that follows, unless this one ends a block.
    fn visit(&mut self, at: usize, registers: &mut Registers) -> Option<usize> {
        self.reached.steps[at] = true;
        let step = &self.body.steps[at];
        let next = self.body.after(at);
        match step.control {
            Control::Next if next.is_some() => {
                registers.apply(step);
                return next;
            }
            Control::Call(operand) => {
                let target = self.note_target(at, registers.value(operand));
                registers.apply(step);
                let next = next.filter(|_| self.flow.comes_back_from(target));
                let pad = self.body.landing_pad(at);
                self.reached.landing_pads.extend(pad);
                if next.is_none() {
                    self.reached.dead_ends.insert(at);
                } else if !self.reached.dead_ends.remove(&at) && pad.is_none() {
                    return next;
                }
                self.connect(at, next.into_iter().chain(pad), registers);
            }
            Control::Branch(target) => {
                registers.apply(step);
                self.connect(at, next, registers);
                self.jump(at, target, registers);
            }
            Control::Jump(target) => self.jump(at, target, registers),
            Control::IndirectJump(operand) => {
                self.indirect_jump(at, registers.value(operand), registers);
            }
            Control::Trap => {
                self.reached.dead_ends.insert(at);
                self.connect(at, None, registers);
            }
            Control::Next | Control::Return => self.connect(at, None, registers),
        }
        None
    }

    fn note_target(&mut self, at: usize, target: Value) -> Value {
        let known = self.targets.entry(at).or_insert(target);
        *known = known.meet(target);
        *known
    }

    fn jump(&mut self, at: usize, target: u64, registers: &Registers) {
        let label = self.body.at(target);
        self.connect(at, label, registers);
        // A branch to the very end is to an empty block that cannot be reached.
        let is_tail_call = label.is_none()
            && (target != self.body.end
                || self.flow.binary.starting_at(LinkAddress(target)).is_some());
        if is_tail_call {
            self.note_target(at, Value::Constant(target));
        }
    }

    fn indirect_jump(&mut self, at: usize, target: Value, registers: &Registers) {
        if let Value::Entry(table) = target
            && self.used_tables.insert((at, table))
        {
            let labels = self.tables.targets(table).to_vec();
            self.connect(at, labels, registers);
        }
        let labels = self.reached.successors.entry(at).or_default().clone();
        if labels.is_empty() {
            self.note_target(at, target);
            if target == Value::Unknown && !self.follows_epilogue(at) {
                self.unexplained.insert(at);
            }
        } else {
            self.targets.remove(&at);
            for label in labels {
                self.arrive(label, registers);
            }
        }
    }

    fn follows_epilogue(&self, at: usize) -> bool {
        let earlier = self.body.steps[..at].iter().rev().take(3);
        earlier
            .take_while(|step| matches!(step.control, Control::Next))
            .any(|step| step.instruction.operation == Operation::Pop)
    }

    /// A table's address may have passed through memory, where it is not followed.
    fn guess_the_rest(&mut self) {
        let mut unclaimed = None;
        while let Some(jump) = self.unexplained.pop_first() {
            if !self.reached.successors[&jump].is_empty() {
                continue;
            }
            let labels = unclaimed.get_or_insert_with(|| self.tables.unclaimed_targets());
            if labels.is_empty() {
                return;
            }
            self.targets.remove(&jump);
            self.connect(jump, labels.iter().copied(), &Registers::UNKNOWN);
            self.drain();
        }
    }
}
