//! `layoutlab inline features`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use inlinefeat::{Analysis, CallSite, Config, Feature, Input, Module, SCHEMA_VERSION, Step};
use serde_json::{Map, Value, json};
use terminal::output;
use textfile::Limit;

const LIMIT: Limit = Limit::new(2 << 10, "give its modules one by one, or as bitcode");
/// Set for the child that does the work. It names a file where the child notes what it reads.
const NOTE_VARIABLE: &str = "LAYOUTLAB_NOTE_READING";

/// Print LLVM's inline cost features of every direct call, as CSV
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  clang-22 -O2 -emit-llvm -c app.c && layoutlab inline features app.bc > features.csv
  layoutlab inline features app.bc --explain main:12")]
pub(super) struct Args {
    /// LLVM IR for x86-64, as text (.ll) or bitcode (.bc), of at most 2 GiB
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Show which instruction moved which feature, for the call in that row of the CSV
    #[arg(long, value_name = "CALLER:SITE", value_parser = parse_call, allow_hyphen_values = true)]
    explain: Option<(String, usize)>,
    /// Whether the code will be position-independent [default: as the module says]
    #[arg(long, value_name = "BOOL")]
    pic: Option<bool>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn parse_call(text: &str) -> Result<(String, usize)> {
    let call = (text.rsplit_once([':', ',']))
        .and_then(|(caller, site)| Some((caller.to_owned(), site.trim().parse().ok()?)));
    call.context("give the caller and the site of a row of the CSV, as in main:12")
}

/// LLVM's readers crash on some damaged files, so the command runs again as its own child.
pub(super) fn run(args: Args) -> Result<ExitCode> {
    if let Some(note) = std::env::var_os(NOTE_VARIABLE) {
        work(&args, Path::new(&note))?;
        return Ok(ExitCode::SUCCESS);
    }
    let note =
        tempfile::NamedTempFile::new().context("cannot make a temporary file; set TMPDIR")?;
    let status = Command::new(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .env(NOTE_VARIABLE, note.path())
        .status()
        .context("cannot start a second layoutlab to read the IR")?;
    match status.code() {
        Some(code @ (0 | 2)) => Ok(ExitCode::from(code as u8)),
        _ => bail!(
            "cannot analyse {}: LLVM crashed on it ({status}); it may be damaged, nested too deeply, or from a newer LLVM",
            host::text::printable(&fs::read_to_string(note.path())?)
        ),
    }
}

fn work(args: &Args, note: &Path) -> Result<()> {
    let mut config = Config::default();
    config.is_position_independent = args.pic;
    ensure!(
        args.explain.is_none() || args.files.len() == 1,
        "--explain takes one file"
    );
    // Nothing is printed until every file has been read.
    let (mut objects, mut csv) = (Vec::new(), csv::Writer::from_writer(Vec::new()));
    csv.write_record(columns())?;
    for path in &args.files {
        let name = path.to_string_lossy();
        fs::write(note, name.as_bytes())?;
        let bytes = textfile::read(path, LIMIT).with_context(|| format!("cannot read {name}"))?;
        let module = Module::parse(&bytes).with_context(|| format!("cannot analyse {name}"))?;
        let (sites, mut analysis) = (
            Vec::from_iter(module.call_sites()),
            Analysis::new(&module, &config),
        );
        if let Some((caller, position)) = &args.explain {
            return explain(&mut analysis, find(&sites, caller, *position)?, args.json);
        }
        for row in sites.iter().map(|site| row(&mut analysis, site, &name)) {
            if args.json {
                objects.push(Map::from_iter(columns().map(str::to_owned).zip(row)));
            } else {
                csv.write_record(row.iter().map(csv_cell))?;
            }
        }
    }
    if args.json {
        return output::json(&objects);
    }
    output::data(csv.into_inner()?)
}

fn csv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => report::guard_formula(text),
        number => number.to_string(),
    }
}

fn columns() -> impl Iterator<Item = &'static str> {
    (["caller", "callee", "site"].into_iter())
        .chain(Feature::ALL.iter().map(|it| it.name()))
        .chain(Input::ALL.iter().map(|it| it.name()))
        .chain(["refusal", "file", "schema"])
}

fn row<'m>(analysis: &mut Analysis<'m>, site: &CallSite<'m>, file: &str) -> Vec<Value> {
    let mut row = vec![
        site.caller().into(),
        site.callee().into(),
        site.position().into(),
    ];
    let cost = analysis.cost(site);
    match &cost {
        Ok(cost) => {
            row.extend(cost.features.iter().map(|it| Value::from(it.1)));
            row.extend(
                analysis
                    .inputs(site, cost)
                    .iter()
                    .map(|it| Value::from(it.1)),
            );
        }
        Err(_) => row.extend(vec![Value::Null; Feature::ALL.len() + Input::ALL.len()]),
    }
    row.extend([
        cost.err().map(|refusal| refusal.to_string()).into(),
        file.into(),
        SCHEMA_VERSION.into(),
    ]);
    row
}

fn find<'a, 'm>(
    sites: &'a [CallSite<'m>],
    caller: &str,
    position: usize,
) -> Result<&'a CallSite<'m>> {
    const MOST_LISTED: usize = 20;
    let own: Vec<_> = sites
        .iter()
        .filter(|site| site.caller() == caller || report::guard_formula(&site.caller()) == caller)
        .collect();
    ensure!(
        !own.is_empty(),
        "no function {caller:?} makes a direct call; the CSV lists the callers, by their mangled names"
    );
    own.iter()
        .copied()
        .find(|site| site.position() == position)
        .with_context(|| {
            let listed = own
                .iter()
                .take(MOST_LISTED)
                .map(|site| site.position().to_string());
            let more = (own.len() > MOST_LISTED).then(|| "...".to_owned());
            let sites = Vec::from_iter(listed.chain(more)).join(", ");
            format!("{caller:?} has no direct call at site {position}; its sites are {sites}")
        })
}

fn explain<'m>(analysis: &mut Analysis<'m>, site: &CallSite<'m>, as_json: bool) -> Result<()> {
    let explanation = analysis.explain(site);
    if as_json {
        let named = |values: &[(Feature, i32)]| {
            Map::from_iter(
                values
                    .iter()
                    .map(|&(feature, value)| (feature.name().into(), value.into())),
            )
        };
        let step = |step: &Step| {
            json!({
                "position": step.position, "instruction": step.text, "rule": step.rule,
                "constant": step.constant, "changes": named(&step.changes), "cost": step.cost,
            })
        };
        let cost = explanation.result.ok();
        return output::json(&json!({
            "schema": SCHEMA_VERSION, "caller": site.caller(), "callee": site.callee(), "site": site.position(),
            "steps": Vec::from_iter(explanation.steps.iter().map(step)),
            "features": cost.map(|cost| named(&Vec::from_iter(cost.features.iter()))),
            "cost_estimate": cost.map(|cost| cost.estimate),
            "refusal": explanation.result.err().map(|refusal| refusal.to_string()),
        }));
    }
    output::table(
        ["at", "instruction", "rule", "cost", "features"],
        explanation.steps.iter().map(step_cells),
    )?;
    output::data("\n")?;
    match explanation.result {
        Ok(cost) => {
            let values = cost
                .features
                .iter()
                .map(|(feature, value)| (feature.name(), value))
                .filter(|&(_, value)| value != 0)
                .chain([(Input::CostEstimate.name(), cost.estimate)]);
            output::table(
                ["feature", "total"],
                values.map(|(name, value)| [name.to_owned(), value.to_string()]),
            )
        }
        Err(refusal) => output::data(format!("The call has no features: {refusal}.\n")),
    }
}

fn step_cells(step: &Step) -> [String; 5] {
    let cut = |text: &str, width: usize| match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    };
    // Attached metadata says nothing of the cost.
    let instruction = step.text.split(", !").next().unwrap_or_default();
    let constant = step
        .constant
        .as_ref()
        .map(|constant| format!(", is {}", cut(constant, 24)));
    let changes = step
        .changes
        .iter()
        .map(|(feature, change)| format!("{} {change:+}", feature.name()));
    [
        step.position
            .map(|position| position.to_string())
            .unwrap_or_default(),
        cut(instruction, 60),
        step.rule.clone() + &constant.unwrap_or_default(),
        if step.cost == 0 {
            String::new()
        } else {
            format!("{:+}", step.cost)
        },
        Vec::from_iter(changes).join(", "),
    ]
}
