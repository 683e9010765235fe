//! Links, finishes and checks the file. If the levers change what it does, it is made without them.

use std::collections::BTreeMap;

use anyhow::Result;
use host::text::describe;
use host::{Steps, Watcher};
use measure::Sheet;
use pipeline::check::{Checked, Checker, Failed};
use pipeline::relink::{BlockLayout, Finished, Method, Planning, Pulled, Recipe, finish, relink};
use pipeline::{Baseline, Layout, Training};

use super::settings::Settings;

pub(super) struct Maker<'a> {
    pub baseline: &'a Baseline,
    pub training: &'a Training,
    pub checker: Checker<'a>,
    pub steps: &'a Steps,
    pub sheet: &'a Sheet,
    pub settings: &'a Settings,
}

pub(super) struct Made {
    pub ordered: Layout,
    pub finished: Finished,
    pub checked: Checked,
    /// For each image that was laid out.
    pub levers: BTreeMap<usize, Pulled>,
}

impl Maker<'_> {
    pub(super) fn make(&self) -> Result<Made> {
        let planning = &self.settings.planning;
        let ordered = self.link(planning.clone())?;
        let each = ordered
            .laid_out()
            .map(|image| Ok((image, Pulled::of(&ordered, image)?)));
        let mut levers: BTreeMap<_, _> = each.collect::<Result<_>>()?;
        match self.finish_and_check(ordered, &levers) {
            Err(error)
                if levers.values().any(Pulled::has_any)
                    && error.is::<Failed>()
                    && !probe::interrupted() =>
            {
                levers
                    .values_mut()
                    .for_each(|it| it.give_up(&describe(&error)));
                let ordered = self.link(Planning {
                    levers: Vec::new(),
                    ..planning.clone()
                })?;
                self.finish_and_check(ordered, &levers)
            }
            made => made,
        }
    }

    fn link(&self, planning: Planning) -> Result<Layout> {
        let _phase = self.sheet.begin("Ordering and linking", 1);
        let (name, method) = match &self.settings.bolt {
            Some(bolt) => (
                BlockLayout::NAME,
                Method::Blocks(BlockLayout { bolt, planning }),
            ),
            None => (layout::Strategy::Joint.name(), Method::Planned(planning)),
        };
        let recipe = Recipe {
            name: name.into(),
            method,
            training: self.training,
        };
        relink(self.baseline, &recipe, self.steps)
    }

    fn finish_and_check(&self, ordered: Layout, levers: &BTreeMap<usize, Pulled>) -> Result<Made> {
        let finished = finish(self.baseline, &ordered, self.steps)?;
        let checked = self.checker.check(std::slice::from_ref(&finished.layout))?;
        Ok(Made {
            ordered,
            finished,
            checked,
            levers: levers.clone(),
        })
    }
}
