//! Links a graph with the real lld, one section a function.

use std::fmt::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::ask::printed_by;
use super::graphs::Graph;

pub(crate) struct Object {
    folder: TempDir,
}

impl Object {
    pub(crate) fn new(graph: &Graph) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (mut assembly, mut calls) = (String::new(), String::new());
        for (f, size) in graph.sizes.iter().enumerate() {
            let section = format!(".section .text.f{f},\"ax\",@progbits");
            writeln!(assembly, "{section}\n.globl f{f}\nf{f}: .zero {size}").unwrap();
        }
        for call in &graph.calls {
            writeln!(calls, "f{} f{} {}", call.caller, call.callee, call.count).unwrap();
        }
        std::fs::write(folder.path().join("a.s"), assembly).unwrap();
        std::fs::write(folder.path().join("calls"), calls).unwrap();
        printed_by(
            Command::new("llvm-mc-22")
                .args(["-filetype=obj", "-triple=x86_64", "a.s", "-o", "a.o"])
                .current_dir(&folder),
        );
        Self { folder }
    }

    fn link(&self, sort: &str) -> Command {
        let mut command = Command::new("ld.lld-22");
        command
            .args([
                "-e0",
                "a.o",
                "-o",
                "a.out",
                "--threads=1",
                "--call-graph-ordering-file=calls",
            ])
            .arg(format!("--call-graph-profile-sort={sort}"))
            .current_dir(&self.folder);
        command
    }

    /// Every function as lld placed it. The map, unlike addresses, orders empty ones too.
    pub(crate) fn layout(&self, sort: &str) -> Vec<usize> {
        let map = printed_by(self.link(sort).arg("--print-map"));
        let names = map
            .lines()
            .filter_map(|line| line.split_once("a.o:(.text.f"));
        names
            .map(|(_, rest)| rest.trim_end_matches(')').parse().unwrap())
            .collect()
    }

    pub(crate) fn link_time(&self, sort: &str) -> Duration {
        let start = Instant::now();
        printed_by(&mut self.link(sort));
        start.elapsed()
    }
}
