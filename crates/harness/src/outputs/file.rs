//! The one file that `-o` or `--page` names. A slip of the hand must not cost the user another.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use host::files;

/// A profile says what it is within so many bytes.
const HEAD_BYTES: u64 = 256;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Profile,
    Order,
    Page,
}

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Overwriting {
    /// Replace the output even if it is a file of another kind
    #[arg(long)]
    force: bool,
}

impl Overwriting {
    /// Fails before the work, if its result could not be saved or would replace something else.
    pub(crate) fn check<'a>(
        self,
        path: &Path,
        kind: Kind,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        files::check_output(path, inputs)?;
        if self.force || !path.is_file() {
            return Ok(());
        }
        let mut head = Vec::new();
        // If it cannot be read, it is not known to be of this kind.
        let is_read = File::open(path)
            .and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head))
            .is_ok();
        let is_blank = is_read && head.trim_ascii().is_empty() && (head.len() as u64) < HEAD_BYTES;
        let is_profile = String::from_utf8_lossy(&head).contains("\"layoutlab-profile\"");
        let (is_of_kind, name) = match kind {
            Kind::Profile => (is_profile, "a profile"),
            Kind::Order => (!is_profile && is_order(path), "an order"),
            Kind::Page => (
                String::from_utf8_lossy(&head).contains("<title>layoutlab"),
                "a page of ours",
            ),
        };
        ensure!(
            is_blank || is_of_kind,
            "{} is not {name}, so it is not replaced; give another name, or add --force",
            path.display()
        );
        Ok(())
    }
}

/// Any text reads as a list of names. But few symbols have what most lines of code or prose have.
fn is_order(path: &Path) -> bool {
    layout::read_order(path).is_ok_and(|names| {
        let is_text =
            |name: &&String| name.contains(|c: char| c.is_whitespace() || "{};=\",".contains(c));
        names.iter().filter(is_text).count() * 4 < names.len()
    })
}
