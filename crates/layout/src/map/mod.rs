//! A link's map: the linker's own account of where it put each input section.
//!
//! `unit.rs` is what any linker's map tells, and `lld.rs` and `gnu.rs` are how they spell it.
//! `placement.rs` holds a map against a binary.

mod gnu;
mod lld;
mod placement;
mod unit;

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use binary::{Binary, FuncId};
use textfile::Limit;

pub use unit::Unit;

use crate::error::Error;

/// Eighty times the map of clang.
const LIMIT: Limit = Limit::new(8 << 10, "check that it is a link map");
/// No linker's first line is longer, so a file of another kind is refused unread.
const MOST_HEADING_BYTES: u64 = 256;
const BUFFER_BYTES: usize = 256 << 10;

/// The input sections of one link, and where each went. The default one has none.
#[derive(Default)]
pub struct LinkMap {
    path: PathBuf,
    units: Vec<Unit>,
}

enum Parser {
    Lld(lld::Parser),
    Gnu(gnu::Parser),
}

impl Parser {
    fn take_line(&mut self, line: &[u8]) {
        match self {
            Self::Lld(parser) => parser.take_line(line),
            Self::Gnu(parser) => parser.take_line(line),
        }
    }

    fn into_units(self) -> Vec<Unit> {
        match self {
            Self::Lld(parser) => parser.into_units(),
            Self::Gnu(parser) => parser.into_units(),
        }
    }
}

impl LinkMap {
    /// Reads what lld, GNU ld or gold writes for `--Map=FILE --no-demangle`, up to 8 GiB.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |cause| Error::Read {
            path: path.into(),
            cause,
        };
        let text = textfile::open(path, LIMIT).map_err(unreadable)?;
        let mut text = BufReader::with_capacity(BUFFER_BYTES, text);
        let mut line = Vec::new();
        let mut start = text.by_ref().take(MOST_HEADING_BYTES);
        let mut lines_read = 0;
        while line.trim_ascii().is_empty() {
            line.clear();
            lines_read += 1;
            if start.read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
                break;
            }
        }
        let mut parser = match &line {
            line if lld::is_heading(line) => Parser::Lld(lld::Parser::default()),
            line if gnu::is_heading(line) => Parser::Gnu(gnu::Parser::default()),
            _ => return Err(Error::NotAMap { path: path.into() }),
        };
        parser.take_line(&line);
        for number in lines_read + 1.. {
            line.clear();
            text.read_until(b'\n', &mut line).map_err(unreadable)?;
            match line.split_last() {
                None => break,
                Some((b'\n', whole)) => parser.take_line(whole),
                Some(_) => {
                    return Err(Error::Syntax {
                        path: path.into(),
                        line: number,
                        problem: "the map ends in the middle of this line; link again",
                    });
                }
            }
        }
        Ok(Self {
            path: path.into(),
            units: parser.into_units(),
        })
    }

    /// Every input section that is loaded into memory, empty ones too, in the map's order.
    ///
    /// Those that the linker made itself are included. The records of `.eh_frame`, which it takes
    /// apart and puts together again, are not.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The functions that start in a unit, by rising address. `binary` must be of this link.
    pub fn functions_in(
        &self,
        unit: &Unit,
        binary: &Binary,
    ) -> impl DoubleEndedIterator<Item = FuncId> + ExactSizeIterator + Clone + use<> {
        placement::functions_in(unit, binary)
    }

    /// The unit of each of these functions that is in the main code section.
    pub(crate) fn units_of(&self, binary: &Binary, ids: &[FuncId]) -> Result<Vec<&Unit>, Error> {
        let (units, homes) = (
            placement::main_code(&self.units, binary),
            self.homes(binary)?,
        );
        let orderable = Vec::from_iter(binary.ids().filter(|&id| binary.in_text(id)));
        let unit_of = |id| Some(units[homes[orderable.binary_search(id).ok()?]]);
        Ok(ids.iter().filter_map(unit_of).collect())
    }

    /// For each function of the main code section, a number that it has in common with the others
    /// of its input section and with no more. An error if this is the map of another link.
    pub(crate) fn homes(&self, binary: &Binary) -> Result<Vec<usize>, Error> {
        placement::homes(&self.units, binary).map_err(|mismatch| Error::WrongMap {
            map: self.path.clone(),
            binary: binary.path().to_owned(),
            mismatch,
        })
    }
}

impl fmt::Debug for LinkMap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("LinkMap")
            .field("path", &self.path)
            .field("units", &self.units.len())
            .finish()
    }
}
