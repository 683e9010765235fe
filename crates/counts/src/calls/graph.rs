//! The call sites of the functions that ran, and where each is known to lead.
//!
//! A direct call names its callee. An indirect one gets those that the run showed: a return
//! address names the site, and the function that was to return there is the callee, unless tail
//! calls lie between the two.

use std::collections::VecDeque;
use std::ops::Range;

use binary::{Binary, Callee, FuncId, LinkAddress};
use rustc_hash::FxHashMap;

use super::FirstEntry;
use crate::FunctionCounts;

/// The search for a path of tail calls gives up after so many edges.
const MOST_TAIL_EDGES: usize = 256;

/// Functions are named by their place in [`Graph::functions`].
pub(super) struct Site {
    pub caller: usize,
    pub address: LinkAddress,
    pub target: Callee,
    /// Executions for each entry into the caller, as the caller's own samples suggest.
    pub per_entry: f64,
    pub edges: Vec<usize>,
}

pub(super) struct Edge {
    pub site: usize,
    pub callee: usize,
    /// The callee was first entered this way.
    pub is_first: bool,
    /// The stacks that showed it.
    pub seen: u32,
}

pub(super) struct Graph<'a> {
    pub binary: &'a Binary,
    pub functions: &'a [FunctionCounts],
    pub sites: Vec<Site>,
    pub edges: Vec<Edge>,
    /// The sites of each function.
    pub sites_of: Vec<Range<usize>>,
    /// The functions in the order of first entry, as far as that is known.
    pub trace: Vec<usize>,
    /// The function that each symbol is, or is the `.cold` part of.
    owners: FxHashMap<FuncId, usize>,
    by_return_address: FxHashMap<LinkAddress, usize>,
    by_ends: FxHashMap<(usize, usize), usize>,
    tail_sites: Vec<Vec<usize>>,
    /// The latest function that was first entered with each return address.
    latest_entered: FxHashMap<LinkAddress, usize>,
}

/// How often a function was entered, on the scale of its block counts. Never zero.
pub(super) fn entries(function: &FunctionCounts) -> f64 {
    let edges = function.cfg.edges.iter().zip(&function.edges);
    let again: f64 = edges
        .filter(|(edge, _)| edge.1 == 0)
        .map(|(_, count)| count)
        .sum();
    let largest = function.blocks.iter().copied().fold(1e-9, f64::max);
    (function.blocks[0] - again).max(largest * 1e-12)
}

impl<'a> Graph<'a> {
    pub(super) fn new(binary: &'a Binary, functions: &'a [FunctionCounts]) -> Self {
        let mut graph = Self {
            binary,
            functions,
            sites: Vec::new(),
            edges: Vec::new(),
            sites_of: Vec::new(),
            trace: Vec::new(),
            owners: FxHashMap::default(),
            by_return_address: FxHashMap::default(),
            by_ends: FxHashMap::default(),
            tail_sites: vec![Vec::new(); functions.len()],
            latest_entered: FxHashMap::default(),
        };
        for (place, function) in functions.iter().enumerate() {
            graph.owners.insert(function.id, place);
            let cold = function.cfg.blocks.iter().find(|block| block.is_cold);
            if let Some(part) = cold.and_then(|block| binary.containing(block.address)) {
                graph.owners.insert(part, place);
            }
        }
        (0..functions.len()).for_each(|caller| graph.add_sites(caller));
        graph
    }

    fn add_sites(&mut self, caller: usize) {
        let (function, first) = (&self.functions[caller], self.sites.len());
        let entries = entries(function);
        for (block, count) in function.cfg.blocks.iter().zip(&function.blocks) {
            for call in &block.calls {
                let site = self.sites.len();
                self.sites.push(Site {
                    caller,
                    address: LinkAddress(call.address),
                    target: call.target,
                    per_entry: count / entries,
                    edges: Vec::new(),
                });
                if call.is_tail {
                    self.tail_sites[caller].push(site);
                } else {
                    self.by_return_address
                        .insert(LinkAddress(call.return_address), site);
                }
                if let Callee::Direct(callee) = call.target
                    && let Some(&callee) = self.owners.get(&callee)
                {
                    self.edge(site, callee);
                }
            }
        }
        self.sites_of.push(first..self.sites.len());
    }

    fn edge(&mut self, site: usize, callee: usize) -> usize {
        *self.by_ends.entry((site, callee)).or_insert_with(|| {
            self.sites[site].edges.push(self.edges.len());
            self.edges.push(Edge {
                site,
                callee,
                is_first: false,
                seen: 0,
            });
            self.edges.len() - 1
        })
    }

    pub(super) fn has(&self, id: FuncId) -> bool {
        self.owners.contains_key(&id)
    }

    pub(super) fn function_at(&self, address: LinkAddress) -> Option<usize> {
        self.owners.get(&self.binary.function_at(address)?).copied()
    }

    pub(super) fn site_before(&self, return_address: LinkAddress) -> Option<usize> {
        self.by_return_address.get(&return_address).copied()
    }

    /// Entries must come in their order.
    pub(super) fn note_first_entry(&mut self, entry: FirstEntry) {
        // A `.cold` part is entered by a jump, with anything on top of the stack.
        let is_whole = |&&place: &&usize| self.functions[place].id == entry.function;
        let Some(&callee) = self.owners.get(&entry.function).filter(is_whole) else {
            return;
        };
        let previous = self.trace.last().copied();
        self.trace.push(callee);
        let Some(return_address) = entry.return_address.map(LinkAddress) else {
            return;
        };
        let is_same_call = self.latest_entered.insert(return_address, callee) == previous;
        let Some(site) = self.site_before(return_address) else {
            return;
        };
        // A function that has just been entered from here may have jumped on.
        let jumped_on = previous.filter(|_| is_same_call).and_then(|previous| {
            let mut jumps = self.tail_sites[previous].iter();
            jumps.find_map(|&jump| self.by_ends.get(&(jump, callee)).copied())
        });
        let edge = jumped_on.or_else(|| self.path(site, callee)?.first().copied());
        let edge = edge.unwrap_or_else(|| self.edge(site, callee));
        self.edges[edge].is_first = true;
    }

    /// The edges by which a call at `site` led to `callee`, the last one first.
    /// An indirect call or jump gains an edge if the known ones do not get there.
    pub(super) fn path(&mut self, site: usize, callee: usize) -> Option<Vec<usize>> {
        if let Some(path) = self.known_path(site, callee) {
            return Some(path);
        }
        if !matches!(self.sites[site].target, Callee::Direct(_)) {
            return Some(vec![self.edge(site, callee)]);
        }
        let is_open =
            |graph: &Self, jump: usize| !matches!(graph.sites[jump].target, Callee::Direct(_));
        let (jump, mut path) = self.search(site, |graph, function| {
            let open = graph.tail_sites[function]
                .iter()
                .copied()
                .filter(|&jump| is_open(graph, jump));
            open.max_by(|&a, &b| {
                graph.sites[a]
                    .per_entry
                    .total_cmp(&graph.sites[b].per_entry)
            })
        })?;
        path.insert(0, self.edge(jump, callee));
        Some(path)
    }

    /// Like [`path`](Self::path), over the edges known so far.
    pub(super) fn known_path(&self, site: usize, callee: usize) -> Option<Vec<usize>> {
        if let Some(&edge) = self.by_ends.get(&(site, callee)) {
            return Some(vec![edge]);
        }
        let (last, mut path) = self.search(site, |graph, function| {
            let mut jumps = graph.tail_sites[function].iter();
            jumps.find_map(|&jump| graph.by_ends.get(&(jump, callee)).copied())
        })?;
        path.insert(0, last);
        Some(path)
    }

    /// The nearest function that `site` leads to, by way of tail calls, in which `find` finds
    /// something. Returns that, and the edges to the function, the last one first.
    fn search(
        &self,
        site: usize,
        find: impl Fn(&Self, usize) -> Option<usize>,
    ) -> Option<(usize, Vec<usize>)> {
        // Each edge reached, with the place here of the one before it.
        let mut reached: Vec<(usize, Option<usize>)> = Vec::new();
        let mut pending = VecDeque::from([(site, None)]);
        while let Some((site, before)) = pending.pop_front() {
            let room = MOST_TAIL_EDGES - reached.len();
            for &edge in self.sites[site].edges.iter().take(room) {
                let (function, here) = (self.edges[edge].callee, reached.len());
                reached.push((edge, before));
                if let Some(found) = find(self, function) {
                    let back = std::iter::successors(Some(here), |&place| reached[place].1);
                    return Some((found, back.map(|place| reached[place].0).collect()));
                }
                pending.extend(
                    self.tail_sites[function]
                        .iter()
                        .map(|&jump| (jump, Some(here))),
                );
            }
        }
        None
    }
}
