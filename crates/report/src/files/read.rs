//! Reads `results.csv`, as we wrote it or as a spreadsheet saved it again.

use std::path::Path;

use csv::ByteRecord;

use super::formula::unguard;
use super::numbers::Numbers;
use super::row::{COLUMNS, first_duplicate};
use crate::{Error, Role, Row, Source, metric};

/// How many rows may precede the header.
const TITLE_ROWS: usize = 20;

/// Reads every row of a results file.
///
/// A last line that was cut short, by a power failure say, is left out.
pub fn read_rows(path: &Path) -> Result<Vec<Row>, Error> {
    Ok(read_sheet(path)?.rows)
}

pub(crate) struct Sheet {
    pub(crate) rows: Vec<Row>,
    /// Where an unfinished last line starts.
    pub(crate) torn: Option<Place>,
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) line: usize,
    pub(crate) byte: usize,
}

pub(crate) fn read_sheet(path: &Path) -> Result<Sheet, Error> {
    parse_sheet(&super::read_limited(path)?, path)
}

pub(super) fn parse_sheet(bytes: &[u8], path: &Path) -> Result<Sheet, Error> {
    let header = Header::find(bytes).map_err(|problem| Error::file(path, problem))?;
    let at_line = |line, problem| Error::Line {
        path: path.to_owned(),
        line,
        problem,
    };
    let mut numbers = Numbers::new(header.separator);
    let (mut rows, mut lines, mut torn) = (Vec::new(), Vec::new(), None);
    let mut records = records(bytes, header.separator)
        .skip(header.index + 1)
        .peekable();
    while let Some((place, record)) = records.next() {
        if record.iter().all(|field| field.trim_ascii().is_empty())
            || header.is_repeated_by(&record)
        {
            continue;
        }
        if records.peek().is_none() && header.is_cut_short(&record, &bytes[place.byte..]) {
            torn = Some(place);
            break;
        }
        rows.push(
            header
                .row(&record, &mut numbers, place.line)
                .map_err(|problem| at_line(place.line, problem))?,
        );
        lines.push(place.line);
    }
    if let Some((line, problem)) = numbers.doubt() {
        return Err(at_line(line, problem));
    }
    if let Some((first, second)) = first_duplicate(&rows) {
        let problem = format!(
            "repeats the measurement of line {}; delete one of the two, or give it another run number",
            lines[first]
        );
        return Err(at_line(lines[second], problem));
    }
    Ok(Sheet { rows, torn })
}

/// `csv` places a record at the end of the one before, so blank lines and CRLF are skipped here.
fn records(bytes: &[u8], separator: u8) -> impl Iterator<Item = (Place, ByteRecord)> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(bytes);
    let mut place = Place { line: 1, byte: 0 };
    // Flexible byte records from memory have no way to fail.
    reader.into_byte_records().flatten().map(move |record| {
        let from = record
            .position()
            .map_or(place.byte, |position| position.byte() as usize);
        let start = from
            + bytes[from..]
                .iter()
                .take_while(|byte| b"\r\n".contains(byte))
                .count();
        let ends_line = |&at: &usize| {
            bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
        };
        place = Place {
            line: place.line + (place.byte..start).filter(ends_line).count(),
            byte: start,
        };
        (place, record)
    })
}

struct Header {
    separator: u8,
    /// Its position among the records.
    index: usize,
    /// Where each of [`COLUMNS`] is.
    positions: [usize; 9],
    width: usize,
}

fn names(field: &[u8], name: &str) -> bool {
    field.trim_ascii().eq_ignore_ascii_case(name.as_bytes())
}

impl Header {
    fn find(bytes: &[u8]) -> Result<Self, String> {
        if bytes.trim_ascii().is_empty() {
            return Err("the file is empty; run the evaluation again".into());
        }
        let mut lacking = COLUMNS.to_vec();
        for separator in *b",;\t" {
            for (index, (place, record)) in
                records(bytes, separator).take(TITLE_ROWS + 1).enumerate()
            {
                let count = |name: &str| record.iter().filter(|field| names(field, name)).count();
                let absent: Vec<_> = COLUMNS
                    .into_iter()
                    .filter(|name| count(name) == 0)
                    .collect();
                if absent.is_empty() {
                    if let Some(name) = COLUMNS.into_iter().find(|name| count(name) > 1) {
                        return Err(format!(
                            "line {} has two columns called {name}; rename one",
                            place.line
                        ));
                    }
                    let positions = COLUMNS.map(|name| {
                        record
                            .iter()
                            .take_while(|field| !names(field, name))
                            .count()
                    });
                    return Ok(Self {
                        separator,
                        index,
                        positions,
                        width: record.len(),
                    });
                }
                if absent.len() < lacking.len() {
                    lacking = absent;
                }
            }
        }
        let expected = COLUMNS.join(",");
        Err(if lacking.len() <= COLUMNS.len() / 2 {
            format!(
                "the header lacks {}; it must have the columns {expected}",
                lacking.join(", ")
            )
        } else {
            format!(
                "no header with the columns {expected} near the top; a results file is UTF-8 text separated by commas, semicolons or tabs"
            )
        })
    }

    /// Files joined with `cat` repeat their header.
    fn is_repeated_by(&self, record: &ByteRecord) -> bool {
        COLUMNS
            .iter()
            .zip(self.positions)
            .all(|(name, at)| record.get(at).is_some_and(|field| names(field, name)))
    }

    /// We write `source` last, and no source's name begins another's, so every cut shows.
    fn is_cut_short(&self, record: &ByteRecord, text: &[u8]) -> bool {
        let [.., source_at] = self.positions;
        let begins = |field: &[u8], name: &str| {
            field.len() < name.len() && name.as_bytes().starts_with(field)
        };
        // A stray quote swallows the lines after it; that is damage, and gets a message.
        let unfinished = !text.iter().any(|byte| b"\r\n".contains(byte));
        unfinished
            && source_at + 1 == self.width
            && record.get(source_at).is_none_or(|field| {
                Source::ALL
                    .iter()
                    .any(|source| begins(field, source.name()))
            })
    }

    fn row(&self, record: &ByteRecord, numbers: &mut Numbers, line: usize) -> Result<Row, String> {
        let overflows = record
            .iter()
            .skip(self.width)
            .any(|field| !field.trim_ascii().is_empty());
        if overflows || self.positions.iter().any(|&at| at >= record.len()) {
            return Err(format!(
                "{} fields where the header has {}; mend the line, and quote any field that holds the separator",
                record.len(),
                self.width
            ));
        }
        let mut fields = [""; 9];
        for (field, at) in fields.iter_mut().zip(self.positions) {
            *field = str::from_utf8(&record[at])
                .map_err(|_| "the text is not UTF-8; save the file as \"CSV UTF-8\"")?;
        }
        let [
            program,
            workload,
            role,
            strategy,
            run,
            metric,
            value,
            unit,
            source,
        ] = fields;
        let row = Row {
            program: unguard(program).into(),
            workload: unguard(workload).into(),
            role: one_of("role", role, &Role::ALL, Role::name)?,
            strategy: unguard(strategy).into(),
            run: run
                .trim()
                .parse()
                .map_err(|_| format!("the run {run:?} is not a whole number from 0"))?,
            metric: metric::spelling(unguard(metric)).into(),
            value: numbers.parse(value.trim(), line)?,
            unit: unguard(unit).into(),
            source: one_of("source", source, &Source::ALL, Source::name)?,
        };
        row.check()?;
        Ok(row)
    }
}

fn one_of<T: Copy>(
    column: &str,
    text: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<T, String> {
    all.iter()
        .copied()
        .find(|&choice| names(text.as_bytes(), name(choice)))
        .ok_or_else(|| {
            let choices: Vec<_> = all.iter().copied().map(name).collect();
            format!("the {column} {text:?} is none of {}", choices.join(", "))
        })
}
