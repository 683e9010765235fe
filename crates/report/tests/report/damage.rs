//! Truncated and mutated folders get a message that names the file, or a whole report.

use std::fs;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use report::{Comparison, Error, Report, Thresholds};

use crate::made_up::{info, rounds, row, save};
use crate::mutation::mutated;

#[test]
fn a_damaged_file_is_named_or_can_be_reported_and_compared() {
    let times: [(&str, &[f64]); 2] = [("input", &[9.5, 9.25, 9.0]), ("c3", &[5.0, 5.5, 0.0])];
    let mut rows = rounds("w", "wall_cold", &times);
    rows.extend(["input", "c3"].map(|strategy| row("", strategy, 0, "text_gzip", 4096.0)));
    let root = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| save(&root.path().join(name), &rows, &info("a")));
    for folder in [&old, &new] {
        fs::write(
            folder.join("run.json"),
            include_str!("../fixtures/run-v1-every-field.json"),
        )
        .unwrap();
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for name in ["results.csv", "run.json"] {
        let whole = fs::read(old.join(name)).unwrap();
        let mut accepted = 0;
        for _ in 0..600 {
            fs::write(new.join(name), mutated(&whole, &mut random)).unwrap();
            match Report::load(std::slice::from_ref(&new)) {
                Ok(report) => {
                    assert!(report.html().unwrap().ends_with("</html>\n"));
                    let comparison = Comparison::new(&old, &new, Thresholds::default());
                    assert!(comparison.unwrap().markdown().contains("Measurements: "));
                    accepted += 1;
                }
                Err(Error::Rows(_)) => {}
                Err(error) => assert!(error.to_string().contains(name), "{error}"),
            }
        }
        assert!((20..500).contains(&accepted), "{name}: {accepted}");
        fs::write(new.join(name), whole).unwrap();
    }
}

#[test]
fn a_huge_or_deep_run_json_is_refused() {
    let root = tempfile::tempdir().unwrap();
    let folders = [save(root.path(), &[], &info("a"))];
    let (path, message) = (root.path().join("run.json"), || {
        Report::load(&folders).unwrap_err().to_string()
    });
    fs::write(&path, format!(r#"{{"notes": {}"#, "[".repeat(1 << 20))).unwrap();
    assert!(message().contains("run.json: damaged"));
    fs::File::create(&path).unwrap().set_len(1 << 30).unwrap();
    assert!(message().contains("limit of 256 MiB"));
}
