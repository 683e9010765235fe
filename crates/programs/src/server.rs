//! A workload that serves: it is awaited, put under load and stopped, while something else observes it.

use std::fs::File;
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::num::NonZeroU16;
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use host::tools;
use nix::sys::signal::Signal;
use probe::Running;
use serde::Deserialize;

const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
/// Readiness is polled this often, or else so many times within the time that has passed.
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const NAPS: u32 = 200;
/// How often a script's watcher looks whether the server is still there.
const WATCH: Duration = Duration::from_millis(20);
/// So many looks later, a script that has lost its server is killed.
const LOOKS_OF_GRACE: u32 = 100;

#[derive(Clone, Debug, Hash)]
pub struct Server {
    pub(crate) ready: Ready,
    /// A shell script.
    pub(crate) load: Option<String>,
    pub(crate) stop: Stop,
}

#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ready {
    Port(NonZeroU16),
    Line(String),
}

#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stop {
    Signal(SignalName),
    Command(String),
}

#[derive(Clone, Copy, Debug, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct SignalName(Signal);

/// What one run of a server took. Shutting down is in neither time.
pub struct Served {
    pub until_ready: Duration,
    /// Its time, and what it printed.
    pub load: Option<(Duration, File)>,
}

/// How far a run came.
pub(crate) enum Progress {
    NeverReady,
    /// The server ended, or ran out of time, before it was told to stop.
    Lost(Option<anyhow::Error>),
    Stopped(Served),
}

impl Default for Stop {
    fn default() -> Self {
        Self::Signal(SignalName(Signal::SIGTERM))
    }
}

impl TryFrom<String> for SignalName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let signal = format!("SIG{}", name.to_uppercase().trim_start_matches("SIG")).parse();
        signal.map(Self).or(Err(
            "expected the name of a signal, such as \"TERM\" or \"INT\"",
        ))
    }
}

impl Server {
    /// Or else the load would go to whoever listens there.
    pub(crate) fn require_free_port(&self) -> Result<()> {
        if let Ready::Port(port) = self.ready {
            let is_taken = |address| {
                TcpListener::bind((address, port.get()))
                    .is_err_and(|it| it.kind() == ErrorKind::AddrInUse)
            };
            ensure!(
                !LOOPBACK.into_iter().any(is_taken),
                "port {port} is in use already; stop what listens there, or choose another port"
            );
        }
        Ok(())
    }

    /// `script` makes the command for a script. After an error, the server has been killed.
    pub(crate) fn accompany(
        &self,
        server: &Running,
        printed: [&File; 2],
        script: impl Fn(&str) -> Command,
    ) -> Result<Progress> {
        let progress = self.serve(server, printed, script);
        progress.inspect_err(|_| server.signal(Signal::SIGKILL))
    }

    fn serve(
        &self,
        server: &Running,
        printed: [&File; 2],
        script: impl Fn(&str) -> Command,
    ) -> Result<Progress> {
        let mut logs = printed.map(|file| Log { file, searched: 0 });
        while !self.ready.is_reached(&mut logs) {
            if server.has_ended() {
                return Ok(Progress::NeverReady);
            }
            sleep(SHORTEST_NAP.max(server.elapsed() / NAPS));
        }
        let until_ready = server.elapsed();
        let load = self
            .load
            .as_ref()
            .map(|it| run_beside(server, script(it), "its `load`"));
        if matches!(load, Some(Err(_))) {
            // A crash of the server is the likeliest cause, and is known a moment later.
            sleep(WATCH);
        }
        if server.has_ended() {
            return Ok(Progress::Lost(load.and_then(Result::err)));
        }
        let load = load.transpose()?;
        match &self.stop {
            Stop::Signal(SignalName(signal)) => server.signal(*signal),
            Stop::Command(text) => drop(run_beside(server, script(text), "its `stop`")?),
        }
        Ok(Progress::Stopped(Served { until_ready, load }))
    }

    /// Whether it ended of the signal that stops it, as a program or as a shell reports that.
    pub(crate) fn explains(&self, status: ExitStatus) -> bool {
        matches!(self.stop, Stop::Signal(SignalName(signal))
            if status.signal() == Some(signal as i32) || status.code() == Some(128 + signal as i32))
    }

    /// What it would have shown, had it become ready.
    pub(crate) fn awaited(&self) -> String {
        match &self.ready {
            Ready::Port(port) => format!("nothing listened on port {port} of the loopback address"),
            Ready::Line(text) => format!("it did not print `{text}`, or did not flush that"),
        }
    }
}

/// A stream of the server, and how much of it has been searched.
struct Log<'a> {
    file: &'a File,
    searched: u64,
}

impl Log<'_> {
    fn shows(&mut self, text: &[u8]) -> bool {
        let mut piece = vec![0; 4096 + text.len()];
        // The text may have arrived in two parts.
        while let Ok(length) = self.file.read_at(&mut piece, self.searched)
            && length >= text.len()
        {
            if piece[..length].windows(text.len()).any(|it| it == text) {
                return true;
            }
            self.searched += (length + 1 - text.len()) as u64;
        }
        false
    }
}

impl Ready {
    fn is_reached(&self, logs: &mut [Log]) -> bool {
        match self {
            Self::Line(text) => logs.iter_mut().any(|log| log.shows(text.as_bytes())),
            Self::Port(port) => LOOPBACK.into_iter().any(|address| {
                // With nobody listening, a socket that happens to get that very port connects to itself.
                let local =
                    TcpStream::connect((address, port.get())).and_then(|it| it.local_addr());
                local.is_ok_and(|it| it.port() != port.get())
            }),
        }
    }
}

/// The server's time limit is the script's too, since it grows with the tool that observes the server.
fn run_beside(server: &Running, mut script: Command, what: &str) -> Result<(Duration, File)> {
    let mut log = tools::scratch_file()?;
    script
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let watch = |script: &Running| {
        let mut looks = 0;
        while !script.has_ended() {
            looks += u32::from(server.has_ended());
            if looks > LOOKS_OF_GRACE {
                script.signal(Signal::SIGKILL);
            }
            sleep(WATCH);
        }
    };
    let (run, _) = probe::accompanied(|| probe::measure(script, tools::GENEROUS_TIMEOUT), watch);
    let run = run.with_context(|| format!("{what} did not finish"))?;
    if !run.status.success() {
        bail!(
            "{what} failed ({}){}",
            run.status,
            tools::last_words(&mut log)
        );
    }
    Ok((run.wall, log))
}
