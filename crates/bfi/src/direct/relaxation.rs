//! Iteration on what elimination has left of a large, densely linked loop.
//!
//! A small step says nothing about the error of a chain that mixes slowly. So Gauss-Seidel
//! sweeps run from three unrelated starts at once, and count as converged only when all three
//! agree on every node: a slow mode would keep them apart.
//!
//! That holds only near the starts, since a flood from one source would erase their differences.
//! So whenever the flows have moved far, they are scattered afresh around where they are.
//!
//! Weakly linked clusters show as groups of nodes on which two starts differ by the same factor.
//! The flow between the groups is solved by elimination (iterative aggregation). The third start
//! has no say in the grouping, so it stays a fair witness.

use std::array;

use super::elimination::System;
use crate::wide::Wide;

const STARTS: usize = 3;
/// The relative difference at which starts agree: a thousandth of the error that we promise.
const AGREEMENT: f64 = 1e-12;
const SWEEPS_PER_ROUND: usize = 16;
/// The rate of progress is judged over this many rounds.
const TREND_ROUNDS: usize = 6;
/// How far the flows may move, relative to each other, before they are scattered again.
const MOST_DRIFT: f64 = 64.0;
const MOST_RESTARTS: usize = 12;
const MOST_GROUPS: usize = 256;
/// Bounds the time of a turn to about that of elimination's.
const VISITS_PER_ARC_OF_ROOM: usize = 1024;

type Values = [Wide; STARTS];

/// The remaining nodes, numbered densely. The unknowns are the flows through them.
struct Core {
    /// Per node, its sources and the share of each one's flow that it gets.
    incoming: Vec<Vec<(u32, Wide)>>,
    leaving: Vec<Wide>,
}

/// The values of the remaining nodes, or `None` if the starts do not come to agree in time.
pub(super) fn solve(system: &System, room: usize) -> Option<Vec<Wide>> {
    let core = Core::of(system);
    let mut centre = core.first_visits();
    let mut flows = scatter(&centre);
    let rounds = VISITS_PER_ARC_OF_ROOM * room / (SWEEPS_PER_ROUND * system.arcs());
    let (mut history, mut restarts) = (Vec::new(), 0);
    for rounds_left in (0..rounds).rev() {
        core.damped_sweep(&mut flows);
        for _ in 1..SWEEPS_PER_ROUND {
            core.sweep(&mut flows);
        }
        if drift(&flows, &centre) > MOST_DRIFT {
            restarts += 1;
            if restarts > MOST_RESTARTS {
                break;
            }
            core.balance_clusters(&mut flows);
            centre = flows.iter().map(|flow| flow[0]).collect();
            flows = scatter(&centre);
            history.clear();
            continue;
        }
        let disagreement = disagreement(&flows);
        if disagreement <= AGREEMENT {
            let value = |node: usize| flows[node][0] / core.leaving[node];
            let unit = value(flows.len() - 1);
            return Some((0..flows.len()).map(|node| value(node) / unit).collect());
        }
        if let Some(&earlier) = history.iter().nth_back(TREND_ROUNDS - 1) {
            let trend: f64 = disagreement / earlier;
            if disagreement * trend.powf(rounds_left as f64 / TREND_ROUNDS as f64) > AGREEMENT {
                break;
            }
        }
        history.push(disagreement);
        core.balance_clusters(&mut flows);
    }
    None
}

impl Core {
    fn of(system: &System) -> Self {
        let nodes: Vec<u32> = system.remaining().collect();
        let mut incoming = vec![Vec::new(); nodes.len()];
        let mut leaving = Vec::with_capacity(nodes.len());
        for (from, &node) in (0..).zip(&nodes) {
            let rates = system.rates(node);
            let total: Wide = rates.iter().map(|&(_, rate)| rate).sum();
            for (to, rate) in rates {
                incoming[nodes.partition_point(|&node| node < to)].push((from, rate / total));
            }
            leaving.push(total);
        }
        Self { incoming, leaving }
    }

    /// The flows if no arc led backwards. The nodes are in reverse post-order, so each gets some.
    ///
    /// A flow that starts too low is filled up in a few sweeps, but one that starts too high drains
    /// by a constant factor in each. Where jumps back make the far end of a long loop colder by
    /// thousands of digits, an even start would take as many sweeps.
    fn first_visits(&self) -> Vec<Wide> {
        let mut flows = vec![Values::default(); self.leaving.len()];
        flows[self.leaving.len() - 1] = [Wide::ONE; STARTS];
        self.sweep(&mut flows);
        flows.iter().map(|flow| flow[0]).collect()
    }

    fn sweep(&self, flows: &mut [Values]) {
        for (node, incoming) in self.incoming.iter().enumerate() {
            let mut inflow = Values::default();
            for &(from, share) in incoming {
                for (inflow, flow) in inflow.iter_mut().zip(flows[from as usize]) {
                    *inflow += flow * share;
                }
            }
            flows[node] = inflow;
        }
    }

    /// Plain sweeps can circle for ever on a periodic chain.
    fn damped_sweep(&self, flows: &mut [Values]) {
        let before = flows.to_vec();
        self.sweep(flows);
        for (flow, before) in flows.iter_mut().flatten().zip(before.into_iter().flatten()) {
            *flow += before;
        }
    }

    /// Scales each group of nodes so that as much flows into it as out.
    fn balance_clusters(&self, flows: &mut [Values]) {
        let group_of = clusters(flows);
        let groups = group_of.iter().max().map_or(0, |&last| last as usize + 1);
        for start in 0..STARTS {
            let mut between = System::new(groups);
            for (incoming, &group) in self.incoming.iter().zip(&group_of) {
                for &(from, share) in incoming {
                    let from = from as usize;
                    between.add(group_of[from], group, flows[from][start] * share);
                }
            }
            between.eliminate_within(usize::MAX);
            let factors = between.substitute([]);
            for (flow, &group) in flows.iter_mut().zip(&group_of) {
                flow[start] = flow[start] * factors[group as usize];
            }
        }
    }
}

/// Multiplies by factors between 1 and 2 whose pattern no graph would share (SplitMix64's).
fn scatter(centre: &[Wide]) -> Vec<Values> {
    let factor = |index: usize| {
        let mut bits = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Wide::new(1.0 + bits as f64 / u64::MAX as f64)
    };
    (0..centre.len())
        .map(|node| array::from_fn(|start| centre[node] * factor(STARTS * node + start)))
        .collect()
}

/// The greatest factor by which two nodes have moved apart since `centre`.
fn drift(flows: &[Values], centre: &[Wide]) -> f64 {
    let unit = centre[0] / flows[0][0];
    let moves = flows
        .iter()
        .zip(centre)
        .map(|(flow, &centre)| (flow[0] / centre * unit).to_f64());
    moves.clone().fold(1.0, f64::max) / moves.fold(1.0, f64::min)
}

/// Per node, one start over the first, relative to the same ratio at the last node.
fn ratios(flows: &[Values], start: usize) -> impl Iterator<Item = f64> {
    let last = flows[flows.len() - 1];
    let unit = last[0] / last[start];
    flows
        .iter()
        .map(move |flow| (flow[start] / flow[0] * unit).to_f64())
}

fn disagreement(flows: &[Values]) -> f64 {
    let ratios = (1..STARTS).flat_map(|start| ratios(flows, start));
    ratios.map(|ratio| (ratio - 1.0).abs()).fold(0.0, f64::max)
}

/// Each node's group, from sorting by the ratio of two starts and cutting at the widest gaps.
fn clusters(flows: &[Values]) -> Vec<u32> {
    let mut sorted: Vec<(f64, usize)> = ratios(flows, 1).zip(0..).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let gap = |cut: usize| sorted[cut].0 - sorted[cut - 1].0;
    let mut cuts: Vec<usize> = (1..sorted.len()).collect();
    cuts.sort_by(|&a, &b| gap(b).total_cmp(&gap(a)));
    cuts.truncate(MOST_GROUPS - 1);
    cuts.sort_unstable();
    let mut group_of = vec![0; flows.len()];
    for (rank, &(_, node)) in sorted.iter().enumerate() {
        group_of[node] = cuts.partition_point(|&cut| cut <= rank) as u32;
    }
    group_of
}
