//! What is expected of each edge before its callee's samples are looked at.
//!
//! The block counts say how often a site runs for each entry into its function, but most functions
//! catch no sample, and then that is a guess from the shape of the code. The trace corrects it: a
//! callee that was first entered long after its caller, and from elsewhere, shows that the site
//! was passed over until then. The constants were fitted to callgrind's counts for three of
//! `clang-bootstrap`'s training workloads.

use binary::Callee;

use super::graph::{Edge, Graph};

/// Draws the block counts' ratios towards 1.
const TRUST: f64 = 0.8;
/// A site that no stack showed runs at most so often an entry, and as often again for each sample
/// in its function.
const MOST_PER_SAMPLE: f64 = 12.0;
/// More first entries than this lie between a caller's and a *late* callee's.
const SOON: usize = 50;
/// The callees of an indirect call share it as if each had been seen so many times more.
const UNSEEN: f64 = 10.0;

/// For each edge, its calls for one entry into the caller.
/// `hits` and `cycles` are each function's samples, and the time of one entry.
pub(super) fn rates(graph: &Graph, hits: &[f64], cycles: &[f64]) -> Vec<f64> {
    let mut rank = vec![None; graph.functions.len()];
    for (place, &function) in graph.trace.iter().enumerate() {
        rank[function] = Some(place);
    }
    let rate = |edge: &Edge| {
        let site = &graph.sites[edge.site];
        let ranks = rank[site.caller].zip(rank[edge.callee]);
        let is_late = ranks.is_some_and(|(caller, callee)| callee > caller + SOON);
        let (factor, least) = match (edge.is_first, is_late, edge.seen) {
            (true, false, _) => (1.0, 0.25),
            (true, true, _) => (0.5, 0.02),
            (false, _, 1..) => (1.0, 0.1),
            (false, false, 0) => (1.0, 0.001),
            (false, true, 0) => (0.01, 0.0002),
        };
        let most = MOST_PER_SAMPLE * (1.0 + hits[site.caller] + f64::from(edge.seen));
        site.per_entry.min(most).powf(TRUST) * factor + least
    };
    let mut rates: Vec<f64> = graph.edges.iter().map(rate).collect();
    // Stacks measure time, of which a long callee takes more for each call.
    let share = |edge: usize| {
        let Edge { seen, callee, .. } = graph.edges[edge];
        (f64::from(seen) + UNSEEN) / cycles[callee].sqrt()
    };
    for site in graph
        .sites
        .iter()
        .filter(|site| !matches!(site.target, Callee::Direct(_)))
    {
        let whole: f64 = site.edges.iter().copied().map(share).sum();
        for &edge in &site.edges {
            rates[edge] *= share(edge) / whole;
        }
    }
    rates
}
