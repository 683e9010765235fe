//! The ways of ordering that an evaluation tries.

use anyhow::{Result, bail};
use layout::{Needs, Strategy};

use super::bolt::{self, Bolt};
use super::layouts::COPY;
use super::peers::Peer;
use super::profiles::{Profiles, Training, stale_name};
use super::{Experiment, Settings};
use crate::tools;

/// The ends of `joint`'s trade-off: a layout's name and its start-up weight.
const JOINT_VARIANTS: [(&str, f64); 2] = [("joint@0", 0.0), ("joint@1", 1.0)];

#[derive(Clone, Copy)]
pub(super) enum Contender<'a> {
    Ours(Strategy),
    /// `joint`, under this name, with this start-up weight.
    Variant(&'a str, f64),
    Peer(Peer),
    Bolt(&'a Bolt),
    /// The default strategy, under this name, from the profiles of an older build.
    Stale(&'a str, &'a Training),
}

impl<'a> Contender<'a> {
    pub(super) fn name(self) -> &'a str {
        match self {
            Self::Ours(strategy) => strategy.name(),
            Self::Stale(name, _) | Self::Variant(name, _) => name,
            Self::Bolt(_) => bolt::NAME,
            Self::Peer(peer) => peer.name(),
        }
    }

    pub(super) fn needs(self) -> Needs {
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

/// All but those of `--stale`.
fn fresh(settings: &Settings) -> impl Iterator<Item = Contender<'_>> {
    let ours = Strategy::ALL.iter().copied();
    ours.filter(|&strategy| strategy != Strategy::Input)
        .map(Contender::Ours)
        .chain(JOINT_VARIANTS.map(|(name, weight)| Contender::Variant(name, weight)))
        .chain(Peer::ALL.map(Contender::Peer))
        .chain(settings.bolt.iter().map(Contender::Bolt))
}

/// Refuses a mistyped `--only` before anything is built.
pub(super) fn check_names(settings: &Settings) -> Result<()> {
    let always = [Strategy::Input.name(), COPY].into_iter();
    let names = always.chain(fresh(settings).map(Contender::name));
    let stale = settings.stale.iter().map(|folder| stale_name(folder));
    let names: Vec<_> = names.map(str::to_owned).chain(stale).collect();
    let is_known = |asked: &str| names.iter().any(|name| name.eq_ignore_ascii_case(asked));
    match settings.only.iter().find(|asked| !is_known(asked)) {
        Some(asked) if asked == bolt::NAME => bail!("--only {asked} needs --bolt"),
        Some(asked) => bail!("--only: `{asked}` is none of {}", names.join(", ")),
        None => Ok(()),
    }
}

/// Says why each of the others is left out.
pub(super) fn possible<'a>(
    experiment: &'a Experiment,
    profiles: &'a Profiles,
) -> Vec<Contender<'a>> {
    let Settings { only, quick, .. } = &experiment.settings;
    let is_quick = *quick && only.is_empty();
    let mut contenders: Vec<_> = fresh(&experiment.settings).collect();
    contenders.extend(
        profiles
            .stale
            .iter()
            .map(|(name, training)| Contender::Stale(name, training)),
    );
    contenders.retain(|c| match &only[..] {
        [] => !(is_quick && matches!(c, Contender::Variant(..))),
        only => only.iter().any(|name| name.eq_ignore_ascii_case(c.name())),
    });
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
        is_quick && c.is_slow()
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
