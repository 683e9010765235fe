//! This machine, this run and what it checked, for `run.json`.

use std::fs;
use std::time::{Duration, SystemTime};

use host::{Watcher, tools};
use pipeline::valgrind::Valgrind;
use pipeline::{Baseline, Layout};
use programs::{Better, Program};
use report::{Check, Machine, RunInfo};

use crate::sheet::Sheet;

pub const UNKNOWN_READ_AHEAD: &str =
    "The read-ahead of the cache folder is unknown, as on btrfs and overlayfs";

impl Sheet {
    /// A sheet for the layouts of one program, made with these tools from this seed.
    pub fn for_program(program: &Program, valgrind: &Valgrind, seed: u64) -> Self {
        let mut info = this_run();
        info.program = program.name.clone();
        info.sources = program.build.sources.clone();
        info.seeds.insert("orders".into(), seed);
        info.notes = program.description.iter().cloned().collect();
        (info.tools).extend(
            valgrind
                .version()
                .map(|version| ("valgrind".into(), version.into())),
        );
        if let Some(metrics) = program.metrics() {
            let merits = metrics
                .declared
                .iter()
                .filter(|(_, it)| it.better == Better::Higher);
            info.higher_is_better = merits.map(|(name, _)| name.clone()).collect();
            info.decided_by = metrics.decide_by.clone().unwrap_or_default();
        }
        Self::new(info)
    }

    /// To be called after timing. Says where the manifest and the drivers disagree on their figures.
    pub fn check_figures(&self, program: &Program) {
        let (Some(metrics), reported) = (program.metrics(), self.reported_figures()) else {
            return;
        };
        for name in metrics
            .declared
            .keys()
            .filter(|&name| !reported.contains(name))
        {
            self.lacks(
                &[name],
                "no measured workload wrote a line for it to $LAYOUTLAB_METRICS",
            );
        }
        for name in reported
            .iter()
            .filter(|&name| !metrics.declared.contains_key(name))
        {
            self.note(&format!("Less of `{name}` is taken to be better; [metrics] in the manifest can say otherwise."));
        }
    }

    pub fn describe_linkers(&self, baseline: &Baseline) {
        let linkers = baseline.images.iter().filter_map(|image| image.linker());
        (self.info().tools).extend(linkers.map(|it| (it.kind.name().into(), it.version.clone())));
    }

    /// Records what the layouts were made from, and the checks that all but the first, `input`, passed.
    pub fn describe_layouts(&self, layouts: &[Layout], passed: &[String]) {
        let read_ahead_bytes = probe::read_ahead_bytes(layouts[0].path());
        if read_ahead_bytes.is_none() {
            self.note(&format!(
                "{UNKNOWN_READ_AHEAD}, so cold figures may not hold elsewhere."
            ));
        }
        let info = &mut *self.info();
        info.read_ahead_bytes = read_ahead_bytes;
        for layout in &layouts[1..] {
            let mut check = Check::default();
            check.strategy = layout.name.clone();
            (check.applied, check.passed) = (layout.applied, passed.to_vec());
            info.checks.push(check);
            if let Some(digest) = &layout.trained_on {
                let orders = info.trained_on.entry(info.program.clone()).or_default();
                orders.insert(layout.name.clone(), digest.clone());
            }
        }
    }
}

/// What every run records: the command, the machine, the date, and the current folder's commit.
pub fn this_run() -> RunInfo {
    let args = std::env::args_os()
        .skip(1)
        .map(|arg| arg.to_string_lossy().into_owned());
    let (commit, commit_date) = commit().unwrap_or_default();
    let mut info = RunInfo::default();
    info.command = shell_words::join(std::iter::once("layoutlab".to_owned()).chain(args));
    (info.machine, info.kernel) = (describe(), kernel());
    (info.commit, info.commit_date) = (commit, commit_date);
    info.date = date(SystemTime::now());
    info.tools = [("layoutlab".into(), env!("CARGO_PKG_VERSION").into())].into();
    info
}

fn commit() -> Option<(String, String)> {
    let line = tools::printed_by(
        "git",
        &["log", "-1", "--no-show-signature", "--format=%H %ct"],
    )?;
    let (id, seconds) = line.trim().split_once(' ')?;
    let since_epoch = Duration::from_secs(seconds.parse::<u32>().ok()?.into());
    Some((id.into(), date(SystemTime::UNIX_EPOCH + since_epoch)))
}

fn date(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

fn describe() -> Machine {
    let memory_kib = field("/proc/meminfo", "MemTotal", ':')
        .and_then(|text| text.trim_end_matches(" kB").parse::<u64>().ok());
    let mut machine = Machine::default();
    machine.cpu =
        field("/proc/cpuinfo", "model name", ':').unwrap_or_else(|| std::env::consts::ARCH.into());
    machine.cores = std::thread::available_parallelism().map_or(1, usize::from);
    machine.memory_bytes = memory_kib.unwrap_or(0) * 1024;
    machine.os = field("/etc/os-release", "PRETTY_NAME", '=').unwrap_or_else(|| "Linux".into());
    machine
}

pub(crate) fn kernel() -> String {
    fs::read_to_string("/proc/sys/kernel/osrelease")
        .unwrap_or_default()
        .trim()
        .to_owned()
}

fn field(file: &str, key: &str, separator: char) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    let (_, value) = pairs.find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches('"').to_owned())
}
