//! What was done: `plan.json`, and the same in words.

use anyhow::Result;
use host::files;
use pipeline::relink::{Finished, Pulled, Rewriting};
use pipeline::{Baseline, Layout, Training};
use serde::Serialize;

use super::outcome::percentage;
use super::settings::Settings;
use crate::answer::count;

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Plan {
    version: u32,
    image: String,
    strategy: String,
    seed: u64,
    read_ahead_bytes: u64,
    /// The name of the order file.
    pub order: String,
    functions: usize,
    runs: usize,
    found: f64,
    /// `None` for a file that was given without its build.
    linker: Option<&'static str>,
    linker_version: Option<String>,
    /// The build's own linker, if another stood in for it.
    in_place_of: Option<&'static str>,
    repeated: Vec<String>,
    pub levers: Pulled,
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
    pub(super) fn new(
        baseline: &Baseline,
        training: &Training,
        ordered: &Layout,
        finished: &Finished,
        levers: Pulled,
        found: f64,
        settings: &Settings,
    ) -> Result<Self> {
        let (image, linker) = (
            files::file_name(baseline.built.path()),
            baseline.main().linker(),
        );
        let order = finished.order()?;
        let blocks = settings.bolt.as_ref().map(|bolt| {
            anyhow::Ok(Blocks {
                bolt_version: bolt.version.clone(),
                rewriting: Rewriting::of(ordered)?,
                bytes_before: baseline.built.path().metadata()?.len(),
                bytes_after: finished.layout.path().metadata()?.len(),
            })
        });
        Ok(Self {
            version: VERSION,
            order: format!("{image}.order"),
            image,
            strategy: finished.layout.name.clone(),
            seed: settings.planning.options.seed,
            read_ahead_bytes: settings.planning.options.read_ahead_bytes,
            functions: order.split_inclusive(|&byte| byte == b'\n').count(),
            runs: (training.runs[0].iter())
                .filter(|run| !run.has_only_blocks())
                .count(),
            found,
            linker: linker.map(|it| it.kind.name()),
            linker_version: linker.map(|it| it.version.clone()),
            in_place_of: linker.and_then(|it| it.replaces),
            repeated: finished.repeated.clone(),
            levers,
            blocks: blocks.transpose()?,
        })
    }

    /// One line.
    pub(super) fn describe(&self, settings: &Settings) -> String {
        let source = match settings.profiles {
            Some(_) => format!(
                "{} ({} found, by weight)",
                count(self.runs, "saved run"),
                percentage(self.found)
            ),
            None => count(self.runs, "training run"),
        };
        let mut text = format!(
            "Ordered {} from {source}",
            count(self.functions, "function")
        );
        text.extend(
            self.linker
                .map(|linker| format!(", and relinked with {linker}")),
        );
        text.extend(
            self.in_place_of
                .map(|own| format!(", since {own} cannot order them")),
        );
        if !self.repeated.is_empty() {
            text += &format!("; repeated the build's {}", self.repeated.join(" and "));
        }
        text.push('.');
        text.extend(self.blocks.as_ref().map(Blocks::describe));
        text
    }

    pub(super) fn caveats(&self) -> Vec<String> {
        let Some(Blocks { rewriting, .. }) = &self.blocks else {
            return Vec::new();
        };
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

impl Blocks {
    fn describe(&self) -> String {
        let Rewriting {
            functions,
            functions_kept,
            ..
        } = self.rewriting;
        let growth = 100.0 * (self.bytes_after as f64 / self.bytes_before as f64 - 1.0);
        format!(
            " BOLT laid out the blocks of {functions} of the {} that ran; the file {} by {:.1}%, to {}.",
            functions + functions_kept,
            if growth < 0.0 { "shrank" } else { "grew" },
            growth.abs(),
            report::show(self.bytes_after as f64, "bytes")
        )
    }
}
