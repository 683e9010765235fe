//! What was done: `plan.json`, and the same in words.

use std::collections::BTreeSet;

use std::fs;
use std::path::Path;

use anyhow::Result;
use pipeline::relink::{Pulled, Rewriting};
use pipeline::{Baseline, Training};
use serde::Serialize;
use serde_json::Value;

use super::making::Made;
use super::outcome::percentage;
use super::settings::Settings;
use crate::answer::count;

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Plan {
    version: u32,
    strategy: String,
    seed: u64,
    read_ahead_bytes: u64,
    repeated: Vec<String>,
    #[serde(flatten)]
    main: OfImage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    further_images: Vec<OfImage>,
}

#[derive(Serialize)]
pub(super) struct OfImage {
    /// In the output folder.
    pub image: String,
    /// Where the build left it.
    built: String,
    /// Why it is as the build made it, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    left_since: Option<String>,
    /// The name of the order file.
    pub order: Option<String>,
    functions: usize,
    runs: usize,
    found: Option<f64>,
    /// `None` for a file that was given without its build.
    linker: Option<&'static str>,
    linker_version: Option<String>,
    /// The build's own linker, if another stood in for it.
    in_place_of: Option<&'static str>,
    levers: Option<Pulled>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Blocks>,
}

#[derive(Serialize)]
struct Blocks {
    bolt_version: String,
    #[serde(flatten)]
    rewriting: Rewriting,
    bytes_before: u64,
    bytes_after: u64,
}

impl Plan {
    /// `found` and `paths` are for each image.
    pub(super) fn new(
        baseline: &Baseline,
        training: &Training,
        made: &Made,
        found: &[Option<f64>],
        paths: Vec<String>,
        settings: &Settings,
    ) -> Result<Self> {
        let Made {
            ordered, finished, ..
        } = made;
        let of_image = |(index, (image, built)): (usize, (String, String))| {
            let (linker, left_since) = (
                baseline.images[index].linker(),
                ordered.left.get(&index).cloned(),
            );
            let order = left_since
                .is_none()
                .then(|| finished.order(index))
                .transpose()?;
            let blocks = settings
                .bolt
                .as_ref()
                .filter(|_| order.is_some())
                .map(|bolt| {
                    anyhow::Ok(Blocks {
                        bolt_version: bolt.version.clone(),
                        rewriting: Rewriting::of(ordered, index)?,
                        bytes_before: baseline.built.files()[index].metadata()?.len(),
                        bytes_after: finished.layout.files()[index].metadata()?.len(),
                    })
                });
            Ok(OfImage {
                order: order.as_ref().map(|_| format!("{image}.order")),
                image,
                built,
                left_since,
                functions: order.map_or(0, |it| it.split_inclusive(|&byte| byte == b'\n').count()),
                runs: training.runs[index]
                    .iter()
                    .filter(|run| !run.has_only_blocks())
                    .count(),
                found: found[index],
                linker: linker.map(|it| it.kind.name()),
                linker_version: linker.map(|it| it.version.clone()),
                in_place_of: linker.and_then(|it| it.replaces),
                levers: made.levers.get(&index).cloned(),
                blocks: blocks.transpose()?,
            })
        };
        let images = ordered.image_names().into_iter().zip(paths).enumerate();
        let mut images = images.map(of_image).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            version: VERSION,
            strategy: finished.layout.name.clone(),
            seed: settings.planning.options.seed,
            read_ahead_bytes: settings.planning.options.read_ahead_bytes,
            repeated: finished.repeated.clone(),
            main: images.remove(0),
            further_images: images,
        })
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &OfImage> {
        [&self.main].into_iter().chain(&self.further_images)
    }

    /// The further images and their orders that the plan in `earlier` has, and this one has not.
    pub(super) fn outdated_files(&self, earlier: &Path) -> Vec<String> {
        let earlier: Value =
            serde_json::from_slice(&fs::read(earlier).unwrap_or_default()).unwrap_or_default();
        let images = earlier["further_images"].as_array().into_iter().flatten();
        let names = images
            .flat_map(|it| [&it["image"], &it["order"]])
            .filter_map(Value::as_str);
        let is_current = |name| {
            self.images()
                .any(|it| it.image == name || it.order.as_deref() == Some(name))
        };
        names
            .filter(|&name| !is_current(name))
            .map(str::to_owned)
            .collect()
    }

    pub(super) fn levers(&self) -> Pulled {
        Pulled::sum(self.images().filter_map(|it| it.levers.clone()))
    }

    fn blocks(&self) -> impl Iterator<Item = &Blocks> {
        self.images().filter_map(|it| it.blocks.as_ref())
    }

    /// One line.
    pub(super) fn describe(&self, settings: &Settings) -> String {
        let done = || self.images().filter(|it| it.order.is_some());
        let runs = done().map(|it| it.runs).max().unwrap_or(0);
        let (is_one, found) = (
            self.further_images.is_empty(),
            done().filter_map(|it| it.found).fold(1.0, f64::min),
        );
        let source = match settings.profiles {
            Some(_) => format!(
                "{} ({}{} found, by weight)",
                count(runs, "saved run"),
                if is_one { "" } else { "at least " },
                percentage(found)
            ),
            None => count(runs, "training run"),
        };
        let mut text = format!(
            "Ordered {}",
            count(done().map(|it| it.functions).sum(), "function")
        );
        text.extend((!is_one).then(|| format!(" in {}", count(done().count(), "image"))));
        text += &format!(" from {source}");
        let linkers = Vec::from_iter(BTreeSet::from_iter(done().filter_map(|it| it.linker)));
        text.extend(
            (!linkers.is_empty()).then(|| format!(", and relinked with {}", linkers.join(" and "))),
        );
        text.extend(
            done()
                .find_map(|it| it.in_place_of)
                .map(|own| format!(", since {own} cannot order them")),
        );
        if !self.repeated.is_empty() {
            text += &format!("; repeated the build's {}", self.repeated.join(" and "));
        }
        text.push('.');
        text.extend(self.describe_blocks());
        text
    }

    fn describe_blocks(&self) -> Option<String> {
        self.blocks().next()?;
        let sum = |of: fn(&Blocks) -> u64| self.blocks().map(of).sum::<u64>();
        let (functions, bytes) = (
            sum(|it| it.rewriting.functions),
            sum(|it| it.bytes_after) as f64,
        );
        let growth = 100.0 * (bytes / sum(|it| it.bytes_before) as f64 - 1.0);
        Some(format!(
            " BOLT laid out the blocks of {functions} of the {} that ran; the {} {} by {:.1}%, to {}.",
            functions + sum(|it| it.rewriting.functions_kept),
            if self.blocks().count() > 1 {
                "files"
            } else {
                "file"
            },
            if growth < 0.0 { "shrank" } else { "grew" },
            growth.abs(),
            report::show(bytes, "bytes")
        ))
    }

    /// Each once, however many images it is true of.
    pub(super) fn caveats(&self) -> Vec<String> {
        let (all, mut seen) = (self.blocks().flat_map(Blocks::caveats), BTreeSet::new());
        all.filter(|it| seen.insert(it.clone())).collect()
    }
}

impl Blocks {
    fn caveats(&self) -> Vec<String> {
        let rewriting = &self.rewriting;
        let strip = "If you strip it, use llvm-strip: GNU strip damages it.";
        let appended = |why| {
            format!("The file also holds the old code of the functions that ran, since {why}.")
        };
        let files = "A debugger would name the wrong source files, since BOLT cannot rewrite GCC's DWARF 5; \
             compile with -gdwarf-4 -gno-statement-frontiers.";
        let stated = [
            (rewriting.confuses_source_files, files),
            (!rewriting.survives_gnu_strip, strip),
        ];
        let stated = stated
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1.to_owned());
        stated
            .chain(rewriting.appended_since.as_ref().map(appended))
            .collect()
    }
}
