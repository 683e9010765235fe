//! From a build to a finished file: the pipeline's steps for one plan.
//!
//! | file | job |
//! |---|---|
//! | [`settings`], [`preflight`] | what was asked; what can be refused before the build |
//! | [`making`] | links, finishes and checks the file |
//! | [`measurement`] | a brief comparison with the build's file |
//! | [`delivery`] | the only step that changes the user's files |
//! | [`plan`], [`levers`] | what was done |
//! | [`outcome`] | the answer |

mod delivery;
mod levers;
mod making;
mod measurement;
mod outcome;
mod plan;
mod preflight;
mod settings;

use anyhow::{Context, Result, ensure};
use host::{Steps, Watcher};
use measure::Sheet;
use pipeline::advice::Advice;
use pipeline::check::{Checker, Failed};
use pipeline::record::{Counting, Recorder};
use pipeline::relink::{copy_of_built, require_rewritable};
use pipeline::valgrind::Valgrind;
use pipeline::{Baseline, NotLinked, Training};
use profile::Run;
use programs::{Inputs, Program};

use crate::outputs::OutputFolder;
use crate::outputs::profiles::Profiles;
use delivery::Goods;
use making::{Made, Maker};
use outcome::Outcome;
use plan::Plan;
pub(crate) use settings::{Runs, Settings};

/// A failed check is an error that holds a [`Failed`].
pub(crate) fn optimize(program: &mut Program, settings: &Settings) -> Result<()> {
    let valgrind = match settings.calls {
        pipeline::record::Calls::Exact => Valgrind::if_installed(),
        _ => Valgrind::unwanted("optimize does without it"),
    };
    let counting = Counting {
        calls: Some(settings.calls),
        rate: settings.rate,
        valgrind: &valgrind,
    };
    counting.check()?;
    let saved = preflight::check(program, settings)?;
    let out = OutputFolder::open(&settings.out)?;
    let steps = program.open_steps(settings.fresh)?;
    let sheet = Sheet::for_program(program, &valgrind, settings.planning.options.seed);

    let baseline = baseline(program, settings, &steps, &sheet)?;
    preflight::check_targets(program, settings)?;
    sheet.describe_linkers(&baseline);
    let inputs = Inputs::new(program, Some(&out.root))?;
    let profiles = match saved {
        Some(saved) => saved,
        None => train(
            program, &baseline, &inputs, counting, settings, &steps, &sheet,
        )?,
    };

    // Fresh profiles take the same way as saved ones, so that both give the same bytes.
    let found = profiles.resolve(&baseline.main().binary);
    let share = match settings.bolt {
        Some(_) => found.share.min(found.blocks.context(preflight::NO_BLOCKS)?),
        None => found.share,
    };
    require_found(share, settings)?;
    let (stuck, why_no_gain) = obstacles(&baseline, &found.runs, settings)?;
    let training = Training::new(&baseline, vec![found.runs]);
    let checker = Checker::new(program, &baseline, &inputs, &steps, &sheet).against_the_build();
    let maker = Maker {
        baseline: &baseline,
        training: &training,
        checker,
        steps: &steps,
        sheet: &sheet,
        settings,
    };
    let Made {
        ordered,
        finished,
        checked,
        levers,
    } = maker.make()?;
    let built = copy_of_built(&baseline, &steps)?;
    let plan = Plan::new(
        &baseline, &training, &ordered, &finished, levers, share, settings,
    )?;
    let original = baseline.built.path().to_owned();
    // Every measured run begins with a fork, which takes longer the more memory we hold.
    drop((baseline, training));
    sheet.describe_layouts(&[built.clone(), finished.layout.clone()], &checked.passed);
    let measured = measurement::take(program, &built, &finished.layout, settings, &sheet)?;

    let goods = Goods {
        original,
        built: &built,
        finished: &finished,
        profiles: &profiles,
        plan: &plan,
    };
    let delivered = delivery::deliver(&goods, &measured, &out, settings, &sheet)?;
    Outcome {
        plan,
        checked,
        measured,
        delivered,
        stuck,
        why_no_gain,
    }
    .present(&finished, settings)?;
    ensure!(
        !(settings.in_place && finished.is_incomplete),
        Failed("--in-place replaced nothing, since the new file lacks what the build does after linking".into())
    );
    Ok(())
}

fn baseline(
    program: &mut Program,
    settings: &Settings,
    steps: &Steps,
    sheet: &Sheet,
) -> Result<Baseline> {
    if settings.bolt.is_none() {
        return pipeline::capture(program, steps, sheet);
    }
    let baseline = match (!settings.is_given).then(|| pipeline::capture(program, steps, sheet)) {
        None => pipeline::take_as_given(program, steps),
        Some(Err(error)) if error.is::<NotLinked>() && pipeline::has_relocations(program) => {
            sheet.note("The build did not link the program, which is taken as it is.");
            pipeline::take_as_given(program, steps)
        }
        Some(captured) => captured,
    }?;
    require_rewritable(baseline.main())?;
    Ok(baseline)
}

/// What to say of code that cannot move, and the likeliest reason should nothing be gained.
fn obstacles(
    baseline: &Baseline,
    runs: &[Run],
    settings: &Settings,
) -> Result<(Option<String>, String)> {
    // BOLT moves functions whatever their sections.
    if settings.bolt.is_some() {
        let why = "no gain stands out from the noise; --blocks helps long runs through much code";
        return Ok((None, why.into()));
    }
    let stuck = Advice::new(baseline.main())?.stuck_code(runs);
    let why = match baseline.has_own_order() {
        true => "the build has an order already".into(),
        false => crate::answer::why_no_gain(baseline, runs, stuck.is_some()),
    };
    Ok((stuck, why))
}

fn train(
    program: &Program,
    baseline: &Baseline,
    inputs: &Inputs,
    counting: Counting,
    settings: &Settings,
    steps: &Steps,
    sheet: &Sheet,
) -> Result<Profiles> {
    let recorder = Recorder::new(program, baseline, inputs, steps, sheet);
    let recorded = recorder.training(counting)?;
    sheet.info().calls = recorded.calls.name().into();
    if let Some(why) = recorded.no_calls {
        sheet.note(&format!(
            "The order is made without call counts, since {why}."
        ));
    }
    let (binary, runs) = (&baseline.main().binary, &recorded.training.runs[0]);
    let mut profiles = Profiles::of_runs(binary, &program.train, runs);
    if settings.bolt.is_some() {
        profiles.add_blocks(binary, recorder.blocks(runs, counting)?);
    }
    Ok(profiles)
}

fn require_found(share: f64, settings: &Settings) -> Result<()> {
    ensure!(
        share > 0.0 && share >= settings.min_found,
        Failed(format!(
            "only {} of the profiles was found in this build, by weight, and --min-found is {}; \
             record them again, by running this without --profiles",
            outcome::percentage(share),
            settings.min_found
        ))
    );
    Ok(())
}
