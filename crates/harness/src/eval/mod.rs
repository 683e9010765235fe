//! The whole experiment on one program: the pipeline's steps for every strategy, and then the figures.
//!
//! | file | job |
//! |---|---|
//! | [`settings`], [`contenders`] | what was asked; the layouts that this means |
//! | [`stale`] | the profiles of older output folders |
//! | [`against`] | times an older evaluation's binaries beside these |
//! | [`layouts`] | makes each layout, and hands out its order |
//! | [`scores`] | the figures that need no clock |
//! | [`results`] | continues an earlier run, or keeps what this one replaces |
//! | [`conclusion`] | the report, and the order to use |

mod against;
mod conclusion;
mod contenders;
mod layouts;
mod results;
mod scores;
mod settings;
mod stale;

use std::path::PathBuf;

use anyhow::Result;
use catalog::Metric;
use host::{Steps, Watcher};
use measure::simulation::{Cache, Simulator};
use measure::timing::{Cold, Contender, Reference, Rounds};
use measure::{INFO, ROWS, Sheet};
use pipeline::advice::Advice;
use pipeline::check::Checker;
use pipeline::record::Recorder;
use pipeline::relink::Ingredients;
use pipeline::{Layout, Training};
use programs::{Inputs, Program};
use report::Role;

use crate::outputs::OutputFolder;
use crate::outputs::image_profiles::ImageProfiles;
use against::Older;
use conclusion::Handover;
use contenders::Contenders;
use scores::Traced;
pub(crate) use scores::measured;
pub(crate) use settings::Settings;

pub(crate) fn evaluate(program: &mut Program, settings: &Settings) -> Result<()> {
    let contenders = Contenders::choose(settings)?;
    settings.counting().check()?;
    let out = OutputFolder::open(&settings.out)?;
    let older = settings
        .against
        .as_ref()
        .map(|folder| Older::open(folder, program, &out.root));
    let older = older.transpose()?;
    let steps = program.open_steps(settings.fresh)?;
    set_aside_other_trainings(&out, settings.trainings)?;
    if settings.trainings == 1 {
        let handover = train_and_measure(program, 1, older, &contenders, &out, &steps, settings)?;
        return conclusion::present(
            program,
            &handover,
            std::slice::from_ref(&out.root),
            &out,
            settings,
        );
    }
    // Or else `report` and `compare` would read these, and not look into the folders.
    [ROWS, INFO]
        .iter()
        .try_for_each(|name| out.set_aside(&out.root.join(name)))?;
    let (mut folders, mut handovers) = (Vec::new(), Vec::new());
    for number in 1..=settings.trainings {
        terminal::output::message(format!("Training {number} of {}", settings.trainings));
        let own = OutputFolder::open(&training_folder(&out, number))?;
        handovers.push(train_and_measure(
            program,
            number,
            None,
            &contenders,
            &own,
            &steps,
            settings,
        )?);
        folders.push(own.root);
    }
    conclusion::present(program, &handovers[0], &folders, &out, settings)
}

fn training_folder(out: &OutputFolder, number: u32) -> PathBuf {
    out.root.join(format!("training-{number}"))
}

/// Or else `report` and `compare` would count them among this run's.
fn set_aside_other_trainings(out: &OutputFolder, trainings: u32) -> Result<()> {
    let first = if trainings == 1 { 1 } else { trainings + 1 };
    (first..)
        .map(|number| training_folder(out, number))
        .take_while(|folder| folder.exists())
        .try_for_each(|folder| out.set_aside(&folder))
}

fn train_and_measure(
    program: &mut Program,
    training: u32,
    older: Option<Older>,
    contenders: &Contenders,
    out: &OutputFolder,
    steps: &Steps,
    settings: &Settings,
) -> Result<Handover> {
    let (valgrind, counting) = (&settings.valgrind, settings.counting());
    let sheet = Sheet::for_program(program, valgrind, settings.seed);
    describe(settings, contenders, &sheet);

    let baseline = pipeline::capture(program, steps, &sheet)?;
    sheet.describe_linkers(&baseline);
    let inputs = Inputs::new(program, Some(&settings.out.canonicalize()?))?;
    let checker = Checker::new(program, &baseline, &inputs, steps, &sheet);
    checker.check_input()?;

    let stale = stale::read(&contenders.stale, program, &baseline, &sheet)?;
    let recorder = Recorder::new(program, &baseline, &inputs, steps, &sheet).for_training(training);
    let (recorded, tests) = (recorder.training(counting)?, recorder.tests()?);
    let runs = &recorded.training.runs;
    let blocks = settings.blocks.then(|| recorder.blocks(runs, counting));
    let blocks = blocks.transpose()?.unwrap_or_default();
    drop(recorder);
    sheet.info().calls = recorded.calls.name().into();
    let profiles = ImageProfiles::new(program, &baseline, &program.train, runs, &blocks);
    profiles.write(out, Role::Train)?;
    let with_blocks = settings
        .blocks
        .then(|| Training::new(&baseline, profiles.resolve(program, &baseline).into_runs()));
    ImageProfiles::new(program, &baseline, &program.test, &tests, &[]).write(out, Role::Test)?;

    let advice = baseline
        .images
        .iter()
        .map(|image| match baseline.images.len() {
            1 => Advice::new(image),
            _ => Advice::new(image).map(Advice::for_this_link_alone),
        });
    let advice = advice.collect::<Result<Vec<_>>>()?;
    let stuck = crate::answer::stuck_code(&baseline, runs)?;
    stuck.iter().for_each(|stuck| sheet.note(stuck));
    let ingredients = Ingredients {
        baseline: &baseline,
        training: &recorded.training,
        no_calls: recorded.no_calls.as_deref(),
        seed: settings.seed,
        bolt: settings.bolt.as_ref(),
    };
    let recipes = layouts::recipes(
        &ingredients,
        &contenders.strategies,
        with_blocks.as_ref(),
        &stale,
        &sheet,
    )?;
    let layouts = layouts::link_all(&baseline, &recipes, &checker, steps, &sheet)?;
    layouts::hand_out_orders(&layouts, &advice, out)?;
    let why_no_gain = crate::answer::why_no_gain(&baseline, runs, stuck.is_some());
    let checked = checker.check(&layouts[1..])?;
    let caveats = checked
        .caveat
        .map(str::to_owned)
        .into_iter()
        .chain(baseline.foreign_code.clone());
    let handover = Handover::new(&advice, why_no_gain, caveats.collect(), &layouts, out)?;
    sheet.describe_layouts(&layouts, &checked.passed);
    let pairs = older
        .map(|older| older.pair_with(&layouts, &baseline, steps, &sheet))
        .transpose()?;

    results::open(out, program, &inputs, &layouts, settings, &sheet)?;
    against::keep_binaries(&layouts, &out.root)?;
    let traced = Traced::list(program, runs, &tests);
    scores::compute(program, &baseline, &traced, &layouts, steps, &sheet)?;
    // Every measured run begins with a fork, which takes longer the more memory we hold.
    drop(recipes);
    drop((
        baseline,
        recorded,
        tests,
        stale,
        profiles,
        blocks,
        with_blocks,
    ));
    time(program, &layouts, settings, steps, &sheet)?;
    pairs.map_or(Ok(()), |pairs| pairs.time(program, settings, &sheet))?;
    let simulator = Simulator {
        caches: Cache::TLB_LEVELS,
        may_replay: settings.may_replay,
        parallel: program.parallel,
        valgrind,
        inputs: &inputs,
        steps,
        watcher: &sheet,
    };
    scores::simulate(program, &layouts, &simulator, &sheet)?;
    sheet.checkpoint()?;
    Ok(handover)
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
    rounds.measure(workloads, sheet)?;
    sheet.check_figures(program);
    Ok(())
}
