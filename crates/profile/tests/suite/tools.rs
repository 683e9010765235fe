//! Imports of what LLVM and BOLT wrote, and exports through the tools that must accept them.

use std::fs;

use binary::Binary;
use profile::{Error, Evidence, ExportFormat, ImportFormat, Profile, Run, export, import};

use crate::support::{CALLS, ENTRIES, Lab, calls, counted, counts, entries, id, label, traced};

const LINK_WITH_LLD: &str =
    "clang-22 -O2 -ffunction-sections -fuse-ld=lld -Wl,--fatal-warnings calls.c other.c";

fn export_to(lab: &Lab, format: ExportFormat, binary: &Binary, runs: &[Run]) {
    lab.write(
        "exported",
        export(format, &[Profile::new(binary, runs)]).unwrap(),
    );
}

fn first_functions(binary: &Binary, how_many: usize) -> Vec<String> {
    binary
        .ids()
        .filter(|&id| binary.in_text(id))
        .take(how_many)
        .map(|id| label(binary, id))
        .collect()
}

#[test]
fn clangs_temporal_profile_is_imported_as_text_only() {
    let (lab, binary) = Lab::with_calls();
    lab.run("clang-22 -O2 -fprofile-generate -ftemporal-profile calls.c other.c -o instrumented");
    lab.run("env LLVM_PROFILE_FILE=1.profraw ./instrumented");
    lab.run("env LLVM_PROFILE_FILE=2.profraw ./instrumented call never");
    lab.run("llvm-profdata-22 merge --text --num-threads=1 1.profraw --weighted-input=3,2.profraw -o text");
    let imported = import(ImportFormat::Proftext, &lab.path("text"), &binary).unwrap();
    let mut traces: Vec<_> = imported
        .runs
        .iter()
        .map(|run| (run.weight, entries(&binary, run)))
        .collect();
    traces.sort_by_key(|(_, trace)| trace.len());
    assert_eq!((traces[0].0, traces[1].0), (1.0, 3.0));
    assert_eq!(traces[0].1, ENTRIES);
    assert_eq!(traces[1].1, [&ENTRIES[..], &["never"]].concat());

    lab.run("llvm-profdata-22 merge 1.profraw -o indexed");
    for name in ["1.profraw", "indexed"] {
        let error = import(ImportFormat::Proftext, &lab.path(name), &binary).unwrap_err();
        assert!(
            error.to_string().contains("llvm-profdata merge --text"),
            "{error}"
        );
    }
    lab.run(
        "llvm-profdata-22 merge --text --temporal-profile-max-trace-length=0 1.profraw -o counters",
    );
    let result = import(ImportFormat::Proftext, &lab.path("counters"), &binary);
    assert!(
        matches!(result, Err(Error::NoTemporalTrace { .. })),
        "{result:?}"
    );
}

#[test]
fn llvm_profdata_and_lld_accept_exported_traces() {
    let (lab, binary) = Lab::with_calls();
    let order = ["recurse", "main", "leaf", "other", "tail"];
    let runs = [
        traced(&binary, &order).with_weight(0.5),
        traced(&binary, &order).with_weight(1.5),
    ];
    export_to(&lab, ExportFormat::Proftext, &binary, &runs);

    lab.run("llvm-profdata-22 merge exported -o indexed");
    let printed = lab.run("llvm-profdata-22 order indexed");
    assert_eq!(
        printed
            .lines()
            .filter(|line| !line.starts_with('#'))
            .collect::<Vec<_>>(),
        order
    );
    lab.run("llvm-profdata-22 merge --text indexed -o text");
    let back = import(ImportFormat::Proftext, &lab.path("text"), &binary)
        .unwrap()
        .runs;
    assert_eq!(
        (&back[1].trace, back[1].weight / back[0].weight),
        (&runs[1].trace, 3.0)
    );

    let linked = lab.build(
        "linked",
        &format!("{LINK_WITH_LLD} -Wl,--irpgo-profile=exported,--bp-startup-sort=function"),
    );
    assert_eq!(first_functions(&linked, order.len()), order);
}

#[test]
fn lld_accepts_an_exported_call_graph() {
    let (lab, binary) = Lab::with_calls();
    let run = counted(
        &binary,
        1.0,
        &[("recurse", "never", 4, 900), ("never", "leaf", 0, 800)],
    );
    export_to(&lab, ExportFormat::Callgraph, &binary, &[run]);
    let options = "-Wl,--call-graph-ordering-file=exported,--call-graph-profile-sort=hfsort";
    let linked = lab.build("linked", &format!("{LINK_WITH_LLD} {options}"));
    assert_eq!(first_functions(&linked, 3), ["recurse", "never", "leaf"]);
}

#[test]
fn bolts_instrumentation_agrees_with_callgrind() {
    let (lab, binary) = Lab::with_calls();
    lab.run("llvm-bolt-22 calls -instrument --instrumentation-file=branches -o instrumented");
    lab.run("./instrumented");
    let imported = import(ImportFormat::Fdata, &lab.path("branches"), &binary).unwrap();
    assert_eq!(calls(&binary, &imported.runs[0]), CALLS);
    assert_eq!(imported.unknown, [""; 0]);
    let exact = lab.record(&binary);
    for call in counts(&imported.runs[0])
        .calls
        .iter()
        .filter(|call| call.caller == id(&binary, "main"))
    {
        assert!(counts(&exact).calls.contains(call), "{call:?}");
    }
}

#[test]
fn bolts_plain_samples_go_in_and_out() {
    let (lab, binary) = Lab::with_calls();
    let expected = [(id(&binary, "helper#2"), 30), (id(&binary, "leaf"), 7)];
    let samples =
        expected.map(|(id, count)| format!("S {:x} {count}\n", binary.function(id).address));
    lab.write("samples", format!("E cycles\n{}", samples.concat()));
    lab.run("perf2bolt-22 calls --pa --ba -p samples -o plain");
    assert!(
        fs::read_to_string(lab.path("plain"))
            .unwrap()
            .starts_with("no_lbr")
    );
    let runs = import(ImportFormat::Fdata, &lab.path("plain"), &binary)
        .unwrap()
        .runs;
    assert_eq!(counts(&runs[0]).evidence, Evidence::Sampled);
    assert_eq!(counts(&runs[0]).instructions.len(), 2);
    assert!(
        expected
            .iter()
            .all(|sample| counts(&runs[0]).instructions.contains(sample))
    );

    export_to(&lab, ExportFormat::Fdata, &binary, &runs);
    let printed = lab.run("llvm-bolt-22 calls -data exported -o bolted");
    assert!(printed.contains("BOLT-INFO: 2 out of"), "{printed}");
}

#[test]
fn bolt_orders_by_exported_calls() {
    let (lab, binary) = Lab::with_calls();
    export_to(&lab, ExportFormat::Fdata, &binary, &[lab.record(&binary)]);
    let options = "--reorder-functions=exec-count --generate-function-order=order --print-cfg --print-only=helper/2";
    let printed = lab.run(&format!(
        "llvm-bolt-22 calls -data exported {options} -o bolted"
    ));
    assert!(
        printed.contains("Exec Count  : 2") && !printed.contains("invalid (possibly stale)"),
        "{printed}"
    );
    let order = fs::read_to_string(lab.path("order")).unwrap();
    let mut hottest: Vec<_> = order.lines().take(3).collect();
    hottest.sort();
    assert_eq!(hottest, ["leaf", "recurse", "tail"]);
    lab.run("./bolted");
}

#[test]
fn names_that_a_format_cannot_carry_leave_it_valid() {
    let lab = Lab::new();
    let names = ["a,b", "with space", "#hash", ":colon", "x;y", "12", "plain"];
    let define = |name| {
        format!(
            ".section \".text.{name}\",\"ax\"\n.globl \"{name}\"\n.type \"{name}\",@function\n\"{name}\": call main\nret\n.size \"{name}\",6\n"
        )
    };
    lab.write("odd.s", names.map(define).concat());
    let link = format!("{LINK_WITH_LLD} odd.s -Wl,--emit-relocs");
    let binary = lab.build("odd", &link);
    let run = traced(&binary, &names)
        .with_counts(counted(&binary, 1.0, &names.map(|name| (name, "main", 0, 1))).counts);
    let profiles = [Profile::new(&binary, std::slice::from_ref(&run))];
    for (format, lost, user) in [
        (
            ExportFormat::Trace,
            &["#hash"][..],
            format!("{link} -Wl,--symbol-ordering-file=exported"),
        ),
        (
            ExportFormat::Callgraph,
            &["with space", "#hash"],
            format!("{link} -Wl,--call-graph-ordering-file=exported"),
        ),
        (
            ExportFormat::Proftext,
            &["a,b", "#hash", ":colon", "x;y", "12"],
            "llvm-profdata-22 order exported".into(),
        ),
        (
            ExportFormat::Fdata,
            &[],
            "llvm-bolt-22 odd -data exported -o bolted".into(),
        ),
    ] {
        assert_eq!(format.left_out(&profiles), lost);
        let path = lab.write("exported", export(format, &profiles).unwrap());
        lab.run(&user);
        let same = ImportFormat::ALL
            .iter()
            .find(|it| it.name() == format.name());
        let back = import(*same.unwrap(), &path, &binary).unwrap();
        let callers = back.runs[0]
            .counts
            .iter()
            .flat_map(|counts| &counts.calls)
            .map(|call| call.caller);
        let kept: Vec<_> = callers
            .chain(back.runs[0].trace.clone())
            .map(|id| label(&binary, id))
            .collect();
        assert_eq!(
            kept,
            names
                .into_iter()
                .filter(|name| !lost.contains(name))
                .collect::<Vec<_>>()
        );
    }
}
