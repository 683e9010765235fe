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

use anyhow::{Result, bail, ensure};
use host::{Steps, Watcher};
use measure::Sheet;
use pipeline::check::{Checker, Failed};
use pipeline::record::{Counting, Recorder};
use pipeline::relink::{copy_of_built, require_rewritable};
use pipeline::valgrind::Valgrind;
use pipeline::{Baseline, NotLinked, Training};
use profile::Run;
use programs::{Inputs, Program};

use crate::outputs::OutputFolder;
use crate::outputs::image_profiles::{self, ImageProfiles, Matched};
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
    program.build.expected = saved
        .iter()
        .flat_map(ImageProfiles::further_images)
        .collect();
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
    let matched = profiles.resolve(program, &baseline);
    let shares = shares_found(&matched, program, &baseline, settings)?;
    let training = Training::new(&baseline, matched.into_runs());
    let (stuck, why_no_gain) = obstacles(&baseline, &training.runs, settings)?;

    let checker = Checker::new(program, &baseline, &inputs, &steps, &sheet).against_the_build();
    let maker = Maker {
        baseline: &baseline,
        training: &training,
        checker,
        steps: &steps,
        sheet: &sheet,
        settings,
    };
    let made = maker.make()?;
    let built = copy_of_built(&baseline, &steps)?;
    let paths = image_profiles::paths(program, &baseline);
    let plan = Plan::new(&baseline, &training, &made, &shares, paths, settings)?;
    let Made {
        finished, checked, ..
    } = made;
    let (originals, foreign_code) = (
        baseline.built.files().to_vec(),
        baseline.foreign_code.clone(),
    );
    // Every measured run begins with a fork, which takes longer the more memory we hold.
    drop((baseline, training));
    sheet.describe_layouts(&[built.clone(), finished.layout.clone()], &checked.passed);
    let measured = measurement::take(program, &built, &finished.layout, settings, &sheet)?;

    let goods = Goods {
        originals,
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
        foreign_code,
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
        None => pipeline::take_as_given(program, steps, sheet),
        Some(Err(error)) if error.is::<NotLinked>() && pipeline::has_relocations(program) => {
            sheet.note("The build did not link the program, which is taken as it is.");
            pipeline::take_as_given(program, steps, sheet)
        }
        Some(captured) => captured,
    }?;
    let mut named = baseline.images.iter().take(program.build.images.len());
    named.try_for_each(require_rewritable)?;
    Ok(baseline)
}

/// What to say of code that cannot move, and the likeliest reason should nothing be gained.
fn obstacles(
    baseline: &Baseline,
    runs: &[Vec<Run>],
    settings: &Settings,
) -> Result<(Option<String>, String)> {
    // BOLT moves functions whatever their sections.
    if settings.bolt.is_some() {
        let why = "no gain stands out from the noise; --blocks helps long runs through much code";
        return Ok((None, why.into()));
    }
    let stuck = crate::answer::stuck_code(baseline, runs)?;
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
) -> Result<ImageProfiles> {
    let recorder = Recorder::new(program, baseline, inputs, steps, sheet);
    let recorded = recorder.training(counting)?;
    sheet.info().calls = recorded.calls.name().into();
    if let Some(why) = recorded.no_calls {
        sheet.note(&format!(
            "The order is made without call counts, since {why}."
        ));
    }
    let runs = &recorded.training.runs;
    let blocks = settings
        .bolt
        .as_ref()
        .map(|_| recorder.blocks(runs, counting));
    let blocks = blocks.transpose()?.unwrap_or_default();
    Ok(ImageProfiles::new(
        program,
        baseline,
        &program.train,
        runs,
        &blocks,
    ))
}

/// For each image, the share of its profiles that this build has, if it has any. Fails if one is too small.
fn shares_found(
    matched: &Matched,
    program: &Program,
    baseline: &Baseline,
    settings: &Settings,
) -> Result<Vec<Option<f64>>> {
    let remedy = "record them again, by running this without --profiles";
    ensure!(
        matched.absent.is_empty() || program.build.only_named,
        Failed(format!(
            "there are profiles of {}, which this build was not seen to link; {remedy}, or leave that out with --only-named",
            host::text::listed(&matched.absent)
        ))
    );
    let mut shares = Vec::new();
    for (found, name) in matched.found.iter().zip(baseline.input.image_names()) {
        let share = found.as_ref().map(|found| match settings.bolt {
            // A library of a few small functions may have no block to count.
            Some(_) => found.share.min(found.blocks.unwrap_or(1.0)),
            None => found.share,
        });
        if let Some(share) = share.filter(|&it| it <= 0.0 || it < settings.min_found) {
            let whose = if matched.found.len() > 1 {
                format!(" of {name}")
            } else {
                String::new()
            };
            bail!(Failed(format!(
                "only {} of the profiles{whose} was found in this build, by weight, and --min-found is {}; {remedy}",
                outcome::percentage(share),
                settings.min_found
            )));
        }
        shares.push(share);
    }
    let has_blocks = matched.found.iter().flatten().any(|it| it.blocks.is_some());
    ensure!(has_blocks || settings.bolt.is_none(), preflight::NO_BLOCKS);
    Ok(shares)
}
