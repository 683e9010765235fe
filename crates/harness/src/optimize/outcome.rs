//! What was done and what came of it: `plan.json`, and the answer in at most ten lines.

use anyhow::Result;
use host::files;
use host::text::printable;
use pipeline::relink::Finished;
use pipeline::{Baseline, Training};
use serde::Serialize;
use terminal::output;

use super::delivery::Delivered;
use super::measurement::{Measured, Verdict};
use super::settings::Settings;
use crate::answer::count;

const PLAN_VERSION: u32 = 1;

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
    linker: &'static str,
    linker_version: String,
    /// The build's own linker, if another stood in for it.
    in_place_of: Option<&'static str>,
    repeated: Vec<String>,
}

pub(super) struct Outcome {
    pub plan: Plan,
    pub checked: pipeline::check::Checked,
    pub measured: Measured,
    pub delivered: Delivered,
    /// What to say of code that could not move.
    pub stuck: Option<String>,
    pub why_no_gain: String,
}

/// Rounded down, so that it never seems to reach a threshold that it misses.
pub(super) fn percentage(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}

impl Plan {
    pub(super) fn new(
        baseline: &Baseline,
        training: &Training,
        finished: &Finished,
        found: f64,
        settings: &Settings,
    ) -> Result<Self> {
        let (image, linker) = (
            files::file_name(baseline.built.path()),
            baseline.main().linker(),
        );
        let order = finished.order()?;
        Ok(Self {
            version: PLAN_VERSION,
            order: format!("{image}.order"),
            image,
            strategy: finished.layout.name.clone(),
            seed: settings.options.seed,
            read_ahead_bytes: settings.options.read_ahead_bytes,
            functions: order.split_inclusive(|&byte| byte == b'\n').count(),
            runs: training.runs[0].len(),
            found,
            linker: linker.kind.name(),
            linker_version: linker.version.clone(),
            in_place_of: linker.replaces,
            repeated: finished.repeated.clone(),
        })
    }
}

impl Outcome {
    pub(super) fn present(&self, finished: &Finished, settings: &Settings) -> Result<()> {
        let caveats = self.caveats(finished, settings);
        let mut lines = vec![self.files(), self.work(settings), self.checks()];
        lines.extend(self.figures());
        // The gravest has a line to itself, and the others share the last.
        if let Some((first, rest)) = caveats.split_first() {
            lines.extend(
                [first.clone(), rest.join(" ")]
                    .into_iter()
                    .filter(|line| !line.is_empty()),
            );
        }
        let text = String::from_iter(lines.iter().map(|line| printable(line) + "\n"));
        if !settings.json {
            return output::data(text);
        }
        output::message(text);
        output::json(&serde_json::json!({
            "version": PLAN_VERSION,
            "files": self.delivered,
            "plan": self.plan,
            "checks": self.checked.passed,
            "verdict": self.measured.verdict(),
            "caveats": caveats,
        }))
    }

    fn files(&self) -> String {
        let Delivered { written, replaced } = &self.delivered;
        let written = written.join(" and ");
        match &replaced[..] {
            _ if self.measured.verdict() == Some(Verdict::Loss) => {
                format!(
                    "Kept the original, since the reordered file measured worse: {written} is a copy of the build's."
                )
            }
            [] => format!("Wrote {written}"),
            _ => format!("Wrote {written}, and replaced {}", replaced.join(" and ")),
        }
    }

    fn work(&self, settings: &Settings) -> String {
        let plan = &self.plan;
        let source = match settings.profiles {
            Some(_) => format!(
                "{} ({} found, by weight)",
                count(plan.runs, "saved run"),
                percentage(plan.found)
            ),
            None => count(plan.runs, "training run"),
        };
        let mut text = format!(
            "Ordered {} from {source}, and relinked with {}",
            count(plan.functions, "function"),
            plan.linker
        );
        text.extend(
            plan.in_place_of
                .map(|own| format!(", since {own} cannot order them")),
        );
        if !plan.repeated.is_empty() {
            text += &format!("; repeated the build's {}", plan.repeated.join(" and "));
        }
        text + "."
    }

    fn checks(&self) -> String {
        match &self.checked.passed[..] {
            [] => "Its behaviour was not checked, since there is no run to compare; give one with --test.".into(),
            passed => format!("Checked against the build's file: {}.", passed.join("; ")),
        }
    }

    fn figures(&self) -> Vec<String> {
        let (scope, changes, verdict) = match &self.measured {
            Measured::Not { why } => return vec![format!("Not measured: {why}.")],
            Measured::Taken {
                scope,
                changes,
                verdict,
            } => (scope, changes, verdict),
        };
        let heading = match verdict {
            Verdict::NoDetectableGain => format!(
                "Nothing to gain: {}. Before and after, {scope}:",
                self.why_no_gain
            ),
            Verdict::Gain | Verdict::Loss => format!("Before and after, {scope}:"),
        };
        [heading]
            .into_iter()
            .chain(changes.iter().map(|line| format!("  {line}")))
            .collect()
    }

    fn caveats(&self, finished: &Finished, settings: &Settings) -> Vec<String> {
        let mut caveats = Vec::new();
        let differences = finished.differences.join(", ");
        if finished.is_incomplete {
            let hint = Some(format!(" The two differ in: {differences}."))
                .filter(|_| !differences.is_empty());
            caveats.push(format!(
                "Still to be done: the build changed its file after linking, in a way that could not be repeated.{}",
                hint.unwrap_or_default()
            ));
        } else if !differences.is_empty() {
            caveats.push(format!(
                "With another linker, it differs from the build's file in: {differences}."
            ));
        }
        caveats.extend(self.checked.caveat.map(str::to_owned));
        caveats.extend(self.stuck.clone());
        let replaced = self.delivered.replaced.len();
        if replaced > 0 && replaced < self.delivered.written.len() {
            let out = settings.out.display();
            caveats.push(format!(
                "The build has moved its debug file; replace that with the one in {out}."
            ));
        }
        if finished.outdates_map {
            caveats.push("The build's link map shows the old layout.".into());
        }
        caveats
    }
}
