//! Links one binary for each strategy and peer, and reads it back to prove that the order took.
//!
//! Layouts are made one at a time, because each one's ordering is timed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use binary::{Binary, FuncId};
use layout::{Format, Needs, Strategy};
use profile::Run;
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::bolt;
use super::contenders::{self, Contender};
use super::peers::{self, Peer};
use super::placed::Placed;
use super::profiles::Profiles;
use super::{Experiment, checks};
use crate::program::file_stem_for;
use crate::progress::Progress;
use crate::{files, output};

/// The same bytes as `input` in another file, to show how much of a difference is luck.
pub(super) const COPY: &str = "input-copy";
/// The order that the build itself asks for, so that `compare` sees it go stale or go missing.
pub(super) const AS_BUILT: &str = "as-built";

/// Of the listed functions that have a section to themselves. The slack is for
/// aliases that lld's own orderings do not follow.
const LEAST_APPLIED: f64 = 0.8;

#[derive(Clone)]
pub(crate) struct Layout {
    pub name: String,
    pub(super) placed: Placed,
    pub(super) order_file: Option<PathBuf>,
    pub(super) linked: Linked,
}

impl Layout {
    pub(crate) fn path(&self) -> &Path {
        &self.placed.path
    }

    pub(crate) fn digest(&self) -> &str {
        &self.linked.digest
    }

    fn unordered(name: &str, placed: Placed, digest: String) -> Self {
        let linked = Linked {
            digest,
            applied: None,
            order_ms: None,
        };
        Self {
            name: name.to_owned(),
            placed,
            order_file: None,
            linked,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Linked {
    pub digest: String,
    pub applied: Option<f64>,
    pub order_ms: Option<f64>,
}

/// The baseline comes first.
pub(super) fn link_all(
    experiment: &Experiment,
    baseline: &Baseline,
    profiles: &Profiles,
) -> Result<Vec<Layout>> {
    let contenders = contenders::possible(experiment, profiles);
    let progress = Progress::start("Ordering and linking", contenders.len());

    let mut layouts = vec![
        Layout::unordered(
            Strategy::Input.name(),
            baseline.placed.clone(),
            baseline.digest.clone(),
        ),
        // Linked rather than copied: a copy may share its disk blocks with the original.
        replay(experiment, baseline, COPY, &[])?,
    ];
    let own_ordering = baseline.link.own_ordering()?;
    if !own_ordering.is_empty() {
        layouts.push(replay(experiment, baseline, AS_BUILT, &own_ordering)?);
    }
    for contender in contenders {
        let name = contender.name();
        let layout = progress.step(name, || link_one(experiment, baseline, profiles, contender));
        if !matches!(contender, Contender::Bolt(_)) {
            layouts.push(layout.with_context(|| format!("cannot make the layout {name}"))?);
            continue;
        }
        // BOLT rewrites code, so a change of behaviour is its failure and not the program's.
        let checked = layout.and_then(|layout| {
            checks::compare_behaviour(experiment, &[layouts[0].clone(), layout.clone()])?;
            Ok(layout)
        });
        match checked {
            Ok(layout) => layouts.push(layout),
            Err(error) if probe::interrupted() => return Err(error),
            Err(error) => experiment.lacks(
                &[name],
                &format!("BOLT failed on this program: {}", output::describe(&error)),
            ),
        }
    }
    Ok(layouts)
}

fn replay(
    experiment: &Experiment,
    baseline: &Baseline,
    name: &str,
    options: &[String],
) -> Result<Layout> {
    let placed = Placed::new(experiment, experiment.steps.folder("link", name))?;
    let inputs = (&baseline.link_digest, &placed.path);
    let digest = experiment.steps.once(&placed.step, inputs, || {
        placed.create_folder()?;
        baseline.link.replay(options, &placed.path)?;
        files::digest_file(&placed.path)
    })?;
    placed.mirror_neighbours()?;
    Ok(Layout::unordered(name, placed, digest))
}

fn link_one(
    experiment: &Experiment,
    baseline: &Baseline,
    profiles: &Profiles,
    contender: Contender,
) -> Result<Layout> {
    let (name, settings) = (contender.name(), &experiment.settings);
    let training = match contender {
        Contender::Stale(_, training) => training,
        _ => &profiles.training,
    };
    let training_digest = (contender.needs() != Needs::Nothing).then_some(&training.digest);
    let read = match contender {
        Contender::Ours(Strategy::FirstTouch | Strategy::BpStartup)
        | Contender::Peer(Peer::BpStartup) => Some(&training.trace_digest),
        _ => training_digest,
    };
    if let Some(digest) = read {
        experiment.note_training(name, digest);
    }
    // A quick evaluation, or one on other counts, must not replace the full one's layouts.
    let step = match (experiment.info().calls.as_str(), training_digest) {
        ("exact", _) | (_, None) => name.to_owned(),
        (calls, _) => format!("{name}, calls {calls}"),
    };
    let step = (step, settings.quick && training_digest.is_some());
    let placed = Placed::new(experiment, experiment.steps.folder("link", step))?;
    let read_ahead = probe::read_ahead_bytes(baseline.binary.path());
    let own_inputs = (!matches!(contender, Contender::Peer(_))).then_some((
        &experiment.steps.own_code,
        settings.seed,
        read_ahead,
    ));
    let inputs = (
        &baseline.link_digest,
        &placed.path,
        training_digest,
        own_inputs,
        match contender {
            Contender::Bolt(bolt) => Some(&bolt.version),
            _ => None,
        },
    );
    let kept_order = placed.step.join("order");
    let linked = experiment.steps.once(&placed.step, inputs, || {
        placed.create_folder()?;
        let mut options = order_options(experiment, baseline);
        let ours =
            |strategy, options| link_ours(baseline, &training.runs, strategy, options, &placed);
        // BOLT states the order that it meant, which is a stricter test than the one read back.
        let mut stated = None;
        let (linked, order, order_ms) = match contender {
            Contender::Ours(strategy) => ours(strategy, &options)?,
            Contender::Variant(_, weight) => {
                options.startup_weight = weight;
                ours(Strategy::Joint, &options)?
            }
            Contender::Stale(..) => ours(Strategy::default(), &options)?,
            Contender::Peer(peer) => link_peer(baseline, &training.runs, peer, &[], &placed)?,
            Contender::Bolt(bolt) => {
                let (rewritten, names) = bolt.rewrite(baseline, &training.runs, &placed)?;
                stated = Some(names);
                let order = bolt::order_in(&rewritten);
                (rewritten, order, None)
            }
        };
        files::write_whole(&kept_order, order)?;
        let names = stated.map_or_else(|| layout::read_order(&kept_order), Ok)?;
        let applied = prove_applied(baseline, &linked, &names)?;
        Ok(Linked {
            digest: files::digest_file(&placed.path)?,
            applied: Some(applied),
            order_ms,
        })
    })?;
    placed.mirror_neighbours()?;

    let orders = experiment.out.root.join("orders");
    let order_file = orders.join(format!("{}.order", file_stem_for(&name.replace('@', "-"))));
    experiment.out.write(&order_file, &fs::read(kept_order)?)?;
    Ok(Layout {
        name: name.to_owned(),
        placed,
        order_file: Some(order_file),
        linked,
    })
}

pub(super) fn order_options(experiment: &Experiment, baseline: &Baseline) -> layout::Options {
    let read_ahead = probe::read_ahead_bytes(baseline.binary.path());
    let mut options = layout::Options::default();
    options.seed = experiment.settings.seed;
    options.read_ahead_bytes = read_ahead.unwrap_or(options.read_ahead_bytes);
    options
}

/// The linked binary, the text of its order, and the milliseconds that ordering took.
type Ordered = (Binary, String, Option<f64>);

pub(super) fn link_ours(
    baseline: &Baseline,
    training: &[Run],
    strategy: Strategy,
    options: &layout::Options,
    placed: &Placed,
) -> Result<Ordered> {
    let start = Instant::now();
    let order = layout::order(&baseline.binary, training, strategy, options)?;
    let order_ms = start.elapsed().as_micros() as f64 / 1000.0;
    let (linked, text, _) = link_listed(baseline, &order, placed)?;
    Ok((linked, text, Some(order_ms)))
}

pub(super) fn link_listed(
    baseline: &Baseline,
    order: &[FuncId],
    placed: &Placed,
) -> Result<Ordered> {
    let text = layout::write_order(&baseline.binary, order, Format::Lld).text;
    let file = baseline.link.add_file("order", &text)?;
    baseline
        .link
        .replay(&[format!("--symbol-ordering-file={file}")], &placed.path)?;
    Ok((Binary::open(&placed.path)?, text, None))
}

pub(super) fn link_peer(
    baseline: &Baseline,
    training: &[Run],
    peer: Peer,
    more_options: &[&str],
    placed: &Placed,
) -> Result<Ordered> {
    let time_trace = placed.step.join("time-trace.json");
    let mut options = peer.link_options(baseline, training)?;
    options.extend(more_options.iter().map(|&option| option.to_owned()));
    options.push(format!("--time-trace={}", time_trace.display()));
    baseline.link.replay(&options, &placed.path)?;
    let linked = Binary::open(&placed.path)?;
    let text = layout::write_order(
        &linked,
        &peer.order_in(&linked, &baseline.binary, training),
        Format::Lld,
    )
    .text;
    Ok((linked, text, peers::ordering_time(&time_trace)))
}

/// The share of the order that `verify` finds, if nothing but shared sections explains the rest.
///
/// `verify` has to guess which functions share a section, and here the link has told. Among the
/// others, each listed function must directly follow the one listed before it.
pub(super) fn prove_applied(baseline: &Baseline, linked: &Binary, order: &[String]) -> Result<f64> {
    let can_move = |name: &str| {
        matches!(linked.named(name), [_]) && !baseline.sharing.functions.contains(name)
    };
    let movable: Vec<_> = linked
        .ids()
        .filter(|&id| can_move(&linked.function(id).name))
        .collect();
    let rank = |name: &String| movable.binary_search(linked.named(name).first()?).ok();
    let ranks: Vec<_> = order.iter().filter_map(rank).collect();
    let steps = ranks.len().saturating_sub(1);
    let followed = ranks
        .array_windows()
        .filter(|&&[before, after]| after == before + 1)
        .count();
    ensure!(
        followed as f64 >= LEAST_APPLIED * steps as f64,
        "the linker followed only {followed} of the order's {steps} steps; if the link has a linker \
         script, let one pattern such as *(.text .text.*) take all the code",
    );
    Ok(layout::verify(linked, order).share())
}
