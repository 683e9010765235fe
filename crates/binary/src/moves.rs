//! Where each piece of code lies in another link of the same inputs.
//!
//! Names cannot say: two static functions may share one. But lld writes the symbol table in the
//! order of its inputs, whatever order it gives the sections, so the n-th function symbol of one
//! link is the n-th of the other.
//!
//! | symbol | name | first link | second link |
//! |--:|---|--:|--:|
//! | 1 | `helper` of `a.c` | 0x1000 | 0x1040 |
//! | 2 | `helper` of `b.c` | 0x1020 | 0x1000 |
//!
//! Here 0x1025, five bytes into the second `helper`, has moved to 0x1005.
//!
//! Code outside any function moves with the nearest function, label or section start before it.

use address::LinkAddress;

use crate::elf::{Symbol, SymbolKind};
use crate::{Binary, FuncId};

/// Takes the functions and code addresses of one link to those of another. See
/// [`Binary::moves_to`].
#[derive(Clone, Debug)]
pub struct Moves {
    functions: Vec<FuncId>,
    /// By rising `from`. Where two overlap, the later one holds.
    pieces: Vec<Piece>,
}

/// Bytes that stay together.
#[derive(Clone, Copy, Debug)]
struct Piece {
    from: LinkAddress,
    to: LinkAddress,
    length: u64,
}

impl Moves {
    /// The same function in the other link. An empty function has no code of its own, and may
    /// become one with whichever lies beside it there.
    ///
    /// May panic if `id` is not from the first link.
    pub fn function(&self, id: FuncId) -> FuncId {
        self.functions[id.index()]
    }

    /// The same byte of code in the other link. `None` outside the code sections, and for
    /// padding that the other link does not have.
    pub fn address(&self, address: LinkAddress) -> Option<LinkAddress> {
        let after = self.pieces.partition_point(|piece| piece.from <= address);
        let piece = self.pieces[..after].last()?;
        let offset = address - piece.from;
        (offset < piece.length).then(|| piece.to + offset)
    }
}

impl Binary {
    /// Where this file's code lies in `relinked`, which lld made from the same inputs with
    /// another order of sections.
    ///
    /// `None` if the names or sizes of their function symbols do not pair up, as with another
    /// build or with BOLT's output. The code itself is not compared, so the caller must know that
    /// the inputs were the same, and in the same order.
    pub fn moves_to(&self, relinked: &Binary) -> Option<Moves> {
        let functions = self.moved_functions(relinked)?;
        let mut pieces = self.pieces_outside_functions(relinked);
        pieces.extend(self.ids().zip(&functions).map(|(id, moved)| {
            let (old, new) = (self.function(id), relinked.function(*moved));
            let (from, to) = (old.start(), new.start());
            let room = 1 + relinked.room_from(to + 1, new.section);
            Piece {
                from,
                to,
                length: room.min(self.rest_of_section(from, old.section)),
            }
        }));
        // Stable, so that a function prevails over a label or a section that starts with it.
        pieces.sort_by_key(|piece| piece.from);
        Some(Moves { functions, pieces })
    }

    fn moved_functions(&self, relinked: &Binary) -> Option<Vec<FuncId>> {
        let pairs = self.paired_symbols(relinked, |binary, symbol| match symbol.kind {
            SymbolKind::Function => binary.code_section_of(symbol).is_some(),
            SymbolKind::File => true,
            SymbolKind::Data | SymbolKind::ThreadLocal | SymbolKind::Label => false,
        })?;
        let mut moved = vec![None; self.functions().len()];
        for (old, new) in pairs {
            // An empty function at the end of a section starts nothing.
            let Some(id) = self.function_of(old) else {
                continue;
            };
            // An empty function shares the address of whatever follows it, but moves alone.
            if self.function(id).sized && old.size == 0 {
                continue;
            }
            let after = (relinked.starts).partition_point(|&start| start <= new.address);
            let target = FuncId(after.checked_sub(1)? as u32);
            let chosen = moved[id.index()].get_or_insert(target);
            if *chosen != target {
                // Aliases part only if the links folded different functions.
                if old.size > 0 {
                    return None;
                }
                // Neither has a size, so only the code tells which of the two is the empty one.
                let length = self.unpadded_size(id) as usize;
                let (ours, theirs) = (self.masked_code(id), relinked.masked_code(target));
                if theirs.starts_with(&ours[..length]) {
                    *chosen = target;
                }
            }
        }
        moved.into_iter().collect()
    }

    /// The starts of code sections, such as `.plt`, and the labels of hand-written assembly.
    fn pieces_outside_functions(&self, relinked: &Binary) -> Vec<Piece> {
        let piece = |from, old_section, to, new_section| Piece {
            from,
            to,
            length: (relinked.room_from(to, new_section))
                .min(self.rest_of_section(from, old_section)),
        };
        let sections = self.sections.iter().zip(0..).filter(|(old, _)| old.is_code);
        let sections = sections.filter_map(|(old, old_index)| {
            let mut theirs = relinked.sections.iter().zip(0..);
            let (new, new_index) = theirs.find(|(new, _)| new.is_code && new.name == old.name)?;
            let (from, to) = (old.addresses.start, new.addresses.start);
            Some(piece(from, old_index, to, new_index))
        });
        // A linker script may add labels. The functions have moved no less surely for that.
        let labels = self.paired_symbols(relinked, |binary, symbol| {
            symbol.kind == SymbolKind::Label && binary.code_section_of(symbol).is_some()
        });
        let labels = labels.into_iter().flatten().filter_map(|(old, new)| {
            let owner = self.function_at(old.address);
            let is_free = owner.is_none_or(|id| !self.function(id).sized);
            let label = piece(old.address, old.section()?, new.address, new.section()?);
            (is_free && label.length > 0).then_some(label)
        });
        sections.chain(labels).collect()
    }

    /// The `wanted` symbols of both files, side by side. `None` unless all names and sizes agree.
    fn paired_symbols<'a>(
        &'a self,
        other: &'a Binary,
        wanted: impl Fn(&Binary, &Symbol) -> bool,
    ) -> Option<Vec<(&'a Symbol, &'a Symbol)>> {
        let [ours, theirs] = [self, other].map(|binary| {
            let all = binary.symbols.entries.iter();
            all.filter(|symbol| wanted(binary, symbol))
                .collect::<Vec<_>>()
        });
        let agree = |(a, b): (&&Symbol, &&Symbol)| {
            (a.kind, a.size) == (b.kind, b.size) && self.symbol_name(a) == other.symbol_name(b)
        };
        (ours.len() == theirs.len() && ours.iter().zip(&theirs).all(agree))
            .then(|| ours.into_iter().zip(theirs).collect())
    }

    fn code_section_of(&self, symbol: &Symbol) -> Option<usize> {
        let index = symbol.section()?;
        self.sections.get(index)?.is_code.then_some(index)
    }

    fn function_of(&self, symbol: &Symbol) -> Option<FuncId> {
        let id = self.starting_at(symbol.address)?;
        (symbol.section() == Some(self.function(id).section)).then_some(id)
    }

    fn rest_of_section(&self, address: LinkAddress, section: usize) -> u64 {
        let addresses = &self.sections[section].addresses;
        if addresses.contains(&address) {
            addresses.end - address
        } else {
            0
        }
    }

    /// The bytes from `address` until a function starts or the section ends.
    fn room_from(&self, address: LinkAddress, section: usize) -> u64 {
        let next = self.starts.partition_point(|&start| start < address);
        let until_next = self
            .starts
            .get(next)
            .map_or(u64::MAX, |&start| start - address);
        until_next.min(self.rest_of_section(address, section))
    }
}
