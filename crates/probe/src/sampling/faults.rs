//! Every page fault of a run with its address, and every mapping that such an address may lie in.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use address::{FileOffset, RunAddress};
use nix::libc;
use nix::unistd::Pid;
use perf_event::data::Record;
use perf_event::events::Software;
use perf_event::{Builder, SampleFlag};

use super::reader::{Alarm, Reader, time_of};
use super::records::Happening;
use super::rings::{buffers, following_mappings};
use crate::{Area, Error};

/// The rarer major faults get the smaller buffers, and get them first.
const RING_BYTES: [usize; 2] = [64 << 10, 1 << 20];
/// About 300 MiB. Later ones count as lost.
const MOST_EVENTS: usize = 8 << 20;

/// What happened to one process's memory.
#[derive(Debug)]
pub enum InMemory {
    /// It touched a page that it lacked.
    Fault {
        /// Where.
        address: RunAddress,
        /// Whether it had to wait for the disk.
        is_major: bool,
    },
    /// It mapped something.
    Mapped(Box<Area>),
    /// It called `exec`, and so has nothing mapped.
    Exec,
    /// It was forked from this process.
    ForkOf(u32),
}

/// Those of one run.
#[derive(Debug, Default)]
pub struct Faults {
    /// Each with its time and its process, in order.
    pub events: Vec<(Duration, u32, InMemory)>,
    /// How many are missing, for want of room.
    pub lost: u64,
    /// Whether we may see those that the kernel takes for the program, say in `read`.
    pub include_the_kernels: bool,
}

pub(crate) struct FaultLog(Reader<Faults>);

impl FaultLog {
    /// `program` has yet to call `exec`.
    pub(crate) fn attach(program: Pid) -> Result<Self, Error> {
        crate::descriptors::raise_limit();
        Self::open(program, true).or_else(|_| Self::open(program, false))
    }

    fn open(program: Pid, include_the_kernels: bool) -> Result<Self, Error> {
        let of = |event, is_major: bool| {
            let mut builder = Builder::new(event);
            builder
                .observe_pid(program.as_raw())
                .inherit(true)
                .enable_on_exec(true)
                .exclude_kernel(!include_the_kernels)
                .sample_period(1)
                .sample(SampleFlag::TID | SampleFlag::TIME | SampleFlag::ADDR);
            match is_major {
                true => builder.clockid(perf_event::Clock::MONOTONIC),
                false => following_mappings(builder.mmap(true).mmap_data(true)),
            };
            let rings = buffers(&mut builder, RING_BYTES[usize::from(!is_major)])?;
            Ok::<_, Error>(rings.into_iter().map(move |ring| (ring, is_major)))
        };
        let major = of(Software::PAGE_FAULTS_MAJ, true)?;
        let rings = Vec::from_iter(major.chain(of(Software::PAGE_FAULTS_MIN, false)?));
        let descriptors = rings.iter().map(|(ring, _)| ring.as_raw_fd()).collect();
        let faults = Faults {
            include_the_kernels,
            ..Faults::default()
        };
        Reader::start(descriptors, move |alarm| read_until(alarm, rings, faults)).map(Self)
    }

    /// Its times are on the monotonic clock.
    pub(crate) fn finish(self) -> Result<Faults, Error> {
        let mut faults = self.0.finish()?;
        faults.events.sort_by_key(|&(time, ..)| time);
        Ok(faults)
    }
}

fn read_until(
    mut alarm: Alarm,
    mut rings: Vec<(perf_event::Sampler, bool)>,
    mut faults: Faults,
) -> io::Result<Faults> {
    loop {
        let is_last = alarm.wait()?;
        for (ring, is_major) in &mut rings {
            while let Some(raw) = ring.next_record() {
                let record = raw.parse_record().map_err(io::Error::other)?;
                match (
                    &record,
                    time_of(&raw, &record).zip(event_of(&record, raw.misc(), *is_major)),
                ) {
                    (Record::Lost(lost), _) => faults.lost += lost.lost,
                    (_, Some(_)) if faults.events.len() == MOST_EVENTS => faults.lost += 1,
                    (_, Some((time, (process, event)))) => {
                        faults
                            .events
                            .push((Duration::from_nanos(time), process, event));
                    }
                    (_, None) => {}
                }
            }
        }
        if is_last {
            return Ok(faults);
        }
    }
}

fn event_of(record: &Record, misc: u16, is_major: bool) -> Option<(u32, InMemory)> {
    match record {
        Record::Sample(sample) => {
            let address = RunAddress(sample.addr()?);
            Some((sample.pid()?, InMemory::Fault { address, is_major }))
        }
        Record::Mmap2(mapping) => {
            let (start, name) = (RunAddress(mapping.addr), &*mapping.filename);
            let area = Area {
                name: OsStr::from_bytes(if name == b"//anon" { b"" } else { name }).into(),
                addresses: start..start.saturating_add(mapping.len),
                offset: FileOffset(mapping.pgoff),
                is_code: mapping.prot & libc::PROT_EXEC as u32 != 0,
                resident_bytes: 0,
                present: Vec::new(),
            };
            Some((mapping.pid, InMemory::Mapped(area.into())))
        }
        _ => match Happening::of(record, misc, |_| None)? {
            Happening::Exec { process } => Some((process, InMemory::Exec)),
            Happening::Spawned {
                parent, process, ..
            } if parent != process => Some((process, InMemory::ForkOf(parent))),
            _ => None,
        },
    }
}
