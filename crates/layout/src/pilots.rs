//! Lets one fault read each stretch of the order, where several would.
//!
//! On a fault in code, Linux 6.17 and later read from that page forwards. A run that enters a
//! stretch in the middle, then a little earlier, then earlier still, waits for the disk each time.
//! So the order is cut into stretches of one read-ahead, and each is headed by *pilots*: tiny
//! functions that the runs enter just before they first need that stretch.

use std::collections::VecDeque;

use binary::FuncId;
use profile::Run;

use crate::units::Units;
use crate::x86_64::{FAULT_AROUND_BYTES, PAGE_BYTES};

/// A stretch is this much longer than the read-ahead. A pilot that had been read with the stretch
/// before it would take no fault, and read nothing.
const MARGIN_BYTES: u64 = PAGE_BYTES;
/// With less, pilots would head most of the 64 KiB that one fault maps, and bring all in early.
const LEAST_READ_AHEAD_BYTES: u64 = 4 * FAULT_AROUND_BYTES;
/// How many functions may be passed over, to fill a stretch with smaller ones.
const LOOK_AHEAD: usize = 64;
const MOST_PILOT_BYTES: u64 = 256;
/// A pilot is the smallest of this many functions of a trace...
const CANDIDATES: usize = 20;
/// ...which end this share of the way to the stretch's first use. New runs may come a bit early.
const LEAD: f64 = 0.97;
/// A run that enters fewer functions of a stretch gives it no pilot.
const LEAST_ENTERED: usize = 30;
/// Nor does one that enters this many of its pilots in time.
const ENOUGH_PILOTS: usize = 2;

/// The functions of `order`, which all ran, with the pilots moved.
pub(crate) fn add(units: &Units, runs: &[Run], order: Vec<FuncId>, read_ahead: u64) -> Vec<FuncId> {
    let stretch_bytes = read_ahead.saturating_add(MARGIN_BYTES);
    let bytes: u64 = order.iter().map(|&id| units.room(id)).sum();
    if read_ahead < LEAST_READ_AHEAD_BYTES || bytes <= stretch_bytes {
        return order;
    }
    let stretches = cut(units, order, stretch_bytes);
    let pilots = choose(units, runs, &stretches);
    let is_pilot = units.marks(&pilots.concat());
    let stays = |&id: &FuncId| units.of(id).is_some_and(|unit| !is_pilot[unit]);
    let headed = |(pilots, stretch): (Vec<_>, Vec<_>)| {
        pilots.into_iter().chain(stretch.into_iter().filter(stays))
    };
    pilots.into_iter().zip(stretches).flat_map(headed).collect()
}

fn cut(units: &Units, order: Vec<FuncId>, stretch_bytes: u64) -> Vec<Vec<FuncId>> {
    let mut waiting = VecDeque::from(order);
    let mut stretches = Vec::new();
    while let Some(first) = waiting.pop_front() {
        let (mut stretch, mut bytes) = (vec![first], units.room(first));
        while let Some(next) = (waiting.iter().take(LOOK_AHEAD))
            .position(|&id| bytes + units.room(id) <= stretch_bytes)
            .and_then(|place| waiting.remove(place))
        {
            bytes += units.room(next);
            stretch.push(next);
        }
        stretches.push(stretch);
    }
    stretches
}

/// The pilots of each stretch.
fn choose(units: &Units, runs: &[Run], stretches: &[Vec<FuncId>]) -> Vec<Vec<FuncId>> {
    let mut homes = vec![None; units.sizes.len()];
    for (stretch, ids) in stretches.iter().enumerate() {
        for (unit, &id) in ids.iter().filter_map(|id| Some((units.of(*id)?, id))) {
            homes[unit] = Some((stretch, id));
        }
    }
    let mut pilots = vec![Vec::new(); stretches.len()];
    let mut heads: Vec<Option<usize>> = vec![None; units.sizes.len()];
    for run in runs {
        let trace = run.trace.iter().filter_map(|&id| {
            let unit = units.of(id)?;
            homes[unit].map(|(stretch, id)| (unit, stretch, id))
        });
        let trace: Vec<_> = trace.collect();
        let mut entered = vec![0; stretches.len()];
        trace
            .iter()
            .for_each(|&(_, stretch, _)| entered[stretch] += 1);
        let mut in_time = vec![0; stretches.len()];
        for (step, &(unit, stretch, _)) in trace.iter().enumerate() {
            if let Some(headed) = heads[unit] {
                in_time[headed] += 1;
            }
            // Taking the count leaves 0 for all but the first entry.
            if std::mem::take(&mut entered[stretch]) < LEAST_ENTERED
                || in_time[stretch] >= ENOUGH_PILOTS
            {
                continue;
            }
            let candidates = trace[..=(step as f64 * LEAD) as usize].iter().rev();
            let free = (candidates.take(CANDIDATES)).filter(|&&(unit, ..)| {
                heads[unit].is_none() && units.sizes[unit] <= MOST_PILOT_BYTES
            });
            if let Some(&(unit, _, id)) = free.min_by_key(|&&(unit, ..)| units.sizes[unit]) {
                heads[unit] = Some(stretch);
                pilots[stretch].push(id);
            }
        }
    }
    pilots
}
