//! Tests on files that real compilers and linkers wrote.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod bad_files;
mod breakable;
#[path = "../../../../scripts/testing/folder.rs"]
mod folder;
mod functions;
mod identity;
mod moves;

use binary::{Binary, FuncId};

use folder::Folder;

impl Folder {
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
