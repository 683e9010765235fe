//! From a build to a finished file: the pipeline's steps for one plan.
//!
//! | file | job |
//! |---|---|
//! | [`settings`], [`preflight`] | what was asked; what can be refused before the build |
//! | [`measurement`] | a brief comparison with the build's file |
//! | [`delivery`] | the only step that changes the user's files |
//! | [`outcome`] | the answer |

mod delivery;
mod measurement;
mod outcome;
mod preflight;
mod settings;

use anyhow::{Result, ensure};
use host::{Steps, Watcher};
use measure::Sheet;
use pipeline::advice::Advice;
use pipeline::check::{Checker, Failed};
use pipeline::record::{Counting, Recorder};
use pipeline::relink::{Method, Recipe, copy_of_built, finish, relink};
use pipeline::valgrind::Valgrind;
use pipeline::{Baseline, Training};
use programs::{Inputs, Program};

use crate::outputs::OutputFolder;
use crate::outputs::profiles::Profiles;
use delivery::Goods;
use outcome::{Outcome, Plan};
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
    let sheet = Sheet::for_program(program, &valgrind, settings.options.seed);

    let baseline = pipeline::capture(program, &steps, &sheet)?;
    preflight::check_targets(program, settings)?;
    sheet.describe_linkers(&baseline);
    let inputs = Inputs::new(program, Some(&out.root))?;
    let profiles = match saved {
        Some(saved) => saved,
        None => train(program, &baseline, &inputs, counting, &steps, &sheet)?,
    };

    let phase = sheet.begin("Ordering and linking", 1);
    // Fresh profiles take the same way as saved ones, so that both give the same bytes.
    let found = profiles.resolve(&baseline.main().binary);
    require_found(found.share, settings)?;
    let stuck = Advice::new(baseline.main()).stuck_code(&found.runs);
    let why_no_gain = match baseline.has_own_order() {
        true => "the build has an order already".into(),
        false => crate::answer::why_no_gain(&baseline, &found.runs, stuck.is_some()),
    };
    let (training, strategy) = (
        Training::new(&baseline, vec![found.runs]),
        layout::Strategy::Joint,
    );
    let recipe = Recipe {
        name: strategy.name().into(),
        method: Method::Ours(strategy, settings.options.clone()),
        training: &training,
    };
    let ordered = relink(&baseline, &recipe, &steps)?;
    let finished = finish(&baseline, &ordered, &steps)?;
    let built = copy_of_built(&baseline, &steps)?;
    let plan = Plan::new(&baseline, &training, &finished, found.share, settings)?;
    drop(phase);

    let checker = Checker::new(program, &baseline, &inputs, &steps, &sheet).against_the_build();
    let checked = checker.check(std::slice::from_ref(&finished.layout))?;
    let original = baseline.built.path().to_owned();
    // Every measured run begins with a fork, which takes longer the more memory we hold.
    drop(recipe);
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

fn train(
    program: &Program,
    baseline: &Baseline,
    inputs: &Inputs,
    counting: Counting,
    steps: &Steps,
    sheet: &Sheet,
) -> Result<Profiles> {
    let recorded = Recorder::new(program, baseline, inputs, steps, sheet).training(counting)?;
    sheet.info().calls = recorded.calls.name().into();
    if let Some(why) = recorded.no_calls {
        sheet.note(&format!(
            "The order is made without call counts, since {why}."
        ));
    }
    Ok(Profiles::of_runs(
        &baseline.main().binary,
        &program.train,
        &recorded.training.runs[0],
    ))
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
