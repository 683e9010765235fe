//! The samples that `perf record` took of one image.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::libc::PROT_EXEC;
use perf_event::SampleFlag;
use perf_event::data::endian::Little;
use perf_event::data::parse::{ParseConfig, Parser};
use perf_event::data::{Mmap2, Record};
use perf_event_open_sys::bindings::{self, perf_event_attr};

use super::perf_file::{PerfFile, word};
use super::records::Happening;
use super::tally::Tally;
use super::{Event, Samples};
use crate::{Error, Flaw, image};

/// The records from this type on are perf's own, and not the kernel's.
const FIRST_TYPE_OF_PERF: u32 = 64;
/// Perf has emptied each buffer once more. Nothing that follows is older than the round before.
const FINISHED_ROUND: u32 = 68;
/// Perf keeps no more of a build id.
const BUILD_ID_BYTES: usize = 20;

/// Reads a `perf.data`. Of several events it takes cycles or a clock, or else the first.
///
/// The image is known by `build_id` under any name. If perf noted no id for a file, the file is
/// taken for the image if it has the image's name.
pub fn read_perf_data(
    path: &Path,
    image: &Path,
    build_id: Option<&[u8]>,
) -> Result<Samples, Error> {
    let file = image::open_regular(path).map_err(Error::file(path))?;
    let mut wanted = Wanted {
        image,
        build_id,
        is_mapped: false,
        other_build: None,
    };
    let samples = PerfFile::open(file).and_then(|file| read(file, &mut wanted));
    let checked = samples.and_then(|samples| match wanted.other_build {
        _ if !samples.hits.is_empty() || !samples.branches.is_empty() => Ok(samples),
        Some(recorded) if !wanted.is_mapped => Err(Flaw::OtherBuild {
            image: image.to_owned(),
            recorded,
            present: build_id.map_or("none".to_owned(), hex),
        }),
        _ => Err(Flaw::NoSamples(image.to_owned())),
    });
    checked.map_err(|flaw| Error::PerfData {
        path: path.to_owned(),
        flaw,
    })
}

fn read(mut file: PerfFile, wanted: &mut Wanted) -> Result<Samples, Flaw> {
    let sampled = file.events.iter().filter(|attr| !is_dummy(attr));
    let chosen = sampled.min_by_key(|attr| event_of(attr) == Event::Other);
    let chosen = *chosen.ok_or(Flaw::OtherEvent)?;
    let (event, period) = (event_of(&chosen), chosen.sample_period);
    let (mut tally, mut bytes) = (Tally::default(), Vec::new());
    let (mut newest, mut settled) = (0, 0);
    while let Some(offset) = file.next_record(&mut bytes)? {
        let kind = word(&bytes, 0).unwrap_or(0) as u32;
        if kind == FINISHED_ROUND {
            tally.settle(std::mem::replace(&mut settled, newest));
        }
        if kind >= FIRST_TYPE_OF_PERF {
            continue;
        }
        let is_sample = kind == bindings::PERF_RECORD_SAMPLE;
        if is_sample {
            add_spare_word(&mut bytes);
        }
        let (record, misc, time, attr) =
            parse(&file, &bytes, is_sample).ok_or(Flaw::Record(offset))?;
        let is_chosen =
            event_of(attr) == event && (event != Event::Other || code_of(attr) == code_of(&chosen));
        if is_sample && !is_chosen {
            continue;
        }
        let start = |mapping: &Mmap2| wanted.is(mapping, &file).then_some(0);
        if let Some(happening) = Happening::of(&record, misc, start) {
            newest = newest.max(time);
            tally.push(time, happening);
        }
    }
    Ok(tally.finish(event, period, &[]))
}

/// The parser takes an empty list at the very end of a record, such as a branch stack, for a cut.
fn add_spare_word(record: &mut Vec<u8>) {
    if let Ok(length) = u16::try_from(record.len() + 8) {
        record.extend([0; 8]);
        record[6..8].copy_from_slice(&length.to_le_bytes());
    }
}

/// A record, its flags, its time, and the event that it came from.
fn parse<'a, 'f>(
    file: &'f PerfFile,
    bytes: &'a [u8],
    is_sample: bool,
) -> Option<(Record<'a>, u16, u64, &'f perf_event_attr)> {
    let with_id = |id: Option<u64>| {
        let place = id.and_then(|id| file.event_of_id.get(&id));
        &file.events[place.copied().unwrap_or(0)]
    };
    // Events whose records differ in shape have the id at a fixed place.
    let shape = match file.events[0].sample_type & SampleFlag::IDENTIFIER.bits() {
        0 => with_id(None),
        _ => with_id(word(bytes, if is_sample { 8 } else { bytes.len() - 8 })),
    };
    let parser = || Parser::new(bytes, ParseConfig::<Little>::from(*shape));
    let (record, metadata) = (parser().parse().ok()?, parser().parse_metadata().ok()?.1);
    let (time, id) = match &record {
        Record::Sample(sample) => (sample.time(), sample.id()),
        _ => (metadata.sample_id().time(), None),
    };
    Some((record, metadata.misc(), time.unwrap_or(0), with_id(id)))
}

/// On a hybrid CPU, the upper half of a generic event's `config` names the kind of core.
fn code_of(attr: &perf_event_attr) -> (u32, u32) {
    (attr.type_, attr.config as u32)
}

/// Perf adds such an event only to learn of mappings.
fn is_dummy(attr: &perf_event_attr) -> bool {
    code_of(attr) == (bindings::PERF_TYPE_SOFTWARE, bindings::PERF_COUNT_SW_DUMMY)
}

fn event_of(attr: &perf_event_attr) -> Event {
    match code_of(attr) {
        (bindings::PERF_TYPE_HARDWARE, bindings::PERF_COUNT_HW_CPU_CYCLES) => Event::Cycles,
        (
            bindings::PERF_TYPE_SOFTWARE,
            bindings::PERF_COUNT_SW_CPU_CLOCK | bindings::PERF_COUNT_SW_TASK_CLOCK,
        ) => Event::CpuClock,
        _ => Event::Other,
    }
}

struct Wanted<'a> {
    image: &'a Path,
    build_id: Option<&'a [u8]>,
    is_mapped: bool,
    /// The id of a file that has the image's name but is not the image.
    other_build: Option<String>,
}

impl Wanted<'_> {
    fn is(&mut self, mapping: &Mmap2, file: &PerfFile) -> bool {
        if mapping.prot & PROT_EXEC.cast_unsigned() == 0 {
            return false;
        }
        let name = Path::new(OsStr::from_bytes(&mapping.filename)).file_name();
        let has_name = name == self.image.file_name();
        let listed = file.build_ids.get(&*mapping.filename).map(Vec::as_slice);
        let is_image = match mapping.build_id().or(listed).map(unpadded) {
            None | Some([]) => has_name,
            Some(id) if Some(id) == self.build_id.map(unpadded) => true,
            Some(id) => {
                self.other_build = has_name.then(|| hex(id)).or(self.other_build.take());
                false
            }
        };
        self.is_mapped |= is_image;
        is_image
    }
}

fn unpadded(build_id: &[u8]) -> &[u8] {
    let kept = &build_id[..build_id.len().min(BUILD_ID_BYTES)];
    &kept[..kept
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1)]
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
