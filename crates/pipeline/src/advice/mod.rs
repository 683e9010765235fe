//! What to change in a build, in the words of its build system. The captured link tells which that is.
//!
//! `cargo` and `cmake` find out what those two need to be told.

mod cargo;
mod cmake;
mod sections;

use std::fs;
use std::path::Path;

use anyhow::Result;
use host::tools;
use profile::Run;

use crate::baseline::Image;
use crate::link::arguments::Purpose;
use crate::link::invocation::Invocation;
use crate::link::{Link, LinkerKind};
pub use sections::other_sections;

/// Shares of the executed code that cannot move function by function.
const OWN_STUCK_TO_MENTION: f64 = 0.05;
const ANY_STUCK_TO_MENTION: f64 = 0.25;

enum BuildSystem {
    Cargo,
    Cmake {
        target: String,
    },
    Meson,
    /// With the text of the Makefile in the link's folder.
    Make(String),
    Other,
}

pub struct Advice<'a> {
    image: &'a Image,
    link: &'a Link,
    system: BuildSystem,
}

impl<'a> Advice<'a> {
    pub fn new(image: &'a Image) -> Result<Self> {
        let replayed = image.link()?;
        let link = &replayed.captured.invocation;
        let makefile = ["GNUmakefile", "makefile", "Makefile"].iter();
        let mut makefile = makefile.filter_map(|name| fs::read(link.folder().join(name)).ok());
        let system = if link.variable("CARGO_CRATE_NAME").is_some() {
            BuildSystem::Cargo
        } else if let Some(target) = cmake::target(link) {
            BuildSystem::Cmake { target }
        } else if link.folder().join("meson-info").is_dir() {
            BuildSystem::Meson
        } else if let Some(text) = makefile.next() {
            BuildSystem::Make(String::from_utf8_lossy(&text).into_owned())
        } else {
            BuildSystem::Other
        };
        Ok(Self {
            image,
            link: replayed,
            system,
        })
    }

    /// A Makefile's `LDFLAGS` and Cargo's flags would reach the links of the other images too.
    pub fn for_this_link_alone(mut self) -> Self {
        if matches!(self.system, BuildSystem::Make(_) | BuildSystem::Cargo) {
            self.system = BuildSystem::Other;
        }
        self
    }

    pub fn linker(&self) -> LinkerKind {
        self.link.linker.kind
    }

    /// What to say of the code that these runs executed and that no order can move, if anything.
    pub fn stuck_code(&self, runs: &[Run]) -> Option<String> {
        let findings = [
            other_sections(&self.image.binary, runs),
            self.function_sections(runs),
        ];
        findings.into_iter().flatten().reduce(|a, b| a + " " + &b)
    }

    /// One sentence, if much of what these runs executed cannot move function by function.
    fn function_sections(&self, runs: &[Run]) -> Option<String> {
        let mobility = self.image.sharing.mobility(&self.image.binary, runs);
        let finding = format!(
            "Only {:.0}% of the executed code could move function by function",
            mobility.movable * 100.0
        );
        if mobility.own_stuck < OWN_STUCK_TO_MENTION {
            let matters = 1.0 - mobility.movable >= ANY_STUCK_TO_MENTION
                && mobility.stuck_bytes >= layout::FAULT_AROUND_BYTES;
            return matters.then(|| {
                format!("{finding}; the rest shares its sections, as that of static system libraries does.")
            });
        }
        let remedy = match self.system {
            BuildSystem::Cargo => "set CFLAGS=-ffunction-sections and CXXFLAGS=-ffunction-sections",
            BuildSystem::Cmake { .. } => {
                "put add_compile_options(-ffunction-sections) before the targets in CMakeLists.txt"
            }
            BuildSystem::Meson => {
                "run `meson configure` with -Dc_args=-ffunction-sections -Dcpp_args=-ffunction-sections"
            }
            BuildSystem::Make(_) => {
                "add -ffunction-sections to CFLAGS and CXXFLAGS, and run `make clean`"
            }
            BuildSystem::Other => "compile with -ffunction-sections",
        };
        // If most of the build has the flag already, what is left may be beyond its reach.
        let unless = match mobility.movable > mobility.own_stuck {
            true => "unless they are written in assembly, ",
            false => "",
        };
        Some(format!(
            "{finding}, since files such as {} lack function sections; {unless}{remedy}.",
            mobility.example
        ))
    }

    /// An instruction, and indented under it what links the image in the order at `file`, which is
    /// in its linker's format.
    pub fn use_order(&self, file: &Path) -> String {
        let (link, flags) = (self.link, self.flags(file));
        if let Some(own) = link.own_order_file() {
            return replacing(&own, file);
        }
        let (place, text) = match &self.system {
            BuildSystem::Cargo => cargo::adding(&link.captured, &flags, self.is_stripped()),
            BuildSystem::Cmake { target } => (
                "add this line at the end of CMakeLists.txt".to_owned(),
                cmake::adding(target, &flags),
            ),
            BuildSystem::Meson => {
                let quoted = |flag: &String| {
                    format!("'{}'", flag.replace('\\', "\\\\").replace('\'', "\\'"))
                };
                let list = Vec::from_iter(flags.iter().map(quoted)).join(", ");
                (
                    "give this to its target in meson.build".to_owned(),
                    format!("link_args: [{list}]"),
                )
            }
            BuildSystem::Make(text) => adding_to_makefile(text, &link.captured.invocation, &flags),
            BuildSystem::Other => (
                "add this to the compiler's link command".to_owned(),
                shell_quoted(&flags),
            ),
        };
        let caveat = match self.system {
            BuildSystem::Cargo => "",
            _ if self.is_stripped() => " (`verify` needs the file before it is stripped)",
            _ => "",
        };
        let indented = String::from_iter(text.lines().map(|line| format!("    {line}\n")));
        let first = match link.has(Purpose::Ordering) {
            true => "take your present order out of the link, then ",
            false => "",
        };
        format!("{first}{place}{caveat}:\n{indented}")
    }

    fn is_stripped(&self) -> bool {
        let link = self.link;
        let arguments = &link.captured.invocation.arguments;
        link.has(Purpose::Stripping) && arguments.iter().any(|it| it == "-s" || it == "--strip-all")
    }

    /// For the compiler driver.
    fn flags(&self, file: &Path) -> Vec<String> {
        let linker = &self.link.linker;
        // `-Wl,` splits at commas.
        let passed = |option: String| match option.contains(',') {
            true => format!("--for-linker={option}"),
            false => format!("-Wl,{option}"),
        };
        let options = linker.kind.order_options(file);
        let mut flags = Vec::from_iter(options.iter().map(|it| passed(it.display().to_string())));
        if linker.replaces.is_some() {
            let name = if linker.kind == LinkerKind::Lld {
                "lld"
            } else {
                "bfd"
            };
            flags.push(format!("-fuse-ld={name}"));
            flags.extend(linker.stand_in_option().map(|it| passed(it.into())));
        }
        // Our builds get lld's folder on their `PATH`. The user's own need it from a flag.
        let needs_lld = linker.replaces.is_some() || !matches!(self.system, BuildSystem::Cargo);
        if linker.kind == LinkerKind::Lld && needs_lld {
            flags.extend(
                tools::folder_to_find_lld().map(|folder| format!("-B{}", folder.display())),
            );
        }
        if self
            .image
            .map
            .units()
            .iter()
            .any(|unit| unit.file().contains(".ltrans"))
        {
            flags.push("-ffunction-sections".into());
        }
        flags
    }
}

/// A second order in one link would be refused or ignored.
fn replacing(own: &Path, file: &Path) -> String {
    if own.canonicalize().is_ok_and(|own| own == file) {
        return "link again, since your build names that file already.\n".into();
    }
    let paths = [file, own].map(|path| path.display().to_string());
    format!(
        "replace the order that your build names, and link again:\n    cp {}\n",
        shell_quoted(&paths)
    )
}

/// A rule of the Makefile's own may well ignore `LDFLAGS`.
fn adding_to_makefile(text: &str, link: &Invocation, flags: &[String]) -> (String, String) {
    let words = shell_quoted(flags).replace('$', "$$");
    let makefile = format!("the Makefile in {}", link.folder().display());
    if text.contains("LDFLAGS") || text.contains("$(LINK.") || !text.contains(" -o") {
        // Without `override`, a value on make's command line would replace it.
        let line = format!("override LDFLAGS += {}", words.replace('#', "\\#"));
        return (
            format!("add this line at the end of {makefile}, and link again"),
            line,
        );
    }
    (
        format!("add this to the link command of {makefile}, and link again"),
        words,
    )
}

pub fn shell_quoted(flags: &[String]) -> String {
    let is_plain = |flag: &str| {
        flag.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_=,./+".contains(c))
    };
    let words = flags.iter().map(|flag| {
        if is_plain(flag) {
            flag.into()
        } else {
            shell_words::quote(flag)
        }
    });
    words.collect::<Vec<_>>().join(" ")
}
