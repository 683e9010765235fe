//! The whole experiment on one program: the pipeline's steps for every strategy, and then the figures.
//!
//! | file | job |
//! |---|---|
//! | [`settings`], [`contenders`] | what was asked; the layouts that this means |
//! | [`saved_profiles`] | the profiles of the output folder, and of older ones |
//! | [`layouts`] | makes each layout, and hands out its order |
//! | [`scores`] | the figures that need no clock |
//! | [`results`], [`output_folder`] | continue an earlier run, or keep what this one replaces |
//! | [`conclusion`] | the report, and the order to use |

mod conclusion;
mod contenders;
mod layouts;
mod output_folder;
mod results;
mod saved_profiles;
mod scores;
mod settings;

use anyhow::Result;
use catalog::Metric;
use host::{Steps, Watcher, tools};
use measure::Sheet;
use measure::simulation::{Cache, Simulator};
use measure::timing::{self, Cold, Contender, Reference, Rounds};
use pipeline::Layout;
use pipeline::check::Checker;
use pipeline::record::{Counting, Recorder};
use pipeline::relink::Ingredients;
use programs::{Inputs, Program};

use contenders::Contenders;
use output_folder::OutputFolder;
use scores::Traced;
pub(crate) use settings::Settings;

pub(crate) fn evaluate(program: &Program, settings: &Settings) -> Result<()> {
    let contenders = Contenders::choose(settings)?;
    let (lld, valgrind) = (tools::lld()?, &settings.valgrind);
    let counting = Counting {
        calls: settings.calls,
        rate: settings.rate,
        valgrind,
    };
    counting.check()?;
    let out = OutputFolder::open(&settings.out)?;
    let steps = program.open_steps(settings.fresh)?;
    let sheet = Sheet::for_program(program, &lld, valgrind, settings.seed);
    describe(settings, &contenders, &sheet);

    let baseline = pipeline::capture(program, &lld, &steps, &sheet)?;
    let inputs = Inputs::new(program, Some(&out.root))?;
    let checker = Checker::new(program, &baseline, &inputs, &steps, &sheet);
    checker.check_input()?;

    let stale = saved_profiles::read_stale(&contenders.stale, &baseline, &sheet)?;
    let recorder = Recorder::new(program, &baseline, &inputs, &steps, &sheet);
    let (recorded, tests) = (recorder.training(counting)?, recorder.tests()?);
    sheet.info().calls = recorded.calls.name().into();
    let traced = Traced::list(program, &recorded.training.runs[0], &tests[0]);
    saved_profiles::write(&out, &baseline.main().binary, &traced)?;

    let ingredients = Ingredients {
        baseline: &baseline,
        training: &recorded.training,
        no_calls: recorded.no_calls.as_deref(),
        seed: settings.seed,
        lld: &lld,
        bolt: settings.bolt.as_ref(),
    };
    let recipes = layouts::recipes(&ingredients, &contenders.strategies, &stale, &sheet)?;
    let layouts = layouts::link_all(&baseline, &recipes, &checker, &steps, &sheet)?;
    layouts::hand_out_orders(&layouts, &out)?;
    sheet.describe_layouts(&layouts, &checker.check(&layouts[1..])?);

    results::open(&out, program, &inputs, &layouts, settings, &sheet)?;
    scores::compute(program, baseline.main(), &traced, &layouts, &steps, &sheet)?;
    // Every measured run begins with a fork, which takes longer the more memory we hold.
    drop(recipes);
    drop((baseline, recorded, tests, stale));
    time(program, &layouts, settings, &steps, &sheet)?;
    if !timing::has_itlb_counter() {
        let simulator = Simulator {
            caches: &[Cache::Itlb],
            may_replay: settings.may_replay,
            parallel: program.parallel,
            valgrind,
            inputs: &inputs,
            steps: &steps,
            watcher: &sheet,
        };
        scores::simulate(program, &layouts, &simulator, &sheet)?;
    }
    sheet.checkpoint()?;
    conclusion::present(program, &layouts, &out, settings.json)
}

fn describe(settings: &Settings, contenders: &Contenders, sheet: &Sheet) {
    let mut info = sheet.info();
    info.seeds.insert("interleaving".into(), settings.seed);
    let bolt = settings.bolt.iter().map(|bolt| bolt.version.clone());
    (info.tools).extend(bolt.map(|version| (catalog::Strategy::BOLT.name.into(), version)));
    info.not_tried = contenders
        .not_tried
        .iter()
        .map(|it| it.name.into())
        .collect();
    if !info.not_tried.is_empty() {
        terminal::output::note(format!(
            "--quick leaves out {}; --only chooses any of them",
            info.not_tried.join(", ")
        ));
    }
}

fn time(
    program: &Program,
    layouts: &[Layout],
    settings: &Settings,
    steps: &Steps,
    sheet: &Sheet,
) -> Result<()> {
    let (role, workloads) = scores::measured(program);
    let cold = Cold::if_evicted(layouts);
    if let Cold::Impossible(why) = &cold {
        sheet.lacks(&[Metric::WALL_COLD.name, Metric::FAULTS_MAJOR.name], why);
    }
    let contenders = Vec::from_iter(layouts.iter().map(Contender::from));
    let rounds = Rounds {
        role,
        reference: Some(Reference::new(steps)?),
        ..Rounds::new(
            &program.name,
            &contenders,
            settings.runs,
            settings.seed,
            cold,
        )
    };
    rounds.measure(workloads, sheet)
}
