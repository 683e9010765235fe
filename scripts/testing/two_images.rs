//! A program of two images, an executable and its library, for the tests of the pipeline's steps.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use host::{Steps, Unwatched};
use pipeline::Baseline;
use pipeline::record::{Calls, Counting, Rate, Recorded, Recorder};
use pipeline::valgrind::Valgrind;
use programs::{Build, Inputs, Program, Workload};
use tempfile::TempDir;

const BUILD: &str = "mkdir -p bin lib && cc='clang-22 -fuse-ld=lld -O1 -ffunction-sections' \
    && $cc -fPIC -shared -o lib/libg.so g.c && $cc -o bin/app f.c -Llib -lg '-Wl,-rpath,$ORIGIN/../lib'";

/// `app STEP` goes 200 times through every STEPth function of each image, from the last to the first.
const MAIN: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
unsigned run_g(int, unsigned), span_g(void);
int main(int argc, char **argv) {
  unsigned x = 1;
  for (int n = 0; n < 200; n++) x = run_g(atoi(argv[1]), run_f(atoi(argv[1]), x));
  printf("%u\n", argc > 2 ? span_g() : x);
}"#;

pub(crate) struct TwoImages {
    pub program: Program,
    pub baseline: Baseline,
    pub inputs: Inputs,
    pub steps: Steps,
    _root: TempDir,
}

impl TwoImages {
    /// It trains on `app 3`, and has a test workload for each line of arguments.
    pub(crate) fn capture(tests: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().canonicalize().unwrap().join("my project");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("f.c"), functions('f') + MAIN).unwrap();
        fs::write(folder.join("g.c"), functions('g')).unwrap();
        let workload = |line: &&str| {
            let args = line.split(' ').map(Into::into).collect();
            Workload::new(
                format!("app {line}"),
                &folder,
                args,
                Duration::from_secs(120),
            )
        };
        let build = Build::new(BUILD.into(), vec!["bin/app".into()]);
        let mut program = Program {
            name: "app".into(),
            description: None,
            train: vec![workload(&"3")],
            test: tests.iter().map(workload).collect(),
            checks: Vec::new(),
            skip: Vec::new(),
            parallel: true,
            build,
            folder,
        };
        let steps =
            Steps::in_folder(program.folder.with_file_name("our steps"), "", false).unwrap();
        Self {
            baseline: pipeline::capture(&mut program, &steps, &Unwatched).unwrap(),
            inputs: Inputs::new(&program, None).unwrap(),
            program,
            steps,
            _root: root,
        }
    }

    pub(crate) fn record(&self, calls: Calls) -> Recorded {
        let counting = Counting {
            calls: Some(calls),
            rate: Rate::default(),
            valgrind: &Valgrind::if_installed(),
        };
        let recorder = Recorder::new(
            &self.program,
            &self.baseline,
            &self.inputs,
            &self.steps,
            &Unwatched,
        );
        recorder.training(counting).unwrap()
    }
}

/// 192 functions of about 1 KiB, which jump over most of their bytes.
fn functions(letter: char) -> String {
    let (mut source, mut table) = (String::new(), String::new());
    for n in 0..192 {
        let filler = 900 + n * 37 % 300;
        let body =
            format!(r#"__asm__("jmp 1f; .fill {filler}, 1, 0x90; 1:"); return x * 3 + {n};"#);
        writeln!(
            source,
            "static unsigned {letter}{n}(unsigned x) {{ {body} }}"
        )
        .unwrap();
        write!(table, "{letter}{n},").unwrap();
    }
    source
        + &format!(
            "static unsigned (*volatile table[])(unsigned) = {{{table}}};
             unsigned span_{letter}(void) {{ return (char *)table[191] - (char *)table[0]; }}
             unsigned run_{letter}(int step, unsigned x) {{
               for (int n = 191; n >= 0; n -= step) x = table[n](x);
               return x;
             }}"
        )
}
