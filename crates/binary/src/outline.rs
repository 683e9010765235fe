//! What a linked file shows to the loader, to other files and to a debugger, stripped or not.
//!
//! None of this depends on where its functions lie, so two layouts of one link must agree in it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, ReadCache, elf};

type Header = elf::FileHeader64<LE>;
type Data<'a> = &'a ReadCache<File>;
type Sections<'a> = SectionTable<'a, Header, Data<'a>>;

/// `DF_1_PIE`.
const PIE_FLAG: u64 = 0x0800_0000;

/// The facts, by subject.
#[derive(Debug, PartialEq, Eq)]
pub struct Outline(Vec<(&'static str, BTreeSet<Vec<u8>>)>);

impl Outline {
    /// One of the subjects.
    pub const RUN_PATHS: &str = "run paths";

    /// `None` unless the file is linked ELF with its section headers. Reads only what it needs.
    pub fn read(path: &Path) -> Option<Self> {
        with_sections(path, |header, sections, data| {
            let named = |prefixes: &[&str]| {
                let names = sections
                    .iter()
                    .filter_map(|it| sections.section_name(LE, it).ok());
                let is_wanted =
                    |name: &&[u8]| prefixes.iter().any(|it| name.starts_with(it.as_bytes()));
                names.filter(is_wanted).map(<[u8]>::to_vec).collect()
            };
            let contents = |name: &str| {
                let section = sections.section_by_name(LE, name.as_bytes());
                section.and_then(|(_, it)| Some(it.data(LE, data).ok()?.to_vec()))
            };
            let strings = |tags: &[_]| dynamic_strings(sections, data, tags);
            let [exports, imports] = dynamic_symbols(sections, data)?;
            let mut hardening = hardening(header, sections, data)?;
            let [protections, other_properties] = properties(sections, data)?;
            hardening.extend(protections);
            Some(Self(vec![
                ("exports", exports),
                ("imports", imports),
                ("needed libraries", strings(&[elf::DT_NEEDED])?),
                ("soname", strings(&[elf::DT_SONAME])?),
                (Self::RUN_PATHS, strings(&[elf::DT_RPATH, elf::DT_RUNPATH])?),
                ("interpreter", contents(".interp").into_iter().collect()),
                ("hardening", hardening),
                ("notes on the CPU that it needs", other_properties),
                ("symbol table", named(&[".symtab"])),
                (
                    "debug information",
                    named(&[".debug_info", ".debug_line", ".gnu_debug"]),
                ),
            ]))
        })
    }

    /// The subjects in which the two differ, such as `run paths`.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let pairs = self.0.iter().zip(&other.0);
        let unlike = pairs.filter(|(ours, theirs)| ours != theirs);
        unlike.map(|((subject, _), _)| *subject).collect()
    }

    /// Whether a linked file has any section of DWARF.
    pub fn has_debug_sections(path: &Path) -> bool {
        let has_one = |_: &Header, sections: &Sections, _: Data| {
            let mut names = sections
                .iter()
                .filter_map(|it| sections.section_name(LE, it).ok());
            Some(names.any(|name| name.starts_with(b".debug") || name.starts_with(b".zdebug")))
        };
        with_sections(path, has_one).unwrap_or(false)
    }

    /// Whether a linked file is a shared library, and no program. A static PIE lacks an interpreter too.
    pub fn is_library(path: &Path) -> bool {
        let is_one = with_sections(path, |header, sections, data| {
            let (entries, _) = sections.dynamic(LE, data).ok()??;
            let marks_pie = |it: &elf::Dyn64<LE>| {
                it.d_tag(LE) == elf::DT_FLAGS_1 && it.d_val(LE) & PIE_FLAG != 0
            };
            let has_interpreter = sections.section_by_name(LE, b".interp").is_some();
            Some(
                header.e_type(LE) == elf::ET_DYN
                    && !has_interpreter
                    && !entries.iter().any(marks_pie),
            )
        });
        is_one == Some(true)
    }

    /// As `-gz` makes them.
    pub fn has_compressed_sections(path: &Path) -> bool {
        let is_compressed =
            |it: &elf::SectionHeader64<LE>| it.sh_flags(LE).contains(elf::SHF_COMPRESSED);
        with_sections(path, |_, sections, _| {
            sections.iter().any(is_compressed).then_some(())
        })
        .is_some()
    }

    /// Whether a linked file has a section of this name.
    pub fn has_section(path: &Path, name: &str) -> bool {
        with_sections(path, |_, sections, _| {
            sections.section_by_name(LE, name.as_bytes()).map(drop)
        })
        .is_some()
    }

    /// Lends the bytes of a linked file's `.text`, which stripping and `patchelf` leave alone.
    pub fn with_code<T>(path: &Path, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
        with_sections(path, |_, sections, data| {
            let (_, text) = sections.section_by_name(LE, b".text")?;
            Some(take(text.data(LE, data).ok()?))
        })
    }
}

pub(crate) fn with_sections<T>(
    path: &Path,
    read: impl for<'a> FnOnce(&'a Header, &Sections<'a>, Data<'a>) -> Option<T>,
) -> Option<T> {
    // Opening a pipe would block.
    let data = &ReadCache::new(path.is_file().then(|| File::open(path))?.ok()?);
    let header = Header::parse(data).ok()?;
    matches!(header.e_type(LE), elf::ET_EXEC | elf::ET_DYN).then_some(())?;
    read(header, &header.sections(LE, data).ok()?, data)
}

/// The defined ones and the others, each as `NAME@VERSION`.
fn dynamic_symbols<'a>(sections: &Sections<'a>, data: Data<'a>) -> Option<[BTreeSet<Vec<u8>>; 2]> {
    let symbols = sections.symbols(LE, data, elf::SHT_DYNSYM).ok()?;
    let versions = sections.versions(LE, data).ok()?.unwrap_or_default();
    let mut sets = [BTreeSet::new(), BTreeSet::new()];
    for (index, symbol) in symbols.enumerate().filter(|(_, it)| !it.is_local()) {
        let version = versions
            .version(versions.version_index(LE, index).index())
            .ok()?;
        let name = symbols.symbol_name(LE, symbol).ok()?;
        let version = version.map_or(&[][..], |version| version.name());
        sets[usize::from(symbol.is_undefined(LE))].insert([name, b"@", version].concat());
    }
    Some(sets)
}

fn dynamic_strings<'a>(
    sections: &Sections<'a>,
    data: Data<'a>,
    tags: &[elf::DynamicTag],
) -> Option<BTreeSet<Vec<u8>>> {
    let Some((entries, strings)) = sections.dynamic(LE, data).ok()? else {
        return Some(BTreeSet::new());
    };
    let strings = sections.strings(LE, data, strings).ok()?;
    let wanted = entries
        .iter()
        .filter(|entry| tags.contains(&entry.d_tag(LE)));
    let with_tag = |entry: &elf::Dyn64<LE>| {
        let tag = format!("{:?} ", entry.d_tag(LE));
        Some([tag.as_bytes(), entry.string(LE, strings).ok()?].concat())
    };
    wanted.map(with_tag).collect()
}

/// Of `.note.gnu.property`: the marks for control-flow protection, and all the others.
fn properties<'a>(sections: &Sections<'a>, data: Data<'a>) -> Option<[BTreeSet<Vec<u8>>; 2]> {
    let mut sets = [BTreeSet::new(), BTreeSet::new()];
    let Some((_, section)) = sections.section_by_name(LE, b".note.gnu.property") else {
        return Some(sets);
    };
    for note in section.notes(LE, data).ok()?.into_iter().flatten() {
        for property in note.ok()?.gnu_properties(LE).into_iter().flatten() {
            let property = property.ok()?;
            let kind = property.pr_type();
            sets[usize::from(kind != elf::GNU_PROPERTY_X86_FEATURE_1_AND)]
                .insert([format!("{kind:?} ").as_bytes(), property.pr_data()].concat());
        }
    }
    Some(sets)
}

/// Position independence, RELRO, the stack's permissions, and flags such as that for binding now.
fn hardening<'a>(
    header: &Header,
    sections: &Sections<'a>,
    data: Data<'a>,
) -> Option<BTreeSet<Vec<u8>>> {
    let mut facts = vec![format!("{:?}", header.e_type(LE))];
    for segment in header.program_headers(LE, data).ok()? {
        if matches!(segment.p_type(LE), elf::PT_GNU_RELRO | elf::PT_GNU_STACK) {
            facts.push(format!(
                "{:?} {:?}",
                segment.p_type(LE),
                segment.p_flags(LE)
            ));
        }
    }
    let dynamic = sections.dynamic(LE, data).ok()?;
    for entry in dynamic.map_or(&[][..], |(entries, _)| entries) {
        if matches!(entry.d_tag(LE), elf::DT_FLAGS | elf::DT_FLAGS_1) {
            facts.push(format!("{:?} {}", entry.d_tag(LE), entry.d_val(LE)));
        }
    }
    Some(facts.into_iter().map(String::into_bytes).collect())
}
