//! What the walk knows of each value, and the account that it keeps.

use super::Visit::{self, Charged, Free};
use super::{BlockState, Scratch, Walk};
use crate::Feature;
use crate::body::{Body, Operand};
use crate::constants::{ConstId, Operands};
use crate::site::Pattern;
use crate::weights::INSTRUCTION;

/// A pointer, or its integer, as an offset from one of the caller's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) base: u32,
    pub(crate) offset: i64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Fact {
    pub(super) constant: Option<ConstId>,
    pub(super) place: Option<Place>,
    /// The caller's stack slot that it points into, by the number of its base.
    pub(super) tie: Option<u32>,
    pub(super) was_loaded_from: bool,
}

/// A stack slot of the caller, which inlining may let SROA turn into registers.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    credit: i32,
    is_killed: bool,
}

impl<'m> Scratch<'m> {
    pub(super) fn start(&mut self, body: &Body<'m>, pattern: &Pattern<'m>) {
        fn refill<T: Clone + Default>(list: &mut Vec<T>, length: usize) {
            list.clear();
            list.resize(length, T::default());
        }
        refill(&mut self.facts, body.locals());
        refill(&mut self.slots, body.parameters.len());
        refill::<BlockState>(&mut self.blocks, body.blocks.len());
        self.queue.clear();
        self.aggregates.clear();
        self.loaded_constants.clear();
        for (local, argument) in (0..).zip(&pattern.arguments) {
            self.facts[local as usize] = Fact {
                constant: argument.constant,
                place: argument.place,
                tie: argument
                    .place
                    .filter(|_| argument.is_tied)
                    .map(|place| place.base),
                was_loaded_from: false,
            };
            self.aggregates
                .extend(argument.aggregate.map(|aggregate| (local, aggregate)));
        }
    }
}

impl Walk<'_, '_> {
    pub(super) fn fact(&self, operand: Operand) -> Fact {
        match operand {
            Operand::Local(local) => self.known.facts[local as usize],
            Operand::Constant(id) => Fact {
                constant: Some(id),
                ..Fact::default()
            },
            Operand::Other => Fact::default(),
        }
    }

    /// Of the instruction being visited.
    pub(super) fn result(&mut self) -> &mut Fact {
        &mut self.known.facts[self.local as usize]
    }

    /// A literal, or a value that is known to be one.
    pub(super) fn constant(&self, operand: Operand) -> Option<ConstId> {
        self.fact(operand).constant
    }

    pub(super) fn constants(&self, operands: &[Operand]) -> Option<Operands> {
        let are_all_known = operands
            .iter()
            .all(|&operand| self.constant(operand).is_some());
        are_all_known.then(|| {
            operands
                .iter()
                .filter_map(|&operand| self.constant(operand))
                .collect()
        })
    }

    pub(super) fn record(&mut self, constant: ConstId, rule: &'static str) -> Visit {
        self.result().constant = Some(constant);
        Free(rule)
    }

    pub(super) fn live_tie(&self, operand: Operand) -> Option<u32> {
        self.fact(operand)
            .tie
            .filter(|&slot| !self.known.slots[slot as usize].is_killed)
    }

    /// The result is the same pointer as `operand`, if that has a place.
    pub(super) fn inherit_pointer(&mut self, operand: Operand) {
        if let Some(place) = self.fact(operand).place {
            self.result().place = Some(place);
            self.result().tie = self.live_tie(operand);
        }
    }

    /// Credits a use of a live slot that SROA could remove, and kills the slot for any other.
    pub(super) fn use_slot(&mut self, operand: Operand, is_removable: bool) -> bool {
        let Some(slot) = self.live_tie(operand).filter(|_| is_removable) else {
            self.kill(operand);
            return false;
        };
        self.known.slots[slot as usize].credit += INSTRUCTION;
        self.totals.features[Feature::SroaSavings] += INSTRUCTION;
        true
    }

    /// The slot will stay in memory, so the uses that were credited cost after all.
    pub(super) fn kill(&mut self, operand: Operand) {
        if let Some(slot) = self.live_tie(operand) {
            let slot = &mut self.known.slots[slot as usize];
            slot.is_killed = true;
            let credit = slot.credit;
            self.totals.features[Feature::SroaSavings] -= credit;
            self.charge(Feature::SroaLosses, credit);
            self.clobber();
        }
    }

    /// Memory may have changed, so the loads that were taken for repeats cost after all.
    pub(super) fn clobber(&mut self) {
        if !std::mem::replace(&mut self.is_clobbered, true) {
            self.totals.features[Feature::LoadElimination] = 1;
            self.add_cost(INSTRUCTION * self.repeated_loads);
        }
    }

    pub(super) fn default_rule(&mut self, operands: &[Operand], is_free: bool) -> Visit {
        if is_free {
            return Free("free on the target");
        }
        operands.iter().for_each(|&operand| self.kill(operand));
        Charged("remains")
    }

    /// Adds to a feature and to the scalar cost.
    pub(super) fn charge(&mut self, feature: Feature, amount: i32) {
        self.totals.features[feature] = self.totals.features[feature].wrapping_add(amount);
        self.add_cost(amount);
    }

    pub(super) fn add_cost(&mut self, amount: i32) {
        self.totals.cost = self.totals.cost.saturating_add(amount);
    }
}
