//! `run.json`, and the merging of folders.

use std::fs;
use std::path::Path;

use report::{Error, Footprint, Report, Role, Row, RunInfo};

use crate::made_up::{check, compiler, info, load, rounds, save, score, studies};

fn shard(workload: &str, strategy: &str, input: f64, ordered: f64) -> Vec<Row> {
    rounds(
        workload,
        "wall_cold",
        &[("input", &[input; 3]), (strategy, &[ordered; 3])],
    )
}

/// The fixture must never change: users keep such files.
#[test]
fn version_1_stays_readable() {
    let mut expected = info("Example CPU");
    expected.missing = [("cycles".into(), "no counters".into())].into();
    expected.notes = vec!["a note".into()];
    expected.checks = vec![check("c3", Some(0.5), "same output")];
    let mut footprint = Footprint::default();
    (footprint.workload, footprint.role, footprint.strategy) =
        ("w".into(), Role::Train, "c3".into());
    (footprint.page_bytes, footprint.curve) = (65536, vec![(1, 1), (90, 4)]);
    (footprint.text_bytes, footprint.map) = (524288, vec![100, 0]);
    expected.footprints = vec![footprint];
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/run-v1.json");
    assert_eq!(RunInfo::read(&fixture).unwrap(), expected);
}

/// Unknown fields are ignored, so a renamed one would otherwise be lost unnoticed.
#[test]
fn no_field_of_version_1_is_lost() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let fixture = fixtures.join("run-v1-every-field.json");
    let parse = |bytes: Vec<u8>| serde_json::from_slice::<serde_json::Value>(&bytes).unwrap();
    let kept = parse(RunInfo::read(&fixture).unwrap().to_bytes());
    for (name, value) in parse(fs::read(&fixture).unwrap()).as_object().unwrap() {
        assert_eq!(&kept[name], value, "{name}");
    }
}

#[test]
fn a_full_run_json_is_small_and_reads_back() {
    let (folder, (_, info)) = (tempfile::tempdir().unwrap(), compiler());
    save(folder.path(), &[], &info);
    assert_eq!(
        RunInfo::read(&folder.path().join("run.json")).unwrap(),
        info
    );
    assert!(info.footprints.len() > 150 && info.to_bytes().len() < 250_000);
}

#[test]
fn a_run_json_that_went_through_an_editor_reads_the_same() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = String::from_utf8(info("a").to_bytes()).unwrap();
    let edited = format!("\u{feff}{}", text.replace('\n', "\r\n\r\n\t"));
    let utf16 = edited.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [edited.into_bytes(), utf16] {
        fs::write(&file, bytes).unwrap();
        assert_eq!(RunInfo::read(file.path()).unwrap(), info("a"));
    }
}

#[test]
fn unknown_machines_are_not_taken_for_one() {
    let shards = ["c3", "ph"].map(|name| (shard("w", name, 100.0, 50.0), RunInfo::default()));
    assert_eq!(studies(&load(&shards)).len(), 2);
}

#[test]
fn a_newer_damaged_or_absent_run_json_is_named() {
    let root = tempfile::tempdir().unwrap();
    let folders = [save(
        root.path(),
        &shard("w", "c3", 100.0, 50.0),
        &info("a"),
    )];
    let json = root.path().join("run.json");
    fs::write(&json, r#"{"version": 2, "machine": "reshaped"}"#).unwrap();
    assert!(matches!(
        Report::load(&folders),
        Err(Error::Newer { version: 2, .. })
    ));
    for text in [
        "",
        "{}",
        r#"{"version": 0}"#,
        r#"{"version": 1, "notes": ["#,
    ] {
        fs::write(&json, text).unwrap();
        assert!(
            Report::load(&folders)
                .unwrap_err()
                .to_string()
                .contains("run.json: damaged")
        );
    }
    fs::remove_file(&json).unwrap();
    assert!(
        Report::load(&folders)
            .unwrap()
            .markdown()
            .contains("has no run.json")
    );
}

#[test]
fn a_folder_without_results_is_named() {
    let root = tempfile::tempdir().unwrap();
    let message = |path: &Path| Report::load(&[path.to_owned()]).unwrap_err().to_string();
    assert!(message(root.path()).contains("results.csv"));
    save(root.path(), &[], &info("a"));
    assert!(message(root.path()).contains("no results yet"));
    let rows = root.path().join("results.csv");
    assert!(message(&rows).contains("no results yet"));
    fs::remove_file(&rows).unwrap();
    std::os::unix::fs::symlink("/dev/null", &rows).unwrap();
    assert!(message(root.path()).contains("not a regular file"));
}

#[test]
fn shards_combine_but_ratios_stay_inside_a_folder() {
    let mut similar = info("a");
    similar.machine.memory_bytes -= 8192;
    let no_baseline = rounds("w", "wall_cold", &[("cdsort", &[1.0; 3])]);
    let report = load(&[
        (shard("w", "c3", 100.0, 50.0), info("a")),
        (shard("w", "ph", 10.0, 8.0), similar),
        (no_baseline, info("a")),
    ]);
    let studies = studies(&report);
    assert_eq!(studies.len(), 1);
    let ratio = |strategy| {
        score(&studies[0], 0, strategy)["overall"]["change"]["value"]
            .as_f64()
            .map(|ratio| (ratio * 100.0).round())
    };
    assert_eq!(
        ["c3", "ph", "cdsort"].map(ratio),
        [Some(50.0), Some(80.0), None]
    );
    let pick = report.best_for_startup("cc").unwrap();
    assert!(
        pick.strategy == "c3" && !pick.summary.contains("told apart"),
        "{pick:?}"
    );
    assert!(report.markdown().contains("its values enter no ratio"));
}

#[test]
fn machines_are_shown_apart() {
    let report = load(&[
        (shard("w", "c3", 100.0, 50.0), info("Old CPU")),
        (shard("w", "c3", 100.0, 150.0), info("New CPU")),
    ]);
    let verdicts: Vec<_> = studies(&report)
        .iter()
        .map(|study| score(study, 0, "c3")["overall"]["change"]["verdict"].clone())
        .collect();
    assert_eq!(verdicts, ["better", "worse"]);
    assert!(
        ["# cc on Old CPU", "# cc on New CPU"]
            .iter()
            .all(|title| report.markdown().contains(title))
    );
}

#[test]
fn a_repeated_folder_adds_no_rounds() {
    let runs = |second| {
        let report = load(&[
            (shard("w", "c3", 100.0, 50.0), info("a")),
            (shard("w", "c3", 100.0, second), info("a")),
        ]);
        score(&studies(&report)[0], 0, "c3")["overall"]["runs"].as_u64()
    };
    assert_eq!((runs(50.0), runs(51.0)), (Some(3), Some(6)));
}
