use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::mutation::mutated;

/// Every key of format 1. Users keep such files, so this text must always be read.
const FORMAT_1: &str = r#"format = 1
name = "app"
description = "An example."
timeout = 5
parallel = true
skip = ["stub_*"]
env = { LANG = "C", TZ = "UTC" }

[build]
command = """
make clean
make"""
binary = "app"
timeout = 600
requires = ["make"]
sources = { itoa = "1.0.0" }
copy = false

[[train]]
name = "open"
args = "--open 'a b'"
weight = 2.5
env = { TZ = "CET" }
stdin = "keys"
status = 3
quick = true

[[test]]
name = "serve"
args = ["8"]
driver = "sh drive.sh"
setup = "rm -f log"
timeout = 0.5
inputs = ["site"]
outputs = ["log"]

[[check]]
name = "self-test"
"#;

fn parsed(text: &str) -> Result<Program> {
    parse(text, "folder", PathBuf::new())
}

#[test]
fn format_1_is_read_as_typed_or_as_windows_saves_it() {
    let windows = format!(
        "\u{feff}{}",
        FORMAT_1.replace('\n', "\r\n").replace(" = ", "\t= ")
    );
    for text in [FORMAT_1, &windows] {
        let program = parsed(text).unwrap();
        assert_eq!(program.build.command, "make clean\nmake");
        let (open, serve) = (&program.train[0], &program.test[0]);
        assert_eq!(open.args, ["--open", "a b"]);
        assert_eq!(
            (open.weight, open.status, open.timeout.as_secs()),
            (2.5, 3, 5)
        );
        assert_eq!((&*open.env["TZ"], &*open.env["LANG"]), ("CET", "C"));
        assert_eq!((&*serve.env["TZ"], serve.timeout.as_millis()), ("UTC", 500));
        assert_eq!(program.checks[0].name, "self-test");
    }
}

#[test]
fn each_mistake_is_named() {
    for (from, to, expected) in [
        ("weight = 2.5", "wieght = 2.5", "unknown field `wieght`"),
        ("weight = 2.5", "weight = -1", "line 22"),
        ("timeout = 5", "timeout = nan", "above 0"),
        ("format = 1", "format = 2\nnovelty = 1", "upgrade layoutlab"),
        ("\"serve\"", "\"open\"", "two workloads are named `open`"),
        ("'a b'", "'a b", "`args` of workload `open`"),
        ("[\"8\"]", "8", "a list of strings"),
        ("binary = \"app\"", "", "missing field `binary`"),
    ] {
        let error = parsed(&FORMAT_1.replace(from, to)).err().expect(to);
        assert!(format!("{error:#}").contains(expected), "{to}: {error:#}");
    }
}

#[test]
fn a_damaged_manifest_is_refused_or_gives_a_whole_program() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..2000 {
        let bytes = mutated(FORMAT_1.as_bytes(), &mut random);
        if let Ok(program) = parsed(&String::from_utf8_lossy(&bytes)) {
            assert!(!program.train.is_empty() && !program.name.trim().is_empty());
            for workload in program.workloads() {
                assert!(workload.weight > 0.0 && workload.timeout.as_secs() <= 1_000_000);
            }
            accepted += 1;
        }
    }
    assert!((100..1500).contains(&accepted), "{accepted}");
}

#[test]
fn a_huge_or_deep_manifest_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, expected) in [
        (format!("skip = {}", "[".repeat(5000)), "line 1"),
        ("#".repeat(2 << 20), "limit of 1 MiB"),
    ] {
        std::fs::write(&file, text).unwrap();
        let error = read(file.path()).err().unwrap();
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
}
