//! What each order does for a cold start, and how many traces it needs.
//!
//! | file | job |
//! |---|---|
//! | [`tools`] | holds our versions of LLVM's two areas against its tools |
//! | [`page`] | the grids and charts |

mod page;
mod tools;

use anyhow::Result;
use catalog::{Maker, Metric, Strategy};
use pipeline::relink::Ingredients;
use programs::Program;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use report::Source;

use super::relinked::timing::Timing;
use super::relinked::{self, Bench, COPY, INPUT, Record, areas};
use crate::lab::Lab;
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "startup",
    summary: "page faults and cold start of every order, by the number of training traces; LLVM's two areas",
    measure,
    page: page::page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "lld", "ripgrep"];
const LLD_BP: &str = Strategy::LLD_BP_STARTUP.name;
/// The orders that are also made from fewer traces.
const LEARNERS: [Strategy; 4] = [
    Strategy::FIRST_TOUCH,
    Strategy::BP_STARTUP,
    Strategy::JOINT,
    Strategy::LLD_BP_STARTUP,
];
const FEWER_TRACES: [usize; 3] = [1, 2, 4];

const TRACES: Metric = Metric::merit("training_traces", "count", Source::Computed);
const ENTERED: Metric = Metric::merit("functions_entered", "count", Source::Computed);
const PAGES: Metric = Metric::cost("pages_of_64_KiB", "count", Source::Computed);

const TIMED: [Metric; 4] = [
    Metric::WALL_COLD,
    Metric::FAULTS_MAJOR,
    Metric::FAULTS_MINOR,
    Metric::RESIDENT_CODE,
];

fn measure(lab: &Lab) -> Result<()> {
    let programs = relinked::programs(lab, PROGRAMS)?.into_iter();
    let timings: Result<Vec<_>> = programs.map(|program| prepare(lab, program)).collect();
    let rounds = if lab.quick { 3 } else { 9 };
    (timings?.iter()).try_for_each(|timing| timing.measure(lab, rounds, &TIMED))
}

/// All that needs no clock.
fn prepare(lab: &Lab, program: Program) -> Result<Timing> {
    let is_shown = |it: &Strategy| {
        matches!(
            it.maker,
            Maker::Input | Maker::Copy | Maker::Ours | Maker::Lld { .. }
        )
    };
    let strategies = Vec::from_iter(Strategy::ALL.iter().copied().filter(is_shown));
    let bench = Bench::open(lab, program, Record::TracesAndCalls)?;
    let (name, first_test) = (&bench.program.name, &bench.program.test[0].name);
    tools::compare(lab, &bench)?;

    let drawn = draw_training(lab, &bench);
    let counts = FEWER_TRACES
        .into_iter()
        .filter(|&count| count < drawn.len());
    let fewer = Vec::from_iter(counts.map(|count| (count, bench.training_on(&drawn[..count]))));
    let mut recipes = Vec::new();
    for learner in LEARNERS {
        for (count, training) in &fewer {
            let ingredients = Ingredients {
                training,
                ..bench.ingredients()
            };
            for mut recipe in ingredients.recipes(&[learner], &lab.sheet)? {
                recipe.name += &format!("@{count} of {}", drawn.len());
                lab.at(name, "", &recipe.name).add(TRACES, *count as f64);
                recipes.push(recipe);
            }
        }
        lab.at(name, "", learner.name)
            .add(TRACES, drawn.len() as f64);
    }
    let layouts = bench.link(lab, &strategies, recipes)?;
    let areas = areas::measure(lab, &bench, &layouts)?;
    let has_curve = |name: &str| name != COPY && strategies.iter().any(|it| it.name == name);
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
fn draw_training(lab: &Lab, bench: &Bench) -> Vec<profile::Run> {
    let program = &bench.program;
    let mut drawn = Vec::from_iter(program.train.iter().zip(bench.runs()));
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
