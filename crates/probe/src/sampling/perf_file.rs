//! The container of a `perf.data`, as `perf.data-file-format.txt` in Linux describes it.
//!
//! Every size is checked against the file before it is used, and records are read as a stream.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use perf_event::data::endian::Little;
use perf_event::data::parse::{ParseConfig, Parser};
use perf_event_open_sys::bindings::perf_event_attr;

use crate::Flaw;

const MAGIC: &[u8] = b"PERFILE2";
const HEADER_BYTES: u64 = 104;
const PIPE_HEADER_BYTES: u64 = 16;
const RECORD_HEADER_BYTES: usize = 8;
/// A section is described by its offset and its size.
const SECTION_BYTES: u64 = 16;
/// For any table but that of the records.
const MOST_TABLE_BYTES: u64 = 64 << 20;

const FEATURE_BUILD_ID: u32 = 2;
const FEATURE_AUXTRACE: u32 = 18;
const FEATURE_DIRECTORY: u32 = 24;
const FEATURE_COMPRESSED: u32 = 27;

/// Where the id and the path are in a record of the table of build ids.
const BUILD_ID: Range<usize> = 12..32;
const BUILD_ID_PATH: usize = 36;

pub(super) struct PerfFile {
    pub events: Vec<perf_event_attr>,
    /// The place in `events` of each id that a record may carry.
    pub event_of_id: HashMap<u64, usize>,
    /// By path, padded with zeros.
    pub build_ids: HashMap<Vec<u8>, Vec<u8>>,
    records: io::Take<BufReader<File>>,
    data_end: u64,
}

pub(super) fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn section(bytes: &[u8], at: usize) -> Option<Range<u64>> {
    let offset = word(bytes, at)?;
    Some(offset..offset.checked_add(word(bytes, at + 8)?)?)
}

fn record_bytes(record: &[u8]) -> Option<usize> {
    let bytes = (word(record, 0)? >> 48) as usize;
    (bytes >= RECORD_HEADER_BYTES).then_some(bytes)
}

/// Reads the tables, within one allowance for all of them.
struct Tables<'a> {
    file: &'a File,
    allowance: u64,
}

impl Tables<'_> {
    fn read(&mut self, place: Option<Range<u64>>, what: &'static str) -> Result<Vec<u8>, Flaw> {
        let place = place.ok_or(Flaw::Table(what))?;
        let length = place.end - place.start;
        self.allowance = self
            .allowance
            .checked_sub(length)
            .ok_or(Flaw::Table(what))?;
        let mut bytes = vec![0; length as usize];
        let read = self.file.read_exact_at(&mut bytes, place.start);
        read.map(|()| bytes).map_err(|_| Flaw::Table(what))
    }
}

impl PerfFile {
    pub(super) fn open(mut file: File) -> Result<Self, Flaw> {
        let mut tables = Tables {
            file: &file,
            allowance: MOST_TABLE_BYTES,
        };
        let start = tables.read(Some(0..PIPE_HEADER_BYTES), "header");
        match start.ok().filter(|start| start.starts_with(MAGIC)) {
            None => return Err(Flaw::OtherFormat),
            Some(start) if word(&start, 8) == Some(PIPE_HEADER_BYTES) => {
                return Err(Flaw::Option("-o -"));
            }
            Some(_) => {}
        }
        let header = tables.read(Some(0..HEADER_BYTES), "header")?;
        let data = section(&header, 40).ok_or(Flaw::Table("header"))?;
        if data.is_empty() {
            return Err(Flaw::Unfinished);
        }
        let features = word(&header, 72).unwrap_or(0);
        let has = |feature: u32| features >> feature & 1 == 1;
        for (feature, option) in [
            (FEATURE_COMPRESSED, "-z"),
            (FEATURE_DIRECTORY, "--threads"),
            (FEATURE_AUXTRACE, "a tracing event such as intel_pt"),
        ] {
            if has(feature) {
                return Err(Flaw::Option(option));
            }
        }
        let (events, event_of_id) = read_events(&mut tables, &header)?;
        let mut build_ids = HashMap::new();
        if has(FEATURE_BUILD_ID) {
            // After the records, each feature that is present has its section described.
            let earlier = u64::from((features % (1 << FEATURE_BUILD_ID)).count_ones());
            let start = data.end.saturating_add(earlier * SECTION_BYTES);
            let place = tables.read(Some(start..start.saturating_add(SECTION_BYTES)), "index")?;
            let table = tables.read(section(&place, 0), "list of build ids")?;
            build_ids = read_build_ids(&table).ok_or(Flaw::Table("list of build ids"))?;
        }
        file.seek(SeekFrom::Start(data.start))
            .map_err(|_| Flaw::Table("header"))?;
        Ok(Self {
            events,
            event_of_id,
            build_ids,
            records: BufReader::new(file).take(data.end - data.start),
            data_end: data.end,
        })
    }

    /// Puts the next record in `record`, with its header. Returns where it is in the file.
    pub(super) fn next_record(&mut self, record: &mut Vec<u8>) -> Result<Option<u64>, Flaw> {
        if self.records.limit() == 0 {
            return Ok(None);
        }
        let offset = self.data_end - self.records.limit();
        let mut read = || {
            record.resize(RECORD_HEADER_BYTES, 0);
            self.records.read_exact(record).ok()?;
            record.resize(record_bytes(record)?, 0);
            self.records
                .read_exact(&mut record[RECORD_HEADER_BYTES..])
                .ok()
        };
        read().map(|()| Some(offset)).ok_or(Flaw::Record(offset))
    }
}

/// Each entry is a `perf_event_attr`, and then the section that lists its ids.
fn read_events(
    tables: &mut Tables,
    header: &[u8],
) -> Result<(Vec<perf_event_attr>, HashMap<u64, usize>), Flaw> {
    const WHAT: &str = "list of events";
    let entry_bytes =
        word(header, 16).filter(|bytes| (SECTION_BYTES..MOST_TABLE_BYTES).contains(bytes));
    let entry_bytes = entry_bytes.ok_or(Flaw::Table(WHAT))? as usize;
    let (mut events, mut event_of_id) = (Vec::new(), HashMap::new());
    for entry in tables
        .read(section(header, 24), WHAT)?
        .chunks_exact(entry_bytes)
    {
        let ids = tables.read(section(entry, entry_bytes - SECTION_BYTES as usize), WHAT)?;
        let ids = ids.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id));
        event_of_id.extend(ids.map(|id| (id, events.len())));
        let mut parser = Parser::new(entry, ParseConfig::<Little>::default());
        events.push(parser.parse().map_err(|_| Flaw::Table(WHAT))?);
    }
    Ok((events, event_of_id))
}

fn read_build_ids(mut table: &[u8]) -> Option<HashMap<Vec<u8>, Vec<u8>>> {
    let mut build_ids = HashMap::new();
    while !table.is_empty() {
        let record = table.split_off(..record_bytes(table)?)?;
        let path = record
            .get(BUILD_ID_PATH..)?
            .split(|&byte| byte == 0)
            .next()?;
        build_ids.insert(path.to_vec(), record[BUILD_ID].to_vec());
    }
    Some(build_ids)
}
