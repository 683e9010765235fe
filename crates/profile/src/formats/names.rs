//! From the names in another tool's file to a binary's functions.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use binary::{Binary, FuncId, Local, Locals, stable_name};

use crate::run::{distinct, summed, summed_calls};
use crate::{Call, Counts, Evidence};

/// Looks names up, and remembers those that the binary lacks.
pub(super) struct Names<'a> {
    pub binary: &'a Binary,
    /// `None` where several functions share the stable name.
    by_stable_name: OnceCell<HashMap<Cow<'a, str>, Option<FuncId>>>,
    locals: OnceCell<Locals>,
    unknown: HashMap<String, usize>,
}

impl<'a> Names<'a> {
    pub(super) fn new(binary: &'a Binary) -> Self {
        Self {
            binary,
            by_stable_name: OnceCell::new(),
            locals: OnceCell::new(),
            unknown: HashMap::new(),
        }
    }

    /// Every function of that name or, failing that, the only one that differs by a hash or suffix.
    pub(super) fn look_up(&self, name: &str) -> &[FuncId] {
        match self.binary.named(name) {
            [] => {
                let index = self
                    .by_stable_name
                    .get_or_init(|| stable_index(self.binary));
                index
                    .get(stable_name(name).as_ref())
                    .map_or(&[], Option::as_slice)
            }
            found => found,
        }
    }

    /// Like [`Self::look_up`], but notes a miss.
    pub(super) fn find(&mut self, name: &str) -> Vec<FuncId> {
        let found = self.look_up(name).to_vec();
        if found.is_empty() {
            self.note_unknown(name);
        }
        found
    }

    /// Like [`Self::find`], but of equally named functions keeps those whose symbol `fits`, if any.
    /// A global symbol is passed as `None`.
    pub(super) fn find_where(
        &mut self,
        name: &str,
        fits: impl Fn(Option<&Local>) -> bool,
    ) -> Vec<FuncId> {
        let mut found = self.find(name);
        if found.len() > 1 {
            let locals = self.locals.get_or_init(|| Locals::of(self.binary));
            let fits = |&id: &FuncId| fits(locals.get(self.binary.function(id), name));
            if found.iter().any(fits) {
                found.retain(fits);
            }
        }
        found
    }

    pub(super) fn note_unknown(&mut self, name: &str) {
        let place = self.unknown.len();
        self.unknown.entry(name.to_owned()).or_insert(place);
    }

    pub(super) fn into_unknown(self) -> Vec<String> {
        let mut unknown: Vec<_> = self.unknown.into_iter().collect();
        unknown.sort_by_key(|&(_, place)| place);
        unknown.into_iter().map(|(name, _)| name).collect()
    }
}

fn stable_index(binary: &Binary) -> HashMap<Cow<'_, str>, Option<FuncId>> {
    let mut index = HashMap::new();
    for id in binary.ids() {
        for name in binary.function(id).names() {
            let only = index.entry(stable_name(name)).or_insert(Some(id));
            only.take_if(|only| *only != id);
        }
    }
    index
}

/// Collects counts whose names may each stand for several functions.
pub(super) struct Tally<'a> {
    binary: &'a Binary,
    references: HashMap<FuncId, Vec<FuncId>>,
    calls: Vec<Call>,
    instructions: Vec<(FuncId, u64)>,
    has_guessed: bool,
}

impl<'a> Tally<'a> {
    pub(super) fn new(binary: &'a Binary) -> Self {
        let (calls, instructions) = (Vec::new(), Vec::new());
        Self {
            binary,
            references: HashMap::new(),
            calls,
            instructions,
            has_guessed: false,
        }
    }

    /// Those pairs of a caller and a callee (both by rising id) that the code bears out.
    pub(super) fn linked(
        &mut self,
        callers: &[FuncId],
        callees: &[FuncId],
    ) -> Vec<(FuncId, FuncId)> {
        let mut pairs = Vec::new();
        for &caller in callers {
            let references = self.references.entry(caller);
            let references = references.or_insert_with(|| distinct(self.binary.references(caller)));
            let reached = references
                .iter()
                .filter(|callee| callees.binary_search(callee).is_ok());
            pairs.extend(reached.map(|&callee| (caller, callee)));
        }
        pairs
    }

    /// Shares the count among the pairs that the code bears out, or else gives it to the first.
    pub(super) fn add_calls(
        &mut self,
        callers: &[FuncId],
        callees: &[FuncId],
        offset: Option<u32>,
        count: u64,
    ) {
        let (Some(&caller), Some(&callee)) = (callers.first(), callees.first()) else {
            return;
        };
        let is_plain = callers.len() == 1 && callees.len() == 1;
        let mut pairs = if is_plain {
            vec![(caller, callee)]
        } else {
            self.linked(callers, callees)
        };
        self.has_guessed |= pairs.len() != 1;
        if pairs.is_empty() {
            pairs.push((caller, callee));
        }
        let shares = shares(&pairs, count);
        self.calls
            .extend(shares.map(|((caller, callee), count)| Call {
                caller,
                callee,
                offset,
                count,
            }));
    }

    pub(super) fn add_instructions(&mut self, functions: &[FuncId], count: u64) {
        self.has_guessed |= functions.len() > 1;
        self.instructions
            .extend(shares(functions, count).filter(|&(_, count)| count > 0));
    }

    /// `evidence` is what the file offers. A count that had to be shared out lowers it.
    pub(super) fn finish(self, evidence: Evidence) -> Counts {
        Counts {
            evidence: if self.has_guessed {
                Evidence::Inferred
            } else {
                evidence
            },
            calls: summed_calls(self.calls),
            instructions: summed(self.instructions),
        }
    }
}

/// Nearly equal parts that add up to `count`. Only the first may be zero.
fn shares<T: Copy>(takers: &[T], count: u64) -> impl Iterator<Item = (T, u64)> {
    let parts = takers.len() as u64;
    let takers = takers.iter().zip(0..count.max(1));
    takers.map(move |(&taker, place)| (taker, count / parts + u64::from(place < count % parts)))
}
