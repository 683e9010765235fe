//! What can be seen to fail before a build has taken its time.

use anyhow::{Result, bail};
use binary::{Binary, Error, is_whole_image};
use programs::Program;

use crate::capture::libtool;

/// These have another process link, one that is not among the build's descendants.
const REMOTE_BUILDERS: [&str; 6] = ["bazel", "buck2", "cross", "docker", "podman", "ssh"];

pub fn refuse_hopeless_build(program: &Program) -> Result<()> {
    let command = &program.build.command;
    let is_one_command = !command.contains([';', '&', '|', '\n']);
    let words = Vec::from_iter(
        command
            .split_whitespace()
            .take(2)
            .filter(|_| is_one_command),
    );
    match words[..] {
        ["bazel", "--batch"] => {}
        [tool, ..] if REMOTE_BUILDERS.contains(&tool) => bail!(
            "{tool} links in a process that layoutlab cannot watch; run layoutlab where the \
             linker runs, as inside the container, or use `bazel --batch`"
        ),
        ["go", _] => bail!("Go's linker cannot order functions, so there is nothing to gain"),
        ["sudo", _] => {
            bail!("sudo does not work in a build that is watched; run layoutlab itself with it")
        }
        _ => {}
    }
    // An earlier build's file shows what this one will make. A damaged one shows nothing.
    for file in program.built_images() {
        if is_whole_image(&file) || libtool::wrapper_of(&file).is_some() {
            continue;
        }
        if let Err(
            error @ (Error::Script { .. } | Error::NotLinked { .. } | Error::NotAFile { .. }),
        ) = Binary::open(&file)
        {
            return Err(error.into());
        }
    }
    Ok(())
}
