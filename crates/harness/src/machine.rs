//! This machine and this run, for `run.json`.

use std::fs;
use std::time::{Duration, SystemTime};

use report::{Machine, RunInfo};

use crate::tools;

/// What every run records: the command, the machine, the date, and the current folder's commit.
pub(crate) fn this_run() -> RunInfo {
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

pub(crate) fn describe() -> Machine {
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
