//! What must be put right if we are killed, even by SIGKILL.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use anyhow::{Context, Result};

use crate::tools;

/// A shell that waits for our end of a pipe to close. Dropping this dismisses it.
pub struct LastWill(Child);

impl LastWill {
    /// `script` gets `arguments` as its parameters.
    pub fn new(script: &str, arguments: &[&OsStr]) -> Result<Self> {
        let mut shell = tools::shell(&format!("trap '' HUP INT TERM; read -r _; {script}"));
        shell.arg("last-will").args(arguments);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // Outside our group, it survives a signal that is sent to the whole job.
        let child = shell.process_group(0).spawn();
        child.map(Self).context("cannot start /bin/sh")
    }
}

impl Drop for LastWill {
    fn drop(&mut self) {
        // Either fails only if the shell has gone already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
