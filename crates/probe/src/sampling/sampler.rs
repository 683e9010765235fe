//! Turns the records of a sampling event into a tally, while the program runs.

use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use nix::libc;
use nix::unistd::Pid;
use perf_event::data::Mmap2;

use super::reader::{Alarm, Reader, time_of};
use super::records::Happening;
use super::rings::{MappedFile, Rings};
use super::tally::{Tally, Trap};
use super::{Rate, Samples};
use crate::Error;
use crate::image::IMAGE_SPAN;

/// A record is in its buffer this long after its time stamp, even if the CPU is a virtual one
/// that was paused in between.
const SETTLING_NANOSECONDS: u64 = 100_000_000;

pub(crate) struct Sampler(Reader<(Rings, Tally)>);

impl Sampler {
    /// `program` has yet to call `exec`.
    pub(crate) fn attach(program: Pid, images: &[&Path], rate: Rate) -> Result<Self, Error> {
        let images: Vec<_> =
            (images.iter().map(|it| MappedFile::identify(it))).collect::<Result<_, _>>()?;
        let rings = Rings::open(program, rate)?;
        let descriptors = rings.per_cpu.iter().map(AsRawFd::as_raw_fd).collect();
        Reader::start(descriptors, move |alarm| read_until(alarm, rings, &images)).map(Self)
    }

    /// Leaves out the samples that `traps` caused.
    pub(crate) fn finish(self, traps: &[Trap]) -> Result<Samples, Error> {
        let (rings, tally) = self.0.finish()?;
        Ok(tally.finish(rings.event, rings.period, traps))
    }
}

/// Nanoseconds on the clock that stamps the samples.
pub(crate) fn now() -> u64 {
    let mut time = libc::timespec::default();
    // SAFETY: the pointer is to a `timespec`. This clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn read_until(
    mut alarm: Alarm,
    mut rings: Rings,
    images: &[MappedFile],
) -> io::Result<(Rings, Tally)> {
    let (mut tally, mut samples) = (Tally::default(), 0);
    loop {
        let is_last = alarm.wait()?;
        let began = now();
        for ring in &mut rings.per_cpu {
            while let Some(record) = ring.next_record() {
                let Some((time, happening)) = decode(&record, images)? else {
                    continue;
                };
                samples += u64::from(matches!(happening, Happening::Sample(_)));
                tally.push(time, happening);
                // The buffer may be filling as fast as we empty it.
                if time > began {
                    break;
                }
            }
        }
        if is_last {
            return Ok((rings, tally));
        }
        rings.adjust_rate(samples)?;
        tally.settle(began.saturating_sub(SETTLING_NANOSECONDS));
    }
}

fn decode(raw: &perf_event::Record, images: &[MappedFile]) -> io::Result<Option<(u64, Happening)>> {
    let record = raw.parse_record().map_err(io::Error::other)?;
    let start_of = |mapping: &Mmap2| {
        let number = images
            .iter()
            .position(|&image| image == MappedFile::of(mapping))?;
        Some(number as u64 * IMAGE_SPAN)
    };
    Ok(time_of(raw, &record).zip(Happening::of(&record, raw.misc(), start_of)))
}
