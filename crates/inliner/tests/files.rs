//! The files of models and of decisions: fixed samples, as people save them, and damaged.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use inliner::{Decisions, Error, Model};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MODEL: &str = include_str!("fixtures/model-v1.json");
const DECISIONS: &str = include_str!("fixtures/decisions-v1.json");

fn read<T>(bytes: impl AsRef<[u8]>, reader: fn(&Path) -> Result<T, Error>) -> Result<T, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    reader(file.path())
}

/// The local functions of `calls.c` that were not inlined away.
fn survivors(model: &Model, decisions: &Decisions) -> Vec<&'static str> {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/calls.c");
    let assembly = folder.path().join("calls.s");
    let flags = ["--target=x86_64-linux-gnu", "-Oz", "-S", "-o"].map(PathBuf::from);
    let args = flags.into_iter().chain([assembly.clone(), source]);
    let args: Vec<_> = args.map(OsString::from).collect();
    let compiled = inliner::compile("clang-22".as_ref(), &args, model, decisions);
    let compiled = compiled.expect("clang-22 is needed; run scripts/setup");
    assert!(compiled.status.success() && compiled.stale.is_empty());
    let assembly = fs::read_to_string(assembly).unwrap();
    let is_defined = |name: &&str| assembly.contains(&format!("\n{name}:"));
    ["once", "tiny", "large"]
        .into_iter()
        .filter(is_defined)
        .collect()
}

#[test]
fn a_model_of_format_1_means_what_it_says() {
    let model = read(MODEL, Model::read).unwrap();
    assert_eq!(model.to_json(), MODEL);
    let none = Decisions::default();
    assert_eq!(survivors(&model, &none), ["once"]);
    assert_eq!(survivors(&model.without_facts(), &none), ["large"]);
}

#[test]
fn decisions_of_format_1_overrule_the_model() {
    let decisions = read(DECISIONS, Decisions::read).unwrap();
    assert_eq!(decisions.to_json(), DECISIONS);
    let model = read(MODEL, Model::read).unwrap();
    assert_eq!(survivors(&model, &decisions), ["once", "tiny"]);
}

#[test]
fn the_shipped_model_makes_the_plain_choices() {
    let survivors = survivors(&Model::shipped(), &Decisions::default());
    assert_eq!(survivors, ["large"]);
}

#[test]
fn files_that_went_through_an_editor_read_the_same() {
    let saved_forms = |text: &str| {
        let edited = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\t"));
        let utf16 = edited.encode_utf16().flat_map(u16::to_le_bytes).collect();
        [edited.into_bytes(), utf16]
    };
    for bytes in saved_forms(MODEL) {
        assert_eq!(read(bytes, Model::read).unwrap().to_json(), MODEL);
    }
    for bytes in saved_forms(DECISIONS) {
        assert_eq!(read(bytes, Decisions::read).unwrap().to_json(), DECISIONS);
    }
}

#[test]
fn an_unusable_file_is_explained() {
    let nested = "[\"threshold\",0,0,".repeat(100_000) + "0" + &"]".repeat(100_000);
    for (text, reason) in [
        (
            MODEL.replace("plain_cost", "colour").into_bytes(),
            "\"colour\" is no known input",
        ),
        (MODEL.replace("-700", &nested).into(), "recursion limit"),
        (MODEL.replace("\"format\": 1,", "").into(), "`format`"),
        (DECISIONS.into(), "decisions"),
        (
            MODEL.replace("\"growth", "\"Growth").into(),
            "unknown field `Growth`",
        ),
        (
            MODEL.replace("callee_users", "callee_calls").into(),
            "\"callee_calls\" is a fact",
        ),
    ] {
        let message = read(text, Model::read).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    let endless = Model::read("/dev/zero".as_ref()).unwrap_err().to_string();
    assert!(endless.contains("64 MiB"), "{endless}");
    let longer = DECISIONS.replace("\"answers\":\"", "\"answers\":\"1");
    let message = read(longer, Decisions::read).unwrap_err().to_string();
    assert!(message.contains("calls.c"), "{message}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_cut_file_is_refused(cut: prop::sample::Index) {
        let start = |text: &'static str| &text[..cut.index(text.trim_end().len())];
        prop_assert!(read(start(MODEL), Model::read).is_err());
        prop_assert!(read(start(DECISIONS), Decisions::read).is_err());
    }

    #[test]
    fn a_mutated_file_is_refused_or_can_be_written_back(at: prop::sample::Index, byte: u8) {
        let mutated = |text: &str| {
            let mut bytes = text.as_bytes().to_vec();
            *at.get_mut(&mut bytes) = byte;
            bytes
        };
        if let Ok(model) = read(mutated(MODEL), Model::read) {
            prop_assert_eq!(read(model.to_json(), Model::read).unwrap(), model);
        }
        if let Ok(decisions) = read(mutated(DECISIONS), Decisions::read) {
            prop_assert_eq!(read(decisions.to_json(), Decisions::read).unwrap(), decisions);
        }
    }
}
