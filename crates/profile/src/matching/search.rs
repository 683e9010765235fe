//! Pairs recorded functions with a binary's, from the surest evidence to the weakest.
//!
//! 1. A *key*, such as family and code, pairs two functions if no other unpaired one has it.
//! 2. Each pair then vouches for its neighbours: the third callee of one is the third callee of the
//!    other. Only this tells apart instances whose code and callees are the same.
//! 3. What is left gets all its look-alikes, or else the relative nearest in size.
//!
//! Every step is a hash join or a sort, and each pair adds a function to one side at least, so the
//! cost is near-linear however large a family is.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use binary::FuncId;
use rayon::prelude::*;

use super::features::{Features, families};
use super::keys::{Key, LIKELY_KEYS, LOOK_ALIKE_KEYS, Part, SURE_KEYS, View};
use crate::identity::{FIRST_SLOT, Hash, Identity};
use crate::run::distinct;

/// Needless code that is worth ordering to be sure of one function: the page it would cost if missed.
const SPARE_BYTES: u64 = 4096;

/// The recorded functions and the binary's that have one key.
type Group = (Vec<usize>, Vec<FuncId>);

pub(super) fn search(recorded: &[Identity], features: &Features) -> Vec<Vec<FuncId>> {
    let mut search = Search::new(recorded, features);
    for key in SURE_KEYS {
        search.pair_by(key);
    }
    search.index_users();
    search.propagate();
    for key in LIKELY_KEYS {
        search.pair_by(key);
        search.propagate();
    }
    for key in LOOK_ALIKE_KEYS {
        search.take_look_alikes(key);
    }
    search.take_nearest_in_size();
    search.found
}

struct Search<'a> {
    recorded: &'a [Identity],
    features: &'a Features<'a>,
    families: Vec<Vec<Hash>>,
    /// The binary's functions that share a family with a recorded one.
    candidates: Vec<FuncId>,
    found: Vec<Vec<FuncId>>,
    is_taken: Vec<bool>,
    /// Pairs that have not yet vouched for their neighbours.
    fresh: VecDeque<(usize, FuncId)>,
    /// For each recorded function, those that refer to it.
    recorded_users: Vec<Vec<usize>>,
    /// For a family and a function, the members that refer to it.
    users: HashMap<(Hash, FuncId), Only>,
}

/// A function, unless a second one came.
#[derive(Clone, Copy)]
struct Only(Option<FuncId>);

fn note<K: Eq + std::hash::Hash>(map: &mut HashMap<K, Only>, key: K, id: FuncId) {
    map.entry(key)
        .or_insert(Only(Some(id)))
        .0
        .take_if(|first| *first != id);
}

impl<'a> Search<'a> {
    fn new(recorded: &'a [Identity], features: &'a Features<'a>) -> Self {
        let families: Vec<_> = recorded
            .iter()
            .map(|identity| families(identity.names()))
            .collect();
        let wanted: HashSet<_> = families.iter().flatten().collect();
        let is_wanted = |&id: &FuncId| {
            features
                .families(id)
                .iter()
                .any(|family| wanted.contains(family))
        };
        let candidates: Vec<_> = features.binary.ids().filter(is_wanted).collect();
        // Decoding is most of the cost, and what follows runs on one thread.
        candidates
            .par_iter()
            .for_each(|&id| _ = (features.code(id), features.callees(id)));
        Self {
            recorded,
            features,
            families,
            candidates,
            found: vec![Vec::new(); recorded.len()],
            is_taken: vec![false; features.binary.functions().len()],
            fresh: VecDeque::new(),
            recorded_users: vec![Vec::new(); recorded.len()],
            users: HashMap::new(),
        }
    }

    fn unpaired(&self) -> impl Iterator<Item = usize> {
        (0..self.recorded.len()).filter(|&old| self.found[old].is_empty())
    }

    fn pair(&mut self, old: usize, new: FuncId) {
        if self.found[old].is_empty() || !self.is_taken[new.index()] {
            self.found[old].push(new);
            self.is_taken[new.index()] = true;
            self.fresh.push_back((old, new));
        }
    }

    fn pair_by(&mut self, parts: &[Part]) {
        for (olds, news) in self.groups(parts, false) {
            if let ([old], [new]) = (&olds[..], &news[..]) {
                self.pair(*old, *new);
            }
        }
    }

    /// Groups the unpaired recorded functions with the candidates, in an order that does not vary.
    fn groups(&self, parts: &[Part], with_taken: bool) -> Vec<Group> {
        let mut places: HashMap<Key, usize> = HashMap::new();
        let mut groups: Vec<Group> = Vec::new();
        for old in self.unpaired() {
            for key in self.recorded_keys(old, parts) {
                let place = *places.entry(key).or_insert(groups.len());
                groups.resize_with(groups.len().max(place + 1), Group::default);
                groups[place].0.push(old);
            }
        }
        // A function with aliases may be several that the linker folded, so it can be taken again.
        let is_folded = |id| !self.features.binary.function(id).aliases.is_empty();
        let is_free = |&id: &FuncId| with_taken || !self.is_taken[id.index()] || is_folded(id);
        for new in self.candidates.iter().copied().filter(is_free) {
            for place in self
                .candidate_keys(new, parts)
                .iter()
                .filter_map(|key| places.get(key))
            {
                groups[*place].1.push(new);
            }
        }
        groups
    }

    fn recorded_keys(&self, old: usize, parts: &[Part]) -> Vec<Key> {
        let identity = &self.recorded[old];
        let view = View {
            code: identity.code,
            callees: identity.callees,
            size: identity.size,
            origin: &identity.origin,
        };
        view.keys(parts, identity.names(), &self.families[old])
    }

    fn candidate_keys(&self, new: FuncId, parts: &[Part]) -> Vec<Key> {
        let Self { features, .. } = self;
        let (size, origin) = (features.binary.function(new).size, &features.origin(new));
        let view = View {
            code: features.code(new),
            callees: features.callees(new),
            size,
            origin,
        };
        view.keys(
            parts,
            features.binary.function(new).names(),
            features.families(new),
        )
    }

    fn index_users(&mut self) {
        let unpaired: Vec<_> = self.unpaired().collect();
        let wanted: HashSet<_> = unpaired
            .iter()
            .flat_map(|&old| &self.families[old])
            .collect();
        for &old in &unpaired {
            for &(_, used) in &self.recorded[old].uses {
                self.recorded_users[used as usize].push(old);
            }
        }
        for &user in &self.candidates {
            let families: Vec<_> = self
                .features
                .families(user)
                .iter()
                .filter(|&family| wanted.contains(family))
                .collect();
            let neighbours = if families.is_empty() {
                Vec::new()
            } else {
                self.features.neighbours(user)
            };
            for (_, used) in neighbours {
                families
                    .iter()
                    .for_each(|&&family| note(&mut self.users, (family, used), user));
            }
        }
    }

    fn propagate(&mut self) {
        while let Some((old, new)) = self.fresh.pop_front() {
            self.pair_used(old, new);
            self.pair_users(old, new);
        }
    }

    /// A function that is already paired can gain a second match here: one that the compiler emitted
    /// once may now have a copy for each caller.
    fn pair_used(&mut self, old: usize, new: FuncId) {
        let (recorded, features) = (self.recorded, self.features);
        if recorded[old].uses.is_empty() {
            return;
        }
        let neighbours = features.neighbours(new);
        let places_hold = recorded[old].code == features.code(new);
        let mut strays = Vec::new();
        for &(place, used) in &recorded[old].uses {
            let used = used as usize;
            let there = neighbours
                .binary_search_by_key(&place, |&(place, _)| place)
                .ok()
                .map(|at| neighbours[at].1);
            // Where a table ends is a guess, so a slot has to agree in code as well.
            let fits = |&id: &FuncId| {
                self.are_related(used, id)
                    && (place < FIRST_SLOT || features.code(id) == recorded[used].code)
            };
            match there.filter(|_| places_hold).filter(fits) {
                Some(there) => self.pair(used, there),
                None if self.found[used].is_empty() => strays.push(used),
                None => {}
            }
        }
        if !strays.is_empty() {
            self.pair_among(&strays, &distinct(neighbours.into_iter().map(|(_, id)| id)));
        }
    }

    /// After an edit places shift, but a function may still use just one member of a family.
    fn pair_among(&mut self, olds: &[usize], news: &[FuncId]) {
        let mut members = HashMap::new();
        for &new in news {
            for &family in self.features.families(new) {
                note(&mut members, (family, None), new);
                note(&mut members, (family, Some(self.features.code(new))), new);
            }
        }
        for &old in olds {
            let keys = [Some(self.recorded[old].code), None].into_iter();
            let mut keys =
                keys.flat_map(|code| self.families[old].iter().map(move |&family| (family, code)));
            if let Some(new) = keys.find_map(|key| members.get(&key)?.0) {
                self.pair(old, new);
            }
        }
    }

    fn pair_users(&mut self, old: usize, new: FuncId) {
        for user in std::mem::take(&mut self.recorded_users[old]) {
            let only = self.families[user]
                .iter()
                .find_map(|&family| self.users.get(&(family, new))?.0);
            if let Some(only) = only.filter(|_| self.found[user].is_empty()) {
                self.pair(user, only);
            }
        }
    }

    fn are_related(&self, old: usize, new: FuncId) -> bool {
        self.families[old]
            .iter()
            .any(|family| self.features.families(new).binary_search(family).is_ok())
    }

    /// Nothing tells these apart, so all are taken unless that wastes more than it saves.
    fn take_look_alikes(&mut self, parts: &[Part]) {
        for (mut olds, news) in self.groups(parts, false) {
            olds.retain(|&old| self.found[old].is_empty());
            let (Some(&old), Some(_)) = (olds.first(), news.first()) else {
                continue;
            };
            let spare_each = news.len().saturating_sub(olds.len()) / olds.len();
            let is_cheap =
                (spare_each as u64).saturating_mul(self.recorded[old].size) <= SPARE_BYTES;
            let pairs = if is_cheap {
                olds.len().max(news.len())
            } else {
                olds.len()
            };
            for (&old, &new) in olds.iter().cycle().zip(news.iter().cycle()).take(pairs) {
                self.pair(old, new);
            }
        }
    }

    fn take_nearest_in_size(&mut self) {
        let binary = self.features.binary;
        for (parts, with_taken) in [(&[Part::Code][..], true), (&[], false), (&[], true)] {
            for (olds, news) in self.groups(parts, with_taken) {
                let mut by_size: BTreeSet<_> = news
                    .into_iter()
                    .map(|id| (binary.function(id).size, Some(id)))
                    .collect();
                for old in olds {
                    let size = self.recorded[old].size;
                    let around = [
                        by_size.range(..(size, None)).next_back(),
                        by_size.range((size, None)..).next(),
                    ];
                    let nearest = around
                        .into_iter()
                        .flatten()
                        .min_by_key(|(other, _)| other.abs_diff(size))
                        .copied();
                    if let Some(entry @ (_, Some(new))) =
                        nearest.filter(|_| self.found[old].is_empty())
                    {
                        self.pair(old, new);
                        if !with_taken {
                            by_size.remove(&entry);
                        }
                    }
                }
            }
        }
    }
}
