//! The time and the output that a supervised program may still use.
//!
//! This runs in the keeper, so nothing here may allocate or take a lock.

use std::ffi::CStr;
use std::io::Write;
use std::os::fd::{BorrowedFd, OwnedFd, RawFd};
use std::time::Duration;

use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::sys::stat::{FileStat, Mode, fstat};

use super::keeper::{Ending, Keeper, now};

/// How often the keeper looks. A program can write a few tens of megabytes meanwhile.
const NAP: Duration = Duration::from_millis(100);

pub(super) struct Allowance {
    time_left: Duration,
    last_look: Duration,
    /// `/proc/PID/stat` of the process that started the keeper.
    owner: Option<OwnedFd>,
    streams: [Option<RawFd>; 2],
    most_output: u64,
}

impl Allowance {
    /// Those of the standard streams that are files without a name.
    pub(super) fn captured_streams() -> [Option<RawFd>; 2] {
        let is_captured = |&stream: &RawFd| {
            status_of(stream)
                .is_some_and(|it| it.st_mode & libc::S_IFMT == libc::S_IFREG && it.st_nlink == 0)
        };
        [libc::STDOUT_FILENO, libc::STDERR_FILENO].map(|stream| Some(stream).filter(is_captured))
    }

    pub(super) fn new(keeper: Keeper, streams: [Option<RawFd>; 2]) -> Self {
        let mut path = [0; 32];
        let _ = write!(&mut path[..], "/proc/{}/stat", keeper.owner);
        let path = CStr::from_bytes_until_nul(&path).ok();
        Self {
            time_left: keeper.timeout,
            last_look: now(),
            owner: path.and_then(|path| open(path, OFlag::O_RDONLY, Mode::empty()).ok()),
            streams,
            most_output: keeper.most_output.unwrap_or(u64::MAX),
        }
    }

    pub(super) fn nap(&self) -> Duration {
        self.time_left.min(NAP)
    }

    /// Time spent suspended does not count. A traced program waits while its tracer is stopped,
    /// and a nap that lasted far too long means that everything was.
    pub(super) fn exceeded_at(&mut self, time: Duration) -> Option<Ending> {
        let slept = time.saturating_sub(std::mem::replace(&mut self.last_look, time));
        if !self.is_owner_stopped() {
            self.time_left = self.time_left.saturating_sub(slept.min(2 * NAP));
        }
        let flooded = self.is_flooded().then_some(Ending::Flooded);
        flooded.or(self.time_left.is_zero().then_some(Ending::TimedOut))
    }

    pub(super) fn is_flooded(&self) -> bool {
        let mut files = self.streams.into_iter().flatten().filter_map(status_of);
        files.any(|file| file.st_size as u64 > self.most_output)
    }

    fn is_owner_stopped(&self) -> bool {
        // The state follows the name, which has at most 15 bytes and ends with the last `)`.
        let mut text = [0; 64];
        let read =
            (self.owner.as_ref()).and_then(|file| nix::sys::uio::pread(file, &mut text, 0).ok());
        let end_of_name = read.and_then(|_| text.iter().rposition(|&byte| byte == b')'));
        end_of_name.is_some_and(|end| text.get(end + 2) == Some(&b'T'))
    }
}

fn status_of(stream: RawFd) -> Option<FileStat> {
    // SAFETY: it is a standard stream, which nothing in this process closes meanwhile.
    fstat(unsafe { BorrowedFd::borrow_raw(stream) }).ok()
}
