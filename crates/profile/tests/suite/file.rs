//! The profile file: old versions stay readable, and damage is named.

use profile::{Error, Evidence, ExportFormat, Profile, Run, export};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::mutation::mutated;
use crate::support::{CALLS, ENTRIES, Lab, calls, counts, entries};

/// A run of `calls.c`. Never regenerate it: it stands for the files that users already have.
const VERSION_1: &str = include_str!("../fixtures/version-1.json");

#[test]
fn version_1_is_readable() {
    let (lab, binary) = Lab::with_calls();
    for text in [
        VERSION_1.to_owned(),
        format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")),
    ] {
        let profile = Profile::read(&lab.write("old", text)).unwrap();
        let run = &profile.resolve(&binary).runs[0];
        assert_eq!(entries(&binary, run), ENTRIES);
        assert_eq!(calls(&binary, run), CALLS);
        assert_eq!(counts(run).evidence, Evidence::Exact);
        assert_eq!(
            Profile::read(&lab.write("new", profile.to_bytes())).unwrap(),
            profile
        );
    }
}

#[test]
fn each_kind_of_damage_has_its_message() {
    let lab = Lab::new();
    let edited = |from, to| VERSION_1.replacen(from, to, 1);
    for (text, expected) in [
        (" \n".to_owned(), "is empty"),
        (VERSION_1[..VERSION_1.len() / 2].to_owned(), "is truncated"),
        ("main\nleaf\n".to_owned(), "layoutlab import"),
        ("{\"version\": 1}".to_owned(), "not a layoutlab profile"),
        (
            "{\"format\": \"layoutlab-profile\", \"version\": 2, \"runs\": 0}".to_owned(),
            "upgrade layoutlab",
        ),
        (
            edited("\"trace\":[", "\"trace\":[99,"),
            "refers to function 99",
        ),
        (
            edited("\"calls\":[", "\"calls\":[[0,98,null,1],"),
            "refers to function 98",
        ),
        (
            edited("\"uses\":[", "\"uses\":[[0,97],"),
            "refers to function 97",
        ),
        (edited("\"trace\":[", "\"trace\":[1,"), "repeats function 1"),
        (edited("\"weight\":1.0", "\"weight\":-1"), "weight -1"),
        (edited("\"weight\":1.0", "\"weight\":1e999"), "is damaged"),
        (
            edited("\"exact\"", "\"guessed\""),
            "unknown variant `guessed`",
        ),
    ] {
        let message = Profile::read(&lab.write("bad.profile", text))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(expected) && message.contains("bad.profile"),
            "{message}"
        );
    }
    assert!(matches!(
        Profile::read(&lab.path("absent")),
        Err(Error::Read { .. })
    ));
    std::fs::File::create(lab.path("huge"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    let message = Profile::read(&lab.path("huge")).unwrap_err().to_string();
    assert!(message.contains("limit of 1 GiB"), "{message}");
}

#[test]
fn a_mutated_profile_is_refused_or_safe_to_use() {
    let (lab, binary) = Lab::with_calls();
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut accepted = 0;
    for _ in 0..3000 {
        let Ok(profile) =
            Profile::read(&lab.write("mutated", mutated(VERSION_1.as_bytes(), &mut random)))
        else {
            continue;
        };
        accepted += 1;
        let resolved = profile.resolve(&binary);
        assert!(resolved.matched_bytes <= resolved.total_bytes);
        for &format in ExportFormat::ALL {
            let exported = export(format, std::slice::from_ref(&profile));
            assert!(
                matches!(exported, Ok(_) | Err(Error::NoCalls { .. })),
                "{exported:?}"
            );
        }
    }
    assert!((100..2000).contains(&accepted), "{accepted}");
}

/// Stored profiles find functions in vtables by these numbers.
#[test]
fn slots_of_tables_hash_as_in_the_first_release() {
    let lab = Lab::new();
    let binary = lab.build("tables", "gcc -no-pie -z noexecstack tables.s");
    let trace = ["main", "method.1", "method.2", "method.3", "method.4"];
    let run = Run::traced(trace.map(|name| binary.named(name)[0]).into());
    let text = String::from_utf8(Profile::new(&binary, &[run]).to_bytes()).unwrap();
    // From `layoutlab import` of release d48c71d.
    let uses =
        "[[840227888410952,1],[1821373383705549,3],[2481955592846593,2],[3976352324381185,4]]";
    assert!(text.contains(uses), "{text}");
}
