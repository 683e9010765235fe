//! Cuts the instructions that were reached into blocks, and joins those by edges.

use std::ops::Range;

use super::body::Body;
use super::walk::Reached;
use crate::step::Control;
use crate::{Block, CallSite, Cfg};

pub(super) fn cut(body: &Body, reached: &Reached) -> Cfg {
    let runs = runs(body, reached);
    let mut block_of = vec![0; body.steps.len()];
    for (block, run) in runs.iter().enumerate() {
        block_of[run.clone()].fill(block);
    }
    let mut blocks: Vec<_> = runs.iter().map(|run| block(body, reached, run)).collect();
    let mut edges = Vec::new();
    for (source, run) in runs.iter().enumerate() {
        let Some(successors) = reached.successors.get(&(run.end - 1)) else {
            edges.push((source, block_of[run.end]));
            continue;
        };
        edges.extend(successors.iter().map(|&step| (source, block_of[step])));
        let calls = &mut blocks[source].calls;
        if let Some(call) = calls.pop_if(|call| call.is_tail && !successors.is_empty()) {
            edges.push((source, blocks.len()));
            blocks.push(Block {
                address: call.address,
                size: 0,
                instructions: 0,
                calls: vec![call],
                is_dead_end: false,
                is_landing_pad: false,
                is_cold: blocks[source].is_cold,
            });
        }
    }
    edges.sort_unstable();
    let mut instructions: Vec<_> = (0..body.steps.len())
        .filter(|&step| reached.steps[step])
        .map(|step| {
            let mut instruction = body.steps[step].instruction;
            instruction.block = block_of[step] as u32;
            instruction
        })
        .collect();
    // A large program's graphs are all held at once.
    instructions.shrink_to_fit();
    blocks.shrink_to_fit();
    edges.shrink_to_fit();
    Cfg {
        blocks,
        edges,
        instructions,
    }
}

/// The steps of each block, the entry's first.
fn runs(body: &Body, reached: &Reached) -> Vec<Range<usize>> {
    let mut starts_block = vec![false; body.steps.len() + 1];
    for (&last, labels) in &reached.successors {
        starts_block[last + 1] = true;
        labels.iter().for_each(|&label| starts_block[label] = true);
    }
    let mut runs: Vec<Range<usize>> = Vec::new();
    for step in (0..body.steps.len()).filter(|&step| reached.steps[step]) {
        match runs.last_mut() {
            Some(run) if run.end == step && !starts_block[step] => run.end += 1,
            _ => runs.push(step..step + 1),
        }
    }
    runs.sort_by_key(|run| run.start != body.entry);
    runs
}

fn block(body: &Body, reached: &Reached, run: &Range<usize>) -> Block {
    let address = body.steps[run.start].instruction.address;
    let calls = run.clone().filter_map(|at| {
        let step = &body.steps[at];
        Some(CallSite {
            target: *reached.calls.get(&at)?,
            address: step.instruction.address,
            return_address: step.instruction.end(),
            is_tail: !matches!(step.control, Control::Call(_)),
        })
    });
    let mut calls: Vec<_> = calls.collect();
    calls.shrink_to_fit();
    Block {
        address,
        size: body.steps[run.end - 1].instruction.end() - address,
        instructions: run.len() as u32,
        calls,
        is_dead_end: reached.dead_ends.contains(&(run.end - 1)),
        is_landing_pad: reached.landing_pads.contains(&run.start),
        is_cold: body.is_cold(run.start),
    }
}
