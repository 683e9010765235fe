//! What each order does for a cold start, and how many traces it needs.
//!
//! | file | job |
//! |---|---|
//! | [`tools`] | holds our versions of LLVM's two areas against its tools |
//! | [`page`] | the grids and charts |

mod page;
mod tools;

use anyhow::Result;
use layout::Strategy;
use probe::Counter;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use report::Source;

use super::relinked::timing::Timing;
use super::relinked::{self, INPUT, Record, areas};
use super::{Lab, Metric, Table};
use crate::eval::{Method, Recipe, Workbench};
use crate::measuring;
use crate::program::Program;

pub(super) const TABLE: Table = Table {
    name: "startup",
    summary: "page faults and cold start of every order, by the number of training traces; LLVM's two areas",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "lld", "ripgrep"];
const LLD_BP: &str = "lld-bp-startup";
const PEERS: [&str; 4] = ["lld-hfsort", "lld-cdsort", LLD_BP, "lld-bp-compress"];
/// With [`LLD_BP`], the orders that are also made from fewer traces.
const LEARNERS: [Strategy; 3] = [Strategy::FirstTouch, Strategy::BpStartup, Strategy::Joint];
const FEWER_TRACES: [usize; 3] = [1, 2, 4];

const TRACES: Metric = Metric::merit("training_traces", "count", Source::Computed);
const ENTERED: Metric = Metric::merit("functions_entered", "count", Source::Computed);
const PAGES: Metric = Metric::cost("pages_of_64_KiB", "count", Source::Computed);

fn timed_metrics() -> [measuring::Metric; 4] {
    use measuring::Metric;
    [
        Metric::WALL_COLD,
        Metric::FAULTS_MAJOR,
        Metric::of(Counter::MinorFaults),
        Metric::RESIDENT_CODE,
    ]
}

fn measure(lab: &Lab) -> Result<()> {
    let programs = relinked::programs(lab, PROGRAMS)?.into_iter();
    let timings: Result<Vec<_>> = programs.map(|program| prepare(lab, program)).collect();
    let rounds = if lab.quick { 3 } else { 9 };
    (timings?.iter()).try_for_each(|timing| timing.measure(lab, rounds, &timed_metrics()))
}

/// All that needs no clock.
fn prepare(lab: &Lab, program: Program) -> Result<Timing> {
    let ours = Strategy::ALL.iter().map(|strategy| strategy.name());
    let orders = Vec::from_iter(ours.chain(PEERS));
    let bench = relinked::open(lab, program, &orders, Record::TracesAndCalls)?;
    let (name, first_test) = (&bench.program().name, &bench.program().test[0].name);
    tools::compare(lab, &bench)?;

    let drawn = draw_training(lab, &bench);
    let mut recipes = Vec::new();
    for (order, strategy) in
        (LEARNERS.map(|it| (it.name(), Some(it))).into_iter()).chain([(LLD_BP, None)])
    {
        for count in FEWER_TRACES
            .into_iter()
            .filter(|&count| count < drawn.len())
        {
            let runs = &drawn[..count];
            let recipe = Recipe {
                name: format!("{order}@{count} of {}", drawn.len()),
                method: strategy.map_or(Method::Lld(runs, &[]), |it| Method::Ours(it, runs)),
            };
            lab.at(name, "", &recipe.name).add(TRACES, count as f64);
            recipes.push(recipe);
        }
        lab.at(name, "", order).add(TRACES, drawn.len() as f64);
    }
    let layouts = relinked::link(lab, &bench, &recipes)?;
    let areas = areas::measure(lab, &bench, &layouts)?;
    let has_curve = |name: &str| orders.contains(&name);
    for (layout, areas) in layouts
        .iter()
        .zip(areas)
        .filter(|(it, _)| has_curve(&it.name))
    {
        for (point, (entered, pages)) in (1..).zip(areas.curve) {
            let workload = format!("{first_test}, point {point}");
            let place = lab
                .at(name, &workload, &layout.name)
                .add(PAGES, f64::from(pages));
            if layout.name == INPUT {
                place.add(ENTERED, entered as f64);
            }
        }
    }
    Ok(Timing::new(bench, layouts))
}

/// The training runs in a random order, of which fewer traces take the first.
fn draw_training(lab: &Lab, bench: &Workbench) -> Vec<profile::Run> {
    let program = bench.program();
    let mut drawn = Vec::from_iter(program.train.iter().zip(bench.training()));
    drawn.shuffle(&mut ChaCha8Rng::seed_from_u64(
        lab.seed("training traces", 1),
    ));
    let names = Vec::from_iter(drawn.iter().map(|(workload, _)| workload.name.as_str()));
    lab.note(format!(
        "{}: Training traces were drawn in the order {}.",
        program.name,
        names.join(", ")
    ));
    drawn.into_iter().map(|(_, run)| run.clone()).collect()
}
