//! A thread that is woken whenever a ring buffer fills.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::thread::{self, JoinHandle};

use nix::errno::Errno;
use nix::libc;

use crate::Error;

pub(super) struct Reader<T> {
    stop: Stop,
    thread: JoinHandle<io::Result<T>>,
}

/// Ends the thread when dropped. Closing the pipe would not: forked children hold copies.
struct Stop(PipeWriter);

/// What the thread waits on.
pub(super) struct Alarm {
    _stopped: PipeReader,
    watched: Vec<libc::pollfd>,
}

impl Drop for Stop {
    fn drop(&mut self) {
        // This fails only if the thread has ended already.
        let _ = self.0.write_all(&[1]);
    }
}

impl<T: Send + 'static> Reader<T> {
    /// `read` owns the rings that have these descriptors.
    pub(super) fn start(
        rings: Vec<i32>,
        read: impl FnOnce(Alarm) -> io::Result<T> + Send + 'static,
    ) -> Result<Self, Error> {
        let (stopped, stop) = io::pipe().map_err(Error::system("create a pipe"))?;
        let watch = |fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        };
        let alarm = Alarm {
            watched: [stopped.as_raw_fd()]
                .into_iter()
                .chain(rings)
                .map(watch)
                .collect(),
            _stopped: stopped,
        };
        let thread = thread::Builder::new()
            .name("sampler".into())
            .spawn(move || read(alarm))
            .map_err(Error::system("start a thread"))?;
        Ok(Self {
            stop: Stop(stop),
            thread,
        })
    }

    pub(super) fn finish(self) -> Result<T, Error> {
        drop(self.stop);
        (self.thread.join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map_err(Error::system("read the samples"))
    }
}

impl Alarm {
    /// Returns when there is something to read, and tells whether that is the last.
    pub(super) fn wait(&mut self) -> io::Result<bool> {
        let watched = &mut self.watched;
        loop {
            // SAFETY: the pointer and the length describe `watched`.
            match Errno::result(unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, -1) })
            {
                Err(Errno::EINTR) => continue,
                polled => polled?,
            };
            let is_last = watched[0].revents != 0;
            watched.retain(|ring| ring.revents & libc::POLLHUP == 0);
            return Ok(is_last);
        }
    }
}

/// Every choice of fields that we make has it as the last word of a record that is no sample.
pub(super) fn time_of(raw: &perf_event::Record, record: &perf_event::data::Record) -> Option<u64> {
    match record {
        perf_event::data::Record::Sample(sample) => sample.time(),
        _ => (raw.to_contiguous().last_chunk().copied()).map(u64::from_ne_bytes),
    }
}
