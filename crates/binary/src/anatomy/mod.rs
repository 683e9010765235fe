//! How a linked file lies in memory, and what the loader must do for it. It may be stripped.
//!
//! `landmarks` finds its functions, `initialisers` those that run first, and `glibc` is the version that it needs.

mod glibc;
pub(crate) mod initialisers;
mod landmarks;

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use address::{FileOffset, LinkAddress};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, Object, ReadCache, elf, pod};

use crate::x86;
pub use glibc::Glibc;
pub use landmarks::Landmarks;

type Elf<'a> = ElfFile64<'a, LE, &'a ReadCache<File>>;

/// What the headers say. A file without section headers has only its segments.
#[derive(Debug)]
pub struct Anatomy {
    /// The loaded ones, by rising address. There is at least one.
    pub segments: Vec<Segment>,
    /// Those that take room in memory, by rising address.
    pub sections: Vec<LoadedSection>,
    /// Where it starts, if it is run.
    pub entry: LinkAddress,
    /// Whether the loader may put it anywhere.
    pub is_movable: bool,
    /// Whether it names a loader, as a dynamic executable does.
    pub has_interpreter: bool,
    /// The newest version of glibc that it asks for, if it asks for any.
    pub glibc: Option<Glibc>,
    /// The slots that the loader fills with an address in this file, unless they are packed.
    pub relative_relocations: u64,
    /// The slots for which it looks a name up at once.
    pub named_relocations: u64,
    /// Whether the relative ones are packed.
    pub is_packed: bool,
}

/// One mapping of the file.
#[derive(Clone, Debug)]
pub struct Segment {
    /// All of it, with the part that is only zeros.
    pub addresses: Range<LinkAddress>,
    /// The part that comes from the file.
    pub offsets: Range<FileOffset>,
    /// The boundary that the loader keeps when it moves the file.
    pub alignment: u64,
    /// Whether it may be executed.
    pub is_code: bool,
}

/// An output section.
#[derive(Clone, Debug)]
pub struct LoadedSection {
    /// Such as `.text`.
    pub name: String,
    /// Never empty.
    pub addresses: Range<LinkAddress>,
    /// Whether it holds instructions.
    pub is_code: bool,
}

impl Anatomy {
    /// The size of one relocation that is not packed.
    pub const RELOCATION_BYTES: u64 = size_of::<elf::Rela64<LE>>() as u64;

    /// `None` unless the file is a linked one for x86-64.
    pub fn read(path: &Path) -> Option<Self> {
        with_elf(path, |file| {
            let headers = file.elf_program_headers();
            let loaded = headers.iter().filter(|it| it.p_type(LE) == elf::PT_LOAD);
            let segments: Vec<_> = loaded.map(Segment::of).collect::<Option<_>>()?;
            let (relative_relocations, named_relocations) = count_relocations(file);
            (!segments.is_empty()).then(|| Self {
                segments,
                sections: loaded_sections(file),
                entry: LinkAddress(file.entry()),
                is_movable: file.elf_header().e_type(LE) == elf::ET_DYN,
                has_interpreter: headers.iter().any(|it| it.p_type(LE) == elf::PT_INTERP),
                glibc: Glibc::needed_by(file),
                relative_relocations,
                named_relocations,
                is_packed: file.section_by_name(".relr.dyn").is_some(),
            })
        })
    }

    /// From its first segment through its last.
    pub fn addresses(&self) -> Range<LinkAddress> {
        let last = &self.segments[self.segments.len() - 1];
        self.segments[0].addresses.start..last.addresses.end
    }

    /// The segment that holds an address.
    pub fn segment_at(&self, address: LinkAddress) -> Option<&Segment> {
        (self.segments.iter()).find(|it| it.addresses.contains(&address))
    }

    /// `None` for an address whose contents are not in the file.
    pub fn file_offset(&self, address: LinkAddress) -> Option<FileOffset> {
        let segment = self.segment_at(address)?;
        let offset = segment.offsets.start + (address - segment.addresses.start);
        segment.offsets.contains(&offset).then_some(offset)
    }

    /// Whether the kernel would map a large piece here whole, so that all of it is resident. It does
    /// if the piece's place in memory is in step with its place in the file. It keeps a library's
    /// first segment in step, and moves an executable by any multiple of its alignment.
    pub fn gets_huge_pages(&self, address: LinkAddress) -> bool {
        let in_page = |it: &Segment| it.shift() % x86::HUGE_PAGE_BYTES;
        let (first, own) = (&self.segments[0], self.segment_at(address).map(in_page));
        match (self.is_movable, self.has_interpreter) {
            (true, false) => own == Some(in_page(first)),
            (true, true) if first.alignment < x86::HUGE_PAGE_BYTES => false,
            _ => own == Some(0),
        }
    }

    /// The first of this name.
    pub fn section(&self, name: &str) -> Option<&LoadedSection> {
        self.sections.iter().find(|it| it.name == name)
    }
}

impl Segment {
    /// How far its addresses lie beyond its offsets. It may wrap.
    pub fn shift(&self) -> u64 {
        self.addresses.start.0.wrapping_sub(self.offsets.start.0)
    }

    fn of(header: &elf::ProgramHeader64<LE>) -> Option<Self> {
        let (address, offset) = (header.p_vaddr(LE), header.p_offset(LE));
        Some(Self {
            addresses: LinkAddress(address)..LinkAddress(address.checked_add(header.p_memsz(LE))?),
            offsets: FileOffset(offset)..FileOffset(offset.checked_add(header.p_filesz(LE))?),
            alignment: header.p_align(LE),
            is_code: header.p_flags(LE).contains(elf::PF_X),
        })
    }
}

fn with_elf<T>(path: &Path, read: impl FnOnce(&Elf) -> Option<T>) -> Option<T> {
    // Opening a pipe would block.
    let data = ReadCache::new(path.is_file().then(|| File::open(path))?.ok()?);
    let file = Elf::parse(&data).ok()?;
    let header = file.elf_header();
    let is_linked = matches!(header.e_type(LE), elf::ET_EXEC | elf::ET_DYN);
    (is_linked && header.e_machine(LE) == x86::MACHINE).then(|| read(&file))?
}

fn loaded_sections(file: &Elf) -> Vec<LoadedSection> {
    let table = file.elf_section_table();
    let loaded = |header: &elf::SectionHeader64<LE>| {
        let (flags, start) = (header.sh_flags(LE), header.sh_addr(LE));
        // `.tbss` has addresses, but they belong to the sections after it.
        let is_template = flags.contains(elf::SHF_TLS) && header.sh_type(LE) == elf::SHT_NOBITS;
        (flags.contains(elf::SHF_ALLOC) && header.sh_size(LE) > 0 && !is_template).then_some(())?;
        Some(LoadedSection {
            name: String::from_utf8_lossy(table.section_name(LE, header).ok()?).into(),
            addresses: LinkAddress(start)..LinkAddress(start.checked_add(header.sh_size(LE))?),
            is_code: flags.contains(elf::SHF_EXECINSTR),
        })
    };
    let mut sections = Vec::from_iter(table.iter().filter_map(loaded));
    sections.sort_by_key(|it| it.addresses.start);
    sections
}

fn contents<'a>(file: &Elf<'a>, name: &str) -> Option<(LinkAddress, &'a [u8])> {
    let table = file.elf_section_table();
    let (_, header) = table.section_by_name(LE, name.as_bytes())?;
    Some((
        LinkAddress(header.sh_addr(LE)),
        header.data(LE, file.data()).ok()?,
    ))
}

fn relocations<'a>(file: &Elf<'a>, name: &str) -> &'a [elf::Rela64<LE>] {
    let table = contents(file, name).and_then(|(_, it)| pod::slice_from_all_bytes(it).ok());
    table.unwrap_or_default()
}

/// The relative ones, and those with a name.
fn count_relocations(file: &Elf) -> (u64, u64) {
    let all = relocations(file, ".rela.dyn");
    let relative = all.iter().filter(|it| x86::is_relative(it)).count();
    let named = all.iter().filter(|it| it.r_sym(LE, false) != 0).count();
    (relative as u64, named as u64)
}
