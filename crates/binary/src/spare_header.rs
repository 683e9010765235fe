//! Makes room for one more segment in a link's table of program headers.
//!
//! BOLT adds a segment. It either moves that table to the end of the file, which GNU `strip` then
//! damages, or gives up the header that keeps the stack from being executable. So the link gets a
//! note that has a header to itself, and that header afterwards takes the place of the stack's.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, SectionFlags, SectionKind, elf};

use crate::added_object;
use crate::outline::with_sections;

type Segment = elf::ProgramHeader64<LE>;

const SECTION: &[u8] = b".note.layoutlab";
/// The lengths of its owner's name and of its contents, its type, and that name.
const NOTE: &[u8] = b"\x0a\0\0\0\0\0\0\0\0\0\0\0layoutlab\0\0\0";

/// The header that can be given up, and the one that is to take its place.
#[derive(Debug)]
pub struct SpareHeader {
    spare: Segment,
    stack: Segment,
}

impl SpareHeader {
    /// An object file to add to the link. It changes nothing else.
    pub fn object() -> Vec<u8> {
        let mut file = added_object::harmless();
        let note = file.add_section(Vec::new(), SECTION.into(), SectionKind::Note);
        *file.section_flags_mut(note) = SectionFlags::Elf {
            sh_type: elf::SHT_NOTE,
            sh_flags: elf::SHF_ALLOC,
        };
        // Linkers give one header to the notes of one alignment, and all others have 4 or 8.
        file.set_section_data(note, NOTE, 2);
        file.write().expect("it has no symbol or relocation")
    }

    /// `None` unless the file was linked with that object, and has both headers.
    pub fn of(path: &Path) -> Option<Self> {
        with_sections(path, |header, sections, data| {
            let (_, note) = sections.section_by_name(LE, SECTION)?;
            let mut segments = header.program_headers(LE, data).ok()?.iter();
            let place = (elf::PT_NOTE, note.sh_addr(LE), note.sh_size(LE));
            let is_spare =
                |it: &&Segment| (it.p_type(LE), it.p_vaddr(LE), it.p_filesz(LE)) == place;
            Some(Self {
                spare: *segments.clone().find(is_spare)?,
                stack: *segments.find(|it| it.p_type(LE) == elf::PT_GNU_STACK)?,
            })
        })
    }

    /// Gives the stack its header again in BOLT's output.
    pub fn spend(&self, rewritten: &Path) -> io::Result<()> {
        let offset = with_sections(rewritten, |header, _, data| {
            let mut segments = header.program_headers(LE, data).ok()?.iter();
            // BOLT takes the stack's only if it has something to add.
            let is_due = |it: &Segment| object::bytes_of(it) == object::bytes_of(&self.spare);
            let place = (segments
                .clone()
                .position(|it| it.p_type(LE) == elf::PT_GNU_STACK))
            .or_else(|| segments.position(is_due))?;
            Some(header.e_phoff(LE) + (place * size_of::<Segment>()) as u64)
        });
        let offset = offset.ok_or_else(|| io::Error::other("BOLT dropped a program header"))?;
        let file = OpenOptions::new().write(true).open(rewritten)?;
        file.write_all_at(object::bytes_of(&self.stack), offset)
    }
}
