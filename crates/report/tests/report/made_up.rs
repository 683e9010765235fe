//! Invented results whose truth is known.

use std::path::{Path, PathBuf};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use report::{Check, Footprint, Report, Role, Row, RowWriter, RunInfo, Source};
use serde_json::Value;

/// Each strategy's true ratio at start-up, in the steady state and in compressed size.
pub(crate) const STRATEGIES: [(&str, [f64; 3]); 13] = [
    ("input", [1.0, 1.0, 1.0]),
    ("input-copy", [1.0, 1.0, 1.0]),
    ("random", [1.22, 1.72, 1.19]),
    ("first-touch", [0.58, 0.62, 1.014]),
    ("ph", [0.8, 0.45, 1.02]),
    ("c3", [0.77, 0.41, 1.02]),
    ("cdsort", [0.8, 0.36, 1.02]),
    ("bp-startup", [0.585, 0.7, 1.03]),
    ("bp-compress", [1.1, 1.4, 0.875]),
    ("lld-hfsort", [0.77, 0.41, 1.02]),
    ("lld-cdsort", [0.8, 0.362, 1.02]),
    ("lld-bp-startup", [0.75, 0.72, 1.03]),
    ("lld-bp-compress", [1.1, 1.41, 0.877]),
];

pub(crate) struct Noise(ChaCha8Rng);

impl Noise {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Log-normal around 1.
    pub(crate) fn factor(&mut self, spread: f64) -> f64 {
        let normal = (0..12).map(|_| self.0.random::<f64>()).sum::<f64>() - 6.0;
        (normal * spread).exp()
    }

    /// A virtual machine's: 4% jitter, and one run in twenty stalls.
    pub(crate) fn timing(&mut self) -> f64 {
        self.factor(0.04)
            * if self.0.random_bool(0.05) {
                self.0.random_range(1.5..6.0)
            } else {
                1.0
            }
    }
}

pub(crate) fn row(workload: &str, strategy: &str, run: u32, metric: &str, value: f64) -> Row {
    let (unit, source) = match metric {
        "wall_cold" | "wall_warm" | "task_clock" | "order_time" => ("ms", Source::Clock),
        "resident_code" => ("bytes", Source::Kernel),
        "text_gzip" | "text_zstd" => ("bytes", Source::Computed),
        "startup_area" => ("ratio", Source::Computed),
        "itlb_misses" => ("count", Source::Simulated),
        "cycles" => ("count", Source::Hardware),
        _ => ("count", Source::Kernel),
    };
    Row {
        program: "cc".into(),
        workload: workload.into(),
        role: Role::Test,
        strategy: strategy.into(),
        run,
        metric: metric.into(),
        value: Some(value),
        unit: unit.into(),
        source,
    }
}

/// One metric on one workload, with a value for each round.
pub(crate) fn rounds(workload: &str, metric: &str, strategies: &[(&str, &[f64])]) -> Vec<Row> {
    let each = |&(strategy, values): &(&str, &[f64])| -> Vec<Row> {
        (0..)
            .zip(values)
            .map(|(run, &value)| row(workload, strategy, run, metric, value))
            .collect()
    };
    strategies.iter().flat_map(each).collect()
}

pub(crate) fn info(cpu: &str) -> RunInfo {
    let mut info = RunInfo::default();
    (info.program, info.command) = ("cc".into(), "layoutlab eval cc".into());
    info.inputs = "5f1c09aa".into();
    (info.machine.cpu, info.machine.cores) = (cpu.into(), 2);
    (info.machine.memory_bytes, info.machine.os) = (24 << 30, "Debian 12".into());
    (info.kernel, info.read_ahead_bytes) = ("6.1.0".into(), Some(512 << 10));
    info.tools = [("lld".into(), "22.1.8".into())].into();
    info.seeds = [("rounds".into(), 1)].into();
    info
}

pub(crate) fn check(strategy: &str, applied: Option<f64>, passed: &str) -> Check {
    let mut check = Check::default();
    (check.strategy, check.applied) = (strategy.into(), applied);
    check.passed = vec![passed.into()];
    check
}

/// A full evaluation of a compiler: 4 test and 8 training workloads, 13 strategies.
pub(crate) fn compiler() -> (Vec<Row>, RunInfo) {
    let (mut rows, mut info, mut noise) = (Vec::new(), info("Example CPU"), Noise::new(1));
    info.missing.insert(
        "cycles".into(),
        "this machine has no hardware counters".into(),
    );
    info.notes.push("These figures are made up.".into());
    for (strategy, [start, steady, size]) in STRATEGIES {
        let ordered = !strategy.starts_with("input");
        rows.push(row("", strategy, 0, "text_gzip", (24e6 * size).round()));
        rows.push(row(
            "",
            strategy,
            0,
            "text_zstd",
            (22e6 * size.sqrt()).round(),
        ));
        rows.extend(ordered.then(|| row("", strategy, 0, "order_time", 300.0 * start.powi(6))));
        info.checks
            .push(check(strategy, ordered.then_some(0.9993), "same output"));
        for at in 0..12 {
            let (role, scale) = (
                if at < 4 { Role::Test } else { Role::Train },
                1.0 + f64::from(at) / 4.0,
            );
            let workload = &format!("{}-{at}", role.name());
            rows.push(Row {
                role,
                ..row(
                    workload,
                    strategy,
                    0,
                    "startup_area",
                    8.35 * start.powf(2.7),
                )
            });
            info.footprints
                .push(footprint(workload, role, strategy, start, &mut noise));
            if role == Role::Train {
                continue;
            }
            rows.push(row(
                workload,
                strategy,
                0,
                "itlb_misses",
                (9.22e6 * steady * scale).round(),
            ));
            for run in 0..11 {
                let warm = 40.0 * scale * steady.powf(0.08) * noise.timing();
                let values = [
                    ("wall_cold", 154.0 * scale * start * noise.timing()),
                    ("wall_warm", warm),
                    ("task_clock", warm * 0.97),
                    (
                        "faults_major",
                        (262.0 * start.powf(1.7) * noise.factor(0.01)).round(),
                    ),
                    (
                        "faults_minor",
                        (2100.0 * start.powf(0.4) * noise.factor(0.003)).round(),
                    ),
                    (
                        "resident_code",
                        (41e6 * start.powf(1.9) * noise.factor(0.01)).round(),
                    ),
                ];
                rows.extend(
                    values.map(|(metric, value)| row(workload, strategy, run, metric, value)),
                );
                rows.push(Row {
                    value: None,
                    ..row(workload, strategy, run, "cycles", 0.0)
                });
            }
        }
    }
    (rows, info)
}

fn footprint(
    workload: &str,
    role: Role,
    strategy: &str,
    start: f64,
    noise: &mut Noise,
) -> Footprint {
    let pages = 640.0 * start.powf(1.9);
    let density = |bin| match bin {
        _ if start >= 1.0 => 16.0 * start,
        0..24 => 36.0 / start,
        _ => 0.4,
    };
    let point = |step| {
        let touched = pages * (f64::from(step) / 63.0).powf(1.25 - start * 0.8);
        (1 + step * 190, 1 + touched as u32)
    };
    let mut footprint = Footprint::default();
    (footprint.workload, footprint.role) = (workload.into(), role);
    footprint.strategy = strategy.into();
    (footprint.page_bytes, footprint.curve) = (64 << 10, (0..64u32).map(point).collect());
    footprint.text_bytes = 68 << 20;
    footprint.map = (0..256)
        .map(|bin| (density(bin) * noise.factor(0.7)).min(100.0) as u8)
        .collect();
    footprint
}

pub(crate) fn save(folder: &Path, rows: &[Row], info: &RunInfo) -> PathBuf {
    std::fs::create_dir_all(folder).unwrap();
    let mut writer = RowWriter::append_to(&folder.join("results.csv")).unwrap();
    rows.iter().for_each(|row| writer.write(row).unwrap());
    std::fs::write(folder.join("run.json"), info.to_bytes()).unwrap();
    folder.to_owned()
}

pub(crate) fn load(shards: &[(Vec<Row>, RunInfo)]) -> Report {
    let root = tempfile::tempdir().unwrap();
    let folders: Vec<_> = shards
        .iter()
        .enumerate()
        .map(|(at, (rows, info))| save(&root.path().join(at.to_string()), rows, info))
        .collect();
    Report::load(&folders).unwrap()
}

pub(crate) fn report(rows: Vec<Row>) -> Report {
    Report::from_rows(rows, "input").unwrap()
}

pub(crate) fn studies(report: &Report) -> Vec<Value> {
    serde_json::from_str::<Value>(&report.json()).unwrap()["studies"]
        .as_array()
        .unwrap()
        .clone()
}

/// A strategy's score in one of a study's series.
pub(crate) fn score<'a>(study: &'a Value, series: usize, strategy: &str) -> &'a Value {
    study["series"][series]["scores"]
        .as_array()
        .unwrap()
        .iter()
        .find(|score| score["strategy"] == strategy)
        .unwrap()
}
