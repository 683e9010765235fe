//! What was done and what came of it, in at most ten lines.

use anyhow::Result;
use host::text::{listed, printable};
use pipeline::relink::Finished;
use terminal::output;

use super::delivery::Delivered;
use super::levers;
use super::measurement::{Measured, Verdict};
use super::plan::{self, Plan};
use super::settings::Settings;
use crate::answer::MOST_LINES;

pub(super) struct Outcome {
    pub plan: Plan,
    pub checked: pipeline::check::Checked,
    pub measured: Measured,
    pub delivered: Delivered,
    /// What to say of code that could not move.
    pub stuck: Option<String>,
    pub foreign_code: Option<String>,
    pub why_no_gain: String,
}

/// Rounded down, so that it never seems to reach a threshold that it misses.
pub(super) fn percentage(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}

impl Outcome {
    pub(super) fn present(&self, finished: &Finished, settings: &Settings) -> Result<()> {
        let caveats = self.caveats(finished, settings);
        let mut lines = vec![self.files(), self.plan.describe(settings)];
        lines.extend(levers::describe(&self.plan.levers()));
        lines.push(self.checks());
        lines.extend(self.figures());
        // If there is room, the gravest has a line to itself, and the others share the last.
        let (first, rest) = caveats.split_at(
            caveats
                .len()
                .min(usize::from(lines.len() + 2 <= MOST_LINES)),
        );
        lines.extend(
            [first.join(" "), rest.join(" ")]
                .into_iter()
                .filter(|line| !line.is_empty()),
        );
        let text = String::from_iter(lines.iter().map(|line| printable(line) + "\n"));
        if !settings.json {
            return output::data(text);
        }
        output::message(text);
        output::json(&serde_json::json!({
            "version": plan::VERSION,
            "files": self.delivered,
            "plan": self.plan,
            "checks": self.checked.passed,
            "verdict": self.measured.verdict(),
            "caveats": caveats,
        }))
    }

    fn files(&self) -> String {
        let Delivered {
            written, replaced, ..
        } = &self.delivered;
        let written = listed(written);
        match &replaced[..] {
            _ if self.measured.verdict() == Some(Verdict::Loss) => {
                format!(
                    "Kept the original, since the reordered file measured worse: {written} is a copy of the build's."
                )
            }
            [] if self.plan.images().count() > 1 => {
                format!(
                    "Wrote {written}. Install them in place of the build's files, as --in-place does."
                )
            }
            [] => format!("Wrote {written}"),
            _ => format!("Wrote {written}, and replaced {}", listed(replaced)),
        }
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
        caveats.extend(crate::answer::left_images(&finished.layout));
        caveats.extend(self.foreign_code.clone());
        caveats.extend(self.stuck.clone());
        caveats.extend(self.plan.caveats());
        caveats.extend(levers::caveats(
            &self.plan.levers(),
            !self.checked.passed.is_empty(),
        ));
        if self.delivered.lacks_debug_file {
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
