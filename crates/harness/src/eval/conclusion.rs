//! The report, and what to do with it.

use anyhow::Result;
use layout::Strategy;

use super::Experiment;
use super::layouts::{AS_BUILT, Layout};
use crate::commands::report::write_pages;
use crate::link::advice::BuildSystem;
use crate::output;

pub(super) fn present(experiment: &Experiment, layouts: &[Layout]) -> Result<()> {
    let (program, out) = (&experiment.program, &experiment.out.root);
    let report = report::Report::load(std::slice::from_ref(out))?;
    write_pages(&report, out)?;
    output::report(&report, experiment.settings.json)?;

    let (strategy, mut text) = match report.best_for_startup(&program.name) {
        Some(pick) => (pick.strategy, format!("Gain: {}\n", pick.summary)),
        None => (
            Strategy::default().name().to_owned(),
            "Gain: no detectable difference in start-up time; see above for memory and size. The \
             usual order follows, should you want it.\n"
                .to_owned(),
        ),
    };
    if program.test.is_empty() {
        text += "These are training scores; add a test workload (--test) to see how the order does on unseen runs.\n";
    }
    if strategy == AS_BUILT {
        text += "Keep the order file that your build already uses.\n";
    }
    let chosen = layouts.iter().find(|layout| layout.name == strategy);
    if let Some(order_file) = chosen.and_then(|layout| layout.order_file.as_ref()) {
        let instruction = BuildSystem::of(program).use_order(order_file, &program.build.binary);
        text += &format!(
            "Order file: {}\nTo use it, {instruction}",
            order_file.display()
        );
    }
    if experiment.settings.json {
        output::message(text);
        return Ok(());
    }
    output::data(format!("\n{text}"))
}
