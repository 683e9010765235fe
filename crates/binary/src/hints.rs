//! Paging hints: a section of code that tells the kernel, at start-up, how to read the file.
//!
//! The section is linked in with an empty table, since the ranges are known only afterwards. It has
//! no symbol, so the file's functions stay the same as in any other layout.

use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use address::{FileOffset, LinkAddress};
use object::write::Relocation;
use object::{RelocationFlags, SectionFlags, SectionKind, elf};

use crate::anatomy::initialisers;
use crate::x86::POINTER_BYTES;
use crate::x86::hint_code::{CODE, ENTRY_BYTES, MADV_HUGEPAGE, MADV_WILLNEED, POINTER};
use crate::{Anatomy, added_object};

/// How to read a range of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// Starts at a page.
    pub addresses: Range<LinkAddress>,
    /// What the kernel is told.
    pub reading: Reading,
}

/// The advice of a [`Hint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// At once, while the program goes on.
    Early,
    /// In pieces of megabytes, when the program first needs a part.
    InLargePieces,
}

impl Hint {
    /// The output section.
    pub const SECTION: &str = ".layoutlab.hints";
    /// The room in the table.
    pub const MOST: usize = 12;
    /// The size of the section. An empty entry ends the table.
    pub const SECTION_BYTES: usize = CODE.len() + (Self::MOST + 1) * ENTRY_BYTES;

    /// The object file to add to the link. Its code runs as the file's first initialiser.
    pub fn object() -> Vec<u8> {
        let mut file = added_object::harmless();
        let code = file.add_section(Vec::new(), Self::SECTION.into(), SectionKind::Text);
        let mut bytes = CODE.to_vec();
        bytes.resize(Self::SECTION_BYTES, 0);
        file.set_section_data(code, bytes, 16);
        let list = file.add_section(Vec::new(), b".init_array.00000".into(), SectionKind::Data);
        *file.section_flags_mut(list) = SectionFlags::Elf {
            sh_type: elf::SHT_INIT_ARRAY,
            sh_flags: elf::SHF_ALLOC | elf::SHF_WRITE,
        };
        file.set_section_data(list, vec![0; POINTER_BYTES], POINTER_BYTES as u64);
        let pointer = Relocation {
            offset: 0,
            symbol: file.section_symbol(code),
            addend: 0,
            flags: RelocationFlags::Elf { r_type: POINTER },
        };
        (file
            .add_relocation(list, pointer)
            .and_then(|()| file.write()))
        .expect("its one relocation is a plain one")
    }

    /// Fills the table of a file that was linked with that object.
    pub fn write_all(hints: &[Self], path: &Path) -> io::Result<()> {
        assert!(hints.len() <= Self::MOST, "the table has no more room");
        let (table, offset) = table_of(path).ok_or_else(dropped)?;
        let entry = |Self { addresses, reading }: &Self| {
            let distance = addresses.start.0.wrapping_sub(table.0);
            let length = u32::try_from(addresses.end - addresses.start).unwrap_or(u32::MAX);
            let advice = match reading {
                Reading::Early => MADV_WILLNEED,
                Reading::InLargePieces => MADV_HUGEPAGE,
            };
            [
                &distance.to_le_bytes()[..],
                &length.to_le_bytes(),
                &advice.to_le_bytes(),
            ]
            .concat()
        };
        let file = OpenOptions::new().write(true).open(path)?;
        file.write_all_at(&Vec::from_iter(hints.iter().flat_map(entry)), offset.0)
    }

    /// The slot by which the file's start-up calls the section. `None` if it never does.
    pub fn slot(path: &Path) -> Option<LinkAddress> {
        initialisers::slot_of(
            path,
            Anatomy::read(path)?.section(Self::SECTION)?.addresses.start,
        )
    }

    /// Has that slot call the section again. BOLT points it to a copy, whose table is empty.
    pub fn reconnect(path: &Path, slot: LinkAddress) -> io::Result<()> {
        let anatomy = Anatomy::read(path).ok_or_else(dropped)?;
        let start = anatomy
            .section(Self::SECTION)
            .ok_or_else(dropped)?
            .addresses
            .start;
        let file = OpenOptions::new().write(true).open(path)?;
        let places = initialisers::places_of(path, &anatomy, slot);
        places
            .into_iter()
            .try_for_each(|place| file.write_all_at(&start.0.to_le_bytes(), place.0))
    }

    /// Those of a linked file. None if it has no table.
    pub fn read_all(path: &Path) -> Vec<Self> {
        let read = || {
            let ((table, offset), file) = (table_of(path)?, File::open(path).ok()?);
            let mut entries = [[0; ENTRY_BYTES]; Self::MOST];
            file.read_exact_at(entries.as_flattened_mut(), offset.0)
                .ok()?;
            let hint = |entry| {
                let entry = u128::from_le_bytes(entry);
                let start = LinkAddress(table.0.wrapping_add(entry as u64));
                Some(Self {
                    addresses: start..start.saturating_add(u64::from((entry >> 64) as u32)),
                    reading: match (entry >> 96) as u32 {
                        MADV_WILLNEED => Reading::Early,
                        MADV_HUGEPAGE => Reading::InLargePieces,
                        _ => return None,
                    },
                })
            };
            Some(entries.into_iter().map_while(hint).collect())
        };
        read().unwrap_or_default()
    }
}

fn table_of(path: &Path) -> Option<(LinkAddress, FileOffset)> {
    let anatomy = Anatomy::read(path)?;
    let table = anatomy.section(Hint::SECTION)?.addresses.start + CODE.len() as u64;
    Some((table, anatomy.file_offset(table)?))
}

fn dropped() -> io::Error {
    io::Error::other("the section of the hints has gone")
}
