//! `layoutlab doctor`

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use host::{files, tools};
use pipeline::relink::Bolt;
use pipeline::valgrind;
use probe::{Counter, Reading};
use serde::Serialize;
use terminal::output;

/// Each optional tool, what needs it, and its Debian package.
const OPTIONAL_TOOLS: &[(&str, &str, &str)] = &[
    ("cc", "building C programs", "build-essential"),
    (
        "pkg-config",
        "simulating by replay, which is faster",
        "pkg-config",
    ),
    ("cargo", "fetching the data sets' sources", "rustup"),
    ("clang-22", "clang-bootstrap and lld", "clang-22"),
    ("llvm-config-22", "clang-bootstrap and lld", "llvm-22-dev"),
];

/// A static library from each development package that the data sets link.
const LIBRARIES: &[(&str, &str)] = &[
    ("libclangSema.a", "libclang-22-dev"),
    ("libPolly.a", "libpolly-22-dev"),
    ("liblldELF.a", "liblld-22-dev"),
];

/// Check each tool, counter and permission, and say how to get what is missing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  layoutlab doctor")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Finding {
    kind: &'static str,
    name: String,
    available: bool,
    /// What was found or, if nothing was, the remedy.
    detail: String,
}

fn finding(kind: &'static str, name: &str, found: Result<String>) -> Finding {
    let available = found.is_ok();
    Finding {
        kind,
        name: name.into(),
        available,
        detail: found.unwrap_or_else(|error| host::text::describe(&error)),
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let mut findings = tools_and_libraries();
    findings.extend(counters()?);
    let ptrace = probe::check_ptrace()
        .map(|()| "allowed".into())
        .map_err(Into::into);
    findings.extend([
        finding("permission", "ptrace", ptrace),
        finding("permission", "sampling", sampling()),
        finding("permission", "cold starts", eviction()),
        finding("disk", "read-ahead", read_ahead()),
    ]);
    if args.json {
        return output::json(&findings);
    }
    let row = |found: Finding| {
        [
            found.kind.into(),
            found.name,
            if found.available { "ok" } else { "missing" }.into(),
            found.detail,
        ]
    };
    output::table(
        ["kind", "name", "state", "detail or remedy"],
        findings.into_iter().map(row),
    )
}

fn tools_and_libraries() -> Vec<Finding> {
    let version = |path: &Path| {
        tools::version(path)
            .with_context(|| format!("{} does not run; install it again", path.display()))
    };
    let valgrind = valgrind::find().context("no exact call counts or simulated i-TLB misses");
    let mut findings = vec![
        finding(
            "tool",
            "lld",
            (tools::lld()
                .context("only for the data sets, and for builds that link with mold or wild"))
            .and_then(|lld| version(&lld)),
        ),
        finding(
            "tool",
            "valgrind",
            valgrind.and_then(|valgrind| version(&valgrind)),
        ),
        finding("tool", "llvm-bolt", Bolt::find().map(|bolt| bolt.version)),
    ];
    for (tool, purpose, package) in OPTIONAL_TOOLS {
        let found =
            tools::version(tool).with_context(|| format!("only for {purpose}: install {package}"));
        findings.push(finding("tool", tool, found));
    }
    let folder = tools::printed_by("llvm-config-22", &["--libdir"]);
    for (library, package) in LIBRARIES {
        let path = folder
            .as_ref()
            .map(|folder| Path::new(folder.trim_end()).join(library))
            .filter(|path| path.is_file());
        let found =
            path.with_context(|| format!("only for clang-bootstrap and lld: install {package}"));
        findings.push(finding(
            "library",
            library,
            found.map(|path| path.display().to_string()),
        ));
    }
    findings
}

/// Only a real run shows whether a counter counts.
fn counters() -> Result<Vec<Finding>> {
    let run = probe::measure(tools::shell(":"), tools::GENEROUS_TIMEOUT)?;
    let describe = |(counter, reading): (Counter, Reading)| {
        let found = match reading {
            Reading::Exact(_) if run.is_from_wait4 && !counter.is_hardware() => {
                Ok("taken from wait4, since perf_event cannot be used".into())
            }
            Reading::Exact(_) => Ok("counted by perf_event".into()),
            _ if counter == Counter::ItlbMisses => {
                Err(anyhow!("{reading}; valgrind simulates it either way"))
            }
            _ => Err(anyhow!("{reading}")),
        };
        finding("counter", measure::timing::metric_of(counter).name, found)
    };
    Ok(run.counters.iter().copied().map(describe).collect())
}

fn sampling() -> Result<String> {
    let event = probe::check_sampling().context("no sampled call counts")?;
    Ok(format!("allowed, on {event}"))
}

fn eviction() -> Result<String> {
    let cache = files::cache_folder()?;
    let mut sample = host::scratch::file_inside(&cache)
        .context("set LAYOUTLAB_CACHE to a folder that you can write")?;
    sample.write_all(&[1; 1 << 16])?;
    probe::evict(sample.path()).context("set LAYOUTLAB_CACHE to a folder on a disk")?;
    Ok(format!("files in {} can be evicted", cache.display()))
}

fn read_ahead() -> Result<String> {
    let bytes =
        probe::read_ahead_bytes(&files::cache_folder()?).context(measure::UNKNOWN_READ_AHEAD)?;
    Ok(format!("{} KiB", bytes >> 10))
}
