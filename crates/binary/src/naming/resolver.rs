//! From any tool's name for a function to the function, and back.
//!
//! A tool that read this very file writes its symbols. A compiler's profile has the names of the
//! source, from before LTO and the sanitizers. So each look-up tries the exact symbol, and then
//! ever looser forms of it, up to the first that finds something.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::decorations::{self, c_identifier, plt_target, undecorated, unversioned};
use super::locals::{Local, Locals};
use super::stable_name::stable_name;
use crate::{Binary, FuncId};

const LARGEST_STUB_BYTES: u64 = 32;

/// Each list is by rising address.
type Index<'a> = HashMap<Cow<'a, str>, Vec<FuncId>>;

/// Looks up the names of one binary. Its tables are built when they are first needed.
pub struct Resolver<'a> {
    binary: &'a Binary,
    locals: OnceLock<Locals>,
    /// Only of the names that have decorations.
    by_undecorated: OnceLock<Index<'a>>,
    by_stable_name: OnceLock<Index<'a>>,
}

impl<'a> Resolver<'a> {
    /// Does no work yet.
    pub fn new(binary: &'a Binary) -> Self {
        Self {
            binary,
            locals: OnceLock::new(),
            by_undecorated: OnceLock::new(),
            by_stable_name: OnceLock::new(),
        }
    }

    /// The functions that a symbol of this build or a like one stands for, by rising address.
    pub fn symbol(&self, name: &str) -> Vec<FuncId> {
        match (self.binary.named(name), plt_target(name)) {
            ([], Some(target)) => self.exported(target),
            ([], None) => self.in_source(name, None),
            (exact, _) => exact.to_vec(),
        }
    }

    /// The functions that a linker moves when it is given this name.
    pub fn for_linker(&self, name: &str) -> Vec<FuncId> {
        let has_version = |&id: &FuncId| {
            let mut names = self.binary.function(id).names();
            names.any(|own| own != name && unversioned(own) == name)
        };
        match self.binary.named(name) {
            [] => self
                .decorated(name)
                .iter()
                .copied()
                .filter(has_version)
                .collect(),
            exact => exact.to_vec(),
        }
    }

    /// The bodies of the function that a compiler called `name`. For a static, `file` is its source.
    pub fn in_source(&self, name: &str, file: Option<&str>) -> Vec<FuncId> {
        let bare = undecorated(name);
        let mut found = [self.binary.named(bare), self.decorated(bare)].concat();
        if found.is_empty() {
            found = self.renamed(bare);
        }
        found.sort_unstable();
        found.dedup();
        prefer(&mut found, |id| !self.is_stub(id));
        match file.and_then(|path| path.rsplit('/').next()) {
            Some(file) => {
                prefer(&mut found, |id| self.has_local(id, |it| &*it.file == file));
                prefer(&mut found, |id| self.has_local(id, |_| true));
            }
            None => {
                prefer(&mut found, |id| self.binary.named(name).contains(&id));
                prefer(&mut found, |id| self.is_global(id, bare));
            }
        }
        found
    }

    /// For BOLT's `name`, `name/N` and `name/file/N`.
    pub fn bolt_symbol(&self, name: &str) -> Vec<FuncId> {
        let numbered = Self::split_bolt_name(name).filter(|_| self.binary.named(name).is_empty());
        let Some((name, file, number)) = numbered else {
            let mut found = self.symbol(name);
            prefer(&mut found, |id| self.is_global(id, name));
            return found;
        };
        let file_name = file.and_then(|path| path.rsplit('/').next());
        let fits = |local: &Local| match file_name {
            Some(file) => &*local.file == file && local.number_in_file == number,
            None => local.number == number,
        };
        let is_meant = |&id: &FuncId| {
            let locals = self.locals().all(self.binary.function(id), name);
            locals.iter().any(fits)
        };
        match self.binary.named(name).iter().copied().find(is_meant) {
            Some(id) => vec![id],
            None if file.is_some() => self.in_source(name, file),
            None => self.symbol(name),
        }
    }

    /// The symbol, the file and the number of `symbol/N` or `symbol/file/N`.
    pub fn split_bolt_name(name: &str) -> Option<(&str, Option<&str>, u32)> {
        let (rest, number) = name.rsplit_once('/')?;
        let (symbol, file) = rest.split_once('/').unzip();
        Some((symbol.unwrap_or(rest), file, number.parse().ok()?))
    }

    /// What BOLT's order file must call this symbol of the function. A bare name there means the
    /// global symbol if there is one, and otherwise all the local ones.
    pub fn bolt_name(&self, id: FuncId, name: &str) -> String {
        match self.locals().get(self.binary.function(id), name) {
            Some(local) if !local.is_alone => format!("{name}/{}", local.number),
            _ => name.to_owned(),
        }
    }

    /// Whether some function's name differs from this one only in what a rebuild may change.
    pub fn has_relative(&self, name: &str) -> bool {
        !self.in_source(name, None).is_empty() || !self.family(name).is_empty()
    }

    /// Whether it only leads to another function, or describes one.
    pub fn is_stub(&self, id: FuncId) -> bool {
        let function = self.binary.function(id);
        let mut bodies = function.names().flat_map(decorations::bodies_behind);
        function.size <= LARGEST_STUB_BYTES
            && bodies.any(|body| self.binary.named(&body).iter().any(|&other| other != id))
    }

    /// The functions that a call through the PLT can reach in this same image.
    fn exported(&self, name: &str) -> Vec<FuncId> {
        let mut found = self.for_linker(name);
        found.retain(|&id| self.is_global(id, name));
        found
    }

    /// By another spelling, or else the only function that differs by a hash or a clone suffix.
    fn renamed(&self, name: &str) -> Vec<FuncId> {
        let other = decorations::other_structor(name);
        let other = other.as_deref().or(c_identifier(name));
        let spelt = other.map(|other| [self.binary.named(other), self.decorated(other)].concat());
        match (self.family(name), spelt) {
            (&[only], _) => vec![only],
            (_, spelt) => spelt.unwrap_or_default(),
        }
    }

    fn decorated(&self, bare: &str) -> &[FuncId] {
        let keys = |name: &'a str| {
            let bare = Some(undecorated(name)).filter(|&bare| bare != name);
            bare.into_iter()
                .chain(c_identifier(name))
                .map(Cow::Borrowed)
        };
        let index = self.by_undecorated.get_or_init(|| self.index(keys));
        index.get(bare).map_or(&[], Vec::as_slice)
    }

    fn family(&self, name: &str) -> &[FuncId] {
        let index = (self.by_stable_name).get_or_init(|| self.index(|name| [stable_name(name)]));
        index.get(&*stable_name(name)).map_or(&[], Vec::as_slice)
    }

    fn index<K: IntoIterator<Item = Cow<'a, str>>>(
        &self,
        keys: impl Fn(&'a str) -> K,
    ) -> Index<'a> {
        let mut index = Index::new();
        for id in self.binary.ids() {
            for key in self.binary.function(id).names().flat_map(&keys) {
                let functions = index.entry(key).or_default();
                functions.extend(Some(id).filter(|id| functions.last() != Some(id)));
            }
        }
        index
    }

    fn locals(&self) -> &Locals {
        self.locals.get_or_init(|| Locals::of(self.binary))
    }

    fn has_local(&self, id: FuncId, fits: impl Fn(&Local) -> bool) -> bool {
        let function = self.binary.function(id);
        (function
            .names()
            .flat_map(|name| self.locals().all(function, name)))
        .any(fits)
    }

    fn is_global(&self, id: FuncId, name: &str) -> bool {
        let function = self.binary.function(id);
        let mut spellings = function.names().filter(|own| unversioned(own) == name);
        spellings.any(|own| self.locals().get(function, own).is_none())
    }
}

/// Of several, keeps those that fit, if any does.
fn prefer(found: &mut Vec<FuncId>, fits: impl Fn(FuncId) -> bool) {
    if found.len() > 1 && found.iter().any(|&id| fits(id)) {
        found.retain(|&id| fits(id));
    }
}
