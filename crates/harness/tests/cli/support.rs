//! A scratch folder with its own cache, and a small C program to work on.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use binary::Binary;
use report::Row;
use tempfile::TempDir;

/// Scripts call this `layoutlab`.
const EXECUTABLE: &str = env!("CARGO_BIN_EXE_layoutlab");

pub(crate) const LINK: &str = "clang-22 -fuse-ld=lld";

const FAR_PAGES: &str = r#"
#include <sys/mman.h>
static const char pages[32 << 20] __attribute__((aligned(4096))) = {1};
__attribute__((constructor)) static void touch(void) {
  madvise((void *)pages, sizeof pages, MADV_RANDOM);
  for (unsigned at = 0; at < sizeof pages; at += 1 << 20) (void)*(volatile const char *)&pages[at];
}"#;

pub(crate) struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    /// In the target folder, since /tmp may be a tmpfs, from which nothing can be evicted.
    pub(crate) fn new() -> Self {
        let sandbox = Self {
            root: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(),
        };
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// With `app.c`, `app.o` and `app`.
    pub(crate) fn with_app() -> Self {
        let sandbox = Self::new();
        sandbox.write("app.c", &app_source());
        sandbox.run(&format!(
            "cc -O1 -ffunction-sections -c app.c && {LINK} -o app app.o"
        ));
        sandbox
    }

    /// Makes `app.o` take major faults at any read-ahead. With a large one, a small file has none:
    /// the kernel reads all of it in a fault of its own, which perf_event leaves out.
    pub(crate) fn add_major_faults(&self) {
        self.write("far.c", FAR_PAGES);
        self.run("cc -c far.c && ld -r app.o far.o -o both.o && mv both.o app.o");
    }

    /// The package `my-app`, which takes a number and builds only with its own rustflags.
    pub(crate) fn with_cargo_workspace() -> Self {
        let sandbox = Self::new();
        sandbox.write(
            "Cargo.toml",
            "[workspace]\nmembers = ['app', 'roots']\nresolver = '3'\n",
        );
        let flags = "[target.x86_64-unknown-linux-gnu]\nrustflags = ['--cfg', 'own_flag']\n";
        sandbox.write(".cargo/config.toml", flags);
        sandbox.write(
            "roots/Cargo.toml",
            "[package]\nname = 'roots'\nedition = '2024'\n",
        );
        sandbox.write(
            "roots/src/lib.rs",
            "#![allow(unexpected_cfgs)]
             #[cfg(own_flag)]
             pub fn up_to(count: u32) -> std::collections::BTreeMap<String, f64> {
                 (0..count).map(|n| (n.to_string(), f64::from(n).sqrt())).collect()
             }",
        );
        let package = "[package]\nname = 'my-app'\nedition = '2024'\n[dependencies]\nroots.path = '../roots'\n";
        sandbox.write("app/Cargo.toml", package);
        sandbox.write("app/build.rs", "fn main() {}");
        sandbox.write(
            "app/src/main.rs",
            r#"fn main() { println!("{:#?}", roots::up_to(std::env::args().nth(1).unwrap().parse().unwrap())); }"#,
        );
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("project").join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn shell(&self, script: &str) -> Command {
        let ours = Path::new(EXECUTABLE).parent().unwrap().display();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).current_dir(self.path(""));
        command.env(
            "PATH",
            format!(
                "{ours}:{}:/usr/lib/llvm-22/bin",
                std::env::var("PATH").unwrap()
            ),
        );
        command.env("LAYOUTLAB_CACHE", self.root.path().join("cache"));
        command
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_TARGET_DIR");
        command
    }

    /// Returns standard output and standard error.
    #[track_caller]
    pub(crate) fn expect(&self, status: i32, script: &str) -> (String, String) {
        let Output {
            status: actual,
            stdout,
            stderr,
        } = self.shell(script).output().unwrap();
        let (stdout, stderr) = (
            String::from_utf8_lossy(&stdout),
            String::from_utf8_lossy(&stderr),
        );
        let hint = if actual.code() == Some(127) {
            "; run scripts/setup --tests"
        } else {
            ""
        };
        assert_eq!(
            actual.code(),
            Some(status),
            "`{script}`{hint}\n{stdout}\n{stderr}"
        );
        (stdout.into_owned(), stderr.into_owned())
    }

    #[track_caller]
    pub(crate) fn run(&self, script: &str) -> String {
        self.expect(0, script).0
    }

    /// Exit status 2 and one message, which holds all of `words`.
    #[track_caller]
    pub(crate) fn refuses(&self, script: &str, words: &[&str]) -> String {
        let (_, stderr) = self.expect(2, script);
        assert_eq!(
            stderr.matches("layoutlab: error:").count(),
            1,
            "`{script}`: {stderr}"
        );
        assert_contains(&stderr, words);
        stderr
    }

    pub(crate) fn rows(&self, csv: &str) -> Vec<Row> {
        report::read_rows(&self.path(csv)).unwrap()
    }

    /// The binary's functions by rising address.
    pub(crate) fn functions(&self, binary: &str) -> Vec<String> {
        Binary::open(&self.path(binary))
            .unwrap()
            .functions()
            .iter()
            .map(|f| f.name.clone())
            .collect()
    }
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in:\n{text}");
    }
}

/// Whether this machine can sample. In CI it must.
pub(crate) fn require_sampling() -> bool {
    let refusal = probe::check_sampling().err();
    assert!(
        refusal.is_none() || std::env::var_os("CI").is_none(),
        "{refusal:?}"
    );
    refusal.inspect(|why| eprintln!("skipped: {why}")).is_none()
}

pub(crate) fn values(rows: &[Row], strategy: &str, metric: &str) -> Vec<f64> {
    rows.iter()
        .filter(|row| row.strategy == strategy && row.metric == metric)
        .filter_map(|row| row.value)
        .collect()
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    assert!(!values.is_empty());
    values.iter().sum::<f64>() / values.len() as f64
}

/// 256 functions of 8 KiB. `app N` calls every Nth, from the last to the first, so it
/// touches all of the input order and little of a good one. Other arguments misbehave.
pub(crate) fn app_source() -> String {
    let mut source =
        "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
            .to_owned();
    for n in 0..256 {
        let body = format!(r#"__asm__("jmp 1f; .fill 8192, 1, 0x90; 1:"); return x * 3 + {n};"#);
        writeln!(
            source,
            "__attribute__((noinline)) unsigned f{n}(unsigned x) {{ {body} }}"
        )
        .unwrap();
    }
    let table: Vec<_> = (0..256).map(|n| format!("f{n}")).collect();
    writeln!(
        source,
        "unsigned (*table[])(unsigned) = {{{}}};",
        table.join(",")
    )
    .unwrap();
    source
        + r#"int main(int argc, char **argv) {
  const char *word = argc > 1 ? argv[1] : "32";
  if (!strcmp(word, "fail")) { fputs("no such luck\n", stderr); return 7; }
  if (!strcmp(word, "hang")) for (;;) pause();
  if (!strcmp(word, "abort")) abort();
  if (!strcmp(word, "pid")) printf("%d\n", getpid());
  if (!strcmp(word, "layout")) printf("%td\n", (char *)table[255] - (char *)table[0]);
  if (!strcmp(word, "echo")) for (int c; (c = getchar()) != EOF;) putchar(c);
  unsigned x = 1;
  for (int step = atoi(word) ? atoi(word) : 32, n = 255; n >= 0; n -= step) x = table[n](x);
  printf("%u\n", x);
  return 0;
}
"#
}

/// The trace that `app STEP` should give, from `main` on.
pub(crate) fn expected_calls(step: usize) -> Vec<String> {
    std::iter::once("main".to_owned())
        .chain((0..256).rev().step_by(step).map(|n| format!("f{n}")))
        .collect()
}

/// The lines of a trace or an order that name functions of `app.c`.
pub(crate) fn own_functions<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let is_own = |name: &&str| {
        *name == "main"
            || name
                .strip_prefix('f')
                .is_some_and(|n| n.parse::<u8>().is_ok())
    };
    names.into_iter().filter(is_own).collect()
}
