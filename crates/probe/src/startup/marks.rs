//! Stops the first thread at three places, by the processor's debug registers. A breakpoint in
//! memory would read and copy its page, and so change what is being measured.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use nix::libc;
use nix::sys::ptrace::getsiginfo;

use crate::ptrace::Tracee;

/// glibc's loader calls its hook before it loads the libraries, and after it has relocated them.
const HOOK_CALLS: u8 = 2;

/// Where to stop in one executable.
#[derive(Debug)]
pub struct Marks {
    /// As `/proc` names it.
    pub executable: PathBuf,
    /// From the start of its loader.
    pub loader_hook: Option<u64>,
    /// From its entry point. It may wrap.
    pub main: Option<u64>,
}

/// The times at which the last executable of the first process got so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passed {
    /// The kernel has mapped it.
    pub exec: Option<Duration>,
    /// Whether the process ran another before it.
    pub was_launched: bool,
    /// The libraries are loaded and relocated.
    pub loaded: Option<Duration>,
    /// Their initialisers have run.
    pub entry: Option<Duration>,
    /// So have its own.
    pub main: Option<Duration>,
}

/// The hook, the entry point and `main`, while each is still to come.
pub(super) struct Armed {
    addresses: [Option<u64>; 3],
    hook_calls: u8,
}

impl Passed {
    pub(super) fn at_exec(time: Duration, was_launched: bool) -> Self {
        Self {
            exec: Some(time),
            was_launched,
            ..Self::default()
        }
    }
}

impl Armed {
    /// `None` where there are no debug registers, as in some sandboxes.
    pub(super) fn set(tracee: Tracee, marks: &Marks) -> Option<Self> {
        let vector = fs::read(format!("/proc/{}/auxv", tracee.id())).ok()?;
        let words = Vec::from_iter(
            vector
                .as_chunks()
                .0
                .iter()
                .map(|&it| u64::from_ne_bytes(it)),
        );
        let value = |key| Some(words.as_chunks::<2>().0.iter().find(|it| it[0] == key)?[1]);
        let (loader, entry) = (value(libc::AT_BASE)?, value(libc::AT_ENTRY)?);
        let addresses = [
            marks
                .loader_hook
                .filter(|_| loader != 0)
                .map(|hook| loader + hook),
            Some(entry),
            marks.main.map(|main| entry.wrapping_add(main)),
        ];
        watch(tracee, addresses).ok()?;
        Some(Self {
            addresses,
            hook_calls: 0,
        })
    }

    /// Returns whether the SIGTRAP was ours.
    pub(super) fn take_stop(
        &mut self,
        tracee: Tracee,
        time: Duration,
        passed: &mut Passed,
    ) -> io::Result<bool> {
        let signal = getsiginfo(tracee.id())?;
        if signal.si_code != libc::TRAP_HWBKPT {
            return Ok(false);
        }
        // SAFETY: a SIGTRAP of this kind has an address.
        let address = Some(unsafe { signal.si_addr() }.addr() as u64);
        let [hook, entry, main] = &mut self.addresses;
        if address == *hook {
            (passed.loaded, self.hook_calls) = (Some(time), self.hook_calls + 1);
            *hook = hook.filter(|_| self.hook_calls < HOOK_CALLS);
        } else if address == *entry {
            (passed.entry, *hook, *entry) = (Some(time), None, None);
        } else {
            (passed.main, *main) = (Some(time), None);
        }
        watch(tracee, self.addresses).map(|()| true)
    }
}

#[cfg(target_arch = "x86_64")]
use crate::trace::watch_instructions as watch;

#[cfg(not(target_arch = "x86_64"))]
fn watch(_: Tracee, _: [Option<u64>; 3]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
