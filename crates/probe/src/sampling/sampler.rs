//! A thread that empties the ring buffers while the program runs.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::thread::{self, JoinHandle};

use nix::errno::Errno;
use nix::libc;
use nix::unistd::Pid;
use perf_event::data::{Mmap2, Record};

use super::records::Happening;
use super::rings::{MappedFile, Rings};
use super::tally::{Tally, Trap};
use super::{Rate, Samples};
use crate::Error;

/// A record is in its buffer this long after its time stamp, even if the CPU is a virtual one
/// that was paused in between.
const SETTLING_NANOSECONDS: u64 = 100_000_000;

pub(crate) struct Sampler {
    stop: Stop,
    reader: JoinHandle<io::Result<(Rings, Tally)>>,
}

/// Ends the thread when dropped. Closing the pipe would not: forked children hold copies.
struct Stop(PipeWriter);

impl Drop for Stop {
    fn drop(&mut self) {
        // This fails only if the thread has ended already.
        let _ = self.0.write_all(&[1]);
    }
}

impl Sampler {
    /// `program` has yet to call `exec`.
    pub(crate) fn attach(program: Pid, image: &Path, rate: Rate) -> Result<Self, Error> {
        let image = MappedFile::identify(image)?;
        let rings = Rings::open(program, rate)?;
        let (stopped, stop) = io::pipe().map_err(Error::system("create a pipe"))?;
        let reader = thread::Builder::new()
            .name("sampler".into())
            .spawn(move || read_until(&stopped, rings, image))
            .map_err(Error::system("start a thread"))?;
        Ok(Self {
            stop: Stop(stop),
            reader,
        })
    }

    /// Leaves out the samples that `traps` caused.
    pub(crate) fn finish(self, traps: &[Trap]) -> Result<Samples, Error> {
        drop(self.stop);
        let (rings, tally) = (self.reader.join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map_err(Error::system("read the samples"))?;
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
    stopped: &PipeReader,
    mut rings: Rings,
    image: MappedFile,
) -> io::Result<(Rings, Tally)> {
    let descriptors = rings.per_cpu.iter().map(AsRawFd::as_raw_fd);
    let watch = |fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    };
    let mut watched = Vec::from_iter(
        [stopped.as_raw_fd()]
            .into_iter()
            .chain(descriptors)
            .map(watch),
    );
    let (mut tally, mut samples) = (Tally::default(), 0);
    loop {
        // SAFETY: the pointer and the length describe `watched`.
        match Errno::result(unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, -1) }) {
            Err(Errno::EINTR) => continue,
            polled => polled?,
        };
        let is_last = watched[0].revents != 0;
        watched.retain(|ring| ring.revents & libc::POLLHUP == 0);
        let began = now();
        for ring in &mut rings.per_cpu {
            while let Some(record) = ring.next_record() {
                let Some((time, happening)) = decode(&record, image)? else {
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

fn decode(raw: &perf_event::Record, image: MappedFile) -> io::Result<Option<(u64, Happening)>> {
    let record = raw.parse_record().map_err(io::Error::other)?;
    let time = match &record {
        Record::Sample(sample) => sample.time(),
        // With our choice of fields, it is the last word.
        _ => raw
            .to_contiguous()
            .last_chunk()
            .copied()
            .map(u64::from_ne_bytes),
    };
    let is_image = |mapping: &Mmap2| MappedFile::of(mapping) == image;
    Ok(time.zip(Happening::of(&record, raw.misc(), is_image)))
}
