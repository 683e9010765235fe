//! Makes the calls into each function agree with its own samples.
//!
//! Three things tell how often a function was entered: its samples, over the time that one entry
//! takes; its callers' entries, times the [rates](super::prior) of their calls; and its callees'
//! samples. Samples are taken to be Poisson counts and the callers' word a gamma prior, so that
//!
//! ```text
//! entries = (samples + strength) / (samples for each entry + strength / what the callers expect)
//! ```
//!
//! A sweep down the trace applies that, and shares the entries among the calling sites. A sweep up
//! lends each function the samples of its callees. Cost: a fixed number of passes over the edges.

use binary::Callee;
use binary::LinkAddress;

use super::graph::{Edge, Graph, entries};
use super::prior;
use crate::{Event, FunctionCounts, Samples};

const SWEEPS: usize = 8;
/// The later sweeps go half way, since recursion makes them swing.
const FULL_SWEEPS: usize = 3;

/// In samples: how much the callers' word counts, if they are all direct and if they are not.
const STRENGTH: f64 = 2.5;
const OPEN_STRENGTH: f64 = 0.5;
/// In stacks: how much it counts in sharing a function's entries among them.
const SHARING_STRENGTH: f64 = 12.0;
/// Stacks show where the time went and not the calls, so any number counts for at most so many.
const MOST_STACKS: f64 = 20.0;
/// The part of a callee's evidence that its caller borrows.
const LENT: f64 = 0.7;

/// The relative variance of the time of one entry, and what is added if all of it goes on loops.
const TIME_VARIANCE: f64 = 0.125;
const LOOP_VARIANCE: f64 = 0.1;
/// An entry of this many instructions takes about a cycle for each, and a longer one less.
const USUAL_INSTRUCTIONS: f64 = 20.0;
const LENGTH_POWER: f64 = 0.75;
const CYCLES_PER_CALL: f64 = 5.0;
const NANOSECONDS_PER_CYCLE: f64 = 0.3;
/// Rare code misses the caches, above all just after a breakpoint. A function entered so often
/// takes twice the time, and the first entry takes as long as so many more.
const WARM_ENTRIES: f64 = 3000.0;
const FIRST_ENTRY: f64 = 10.0;

pub(super) struct Balanced {
    /// For each function.
    pub entries: Vec<f64>,
    /// For each edge.
    pub calls: Vec<f64>,
}

/// Samples, and how many one entry would have caught.
#[derive(Clone, Copy)]
struct Exposure {
    samples: f64,
    per_entry: f64,
}

struct Node {
    /// If it ran warm.
    own: Exposure,
    /// With what its callees lend.
    pooled: Exposure,
    edges_in: Vec<usize>,
    strength: f64,
    /// The run did not show that it was first called by the binary's own code.
    has_unknown_caller: bool,
}

impl Node {
    fn own_at(&self, entries: f64) -> Exposure {
        let slowdown = 1.0 + (WARM_ENTRIES / entries).sqrt() + FIRST_ENTRY / entries;
        Exposure {
            per_entry: self.own.per_entry * slowdown,
            ..self.own
        }
    }

    /// The fewest entries that its own samples allow, whatever the callers expect.
    fn fewest_entries(&self, entries: f64) -> f64 {
        let Exposure { samples, per_entry } = self.own_at(entries);
        (samples - 2.0).max(0.0).powi(2) / (2.0 * samples.max(1.0) * per_entry)
    }
}

struct Balancer<'a> {
    graph: &'a Graph<'a>,
    nodes: Vec<Node>,
    rates: Vec<f64>,
    now: Balanced,
}

pub(super) fn balance(graph: &Graph, samples: &Samples) -> Balanced {
    let mut balancer = Balancer::new(graph, samples);
    let mut is_listed = vec![false; graph.functions.len()];
    let order = graph.trace.iter().copied().chain(0..graph.functions.len());
    let order =
        Vec::from_iter(order.filter(|&next| !std::mem::replace(&mut is_listed[next], true)));
    for sweep in 0..SWEEPS {
        for &function in &order {
            balancer.enter(function, sweep < FULL_SWEEPS);
        }
        for &function in order.iter().rev() {
            balancer.pool(function);
        }
    }
    for (edge, calls) in graph.edges.iter().zip(&mut balancer.now.calls) {
        if edge.is_first || edge.seen > 0 {
            *calls = calls.max(1.0);
        }
    }
    balancer.now
}

/// The instructions of one entry, and the share of them that repeat.
fn length(function: &FunctionCounts) -> (f64, f64) {
    let (entries, mut all, mut once) = (entries(function), 1.0, 1.0);
    for (block, count) in function.cfg.blocks.iter().zip(&function.blocks) {
        all += f64::from(block.instructions) * count / entries;
        once += f64::from(block.instructions) * (count / entries).min(1.0);
    }
    (all, 1.0 - once / all)
}

/// For each of the edges into a function, the stacks that speak for it. One call from outside lies
/// under all the samples of a recursion, so a stack that shows the recursion does not count for it.
fn sightings(graph: &Graph, edges_in: &[usize]) -> impl Fn(usize) -> f64 {
    let is_recursive = |edge: &Edge| graph.sites[edge.site].caller == edge.callee;
    let (mut outer, mut recursive) = (0.0, 0.0f64);
    for edge in edges_in.iter().map(|&edge| &graph.edges[edge]) {
        match is_recursive(edge) {
            true => recursive = recursive.max(f64::from(edge.seen)),
            false => outer += f64::from(edge.seen),
        }
    }
    let direct = (1.0 - recursive / f64::max(outer, 1.0)).max(0.0);
    move |edge| {
        let edge = &graph.edges[edge];
        f64::from(edge.seen) * if is_recursive(edge) { 1.0 } else { direct }
    }
}

impl<'a> Balancer<'a> {
    fn new(graph: &'a Graph, samples: &Samples) -> Self {
        let mut hits = vec![0.0; graph.functions.len()];
        for &(address, times) in samples.hits() {
            if let Some(function) = graph.function_at(LinkAddress(address)) {
                hits[function] += times as f64;
            }
        }
        let cycles_per_sample = match samples.event() {
            Event::CpuClock => samples.period() as f64 / NANOSECONDS_PER_CYCLE,
            _ => samples.period() as f64,
        };
        let (mut nodes, mut cycles) = (Vec::new(), Vec::new());
        for (function, &hits) in graph.functions.iter().zip(&hits) {
            let (instructions, looping) = length(function);
            let work = (instructions / USUAL_INSTRUCTIONS).powf(LENGTH_POWER) * USUAL_INSTRUCTIONS;
            cycles.push(work + CYCLES_PER_CALL);
            // Many samples do not make up for not knowing how long an entry takes.
            let worth = 1.0 / (1.0 + (TIME_VARIANCE + LOOP_VARIANCE * looping) * hits);
            let own = Exposure {
                samples: worth * hits,
                per_entry: worth * (work + CYCLES_PER_CALL) / cycles_per_sample,
            };
            nodes.push(Node {
                own,
                pooled: own,
                edges_in: Vec::new(),
                strength: STRENGTH,
                has_unknown_caller: true,
            });
        }
        for (place, edge) in graph.edges.iter().enumerate() {
            let node = &mut nodes[edge.callee];
            node.edges_in.push(place);
            node.has_unknown_caller &= !edge.is_first;
            if !matches!(graph.sites[edge.site].target, Callee::Direct(_)) {
                node.strength = OPEN_STRENGTH;
            }
        }
        for node in &mut nodes {
            node.pooled = node.own_at(WARM_ENTRIES);
            if node.has_unknown_caller {
                node.strength = OPEN_STRENGTH;
            }
        }
        Self {
            graph,
            rates: prior::rates(graph, &hits, &cycles),
            now: Balanced {
                entries: vec![1.0; nodes.len()],
                calls: vec![0.0; graph.edges.len()],
            },
            nodes,
        }
    }

    fn expected(&self, edge: usize) -> f64 {
        let caller = self.graph.sites[self.graph.edges[edge].site].caller;
        self.now.entries[caller] * self.rates[edge]
    }

    fn enter(&mut self, function: usize, is_full: bool) {
        let (node, before) = (&self.nodes[function], self.now.entries[function]);
        let seen = sightings(self.graph, &node.edges_in);
        let edges = || node.edges_in.iter().copied();
        let from_sites: f64 = edges().map(|edge| self.expected(edge)).sum();
        let expected = from_sites + f64::from(node.has_unknown_caller);
        let expected = expected.max(node.fewest_entries(before));
        let Exposure { samples, per_entry } = node.pooled;
        let entries = ((samples + node.strength) / (per_entry + node.strength / expected)).max(1.0);
        let entries = if is_full {
            entries
        } else {
            (entries * before).sqrt()
        };

        let whole = if node.has_unknown_caller {
            expected
        } else {
            from_sites
        };
        let stacks: f64 = edges().map(&seen).sum();
        let worth = MOST_STACKS / (MOST_STACKS + stacks);
        for edge in edges() {
            let part = worth * seen(edge) + SHARING_STRENGTH * self.expected(edge) / whole;
            self.now.calls[edge] = entries * part / (worth * stacks + SHARING_STRENGTH);
        }
        self.now.entries[function] = entries;
    }

    fn pool(&mut self, function: usize) {
        let mut pooled = self.nodes[function].own_at(self.now.entries[function]);
        let sites = &self.graph.sites[self.graph.sites_of[function].clone()];
        for &edge in sites.iter().flat_map(|site| &site.edges) {
            let callee = self.graph.edges[edge].callee;
            if callee == function {
                continue;
            }
            let Node {
                pooled: lender,
                strength,
                ..
            } = self.nodes[callee];
            // However many samples the callee has, the rate of the call stays a guess.
            let worth = LENT * strength / (strength + lender.per_entry * self.expected(edge));
            let share = self.now.calls[edge] / self.now.entries[callee];
            pooled.samples += worth * lender.samples * share;
            pooled.per_entry += worth * lender.per_entry * self.rates[edge];
        }
        self.nodes[function].pooled = pooled;
    }
}
