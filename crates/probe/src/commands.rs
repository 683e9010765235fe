//! The commands that a program starts, each seen while it stands still at its start and its end.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{fs, io};

use nix::unistd::Pid;

use crate::attach::attach;
use crate::procfs::Status;
use crate::ptrace::{self, Event, Tracee};
use crate::{Error, launch};

/// A process of the watched program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Process(Pid);

/// The process waits while a method runs, and so does whoever waits for it.
pub trait CommandWatcher: Send {
    /// It has just called `exec`, which it may do again.
    fn begins(&mut self, process: Process);
    /// It has done its work, and its parent does not know yet.
    fn ends(&mut self, process: Process);
}

impl Process {
    pub(crate) fn of(tracee: Tracee) -> Self {
        Self(tracee.id())
    }

    /// The file that it runs, after symbolic links. For a script, that is the interpreter.
    pub fn executable(self) -> io::Result<PathBuf> {
        fs::read_link(format!("/proc/{}/exe", self.0))
    }

    /// Its current folder.
    pub fn folder(self) -> io::Result<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", self.0))
    }

    /// The name that it was called by, and then its arguments.
    pub fn words(self) -> io::Result<Vec<OsString>> {
        self.strings("cmdline")
    }

    /// Each as `NAME=VALUE`.
    pub fn environment(self) -> io::Result<Vec<OsString>> {
        self.strings("environ")
    }

    /// `None` for the first process of the machine, and for one that has gone.
    pub fn parent(self) -> Option<Self> {
        let parent = Status::of(self.0).ok()?.parent;
        (parent > 0).then(|| Self(Pid::from_raw(parent)))
    }

    fn strings(self, file: &str) -> io::Result<Vec<OsString>> {
        let bytes = fs::read(format!("/proc/{}/{file}", self.0))?;
        let strings = bytes.split_inclusive(|&byte| byte == 0);
        let owned = |it: &[u8]| OsString::from_vec(it.strip_suffix(&[0]).unwrap_or(it).into());
        Ok(strings.map(owned).collect())
    }
}

/// Runs `command` supervised. Needs ptrace, but stops a process at no system call.
pub fn watch_commands(
    command: Command,
    timeout: Duration,
    watcher: &mut impl CommandWatcher,
) -> Result<ExitStatus, Error> {
    let (status, ..) = launch::supervise(command, timeout, |held| match attach(held)? {
        Some(first) => follow(first, watcher).map_err(Error::system("follow the build")),
        None => Ok(()),
    })?;
    Ok(status)
}

fn follow(first: Tracee, watcher: &mut impl CommandWatcher) -> io::Result<()> {
    let mut running = HashSet::new();
    let (mut tracee, mut event) = (first, Event::Exec);
    loop {
        let process = Process::of(tracee);
        match event {
            Event::Exec => {
                running.insert(process);
                watcher.begins(process);
            }
            // A thread that another one's exit kills need not stop on its way out.
            Event::Exiting | Event::Ended(_) if running.remove(&process) => watcher.ends(process),
            _ => {}
        }
        if matches!(event, Event::Ended(_)) && tracee == first {
            return Ok(());
        }
        ptrace::unless_vanished(tracee.pass(event))?;
        (tracee, event) = ptrace::wait(-1, 0)?;
    }
}
