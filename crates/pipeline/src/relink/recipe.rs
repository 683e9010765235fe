//! What a layout is to be made of.

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::{Lever, Maker, Reads, Strategy};
use host::Watcher;

use super::blocks::BlockLayout;
use super::bolt::Bolt;
use super::levers::{Planning, Pulled};
use super::lld::LldOrder;
use crate::baseline::{Baseline, Layout};
use crate::link::LinkerKind;
use crate::training::Training;

/// The name must say all that sets the layout apart from the program's others.
pub struct Recipe<'a> {
    pub name: String,
    pub method: Method<'a>,
    pub training: &'a Training,
}

pub enum Method<'a> {
    /// No order, as `input` has.
    Unordered,
    /// The order that the build itself asks for.
    AsBuilt,
    Ours(layout::Strategy, layout::Options),
    /// `joint`, and the levers that help.
    Planned(Planning),
    Lld(LldOrder<'a>),
    Bolt(&'a Bolt),
    Blocks(BlockLayout<'a>),
    /// Any order of an image's functions, computed only if it must be linked.
    Listed(ListOrder<'a>),
}

type ListOrder<'a> = Box<dyn Fn(&Binary) -> Result<Vec<FuncId>> + 'a>;

impl Recipe<'_> {
    /// Why its layout shows nothing, if it is to show one lever and that was not pulled.
    pub fn why_idle(&self, layout: &Layout) -> Result<Option<String>> {
        let Method::Planned(Planning { levers, .. }) = &self.method else {
            return Ok(None);
        };
        let mut left = Pulled::of_all(layout)?.left;
        let why = levers
            .first()
            .filter(|_| levers.len() == 1)
            .and_then(|it| left.remove(it));
        Ok(why.map(|why| format!("its lever is not pulled, since {why}")))
    }
}

impl Method<'_> {
    pub(super) fn reads(&self) -> Reads {
        match self {
            Self::Unordered | Self::AsBuilt => Reads::Nothing,
            Self::Ours(strategy, _) => strategy.description().reads,
            Self::Lld(order) => order.reads,
            Self::Bolt(_) => Reads::Calls,
            Self::Planned(_) | Self::Listed(_) | Self::Blocks(_) => Reads::TracesAndAnyCalls,
        }
    }
}

/// What the recipes of the catalog's strategies are made from.
pub struct Ingredients<'a> {
    pub baseline: &'a Baseline,
    pub training: &'a Training,
    /// Why the training has no call counts, if none could be had.
    pub no_calls: Option<&'a str>,
    pub seed: u64,
    /// Without it, the strategies that need BOLT have no recipe.
    pub bolt: Option<&'a Bolt>,
}

impl<'a> Ingredients<'a> {
    /// One of our strategies, set for the disk that holds the layouts.
    pub fn ours(&self, strategy: layout::Strategy) -> Method<'a> {
        Method::Ours(strategy, self.options())
    }

    fn options(&self) -> layout::Options {
        let read_ahead = probe::read_ahead_bytes(self.baseline.input.path());
        let mut options = layout::Options::default();
        options.seed = self.seed;
        options.read_ahead_bytes = read_ahead.unwrap_or(options.read_ahead_bytes);
        options
    }

    /// A recipe for each strategy that can be had. The watcher learns why any other cannot.
    /// `input` needs none, and `as-built` has one only if the build has an order.
    pub fn recipes(
        &self,
        strategies: &[Strategy],
        watcher: &dyn Watcher,
    ) -> Result<Vec<Recipe<'a>>> {
        let mut recipes = Vec::new();
        for &strategy in self.possible(strategies, watcher).iter() {
            recipes.extend(self.method(strategy)?.map(|method| Recipe {
                name: strategy.name.to_owned(),
                method,
                training: self.training,
            }));
        }
        Ok(recipes)
    }

    fn method(&self, strategy: Strategy) -> Result<Option<Method<'a>>> {
        Ok(match strategy.maker {
            Maker::Input => None,
            Maker::Copy => Some(Method::Unordered),
            Maker::AsBuilt => self.baseline.has_own_order().then_some(Method::AsBuilt),
            Maker::Ours => Some(self.ours(strategy.name.parse()?)),
            Maker::Joint { startup_weight } => {
                let mut options = self.options();
                options.startup_weight = startup_weight;
                Some(Method::Ours(layout::Strategy::Joint, options))
            }
            Maker::Plan { levers } => Some(Method::Planned(Planning::new(levers, self.seed))),
            Maker::Blocks => self.bolt.map(|bolt| {
                Method::Blocks(BlockLayout {
                    bolt,
                    planning: Planning::new(Lever::ALL, self.seed),
                })
            }),
            Maker::Lld { .. } => LldOrder::of(strategy, &[]).map(Method::Lld),
            Maker::Bolt => self.bolt.map(Method::Bolt),
        })
    }

    fn possible(&self, strategies: &[Strategy], watcher: &dyn Watcher) -> Vec<Strategy> {
        let mut possible = strategies.to_vec();
        let mut leave_out = |why: &str, is_impossible: &dyn Fn(Strategy) -> bool| {
            let impossible = possible.extract_if(.., |strategy| is_impossible(*strategy));
            let names = Vec::from_iter(impossible.map(|strategy| strategy.name));
            if !names.is_empty() {
                watcher.lacks(&names, why);
            }
        };
        let needs_calls = |strategy: Strategy| strategy.reads == Reads::Calls;
        if let Some(why) = self.no_calls {
            leave_out(&format!("there are no call counts: {why}"), &needs_calls);
        } else if !self.training.has_calls() {
            leave_out("no function called another in training", &needs_calls);
        }
        for link in self.baseline.images.iter().flat_map(|image| &image.link) {
            let (why, help) = match link.linker.kind {
                LinkerKind::Lld => (
                    "the build's lld is too old to have that ordering; set LAYOUTLAB_LLD to a newer ld.lld".into(),
                    link.help(),
                ),
                other => (format!("the build links with {}; those are lld's own orderings", other.name()), String::new()),
            };
            leave_out(&why, &|strategy| {
                LldOrder::of(strategy, &[]).is_some_and(|it| !it.is_offered_in(&help))
            });
        }
        possible
    }
}
