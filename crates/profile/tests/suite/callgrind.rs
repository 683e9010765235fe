//! Files that callgrind wrote, with the options we choose and those that users do.

use std::collections::BTreeSet;
use std::fs;

use binary::Binary;
use profile::{Error, Evidence, ImportFormat, Run, import, import_callgrind};

use crate::support::{BY_ADDRESS, CALLS, ENTRIES, Lab, calls, counts, entries, id};

fn import_with(lab: &Lab, binary: &Binary, options: &str, command: &str) -> Run {
    let mut imported = import(
        ImportFormat::Callgrind,
        &lab.callgrind(options, command)[0],
        binary,
    )
    .unwrap();
    assert_eq!(imported.unknown, [""; 0]);
    imported.runs.remove(0)
}

#[test]
fn calls_offsets_instructions_and_first_entries_are_exact() {
    let lab = Lab::new();
    for linking in ["-pie", "-no-pie"] {
        let binary = lab.build("calls", &format!("gcc -O2 calls.c other.c {linking}"));
        let run = lab.record(&binary);
        assert_eq!(entries(&binary, &run), ENTRIES);
        assert_eq!(calls(&binary, &run), CALLS);
        assert_eq!(counts(&run).evidence, Evidence::Exact);
        for call in &counts(&run).calls {
            let opcode = binary.code(call.caller)[call.offset.unwrap() as usize];
            assert!(
                matches!(opcode, 0xe8 | 0xe9 | 0xeb),
                "{call:?} is not at a call or jump"
            );
        }
        // Five times a load, an addition, a store and a return.
        assert!(
            counts(&run)
                .instructions
                .contains(&(id(&binary, "leaf"), 20))
        );
    }
}

#[test]
fn other_options_give_the_same_calls() {
    let (lab, binary) = Lab::with_calls();
    for options in [
        "--dump-instr=yes --collect-jumps=yes --cache-sim=yes",
        "--dump-instr=yes --compress-strings=no --compress-pos=no",
        "--dump-instr=yes --separate-callers=2",
        "--dump-instr=yes --combine-dumps=yes --dump-before=leaf",
        "",
    ] {
        assert_eq!(
            calls(&binary, &import_with(&lab, &binary, options, "./calls")),
            CALLS,
            "{options}"
        );
    }
}

#[test]
fn a_fork_adds_the_child_and_counts_nothing_twice() {
    let (lab, binary) = Lab::with_calls();
    let mut files = lab.callgrind(
        &format!("{BY_ADDRESS} --dump-before=fork --dump-before=fork@*"),
        "./calls fork",
    );
    files.push(lab.write("killed", ""));
    let run = import_callgrind(&files, &binary, binary.path()).unwrap();
    assert_eq!(
        entries(&binary, &run),
        [&ENTRIES[..], &["in_child"]].concat()
    );
    let calls = calls(&binary, &run);
    assert!(
        calls.contains(&"main tail 5".into()) && calls.contains(&"main in_child 1".into()),
        "{calls:?}"
    );
}

#[test]
fn a_shared_library_keeps_its_calls_through_the_plt() {
    let lab = Lab::new();
    let library = lab.build(
        "libcalls.so",
        "gcc -O2 -shared -fPIC -Dmain=start calls.c other.c -Wl,-z,now",
    );
    lab.write(
        "user.c",
        "int start(int, char **); int main(int argc, char **argv) { return start(argc, argv); }",
    );
    lab.run("gcc user.c -L. -lcalls -Wl,-rpath,$ORIGIN -o user");
    let run = import_callgrind(
        &lab.callgrind(BY_ADDRESS, "./user"),
        &library,
        library.path(),
    )
    .unwrap();
    let found: BTreeSet<_> = calls(&library, &run).into_iter().collect();
    assert_eq!(
        found,
        CALLS
            .iter()
            .map(|call| call.replace("main", "start"))
            .collect()
    );
}

#[test]
fn functions_outside_the_text_section_are_found_by_name() {
    let lab = Lab::new();
    let binary = lab.build(
        "calls",
        "gcc -O2 -fuse-ld=gold calls.c other.c -Wl,-z,keep-text-section-prefix",
    );
    assert!(!binary.in_text(id(&binary, "main")));
    assert!(calls(&binary, &lab.record(&binary)).contains(&"main tail 5".into()));
}

#[test]
fn addresses_of_another_build_are_not_trusted() {
    let (lab, _) = Lab::with_calls();
    let other = lab.build("renamed", "clang-22 -O1 calls.c other.c");
    let run = import_with(&lab, &other, BY_ADDRESS, "./calls");
    assert_eq!(calls(&other, &run), CALLS);
    assert!(counts(&run).calls.iter().all(|call| call.offset.is_none()));
}

#[test]
fn demangled_names_find_the_functions_that_addresses_do() {
    let lab = Lab::new();
    lab.write(
        "small.rs",
        "fn main() { println!(\"{:?}\", std::env::args().collect::<Vec<_>>()); }",
    );
    for build in [
        "g++ shapes.cpp",
        "rustc -Cstrip=debuginfo small.rs",
        "rustc -Cstrip=debuginfo -Csymbol-mangling-version=v0 small.rs",
    ] {
        let binary = lab.build("program", build);
        let named = |run: Run| {
            run.trace
                .into_iter()
                .filter(|&id| binary.function(id).sized)
                .collect::<BTreeSet<_>>()
        };
        let truth = named(lab.record(&binary));
        let imported = import(
            ImportFormat::Callgrind,
            &lab.callgrind("", "./program")[0],
            &binary,
        )
        .unwrap();
        let found = named(imported.runs[0].clone());
        let both = truth.intersection(&found).count();
        let sizes = format!(
            "{build}: {both} of {} and {}; {:?}",
            truth.len(),
            found.len(),
            imported.unknown
        );
        println!("{sizes}");
        assert!(
            both * 100 >= truth.len() * 95 && both * 100 >= found.len() * 85,
            "{sizes}"
        );
    }
}

#[test]
fn a_cut_file_and_another_programs_file_are_refused() {
    let (lab, binary) = Lab::with_calls();
    let files = lab.callgrind(BY_ADDRESS, "./calls");
    let text = fs::read(&files[0]).unwrap();
    for length in (100..text.len() - 30).step_by(text.len() / 23) {
        let result = lab.import(ImportFormat::Callgrind, &text[..length], &binary);
        assert!(
            matches!(result, Err(Error::Truncated { .. })),
            "{length}: {result:?}"
        );
    }
    let files = lab.callgrind(BY_ADDRESS, "true");
    assert!(matches!(
        import_callgrind(&files, &binary, binary.path()),
        Err(Error::ObjectNotRun { .. })
    ));
    assert!(matches!(
        import(ImportFormat::Callgrind, &files[0], &binary),
        Err(Error::NothingMatches { .. })
    ));
}
