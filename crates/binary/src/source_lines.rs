//! Which line of which function an instruction comes from, and what that was inlined into.
//!
//! DWARF has a table of lines by address, and a tree of *scopes*: functions, and inside them the
//! inlined copies of others. The innermost scope at an address owns the table's line. Each scope
//! around it gets the line of the call that was inlined.

use std::ops::Range;

use gimli::{AttributeValue, EndianSlice, LittleEndian, UnitOffset, constants};
use rustc_hash::FxHashMap;

use crate::{Binary, Error};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Unit<'a> = gimli::Unit<Bytes<'a>>;
type Entry<'a, 'b> = gimli::DebuggingInformationEntry<'b, 'b, Bytes<'a>>;

/// `DW_AT_GNU_discriminator`, of an inlined call.
const DISCRIMINATOR: gimli::DwAt = gimli::DwAt(0x2136);
/// From an inlined copy to its function and on to its declaration, and then some.
const MOST_REFERENCES: usize = 8;
/// Deeper copies are taken for the code of the one around them.
const MOST_DEPTH: usize = 1000;

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceFrame<'a> {
    /// The function's symbol, as the compiler first named it.
    pub function: &'a str,
    /// The line on which that function begins.
    pub first_line: u32,
    /// 0 for code of no line.
    pub line: u32,
    /// Tells apart the blocks of one line.
    pub discriminator: u32,
}

/// The debug information of one binary.
#[derive(Debug, Default)]
pub struct SourceLines {
    /// The address, line and discriminator at each change, by rising address.
    rows: Vec<(u64, u32, u32)>,
    /// The name and the first line of each.
    functions: Vec<(String, u32)>,
    scopes: Vec<Scope>,
    /// For each depth, the extents of its scopes by rising address.
    extents: Vec<Vec<(Range<u64>, usize)>>,
}

#[derive(Debug)]
struct Scope {
    function: usize,
    parent: Option<usize>,
    /// The line and discriminator of the call, if it was inlined.
    call: (u32, u32),
}

struct Reader<'a> {
    binary: &'a Binary,
    dwarf: gimli::Dwarf<Bytes<'a>>,
    units: Vec<Unit<'a>>,
}

impl Binary {
    /// Reads the line tables. It is an error if no function has one that says where it begins.
    #[doc(hidden)]
    pub fn source_lines(&self) -> Result<SourceLines, Error> {
        let path = || self.path().to_owned();
        let lines = Reader::open(self).and_then(|reader| reader.read());
        let lines = lines.map_err(|cause| Error::DebugInfo {
            path: path(),
            cause: cause.to_string(),
        })?;
        let is_usable = !lines.rows.is_empty() && !lines.scopes.is_empty();
        (is_usable.then_some(lines)).ok_or_else(|| Error::NoLineTables { path: path() })
    }

    /// For each unit of compilation, the names that the numbers in its line table stand for.
    #[doc(hidden)]
    pub fn source_files<'a>(&'a self) -> Vec<Vec<String>> {
        let Ok(Reader { dwarf, units, .. }) = Reader::open(self) else {
            return Vec::new();
        };
        let names = |unit: &Unit<'a>| {
            let files = unit
                .line_program
                .iter()
                .flat_map(|it| it.header().file_names());
            let names = files.filter_map(|file| dwarf.attr_string(unit, file.path_name()).ok());
            names.map(|it| it.to_string_lossy().into_owned()).collect()
        };
        units.iter().map(names).collect()
    }

    /// Whether `-gsplit-dwarf` has left some of its debug information in other files.
    #[doc(hidden)]
    pub fn has_split_debug_info(&self) -> bool {
        Reader::open(self).is_ok_and(|reader| reader.units.iter().any(|unit| unit.dwo_id.is_some()))
    }
}

impl SourceLines {
    /// The outermost function first. Empty where nothing is known.
    pub fn frames(&self, address: u64) -> Vec<SourceFrame<'_>> {
        let (mut frames, mut outer) = (Vec::<SourceFrame>::new(), None);
        for extents in &self.extents {
            // Functions that the linker folded have the same extents.
            let before = &extents[..extents.partition_point(|it| it.0.start <= address)];
            let mut covering = before.iter().rev().take_while(|it| it.0.contains(&address));
            let Some(&(_, at)) = covering.find(|it| self.scopes[it.1].parent == outer) else {
                break;
            };
            let (scope, caller) = (&self.scopes[at], frames.last_mut());
            if let Some(caller) = caller {
                (caller.line, caller.discriminator) = scope.call;
            }
            let (function, first_line) = &self.functions[scope.function];
            frames.push(SourceFrame {
                function,
                first_line: *first_line,
                line: 0,
                discriminator: 0,
            });
            outer = Some(at);
        }
        let row = self.rows[..self.rows.partition_point(|row| row.0 <= address)].last();
        if let Some((frame, &(_, line, discriminator))) = frames.last_mut().zip(row) {
            (frame.line, frame.discriminator) = (line, discriminator);
        }
        frames
    }
}

impl<'a> Reader<'a> {
    fn open(binary: &'a Binary) -> gimli::Result<Self> {
        let dwarf = gimli::Dwarf::load(|id| {
            let bytes = binary.section_bytes(id.name()).unwrap_or_default();
            gimli::Result::Ok(Bytes::new(bytes, LittleEndian))
        })?;
        let (mut headers, mut units) = (dwarf.units(), Vec::new());
        while let Some(header) = headers.next()? {
            units.push(dwarf.unit(header)?);
        }
        Ok(Self {
            binary,
            dwarf,
            units,
        })
    }

    fn read(&self) -> gimli::Result<SourceLines> {
        let mut lines = SourceLines::default();
        for (index, unit) in self.units.iter().enumerate() {
            self.read_rows(unit, &mut lines.rows)?;
            self.read_scopes(index, &mut lines)?;
        }
        // Of the rows at one address, the last holds.
        lines.rows.sort_by_key(|row| row.0);
        for extents in &mut lines.extents {
            extents.sort_by_key(|(addresses, _)| addresses.start);
        }
        Ok(lines)
    }

    fn read_rows(&self, unit: &Unit<'a>, all: &mut Vec<(u64, u32, u32)>) -> gimli::Result<()> {
        let Some(program) = unit.line_program.clone() else {
            return Ok(());
        };
        let (mut rows, mut is_linked) = (program.rows(), None);
        while let Some((_, row)) = rows.next_row()? {
            if row.end_sequence() {
                is_linked = None;
            } else if *is_linked.get_or_insert_with(|| self.is_linked(row.address())) {
                let line = row.line().map_or(0, |line| line.get() as u32);
                all.push((row.address(), line, row.discriminator() as u32));
            }
        }
        Ok(())
    }

    /// What the linker dropped keeps its debug information, at an address such as 0.
    fn is_linked(&self, address: u64) -> bool {
        self.binary.containing(address).is_some()
    }

    fn read_scopes(&self, index: usize, lines: &mut SourceLines) -> gimli::Result<()> {
        let unit = &self.units[index];
        let (mut entries, mut level) = (unit.entries(), 0);
        // Each open scope with its level in the tree, and its depth. `None` if it has no code here.
        let mut open: Vec<(isize, Option<(usize, usize)>)> = Vec::new();
        let mut known = FxHashMap::default();
        while let Some((step, entry)) = entries.next_dfs()? {
            level += step;
            while open.pop_if(|scope| scope.0 >= level).is_some() {}
            let (parent, depth) = match (entry.tag(), open.last()) {
                (constants::DW_TAG_subprogram, _) => (None, 0),
                (constants::DW_TAG_inlined_subroutine, Some(&(_, Some((parent, depth)))))
                    if depth < MOST_DEPTH =>
                {
                    (Some(parent), depth + 1)
                }
                _ => continue,
            };
            let (mut ranges, mut extents) = (self.dwarf.die_ranges(unit, entry)?, Vec::new());
            while let Some(range) = ranges.next()? {
                if range.begin < range.end && self.is_linked(range.begin) {
                    extents.push((range.begin..range.end, lines.scopes.len()));
                }
            }
            open.push((level, None));
            if extents.is_empty() {
                continue;
            }
            let origin = self.follow(index, entry, constants::DW_AT_abstract_origin)?;
            let origin = origin.unwrap_or((index, entry.offset()));
            let function = match known.get(&origin) {
                Some(&function) => function,
                None => self.describe(origin)?.map(|function| {
                    lines.functions.push(function);
                    lines.functions.len() - 1
                }),
            };
            known.insert(origin, function);
            let Some(function) = function else { continue };
            let call = (
                number(entry, constants::DW_AT_call_line)?.unwrap_or(0),
                number(entry, DISCRIMINATOR)?.unwrap_or(0),
            );
            open.pop();
            open.push((level, Some((lines.scopes.len(), depth))));
            lines.scopes.push(Scope {
                function,
                parent,
                call,
            });
            lines
                .extents
                .resize(lines.extents.len().max(depth + 1), Vec::new());
            lines.extents[depth].extend(extents);
        }
        Ok(())
    }

    /// The name and the first line. Line tables alone lack the latter, and so describe nothing.
    fn describe(&self, mut at: (usize, UnitOffset)) -> gimli::Result<Option<(String, u32)>> {
        let (mut symbol, mut name, mut line, mut is_artificial) = (None, None, None, false);
        for _ in 0..MOST_REFERENCES {
            let unit = &self.units[at.0];
            let entry = unit.entry(at.1)?;
            let text = |attribute| {
                let value = entry.attr_value(attribute)?;
                value.map(|it| self.dwarf.attr_string(unit, it)).transpose()
            };
            symbol = symbol.or(text(constants::DW_AT_linkage_name)?);
            name = name.or(text(constants::DW_AT_name)?);
            line = line.or(number(&entry, constants::DW_AT_decl_line)?);
            is_artificial |= entry.attr_value(constants::DW_AT_artificial)?.is_some();
            let origin = self.follow(at.0, &entry, constants::DW_AT_abstract_origin)?;
            match origin.or(self.follow(at.0, &entry, constants::DW_AT_specification)?) {
                Some(next) => at = next,
                None => break,
            }
        }
        let name = symbol.or(name).map(|it| it.to_string_lossy().into_owned());
        Ok(name.zip(line.or((is_artificial || symbol.is_some()).then_some(0))))
    }

    /// Under LTO, a reference may lead into another unit.
    fn follow(
        &self,
        unit: usize,
        entry: &Entry<'a, '_>,
        attribute: gimli::DwAt,
    ) -> gimli::Result<Option<(usize, UnitOffset)>> {
        Ok(match entry.attr_value(attribute)? {
            Some(AttributeValue::UnitRef(offset)) => Some((unit, offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => {
                let begins_before =
                    |unit: &Unit| unit.header.offset().as_debug_info_offset() <= Some(offset);
                let unit = self.units.partition_point(begins_before).checked_sub(1);
                unit.and_then(|it| Some((it, offset.to_unit_offset(&self.units[it].header)?)))
            }
            _ => None,
        })
    }
}

fn number(entry: &Entry, attribute: gimli::DwAt) -> gimli::Result<Option<u32>> {
    let value = entry.attr_value(attribute)?;
    Ok(value.and_then(|it| it.udata_value()).map(|it| it as u32))
}
