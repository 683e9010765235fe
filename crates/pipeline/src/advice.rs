//! What to change in a build, in the words of its build system.

use std::path::Path;

use host::{files, tools};
use layout::Format;
use programs::Program;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BuildSystem {
    Cargo,
    Cmake,
    Make,
    Other,
}

impl BuildSystem {
    pub fn of(program: &Program) -> Self {
        let binary = program.folder.join(program.main_image());
        let runs = |tool| {
            program
                .build
                .command
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word == tool)
        };
        if runs("cargo") {
            Self::Cargo
        } else if runs("cmake")
            || binary
                .ancestors()
                .any(|folder| folder.join("CMakeCache.txt").is_file())
        {
            Self::Cmake
        } else if runs("make") {
            Self::Make
        } else {
            Self::Other
        }
    }

    pub fn keep_symbols(self) -> &'static str {
        match self {
            Self::Cargo => {
                "build with CARGO_PROFILE_RELEASE_STRIP=false, or remove `strip` from the profile \
                 in Cargo.toml, and strip the binary after it is linked in order"
            }
            _ => {
                "remove `-s` or `strip` from the build, and strip the binary after it is linked in order"
            }
        }
    }

    pub fn use_lld(self, binary: &Path) -> String {
        let mut flags = vec!["-fuse-ld=lld".to_owned()];
        flags.extend(self.finding_lld());
        let link = self.adding_link_flags(&flags, binary);
        match self {
            Self::Cargo => link,
            _ => format!(
                "{link}\nIf you have not yet, also {}",
                self.function_sections()
            ),
        }
    }

    pub fn function_sections(self) -> &'static str {
        match self {
            Self::Cargo => {
                "build its C and C++ parts with CFLAGS=-ffunction-sections CXXFLAGS=-ffunction-sections"
            }
            Self::Cmake => {
                "put add_compile_options(-ffunction-sections) before the targets in CMakeLists.txt"
            }
            Self::Make => "add -ffunction-sections to CFLAGS and CXXFLAGS, and run `make clean`",
            Self::Other => "compile with -ffunction-sections",
        }
    }

    /// An instruction, and under it the line that links `binary` in the order at `order_file`.
    pub fn use_order(self, order_file: &Path, binary: &Path) -> String {
        let mut flags = vec![
            Format::Lld.link_flag(order_file),
            "-Wl,--no-warn-symbol-ordering".to_owned(),
        ];
        flags.extend(self.finding_lld());
        self.adding_link_flags(&flags, binary)
    }

    /// Our builds get lld's folder on their `PATH`. The user's own need it from a flag.
    fn finding_lld(self) -> Option<String> {
        let folder = tools::folder_to_find_lld().filter(|_| self != Self::Cargo)?;
        Some(format!("-B{}", folder.display()))
    }

    fn adding_link_flags(self, flags: &[String], binary: &Path) -> String {
        let (place, line) = match self {
            Self::Cargo => {
                let list: toml::Value = flags
                    .iter()
                    .map(|flag| format!("-Clink-arg={flag}"))
                    .collect::<Vec<_>>()
                    .into();
                (
                    "under [build] in .cargo/config.toml (or its flags to RUSTFLAGS, if you set that)",
                    format!("rustflags = {list}"),
                )
            }
            Self::Cmake => {
                let name = files::file_name(binary);
                let library = name
                    .strip_prefix("lib")
                    .and_then(|name| name.split_once(".so"));
                let target = cmake_quoted(library.map_or(&name, |(target, _)| target));
                let words: Vec<_> = flags.iter().map(|flag| cmake_quoted(flag)).collect();
                (
                    "to CMakeLists.txt",
                    format!("target_link_options({target} PRIVATE {})", words.join(" ")),
                )
            }
            Self::Make => {
                let words = shell_quoted(flags).replace('$', "$$").replace('#', "\\#");
                ("to the Makefile", format!("LDFLAGS += {words}"))
            }
            Self::Other => ("to the compiler's link command", shell_quoted(flags)),
        };
        format!("add this line {place}:\n\n    {line}\n")
    }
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

fn cmake_quoted(flag: &str) -> String {
    let escaped = ['\\', '"', '$', ';']
        .iter()
        .fold(flag.to_owned(), |text, c| {
            text.replace(*c, &format!("\\{c}"))
        });
    format!("\"{escaped}\"")
}
