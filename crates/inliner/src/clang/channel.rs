//! The two named pipes through which clang asks whether to inline.
//!
//! Neither side may be left waiting for the other:
//! - We hold both ends of both pipes, so no `open` blocks, whether clang uses the channel
//!   never, once, or for each of many sources.
//! - Our writing end of the questions is closed when clang exits, which ends our reading.
//! - A clang whose adviser has gone polls for its answer for ever. So a watchdog process
//!   outlives us, even after `SIGKILL`, to stop clang and remove the pipes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::stat::Mode;
use tempfile::TempDir;

pub(crate) use super::protocol::Adviser;
use super::protocol::converse;
use crate::Error;

/// Reads clang's process id, and then a line if all went well. The last answer is for a
/// compiler that clang started: it then dies at its next question, which nobody reads.
const WATCHDOG: &str = r#"read clang; read finished && exit
rm -rf -- "$1"; kill "$clang"; printf '\0\0\0\0\0\0\0\0'"#;

pub(crate) struct Channel {
    folder: TempDir,
}

impl Channel {
    pub(crate) fn new() -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("inliner-").tempdir();
        Ok(Self {
            folder: folder.map_err(unusable)?,
        })
    }

    /// For other files that must not outlast the compile.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The options, each to follow `-mllvm`, that make clang ask.
    pub(crate) fn llvm_options(&self) -> [OsString; 2] {
        let mut base = OsString::from("-inliner-interactive-channel-base=");
        base.push(self.folder().join("channel"));
        ["-enable-ml-inliner=release".into(), base]
    }

    /// Runs `clang`, and answers it until it exits.
    pub(crate) fn serve(
        &self,
        clang: &mut Command,
        adviser: &mut impl Adviser,
    ) -> Result<ExitStatus, Error> {
        let (questions, held_open, answers) = self.open_pipes().map_err(unusable)?;
        let mut watchdog = self.start_watchdog(&answers).map_err(unusable)?;
        let mut orders = watchdog.stdin.take().expect("it was piped");
        let status = std::thread::scope(|scope| {
            let mut child = clang.spawn().map_err(Error::start(clang.get_program()))?;
            // Without its watchdog, a compile is still good.
            let _ = writeln!(orders, "{}", child.id());
            let waiter = scope.spawn(move || {
                let _closed_on_exit = held_open;
                child.wait()
            });
            converse(BufReader::new(questions), &answers, adviser)?;
            let _ = writeln!(orders, "finished");
            drop(orders);
            let status = waiter.join().expect("waiting does not panic");
            status.map_err(Error::start(clang.get_program()))
        });
        watchdog.wait().map_err(unusable)?;
        status
    }

    /// The reading and a writing end of the questions, and the answers.
    fn open_pipes(&self) -> io::Result<(File, File, File)> {
        let make = |name: &str| -> io::Result<(PathBuf, File)> {
            let path = self.folder().join(name);
            nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
            // On Linux this never blocks, and no other `open` does while it lasts: fifo(7).
            let both_ends = File::options().read(true).write(true).open(&path)?;
            Ok((path, both_ends))
        };
        let (_, answers) = make("channel.in")?;
        let (path, _both_ends) = make("channel.out")?;
        let writing_end = File::options().write(true).open(&path)?;
        Ok((File::open(&path)?, writing_end, answers))
    }

    fn start_watchdog(&self, answers: &File) -> io::Result<Child> {
        Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "inliner-watchdog"])
            .arg(self.folder())
            // Out of reach of a signal to the whole build, such as Ctrl-C.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(answers.try_clone()?)
            .stderr(Stdio::null())
            .spawn()
    }
}

fn unusable(source: io::Error) -> Error {
    Error::Channel {
        folder: std::env::temp_dir(),
        source,
    }
}
