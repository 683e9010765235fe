//! Deals the excess of each region by iterative proportional fitting.
//!
//! A sweep forwards lets each node deal what it has in proportion to what its arcs had before:
//! at first, their weights. A sweep backwards lets it collect what it needs likewise. Where no
//! capacity binds, the limit is the flow of least relative entropy to a random walk by the weights.
//! A region with one source and one sink takes two rounds. Sweeps follow a topological order,
//! and give the same result for any such order.

use super::regions::Regions;
use crate::Graph;

/// Bounds the time on a region that converges slowly, which is then a little less even.
const MOST_ROUNDS: usize = 100;
/// Keeps every arc able to take flow, and every division defined.
const TRICKLE: f64 = 1e-100;

/// The excess that each arc should have.
pub(super) fn shares(regions: &Regions) -> Vec<f64> {
    let ends = regions.arcs.iter().map(|arc| (arc.ends[0], arc.ends[1]));
    let graph = Graph::new(regions.nodes, ends).expect("arcs join nodes of the regions");
    let mut position = vec![0; regions.nodes];
    for (index, node) in graph.reverse_post_order().into_iter().enumerate() {
        position[node] = index;
    }
    let mut fit = Fit {
        shares: regions.arcs.iter().map(|arc| arc.weight).collect(),
        capacities: regions.arcs.iter().map(|arc| arc.capacity as f64).collect(),
        balances: regions
            .supplies()
            .into_iter()
            .map(|balance| balance as f64)
            .collect(),
    };

    let mut order = Vec::new();
    for span in &regions.spans {
        order.clear();
        order.extend(span.clone());
        order.sort_unstable_by_key(|&node| position[node]);
        let total: f64 = order.iter().map(|&node| fit.balances[node].abs()).sum();
        let tolerance = 1e-4 + 1e-14 * total;
        for round in 0..MOST_ROUNDS {
            let mut change = 0.0f64;
            for &node in &order {
                let balance = fit.balances[node];
                // The first round follows the weights alone, and drops nothing on its way.
                let balance = if round == 0 {
                    balance.max(0.0)
                } else {
                    balance
                };
                change =
                    change.max(fit.pass_on(graph.in_edges(node), balance, graph.out_edges(node)));
            }
            for &node in order.iter().rev() {
                let balance = -fit.balances[node];
                change =
                    change.max(fit.pass_on(graph.out_edges(node), balance, graph.in_edges(node)));
            }
            if change < tolerance && round > 0 {
                break;
            }
        }
    }
    fit.shares
}

struct Fit {
    shares: Vec<f64>,
    capacities: Vec<f64>,
    /// The excess that starts at each node; negative where some ends.
    balances: Vec<f64>,
}

impl Fit {
    /// Scales the arcs `ahead` of a node to fit those `behind` it, and returns by how much
    /// they were off.
    fn pass_on(
        &mut self,
        behind: impl Iterator<Item = usize>,
        balance: f64,
        ahead: impl Iterator<Item = usize> + Clone,
    ) -> f64 {
        let has = behind.fold(balance.max(0.0), |sum, arc| sum + self.shares[arc]);
        let gave = ahead
            .clone()
            .fold((-balance).max(0.0), |sum, arc| sum + self.shares[arc]);
        for arc in ahead {
            self.shares[arc] = (self.shares[arc] / gave * has).clamp(TRICKLE, self.capacities[arc]);
        }
        (has - gave).abs()
    }
}
