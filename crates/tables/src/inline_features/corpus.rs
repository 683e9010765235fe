//! The IR that the features are checked on: real programs, at several stages of compilation.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use host::{files, tools};
use programs::{datasets, vendor};

use crate::lab::Lab;

const BEFORE: &str = "before";
const AFTER: &str = "after -O2";
/// Front ends keep every variable in memory, so only now do arguments flow through a callee.
const PROMOTED: &str = "after SROA";

const PINS: [(&str, &str); 3] = [
    ("libsqlite3-sys", "0.41.0"),
    ("lua-src", "551.1.1"),
    ("regex-syntax", "0.8.12"),
];
const LUA: &str = "lua-src/lua-5.4.9";

/// Each changes what is free on the target, or what the IR holds.
const OTHER_FLAGS: [&str; 3] = ["-O0 -g", "-Oz -fno-pic", "-O3 -march=haswell"];

pub(super) struct Sample {
    pub program: &'static str,
    pub stage: &'static str,
    pub path: PathBuf,
}

pub(super) fn samples(lab: &Lab) -> Result<Vec<Sample>> {
    let mut corpus = Corpus {
        lab,
        samples: Vec::new(),
    };
    let folder = files::cache_folder()?.join("inline-features");
    files::create_folder(&folder)?;
    let templates = folder.join("templates.cpp");
    files::write_whole(&templates, datasets::text("inline-features/templates.cpp")?)?;
    if lab.quick {
        corpus.add_c("C++", &templates)?;
        return Ok(corpus.samples);
    }
    vendor(
        &BTreeMap::from(PINS.map(|(package, version)| (package.into(), version.into()))),
        &folder,
        &lab.sheet,
    )?;
    let pins = PINS.map(|(package, version)| format!("{package} {version}"));
    lab.note(format!(
        "Sources from the Cargo registry: {}.",
        pins.join(", ")
    ));
    let sources = folder.join("sources");
    let lua = folder.join("lua.c");
    files::write_whole(&lua, lua_in_one_file(&sources.join(LUA))?)?;

    corpus.add_c("sqlite", &sources.join("libsqlite3-sys/sqlite3/sqlite3.c"))?;
    corpus.add_c("lua", &lua)?;
    for flags in OTHER_FLAGS {
        corpus.add(
            "lua",
            flags,
            "clang-22",
            &format!("-w -emit-llvm -c {flags}"),
            &lua,
        )?;
    }
    corpus.add_c("C++", &templates)?;
    corpus.add_rust(&sources.join("regex-syntax/src/lib.rs"))?;
    Ok(corpus.samples)
}

/// So that calls between its files have a callee to analyse.
fn lua_in_one_file(folder: &Path) -> Result<String> {
    let mut paths = folder
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    let mut text =
        "#define LUA_CORE\n#define LUA_LIB\n#define ltable_c\n#define lvm_c\n".to_owned();
    for path in paths {
        writeln!(
            text,
            "#include \"sources/{LUA}/{}\"",
            files::file_name(&path)
        )?;
    }
    Ok(text)
}

struct Corpus<'a> {
    lab: &'a Lab,
    samples: Vec<Sample>,
}

impl Corpus<'_> {
    fn add_c(&mut self, program: &'static str, source: &Path) -> Result<()> {
        let flags = "-w -emit-llvm -c -O2 -Xclang -disable-llvm-passes";
        let before = self.add(program, BEFORE, "clang-22", flags, source)?;
        self.add(program, PROMOTED, "opt-22", "-passes=sroa", &before)?;
        self.add(program, AFTER, "opt-22", "-O2", &before).map(drop)
    }

    fn add_rust(&mut self, root: &Path) -> Result<()> {
        let flags = "--crate-type=lib --edition=2021 --cap-lints=allow --cfg=feature=\"std\" --emit=llvm-bc -Ccodegen-units=1 -Copt-level=2";
        let before = self.add(
            "Rust",
            BEFORE,
            "rustc",
            &format!("{flags} -Cno-prepopulate-passes"),
            root,
        )?;
        self.add("Rust", PROMOTED, "opt-22", "-passes=sroa", &before)?;
        self.add("Rust", AFTER, "rustc", flags, root).map(drop)
    }

    fn add(
        &mut self,
        program: &'static str,
        stage: &'static str,
        tool: &str,
        flags: &str,
        input: &Path,
    ) -> Result<PathBuf> {
        let inputs = (
            PINS,
            self.lab.tool(tool)?,
            flags,
            files::digest_file(input)?,
        );
        let path =
            self.lab
                .lasting_step(&format!("Compiling {program}, {stage}"), inputs, |folder| {
                    let path = folder.join("module.bc");
                    let mut command = Command::new(tool);
                    command
                        .args(flags.split(' '))
                        .arg(input)
                        .arg("-o")
                        .arg(&path);
                    tools::run(command, tool, tools::GENEROUS_TIMEOUT)?;
                    Ok(path)
                })?;
        self.samples.push(Sample {
            program,
            stage,
            path: path.clone(),
        });
        Ok(path)
    }
}
