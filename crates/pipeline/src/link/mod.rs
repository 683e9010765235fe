//! Repeats a captured link with other options, and what the build did to its result.
//!
//! | file | job |
//! |---|---|
//! | [`invocation`], [`arguments`] | a tool's command; what each of a linker's arguments is for |
//! | `linker` | which linker repeats the link, and how it takes an order |
//! | [`edits`] | `strip`, `objcopy` and `patchelf` after the link |
//! | [`plain_path`] | paths that linkers would misread |

pub(crate) mod arguments;
pub(crate) mod edits;
pub(crate) mod invocation;
mod linker;
pub(crate) mod plain_path;

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use host::scratch::ScratchFolder;
use host::{files, tools};
use serde::{Deserialize, Serialize};

use crate::placed::Placed;
use arguments::{Item, Purpose, items};
use invocation::{Invocation, write_response};
pub use linker::{Linker, LinkerKind};
use plain_path::{PlainPath, with_path};

const OBJCOPIES: [&str; 3] = ["objcopy", "llvm-objcopy-22", "llvm-objcopy"];

/// A link as the build ran it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Captured {
    pub invocation: Invocation,
    /// The arguments of the `rustc` that called the linker, if one did.
    pub rustc: Vec<OsString>,
    /// Likewise, the `cargo` that called that.
    pub cargo: Option<Invocation>,
    pub has_debug_sections: bool,
}

pub(crate) struct Link {
    pub captured: Captured,
    pub linker: Linker,
    /// Ours to write in.
    home: PathBuf,
}

impl Link {
    pub(crate) fn new(mut captured: Captured, home: &Path) -> Result<Self> {
        let invocation = &mut captured.invocation;
        let linker = Linker::choose(invocation)?;
        (invocation.arguments).extend(linker.stand_in_option().map(OsString::from));
        // Under LTO, GCC makes the code during the link, with these options.
        for (name, options) in &mut invocation.environment {
            if name == "COLLECT_GCC_OPTIONS" {
                options.push(" '-ffunction-sections'");
            }
        }
        let link = Self {
            captured,
            linker,
            home: home.to_owned(),
        };
        link.refuse_own_script()?;
        Ok(link)
    }

    pub(crate) fn help(&self) -> String {
        linker::printed(&self.captured.invocation, "--help").unwrap_or_default()
    }

    /// lld's help does not list the keywords of `-z`.
    pub(crate) fn is_lld_since(&self, major: u32) -> bool {
        let version = self.linker.version.split_once("LLD ");
        let own = version.and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        own >= Some(major)
    }

    /// The options by which the build itself named an order; none if it did not.
    pub(crate) fn own_ordering(&self) -> Vec<OsString> {
        self.words_for(Purpose::Ordering)
    }

    /// The file of the build's own order, if one of ours can take its place.
    pub(crate) fn own_order_file(&self) -> Option<PathBuf> {
        let item = self.items().find(|it| it.purpose == Purpose::Ordering)?;
        let option = item.words[0].to_string_lossy();
        let is_alike = match self.linker.kind {
            LinkerKind::Lld => option.contains("-symbol-ordering-file"),
            LinkerKind::Gold => true,
            LinkerKind::GnuLd => !option.contains("-section-ordering-file"),
        };
        let file = self.captured.invocation.path(item.value);
        (is_alike && self.linker.replaces.is_none() && !file.starts_with(&self.home))
            .then_some(file)
    }

    pub(crate) fn has(&self, purpose: Purpose) -> bool {
        !self.words_for(purpose).is_empty()
    }

    /// With all symbols, and without debug sections: those are never loaded, and valgrind 3.19
    /// cannot read DWARF 5.
    pub(crate) fn replay(
        &self,
        options: &[impl Into<OsString> + Clone],
        output: &Path,
    ) -> Result<()> {
        self.run(self.working_stripping(), options, output)
    }

    /// With the symbols and debug sections that the build's own link keeps.
    pub(crate) fn replay_as_built(&self, options: &[OsString], output: &Path) -> Result<()> {
        self.run(self.words_for(Purpose::Stripping), options, output)
    }

    /// For BOLT: with all symbols, and with the debug sections if the build's own link keeps those.
    pub(crate) fn replay_with_relocations(
        &self,
        options: &[OsString],
        output: &Path,
    ) -> Result<()> {
        let stripping = match self.captured.has_debug_sections {
            true => Vec::new(),
            false => self.working_stripping(),
        };
        let spare = self.home.join("spare.o");
        files::write_whole(&spare, binary::SpareHeader::object())?;
        let own = ["--emit-relocs".into(), spare.into_os_string()];
        self.run(stripping, &[&own, options].concat(), output)
    }

    /// Takes from a file the symbols that the build's own link leaves out.
    pub(crate) fn strip_as_built(&self, file: &Path, output: &Path) -> Result<bool> {
        let mut options = Vec::new();
        for item in self.items().filter(|it| it.purpose == Purpose::Stripping) {
            match item.words[0].to_string_lossy().trim_start_matches('-') {
                "S" | "strip-debug" => {}
                "s" | "strip-all" => options.push("--strip-all".into()),
                "x" | "discard-all" => options.push("--discard-all".into()),
                _ => options.push(with_path(
                    "--keep-symbols=",
                    &self.captured.invocation.path(item.value),
                )),
            }
        }
        if options.is_empty() {
            return Ok(false);
        }
        let mut found = OBJCOPIES.iter().filter_map(|name| which::which(name).ok());
        let objcopy = found
            .next()
            .context("the build strips its program, which takes objcopy here; install binutils")?;
        let keeps_some = options
            .iter()
            .any(|it| it.as_encoded_bytes().starts_with(b"--keep"));
        let mut command = Command::new(objcopy);
        command
            .args(keeps_some.then_some("--strip-all"))
            .args(options)
            .arg(file)
            .arg(output);
        tools::run(command, "stripping with objcopy", tools::GENEROUS_TIMEOUT).map(|()| true)
    }

    /// Whether the two kinds of replay are one.
    pub(crate) fn is_replay_as_built(&self) -> bool {
        self.working_stripping() == self.words_for(Purpose::Stripping)
    }

    fn working_stripping(&self) -> Vec<OsString> {
        let may_have_debug = self.captured.has_debug_sections || self.has(Purpose::Stripping);
        Vec::from_iter(may_have_debug.then(|| "--strip-debug".into()))
    }

    fn run(
        &self,
        mut words: Vec<OsString>,
        options: &[impl Into<OsString> + Clone],
        output: &Path,
    ) -> Result<()> {
        let scratch = ScratchFolder::inside(&self.home)?;
        let (folder, name) = self.folder_and_output(scratch.path())?;
        words.extend(options.iter().cloned().map(Into::into));
        let plain = name
            .is_absolute()
            .then(|| PlainPath::new(&name))
            .transpose()?;
        words.extend([
            "-o".into(),
            plain.as_ref().map_or(&name, |it| &it.path).into(),
        ]);
        let is_set_anew = |item: &Item| {
            use Purpose::{Dropped, Map, Ordering, Output, Stripping};
            matches!(item.purpose, Output | Ordering | Stripping | Map | Dropped)
        };
        let kept = self.items().filter(|item| !is_set_anew(item));
        words.extend(kept.flat_map(|item| item.words.to_vec()));

        let response = scratch.path().join("arguments");
        files::write_whole(&response, write_response(&words))?;
        let mut command = self.captured.invocation.command();
        command.current_dir(&folder).arg(with_path("@", &response));
        let what = format!("relinking with {}", self.linker.kind.name());
        tools::run(command, &what, tools::GENEROUS_TIMEOUT)?;
        fs::rename(folder.join(name), output)
            .with_context(|| format!("cannot write {}", output.display()))
    }

    /// Where to run the linker, and what to call its output. A file with symbol versions and no
    /// soname holds that name: its last part from GNU ld, and all of it from the others.
    fn folder_and_output(&self, scratch: &Path) -> Result<(PathBuf, PathBuf)> {
        let invocation = &self.captured.invocation;
        let own = output_of(invocation);
        let name = Path::new(own.file_name().unwrap_or(own.as_os_str()));
        let holds_path = self.linker.kind != LinkerKind::GnuLd
            && self.has(Purpose::VersionScript)
            && !self.has(Purpose::Soname);
        if !holds_path {
            files::create_folder(&scratch.join("out"))?;
            return Ok((invocation.folder().into(), scratch.join("out").join(name)));
        }
        let stays_below = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let name = if own.components().all(stays_below) {
            &own
        } else {
            name
        };
        let mirror = Placed::new(&[invocation.folder().join(name)], scratch.to_owned());
        mirror.create_folders()?;
        // Or else the user's file would be mirrored there.
        files::write_whole(&mirror.files[0], "")?;
        mirror.mirror_neighbours()?;
        Ok((mirror.below_root(invocation.folder()), name.to_owned()))
    }

    /// A script of ours counts as an order.
    fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let is_ours = |item: &Item| {
            (self.script(item)).is_some_and(|text| text.starts_with_str(layout::ORDER_SCRIPT_MARK))
        };
        let items = items(&self.captured.invocation.arguments).into_iter();
        items.map(move |item| match is_ours(&item) {
            true => Item {
                purpose: Purpose::Ordering,
                ..item
            },
            false => item,
        })
    }

    fn script(&self, item: &Item) -> Option<Vec<u8>> {
        let path =
            (item.purpose == Purpose::Script).then(|| self.captured.invocation.path(item.value));
        fs::read(path?).ok()
    }

    fn words_for(&self, purpose: Purpose) -> Vec<OsString> {
        let items = self.items().filter(|item| item.purpose == purpose);
        items.flat_map(|item| item.words.to_vec()).collect()
    }

    /// Our script would take the code from under whatever that one defines around it.
    fn refuse_own_script(&self) -> Result<()> {
        for item in self
            .items()
            .filter(|_| self.linker.kind == LinkerKind::GnuLd)
        {
            ensure!(
                !self
                    .script(&item)
                    .is_some_and(|text| text.contains_str(".text")),
                "the linker script {} places the code, and GNU ld takes an order only as such a \
                 script; link with -fuse-ld=lld",
                item.value.as_bstr()
            );
        }
        Ok(())
    }
}

/// As the command spells it.
pub(crate) fn output_of(link: &Invocation) -> PathBuf {
    let output = items(&link.arguments)
        .into_iter()
        .rfind(|item| item.purpose == Purpose::Output);
    output
        .map_or(&b"a.out"[..], |item| item.value)
        .to_path_lossy()
        .into_owned()
}
