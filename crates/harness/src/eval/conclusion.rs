//! The answer in at most ten lines, and the report behind it.

use std::path::PathBuf;

use anyhow::Result;
use catalog::Strategy;
use pipeline::advice::{Advice, shell_quoted};
use pipeline::{Layout, LinkerKind};
use programs::Program;
use report::{Comparison, Report, Thresholds};
use terminal::output;

use super::layouts::order_file;
use super::settings::Settings;
use crate::answer::{MOST_LINES, count};
use crate::outputs::OutputFolder;
use crate::pages::write_pages;

/// What the answer needs of the baseline, which is dropped before anything is timed.
pub(super) struct Handover {
    /// For each layout with an order, its name and how a build takes that order.
    instructions: Vec<(String, String)>,
    why_no_gain: String,
    caveats: Vec<String>,
}

impl Handover {
    /// There is `advice` for each image. For several, the instructions go into a file.
    pub(super) fn new(
        advice: &[Advice],
        why_no_gain: String,
        caveats: Vec<String>,
        layouts: &[Layout],
        out: &OutputFolder,
    ) -> Result<Self> {
        // BOLT's order exists only as a list of symbols.
        let takes_symbols = advice.iter().all(|it| it.linker() == LinkerKind::Lld);
        let is_usable = |it: &&Layout| it.applied.is_some() && (takes_symbols || !it.is_rewritten);
        let instruction = |layout: &Layout| {
            let symbols = |image| order_file(LinkerKind::Lld, layout, image, out);
            let usage = |image: usize| {
                advice[image].use_order(&order_file(advice[image].linker(), layout, image, out))
            };
            if advice.len() == 1 {
                let text = format!(
                    "Order file: {}\nTo use it, {}",
                    symbols(0).display(),
                    usage(0)
                );
                return Ok((layout.name.clone(), text));
            }
            let (names, file) = (layout.image_names(), symbols(0).with_extension("txt"));
            let each = layout
                .laid_out()
                .map(|image| format!("For {}, {}", names[image], usage(image)));
            out.write(&file, String::from_iter(each).as_bytes())?;
            let text = format!(
                "Each of {} has an order. To use them, run layoutlab optimize, or follow {}\n",
                count(layout.laid_out().count(), "image"),
                file.display()
            );
            Ok((layout.name.clone(), text))
        };
        let instructions = layouts.iter().filter(is_usable).map(instruction);
        Ok(Self {
            instructions: instructions.collect::<Result<_>>()?,
            why_no_gain,
            caveats,
        })
    }
}

pub(super) fn present(
    program: &Program,
    handover: &Handover,
    results: &[PathBuf],
    out: &OutputFolder,
    settings: &Settings,
) -> Result<()> {
    let report = Report::load(results)?;
    write_pages(&report, &out.root)?;
    if settings.json || settings.tables {
        output::report(&report, settings.json)?;
    }
    let mut remarks = handover.caveats.clone();
    if let Some(gain) = report.gain_over_rival(
        &program.name,
        Strategy::OPTIMIZED.name,
        Strategy::JOINT.name,
    ) {
        remarks.push(format!(
            "layoutlab optimize does more than order functions: {gain} against joint."
        ));
    }
    if let Some(old) = &settings.against {
        let verdict = Comparison::new(old, &out.root, Thresholds::default())?.headline();
        let folders = [old, &settings.out].map(|folder| folder.display().to_string());
        remarks.push(format!(
            "Against {}: {verdict}; see layoutlab compare {}",
            folders[0],
            shell_quoted(&folders)
        ));
    }
    let page = out.root.join("report.html");
    remarks.push(format!("Every order and chart: {}", page.display()));
    let text = with_remarks(answer(program, &report, handover), &remarks);
    match (settings.json, settings.tables) {
        (true, _) => output::message(text),
        (_, true) => output::data(format!("\n{text}"))?,
        _ => output::data(text)?,
    }
    Ok(())
}

/// Each has a line to itself if there is room.
fn with_remarks(answer: String, remarks: &[String]) -> String {
    let has_room = answer.lines().count() + remarks.len() <= MOST_LINES;
    answer + &remarks.join(if has_room { "\n" } else { " | " }) + "\n"
}

fn answer(program: &Program, report: &Report, handover: &Handover) -> String {
    let recommended = report.recommended(&program.name);
    let strategy = recommended.unwrap_or(layout::Strategy::default().name());
    let changes = report.changes(&program.name, strategy);
    let scope = crate::answer::scope(program);
    let is_loss = recommended.is_none() && report.is_loss(&program.name, strategy);
    let mut text = match recommended {
        Some(name) if name == Strategy::AS_BUILT.name => {
            format!("Keep the order that your build has. Against none, {scope}:\n")
        }
        Some(name) => format!("Use {name}. Against no order, {scope}:\n"),
        None if is_loss => {
            format!("Keep your link as it is. The usual order, {strategy}, does harm {scope}:\n")
        }
        None if changes.is_empty() => format!("Nothing to gain: {}.\n", handover.why_no_gain),
        None => format!(
            "Nothing to gain: {}. The usual order, {strategy}, {scope}:\n",
            handover.why_no_gain
        ),
    };
    text.extend(changes.iter().map(|line| format!("  {line}\n")));
    let instruction = handover
        .instructions
        .iter()
        .find(|(name, _)| name == strategy && !is_loss);
    text + instruction.map_or("", |(_, instruction)| instruction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remarks_share_a_line_only_to_stay_within_ten() {
        let lines = |answer| with_remarks("x\n".repeat(answer), &["a".into(), "b".into()]);
        assert!(lines(8).ends_with("x\na\nb\n"));
        assert!(lines(9).ends_with("x\na | b\n"));
    }
}
