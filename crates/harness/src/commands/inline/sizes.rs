//! The small table that `train` and `tune` end with.

use anyhow::Result;
use inliner::{Module, Rule, Workshop};
use serde::Serialize;
use terminal::output;

#[derive(Serialize)]
pub(super) struct Size {
    subject: String,
    rule: &'static str,
    code_bytes: u64,
    /// Over the size under LLVM's heuristic.
    pub ratio: f64,
}

impl Size {
    /// Under LLVM's heuristic, and then under each rule.
    pub(super) fn under(
        rules: &[(&'static str, Rule)],
        subject: &str,
        modules: &[Module],
        workshop: &Workshop,
    ) -> Result<Vec<Self>> {
        let mut sizes = Vec::<Self>::new();
        for &(name, rule) in [("llvm", Rule::Heuristic)].iter().chain(rules) {
            let objects = workshop.build(&format!("Measuring {subject}: {name}"), modules, rule)?;
            let code_bytes = inliner::linked_code_bytes(&objects)?;
            let first = sizes.first().map_or(code_bytes, |size| size.code_bytes);
            sizes.push(Self {
                subject: subject.to_owned(),
                rule: name,
                code_bytes,
                ratio: code_bytes.max(1) as f64 / first.max(1) as f64,
            });
        }
        Ok(sizes)
    }
}

pub(super) fn print(sizes: &[Size], as_json: bool) -> Result<()> {
    if as_json {
        return output::json(&serde_json::json!({ "format": 1, "sizes": sizes }));
    }
    if sizes.is_empty() {
        return Ok(());
    }
    let row = |size: &Size| {
        [
            size.subject.clone(),
            size.rule.to_owned(),
            size.code_bytes.to_string(),
            format!("{:+.2}%", (size.ratio - 1.0) * 100.0),
        ]
    };
    let heading = ["subject", "inliner", "code bytes", "change"];
    output::table(heading, sizes.iter().map(row))
}
