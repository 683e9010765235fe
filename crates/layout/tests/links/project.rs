//! A folder in which to compile, link and order.

use std::env;
use std::path::{Path, PathBuf};

use binary::{Binary, FuncId};
use layout::{Format, LinkMap, Verification};

pub(crate) use crate::folder::Folder as Project;

impl Project {
    /// `a.o`, with `main` and the functions `f0`, `f1` and so on, of unequal sizes.
    pub(crate) fn numbered(count: usize) -> Self {
        let function = |n| {
            format!(
                "void f{n}(void) {{ v = {n}; {} }}\n",
                "v++;".repeat(n * 7 % 11)
            )
        };
        let functions: String = (0..count).map(function).collect();
        let project = Self::with(&[(
            "a.c",
            &format!("volatile int v;\n{functions}int main() {{}}"),
        )]);
        project.run("gcc -ffunction-sections -c a.c");
        project
    }

    /// Links to the file `out`. BOLT's input is a link by GNU ld that keeps its relocations.
    pub(crate) fn link(&self, format: Format, arguments: &str) -> Binary {
        let linker = match format {
            Format::Lld => "-fuse-ld=lld".to_owned(),
            Format::Gold => "-fuse-ld=gold".to_owned(),
            Format::GnuLd => format!("--ld-path={}", new_gnu_ld().display()),
            _ => "-fuse-ld=bfd -Wl,--emit-relocs".to_owned(),
        };
        self.run(&format!("clang++-22 {linker} {arguments} -o out"));
        Binary::open(&self.path("out")).unwrap()
    }

    /// Links with lld, which writes the file `map` too.
    pub(crate) fn link_with_map(&self, arguments: &str) -> (Binary, LinkMap) {
        let binary = self.link(
            Format::Lld,
            &format!("{arguments} -Wl,--Map=map,--no-demangle"),
        );
        (binary, LinkMap::read(&self.path("map")).unwrap())
    }

    /// Has the tool apply the order in `text`, and checks that the program still runs.
    pub(crate) fn link_in_order(&self, format: Format, arguments: &str, text: &str) -> Binary {
        self.write("order", text);
        let flag = format.link_flag(Path::new("order"));
        let binary = if format == Format::Bolt {
            self.link(format, arguments);
            self.run(&format!("llvm-bolt-22 out -o bolted {flag}"));
            Binary::open(&self.path("bolted")).unwrap()
        } else {
            self.link(format, &format!("{arguments} {flag}"))
        };
        self.run(&format!("env {}", binary.path().display()));
        binary
    }

    pub(crate) fn verify(&self, binary: &Binary, text: &str) -> Verification {
        layout::verify(
            binary,
            &layout::read_order(&self.write("checked", text)).unwrap(),
        )
    }
}

/// Only GNU ld 2.43 or later can be missing: Debian 12 has no package for it. In CI that is a failure.
pub(crate) fn can_test(format: Format) -> bool {
    let is_missing = format == Format::GnuLd && !new_gnu_ld().is_file();
    let remedy = "no GNU ld 2.43 or later; run `scripts/setup --tests`, or set LAYOUTLAB_GNU_LD";
    assert!(!is_missing || env::var_os("CI").is_none(), "{remedy}");
    if is_missing {
        eprintln!("skipped: {remedy}");
    }
    !is_missing
}

fn new_gnu_ld() -> PathBuf {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    variable("LAYOUTLAB_GNU_LD").unwrap_or_else(|| {
        let cache =
            variable("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap().join(".cache"));
        cache.join("layoutlab/tools/binutils/bin/x86_64-conda-linux-gnu-ld")
    })
}

/// The functions with these names, which are separated by spaces.
pub(crate) fn ids(binary: &Binary, names: &str) -> Vec<FuncId> {
    names
        .split_whitespace()
        .map(|name| *binary.named(name).first().expect(name))
        .collect()
}

pub(crate) fn names<'a>(binary: &'a Binary, ids: &[FuncId]) -> Vec<&'a str> {
    ids.iter()
        .map(|&id| binary.function(id).name.as_str())
        .collect()
}
