//! `layoutlab table`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use host::files;
use tables::{Settings, TABLES, TAKE_PROGRAMS};
use terminal::output;

/// Repeat a published experiment on public programs, and write its rows, tables and charts
#[derive(clap::Args)]
#[command(after_help = format!("\
Examples:
  layoutlab table frequency --quick
  layoutlab table all --out reports
  layoutlab table startup --program layoutlab.toml

An interrupted table resumes where it stopped.

Tables:{}", listing()))]
pub(crate) struct Args {
    /// One of the tables below, or `all` for every one but `quality` and `speed`
    #[arg(value_name = "NAME|all")]
    name: String,
    /// Each table goes in DIR/NAME, and an index in DIR/README.md
    /// [default: reports; layoutlab-out/tables-quick with --quick, layoutlab-out/tables with --program alone]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// For startup, compression, tradeoff, placement, fdo and paging: use this data set or manifest instead of
    /// the table's own programs; may be repeated
    #[arg(long, value_name = "NAME|MANIFEST")]
    program: Vec<PathBuf>,
    /// Measure only those programs again, and keep the stored rows of the table's others
    #[arg(long, requires = "program", conflicts_with = "quick")]
    update: bool,
    /// Do a small version of the experiment
    #[arg(long)]
    quick: bool,
    /// Reuse nothing from an earlier run
    #[arg(long)]
    fresh: bool,
    /// Print JSON; for `all`, one object with a member for each table
    #[arg(long)]
    json: bool,
}

fn listing() -> String {
    let line = |table: &tables::Table| format!("\n  {}\n      {}", table.name, table.summary);
    tables::every().map(line).collect()
}

pub(crate) fn run(args: Args) -> Result<()> {
    probe::stop_on_signals();
    let is_all = args.name.eq_ignore_ascii_case("all");
    let table = (!is_all).then(|| tables::find(&args.name)).transpose()?;
    ensure!(
        args.program.is_empty() || table.is_some_and(|table| TAKE_PROGRAMS.contains(&table.name)),
        "--program goes only with the tables {}",
        TAKE_PROGRAMS.join(", ")
    );
    let root = match args.out {
        Some(out) => out,
        None if args.quick => files::default_output()?.join("tables-quick"),
        None if !args.program.is_empty() && !args.update => files::default_output()?.join("tables"),
        None => "reports".into(),
    };
    let settings = &Settings {
        quick: args.quick,
        fresh: args.fresh,
        programs: args.program,
        update: args.update,
    };
    let Some(table) = table else {
        return make_all(&root, settings, args.json);
    };
    let page = table.make(&root.join(table.name), settings)?;
    tables::index::write(&root)?;
    output::page(&page, args.json)
}

fn make_all(root: &Path, settings: &Settings, as_json: bool) -> Result<()> {
    files::create_folder(root)?;
    let (mut pages, mut failed) = (BTreeMap::new(), Vec::new());
    for table in TABLES {
        output::message(format!("==> Table {}", table.name));
        match table.make(&root.join(table.name), settings) {
            Ok(page) if as_json => drop(pages.insert(table.name, page)),
            Ok(page) => output::page(&page, false).and_then(|()| output::data("\n"))?,
            Err(error) if probe::interrupted() => return Err(error),
            Err(error) => {
                let cause = host::text::describe(&error);
                output::message(format!("The table {} failed: {cause}", table.name));
                failed.push(table.name);
            }
        }
    }
    tables::index::write(root)?;
    for name in tables::left_out() {
        output::note(format!("no table {name}: it needs `--features llvm`"));
    }
    if as_json {
        output::json(&pages)?;
    }
    ensure!(
        failed.is_empty(),
        "these tables failed, as told above: {}; the others are in {}",
        failed.join(", "),
        root.display()
    );
    Ok(())
}
