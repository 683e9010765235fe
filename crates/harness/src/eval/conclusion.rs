//! The report, and what to do with it.

use anyhow::Result;
use layout::Strategy;
use pipeline::Layout;
use pipeline::advice::BuildSystem;
use programs::Program;
use terminal::output;

use super::layouts::order_file;
use super::output_folder::OutputFolder;
use crate::pages::write_pages;

pub(super) fn present(
    program: &Program,
    layouts: &[Layout],
    out: &OutputFolder,
    as_json: bool,
) -> Result<()> {
    let report = report::Report::load(std::slice::from_ref(&out.root))?;
    write_pages(&report, &out.root)?;
    output::report(&report, as_json)?;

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
    if strategy == catalog::Strategy::AS_BUILT.name {
        text += "Keep the order file that your build already uses.\n";
    }
    let chosen = layouts.iter().find(|layout| layout.name == strategy);
    if let Some(layout) = chosen.filter(|layout| layout.applied.is_some()) {
        let order_file = order_file(layout, out);
        let instruction = BuildSystem::of(program).use_order(&order_file, program.main_image());
        text += &format!(
            "Order file: {}\nTo use it, {instruction}",
            order_file.display()
        );
    }
    if as_json {
        output::message(text);
        return Ok(());
    }
    output::data(format!("\n{text}"))
}
