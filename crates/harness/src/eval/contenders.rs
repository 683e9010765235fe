//! The layouts that an evaluation tries.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use catalog::{Maker, Strategy};
use host::files;

use super::settings::Settings;

pub(super) struct Contenders {
    pub strategies: Vec<Strategy>,
    /// Those that `--quick` leaves out.
    pub not_tried: Vec<Strategy>,
    /// Older output folders, each with the name of the layout that its profiles will make.
    pub stale: Vec<(String, PathBuf)>,
}

impl Contenders {
    /// Refuses a mistyped `--only` before anything is built.
    pub(super) fn choose(settings: &Settings) -> Result<Self> {
        let is_offered = |it: &Strategy| match it.maker {
            Maker::Bolt => settings.has_bolt_as_peer,
            Maker::Blocks => settings.blocks,
            _ => true,
        };
        let offered = Vec::from_iter(Strategy::ALL.iter().copied().filter(is_offered));
        let mut stale: Vec<(String, PathBuf)> = Vec::new();
        for folder in &settings.stale {
            let folder_name = files::file_name(folder);
            let name = Strategy::stale_name(&folder_name);
            let is_new = stale.iter().all(|(other, _)| *other != name);
            ensure!(
                is_new,
                "two --stale folders are named {folder_name}; rename one"
            );
            stale.push((name, folder.clone()));
        }
        let names = offered.iter().map(|strategy| strategy.name);
        let names = Vec::from_iter(names.chain(stale.iter().map(|(name, _)| name.as_str())));
        let only = &settings.only;
        let is_known = |asked: &str| names.iter().any(|name| name.eq_ignore_ascii_case(asked));
        match only.iter().find(|asked| !is_known(asked)) {
            Some(asked) if Strategy::find(asked).is_some() => {
                bail!("--only {asked} needs --{}", asked.to_lowercase())
            }
            Some(asked) => bail!("--only: `{asked}` is none of {}", names.join(", ")),
            None => {}
        }

        let is_asked =
            |name: &str| only.is_empty() || only.iter().any(|it| it.eq_ignore_ascii_case(name));
        stale.retain(|(name, _)| is_asked(name));
        let is_always_tried =
            |it: &Strategy| matches!(it.maker, Maker::Input | Maker::Copy | Maker::AsBuilt);
        let (strategies, not_tried) = (offered.into_iter())
            .filter(|it| is_always_tried(it) || is_asked(it.name))
            .partition(|it| it.in_quick || !settings.quick || !only.is_empty());
        Ok(Self {
            strategies,
            not_tried,
            stale,
        })
    }
}
