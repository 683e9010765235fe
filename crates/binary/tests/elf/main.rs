//! Tests on files that real compilers and linkers wrote.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod bad_files;
mod breakable;
mod functions;
mod identity;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use binary::{Binary, FuncId};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a command whose words are separated by spaces, and returns what it printed.
    fn run(&self, command: &str) -> String {
        let mut words = command.split_whitespace();
        let tool = words.next().unwrap();
        let output = Command::new(tool).args(words).current_dir(&self.0).output();
        let output =
            output.unwrap_or_else(|error| panic!("cannot run {tool} ({error}); run scripts/setup"));
        assert!(
            output.status.success(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Links to the file `out`.
    fn link(&self, command: &str) -> Binary {
        self.run(&format!("{command} -o out"));
        Binary::open(&self.path("out")).unwrap()
    }
}

fn only(binary: &Binary, name: &str) -> FuncId {
    match binary.named(name) {
        &[id] => id,
        others => panic!("{name} names {others:?}"),
    }
}
