//! Imports as people type them, and the rules of merging for export.

use profile::{Error, Evidence, ExportFormat, ImportFormat, Profile, export, merged_calls};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::mutation::mutated;
use crate::support::{Lab, calls, counted, counts, entries, traced};

const SAMPLES: [(ImportFormat, &str); 5] = [
    (ImportFormat::Trace, "main\ngone\nleaf\nmain\n"),
    (
        ImportFormat::Callgraph,
        "main tail 5\ngone leaf 1\nother helper 0x10\nmain tail 2\n",
    ),
    (
        ImportFormat::Proftext,
        ":ir\n:Temporal_Prof_Traces\n1\n1\n2\nmain, gone, src/other.c:helper,\n",
    ),
    (
        ImportFormat::Fdata,
        "1 other 0 1 helper/other.c/1 0 0 2\n1 gone 0 1 leaf 0 0 1\n4 main 1 4 sink 0 9\n",
    ),
    (
        ImportFormat::Callgrind,
        "events: Ir\nfn=(1) tail\n3 20\ncfn=(2) leaf\ncalls=5 1\n+1 20\nfn=(2)\n1 20\nfn=gone\n* 1\n",
    ),
];

#[test]
fn samples_read_the_same_however_they_were_saved() {
    let (lab, binary) = Lab::with_calls();
    let [trace, graph, proftext, fdata, callgrind] = SAMPLES.map(|(format, text)| {
        let clean = lab.import(format, text, &binary).unwrap();
        assert_eq!(clean.unknown, ["gone"]);
        for variant in [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            format!("\n# a comment\n{}", text.replace('\n', " \n\n  ")),
            text.replace(' ', "\t ").trim_end().to_owned(),
        ] {
            assert_eq!(
                lab.import(format, &variant, &binary).unwrap(),
                clean,
                "{variant:?}"
            );
        }
        let marked = format!("\u{feff}{text}");
        let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(lab.import(format, &utf16, &binary).unwrap(), clean);
        let unmarked = lab.import(format, &utf16[2..], &binary).unwrap_err();
        assert!(unmarked.to_string().contains("UTF-8"), "{unmarked}");
        assert!(matches!(
            lab.import(format, "", &binary),
            Err(Error::Empty { .. })
        ));
        clean.runs[0].clone()
    });
    assert_eq!(entries(&binary, &trace), ["main", "leaf"]);
    assert_eq!(calls(&binary, &graph), ["main tail 7", "other helper#2 16"]);
    assert_eq!(
        (entries(&binary, &proftext), proftext.weight),
        (vec!["main".into(), "helper#2".into()], 2.0)
    );
    assert_eq!(calls(&binary, &fdata), ["other helper#2 2"]);
    assert_eq!(calls(&binary, &callgrind), ["tail leaf 5"]);
}

#[test]
fn a_count_that_had_to_be_guessed_is_inferred() {
    let (lab, binary) = Lab::with_calls();
    let evidence = |text| {
        counts(
            &lab.import(ImportFormat::Callgraph, text, &binary)
                .unwrap()
                .runs[0],
        )
        .evidence
    };
    assert_eq!(evidence("other helper 3"), Evidence::Sampled);
    assert_eq!(evidence("leaf helper 3"), Evidence::Inferred);
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let (lab, binary) = Lab::with_calls();
    for (format, text, expected) in [
        (ImportFormat::Trace, "gone\n", "(it names \"gone\")"),
        (
            ImportFormat::Callgraph,
            "main tail 1\n\nmain,leaf,2\n",
            "line 3: not valid as callgraph: expected `caller",
        ),
        (ImportFormat::Callgraph, "main tail 1.5\n", "a whole number"),
        (ImportFormat::Trace, "main\rleaf\r", "bare carriage return"),
        (ImportFormat::Proftext, "main\n", "expected a header"),
        (
            ImportFormat::Proftext,
            ":temporal_prof_traces\n2\n2\n1\nmain\n",
            "truncated",
        ),
        (
            ImportFormat::Fdata,
            "1 main 0 7\n",
            "line 1: not valid as fdata: expected a branch",
        ),
        (
            ImportFormat::Callgrind,
            "events: Ir\nfn=(7)\n",
            "line 2: not valid as callgrind: expected a function",
        ),
    ] {
        let message = lab.import(format, text, &binary).unwrap_err().to_string();
        assert!(
            message.contains(expected) && message.contains("imported"),
            "{message}"
        );
    }
    let huge = std::fs::File::create(lab.path("huge")).unwrap();
    huge.set_len(17 << 30).unwrap();
    for &format in ImportFormat::ALL {
        let refused = profile::import(format, &lab.path("huge"), &binary).unwrap_err();
        assert!(refused.to_string().contains("limit of 16 GiB"), "{refused}");
    }
}

#[test]
fn damaged_imports_give_an_error_or_a_valid_profile() {
    let (lab, binary) = Lab::with_calls();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (format, text) in SAMPLES {
        let mut accepted = 0;
        for _ in 0..300 {
            if let Ok(imported) = lab.import(format, mutated(text.as_bytes(), &mut random), &binary)
            {
                let profile = Profile::new(&binary, &imported.runs);
                assert_eq!(
                    Profile::read(&lab.write("profile", profile.to_bytes())).unwrap(),
                    profile
                );
                accepted += 1;
            }
        }
        assert!(accepted >= 30, "{format:?}: {accepted}");
    }
}

#[test]
fn calls_are_weighted_and_summed_in_order_of_first_appearance() {
    let (_lab, binary) = Lab::with_calls();
    let runs = [
        counted(
            &binary,
            2.0,
            &[
                ("tail", "leaf", 4, 5),
                ("main", "tail", 8, 1),
                ("tail", "leaf", 9, 1),
            ],
        ),
        counted(
            &binary,
            0.1,
            &[("main", "other", 0, 1), ("tail", "leaf", 4, 100)],
        ),
    ];
    let merged = [
        ("tail", "leaf", 4, 20),
        ("main", "tail", 8, 2),
        ("tail", "leaf", 9, 2),
        ("main", "other", 0, 1),
    ];
    assert_eq!(
        merged_calls(&runs),
        counts(&counted(&binary, 1.0, &merged)).calls
    );
    let profiles = runs.map(|run| Profile::new(&binary, &[run]));
    assert_eq!(
        export(ExportFormat::Callgraph, &profiles).unwrap(),
        "tail leaf 22\nmain tail 2\nmain other 1\n"
    );
    for format in [ExportFormat::Trace, ExportFormat::Proftext] {
        assert!(matches!(
            export(format, &profiles),
            Err(Error::NoTrace { .. })
        ));
    }
}

#[test]
fn traces_are_exported_one_after_another() {
    let (_lab, binary) = Lab::with_calls();
    let traces = [["main", "helper#1", "leaf"], ["main", "tail", "helper#2"]];
    let profiles = traces.map(|trace| Profile::new(&binary, &[traced(&binary, &trace)]));
    assert_eq!(
        export(ExportFormat::Trace, &profiles).unwrap(),
        "main\nhelper\nleaf\ntail\n"
    );
    for format in [ExportFormat::Callgraph, ExportFormat::Fdata] {
        assert!(
            export(format, &profiles)
                .unwrap_err()
                .to_string()
                .contains("record --calls exact")
        );
    }
}
