//! The linker that repeats a link: the build's own, unless that cannot order functions.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use host::tools;

use super::invocation::Invocation;
use super::plain_path::with_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkerKind {
    Lld,
    GnuLd,
    Gold,
}

#[derive(Clone)]
pub struct Linker {
    pub kind: LinkerKind,
    pub version: String,
    /// The build's own linker, if this one stands in for it.
    pub replaces: Option<&'static str>,
}

impl LinkerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lld => "lld",
            Self::GnuLd => "GNU ld",
            Self::Gold => "gold",
        }
    }

    /// Of a file that holds an order for it.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Lld => "order",
            Self::GnuLd => "ld",
            Self::Gold => "gold",
        }
    }

    /// The options that hand it that file.
    pub(crate) fn order_options(self, file: &Path) -> Vec<OsString> {
        match self {
            Self::Lld => vec![
                with_path("--symbol-ordering-file=", file),
                "--no-warn-symbol-ordering".into(),
            ],
            Self::GnuLd => vec![with_path("--script=", file)],
            Self::Gold => vec![with_path("--section-ordering-file=", file)],
        }
    }
}

impl Linker {
    /// Makes `link` call the chosen linker.
    pub(super) fn choose(link: &mut Invocation) -> Result<Self> {
        // Rust's lld is told what to be by an option, which a replay drops.
        if link
            .arguments
            .first()
            .is_some_and(|first| first == "-flavor")
        {
            link.called = "ld.lld".into();
        }
        let own = printed(link, "--version")?.to_lowercase();
        let replaces = ["mold", "wild"]
            .into_iter()
            .find(|name| own.starts_with(name));
        let stand_in = match replaces {
            // lld would fail on GCC's LTO objects, or silently take their plain code.
            Some(_) if asks_for_gcc_lto(link) => Some(which::which("ld.bfd").context(
                "the build's linker cannot order functions, and lld cannot do GCC's LTO; install binutils",
            )?),
            Some(name) => Some(tools::lld().with_context(|| format!("{name} cannot order functions"))?),
            None if own.contains("lld") && tools::is_lld_chosen() => Some(tools::lld()?),
            None => None,
        };
        if let Some(tool) = stand_in {
            (link.tool, link.called) = (tool.clone().into(), tool.into());
        }
        let version = printed(link, "--version")?;
        let version = version.lines().next().unwrap_or_default().trim().to_owned();
        let kind = match &version {
            it if it.contains("LLD") => LinkerKind::Lld,
            it if it.starts_with("GNU gold") => LinkerKind::Gold,
            it if it.starts_with("GNU ld") => LinkerKind::GnuLd,
            _ => bail!(
                "the build's linker {} is unknown (`{version}`); link with lld, GNU ld or gold",
                link.tool.display()
            ),
        };
        Ok(Self {
            kind,
            version,
            replaces,
        })
    }

    /// Asks a stand-in for what the build's linker does unasked: wild always binds at load time.
    pub(crate) fn stand_in_option(&self) -> Option<&'static str> {
        (self.replaces == Some("wild")).then_some("-znow")
    }
}

pub(super) fn asks_for_gcc_lto(link: &Invocation) -> bool {
    let options = link.variable("COLLECT_GCC_OPTIONS");
    options.is_some_and(|options| options.as_encoded_bytes().contains_str("'-flto"))
}

pub(super) fn printed(link: &Invocation, option: &str) -> Result<String> {
    let output = link.command().arg(option).stdin(Stdio::null()).output();
    let output =
        output.with_context(|| format!("cannot run the linker {}", link.tool.display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
