//! Links one binary for each strategy and peer, and reads it back to prove that the order took.
//!
//! Layouts are made one at a time, because each one's ordering is timed.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use binary::Binary;
use layout::{Format, Needs, Strategy};
use profile::Run;
use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, Placed};
use super::bolt::{self, Bolt};
use super::peers::{self, Peer};
use super::profiles::{Profiles, Training};
use super::{Experiment, checks};
use crate::program::file_stem_for;
use crate::progress::Progress;
use crate::{files, output, tools};

/// The same bytes as `input` in another file, to show how much of a difference is luck.
const COPY: &str = "input-copy";

/// Of the listed functions that have a section to themselves. The slack is for equally named
/// statics, and for aliases that lld's own orderings do not follow.
const LEAST_APPLIED: f64 = 0.8;

/// The ends of `joint`'s trade-off: a layout's name and its start-up weight.
const JOINT_VARIANTS: [(&str, f64); 2] = [("joint@0", 0.0), ("joint@1", 1.0)];

#[derive(Clone)]
pub(super) struct Layout {
    pub name: String,
    pub placed: Placed,
    pub order_file: Option<PathBuf>,
    pub linked: Linked,
}

impl Layout {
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

#[derive(Clone, Copy)]
enum Contender<'a> {
    Ours(Strategy),
    /// `joint`, under this name, with this start-up weight.
    Variant(&'a str, f64),
    Peer(Peer),
    Bolt(&'a Bolt),
    /// The default strategy, under this name, from the profiles of an older build.
    Stale(&'a str, &'a Training),
}

impl<'a> Contender<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Ours(strategy) => strategy.name(),
            Self::Stale(name, _) | Self::Variant(name, _) => name,
            Self::Bolt(_) => bolt::NAME,
            Self::Peer(peer) => peer.name(),
        }
    }

    fn needs(self) -> Needs {
        match self {
            Self::Ours(strategy) => strategy.needs(),
            Self::Peer(peer) => peer.needs(),
            // Without calls, every weight gives the same order.
            Self::Variant(..) | Self::Bolt(_) => Needs::Calls,
            Self::Stale(..) => Strategy::default().needs(),
        }
    }

    fn is_slow(self) -> bool {
        matches!(
            self,
            Self::Ours(Strategy::BpCompress) | Self::Peer(Peer::BpCompress)
        )
    }
}

/// The baseline comes first.
pub(super) fn link_all(
    experiment: &Experiment,
    baseline: &Baseline,
    profiles: &Profiles,
) -> Result<Vec<Layout>> {
    let contenders = possible_contenders(experiment, profiles);
    let progress = Progress::start("Ordering and linking", contenders.len());

    let mut layouts = vec![
        Layout::unordered(
            Strategy::Input.name(),
            baseline.placed.clone(),
            baseline.digest.clone(),
        ),
        copy_of_baseline(experiment, baseline)?,
    ];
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

fn possible_contenders<'a>(
    experiment: &'a Experiment,
    profiles: &'a Profiles,
) -> Vec<Contender<'a>> {
    let ours = Strategy::ALL
        .iter()
        .filter(|&&strategy| strategy != Strategy::Input);
    let variants = JOINT_VARIANTS.iter().filter(|_| !experiment.settings.quick);
    let mut contenders: Vec<_> = ours
        .copied()
        .map(Contender::Ours)
        .chain(variants.map(|&(name, weight)| Contender::Variant(name, weight)))
        .chain(Peer::ALL.map(Contender::Peer))
        .chain(experiment.settings.bolt.iter().map(Contender::Bolt))
        .collect();
    contenders.extend(
        profiles
            .stale
            .iter()
            .map(|(name, training)| Contender::Stale(name, training)),
    );
    let mut leave_out = |why: &str, is_impossible: &dyn Fn(Contender) -> bool| {
        let names: Vec<_> = contenders
            .extract_if(.., |c| is_impossible(*c))
            .map(Contender::name)
            .collect();
        if !names.is_empty() {
            experiment.lacks(&names, why);
        }
    };
    leave_out("--quick leaves out the compression orders", &|c| {
        experiment.settings.quick && c.is_slow()
    });
    if let Some(why) = &profiles.no_calls {
        leave_out(&format!("there are no call counts: {why}"), &|c| {
            c.needs() == Needs::Calls
        });
    }
    let has_calls = !profile::merged_calls(&profiles.training.runs).is_empty();
    leave_out("no function called another in training", &|c| {
        !has_calls && c.needs() == Needs::Calls
    });
    let help = tools::printed_by(&experiment.lld, &["--help"]).unwrap_or_default();
    leave_out(
        &format!(
            "this lld is too old to have that ordering; {}",
            tools::LLD_REMEDY
        ),
        &|c| matches!(c, Contender::Peer(peer) if !peer.is_offered_in(&help)),
    );
    contenders
}

fn copy_of_baseline(experiment: &Experiment, baseline: &Baseline) -> Result<Layout> {
    let placed = Placed::new(experiment, experiment.steps.folder("link", COPY))?;
    let digest = experiment
        .steps
        .once(&placed.step, (&baseline.digest, &placed.path), || {
            placed.create_folder()?;
            // Linked rather than copied: a copy may share its disk blocks with the original.
            baseline.link.replay(&[], &placed.path)?;
            files::digest_file(&placed.path)
        })?;
    placed.mirror_neighbours()?;
    Ok(Layout::unordered(COPY, placed, digest))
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
    let placed = Placed::new(
        experiment,
        experiment
            .steps
            .folder("link", (name, settings.quick && training_digest.is_some())),
    )?;
    let own_inputs = (!matches!(contender, Contender::Peer(_)))
        .then_some((&experiment.steps.own_code, settings.seed));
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
        let mut options = layout::Options::default();
        options.seed = settings.seed;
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
            Contender::Peer(peer) => link_peer(baseline, &training.runs, peer, &placed)?,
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

    let orders = settings.out.join("orders");
    files::create_folder(&orders)?;
    let order_file = orders.join(format!("{}.order", file_stem_for(&name.replace('@', "-"))));
    files::write_whole(&order_file, fs::read(kept_order)?)?;
    Ok(Layout {
        name: name.to_owned(),
        placed,
        order_file: Some(order_file),
        linked,
    })
}

/// The linked binary, the text of its order, and the milliseconds that ordering took.
type Ordered = (Binary, String, Option<f64>);

fn link_ours(
    baseline: &Baseline,
    training: &[Run],
    strategy: Strategy,
    options: &layout::Options,
    placed: &Placed,
) -> Result<Ordered> {
    let start = Instant::now();
    let order = layout::order(&baseline.binary, training, strategy, options)?;
    let order_ms = start.elapsed().as_micros() as f64 / 1000.0;
    let text = layout::write_order(&baseline.binary, &order, Format::Lld).text;
    let file = baseline.link.add_file("order", &text)?;
    baseline
        .link
        .replay(&[format!("--symbol-ordering-file={file}")], &placed.path)?;
    Ok((Binary::open(&placed.path)?, text, Some(order_ms)))
}

fn link_peer(
    baseline: &Baseline,
    training: &[Run],
    peer: Peer,
    placed: &Placed,
) -> Result<Ordered> {
    let time_trace = placed.step.join("time-trace.json");
    let mut options = peer.link_options(baseline, training)?;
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

/// The share of the order that the binary shows, if nothing but shared sections explains the rest.
fn prove_applied(baseline: &Baseline, linked: &Binary, order: &[String]) -> Result<f64> {
    let verification = layout::verify(linked, order);
    let can_move = |name: &&String| !baseline.sharing.functions.contains(*name);
    let movable = order.iter().filter(can_move).count();
    let missed: Vec<_> = verification
        .misses
        .iter()
        .filter(|miss| can_move(&&miss.name))
        .collect();
    ensure!(
        (movable - missed.len().min(movable)) as f64 >= LEAST_APPLIED * movable as f64,
        "the linker placed only {:.1}% of the order (`{}`: {}); if the link has a linker script, \
         let one pattern such as *(.text .text.*) take all the code",
        verification.share() * 100.0,
        missed[0].name,
        missed[0].reason,
    );
    Ok(verification.share())
}
