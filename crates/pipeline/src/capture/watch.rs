//! Runs the build unchanged, and notes each link and each edit of a linked file as it happens.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use binary::Outline;
use host::files;
use probe::{CommandWatcher, Process};
use programs::Program;
use tempfile::TempPath;

use super::hidden::mark_unfinished;
use super::inputs::{Input, Shelf};
use crate::link::edits::{EDITORS, Edit};
use crate::link::invocation::{Invocation, plain_name};
use crate::link::{Captured, output_of};

const LINKERS: [&str; 9] = [
    "ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "ld.wild", "lld", "mold", "wild",
];
/// From a linker up to `cargo`, there may be `collect2`, the compiler driver, `rustc` and their wrappers.
const MOST_CALLERS: usize = 7;

/// Each list is in the order in which its commands ended.
#[derive(Default)]
pub(super) struct Seen {
    pub links: Vec<SeenLink>,
    pub edits: Vec<Edit>,
}

pub(super) struct SeenLink {
    pub captured: Captured,
    /// A failure matters only if this turns out to be the link that we want.
    pub inputs: Result<Vec<Input>>,
    pub output: PathBuf,
    pub digest: String,
    pub code_digest: String,
    pub modified: SystemTime,
}

enum Running {
    Link {
        captured: Box<Captured>,
        inputs: Result<Vec<Input>>,
        _mark: Option<TempPath>,
    },
    Edit(Edit),
}

struct Watch {
    shelf: Shelf,
    running: HashMap<Process, Running>,
    seen: Seen,
}

/// The build prints to our standard error. The links' inputs are kept in `shelf`.
pub(super) fn build(program: &Program, shelf: &Path) -> Result<Seen> {
    let mut command = program.build_command()?;
    command.stdin(Stdio::null()).stdout(io::stderr());
    let mut watch = Watch {
        shelf: Shelf::new(shelf),
        running: HashMap::new(),
        seen: Seen::default(),
    };
    let what = format!("the build `{}`", program.build.command);
    let status = probe::watch_commands(command, program.build.timeout, &mut watch)
        .with_context(|| format!("{what} did not finish"))?;
    ensure!(
        status.success(),
        "{what} failed ({status}); its own messages are above"
    );
    Ok(watch.seen)
}

pub(crate) fn code_digest(file: &Path) -> Option<String> {
    Outline::with_code(file, |code| files::digest(code))
}

impl CommandWatcher for Watch {
    fn begins(&mut self, process: Process) {
        // A wrapper that goes on to `exec` the real tool has done nothing itself.
        self.running.remove(&process);
        let running = self.recognise(process);
        self.running
            .extend(running.map(|running| (process, running)));
    }

    fn ends(&mut self, process: Process) {
        match self.running.remove(&process) {
            Some(Running::Edit(edit)) => self.seen.edits.push(edit.end()),
            Some(Running::Link {
                captured, inputs, ..
            }) => self.seen.links.extend(finished(*captured, inputs)),
            None => {}
        }
    }
}

impl Watch {
    /// A process that cannot be read has been killed, or is none of our tools.
    fn recognise(&mut self, process: Process) -> Option<Running> {
        let name = plain_name(process.words().ok()?.first()?);
        if EDITORS.contains(&&*name) {
            return Some(Running::Edit(Edit::begin(Invocation::of(process).ok()?)));
        }
        let real_name = plain_name(process.executable().ok()?.as_os_str());
        LINKERS
            .iter()
            .find(|&&linker| linker == name || linker == real_name)?;
        let invocation = Invocation::of(process).ok()?;
        let callers = std::iter::successors(process.parent(), |caller| caller.parent());
        let caller_named = |name: &str| {
            let is_it =
                |words: Vec<OsString>| words.first().is_some_and(|it| plain_name(it) == name);
            let mut callers = callers.clone().take(MOST_CALLERS);
            callers.find(|caller| caller.words().is_ok_and(is_it))
        };
        let output = invocation.folder().join(output_of(&invocation));
        Some(Running::Link {
            inputs: self.shelf.keep_inputs(&invocation),
            _mark: mark_unfinished(&output, &self.shelf.folder),
            captured: Box::new(Captured {
                invocation,
                rustc: (caller_named("rustc").and_then(|it| it.words().ok())).unwrap_or_default(),
                cargo: caller_named("cargo").and_then(|it| Invocation::of(it).ok()),
                has_debug_sections: false,
            }),
        })
    }
}

/// `None` unless it made an executable or a shared library.
fn finished(mut captured: Captured, inputs: Result<Vec<Input>>) -> Option<SeenLink> {
    // A linker that was asked only for its version has no inputs, whatever `a.out` may be.
    if inputs.as_ref().is_ok_and(Vec::is_empty) {
        return None;
    }
    let link = &captured.invocation;
    let output = link.folder().join(output_of(link));
    captured.has_debug_sections = Outline::has_debug_sections(&output);
    Some(SeenLink {
        code_digest: code_digest(&output)?,
        digest: files::digest_file(&output).ok()?,
        modified: output.metadata().ok()?.modified().ok()?,
        captured,
        output: output.canonicalize().ok()?,
        inputs,
    })
}
