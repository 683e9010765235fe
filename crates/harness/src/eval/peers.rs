//! lld's own orderings, given the same profiles as ours.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use binary::{Binary, FuncId};
use layout::Needs;
use profile::{ExportFormat, Profile, Run};

use super::baseline::Baseline;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Peer {
    Hfsort,
    Cdsort,
    BpStartup,
    BpCompress,
}

impl Peer {
    pub(super) const ALL: [Self; 4] = [
        Self::Hfsort,
        Self::Cdsort,
        Self::BpStartup,
        Self::BpCompress,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Hfsort => "lld-hfsort",
            Self::Cdsort => "lld-cdsort",
            Self::BpStartup => "lld-bp-startup",
            Self::BpCompress => "lld-bp-compress",
        }
    }

    pub(super) fn needs(self) -> Needs {
        match self {
            Self::Hfsort | Self::Cdsort => Needs::Calls,
            Self::BpStartup => Needs::Traces,
            Self::BpCompress => Needs::Nothing,
        }
    }

    fn sort_option(self) -> &'static str {
        match self {
            Self::Hfsort => "--call-graph-profile-sort=hfsort",
            Self::Cdsort => "--call-graph-profile-sort=cdsort",
            Self::BpStartup => "--bp-startup-sort=function",
            Self::BpCompress => "--bp-compression-sort=function",
        }
    }

    pub(super) fn is_offered_in(self, lld_help: &str) -> bool {
        self.sort_option()
            .split_inclusive('=')
            .next()
            .is_some_and(|option| lld_help.contains(option))
    }

    /// Traces go to lld as text: `llvm-profdata merge` would cut them at 10,000 entries.
    pub(super) fn link_options(self, baseline: &Baseline, training: &[Run]) -> Result<Vec<String>> {
        let mut options = vec![self.sort_option().to_owned()];
        let (option, format) = match self.needs() {
            Needs::Calls => ("--call-graph-ordering-file", ExportFormat::Callgraph),
            Needs::Traces => ("--irpgo-profile", ExportFormat::Proftext),
            _ => return Ok(options),
        };
        let text = profile::export(format, &[Profile::new(&baseline.binary, training)])?;
        options.push(format!(
            "{option}={}",
            baseline.link.add_file(self.name(), &text)?
        ));
        Ok(options)
    }

    /// The order that lld chose, as far as it concerns the functions that it was told about.
    pub(super) fn order_in(
        self,
        linked: &Binary,
        baseline: &Binary,
        training: &[Run],
    ) -> Vec<FuncId> {
        let runs = Profile::new(baseline, training).resolve(linked).runs;
        let told: HashSet<FuncId> = match self.needs() {
            Needs::Calls => profile::merged_calls(&runs)
                .iter()
                .flat_map(|call| [call.caller, call.callee])
                .collect(),
            Needs::Traces => runs.into_iter().flat_map(|run| run.trace).collect(),
            _ => linked.ids().collect(),
        };
        linked
            .ids()
            .filter(|&id| linked.in_text(id) && told.contains(&id))
            .collect()
    }
}

/// The milliseconds that lld spent ordering sections, from its `--time-trace` file.
pub(super) fn ordering_time(trace: &Path) -> Option<f64> {
    let trace: serde_json::Value = serde_json::from_slice(&fs::read(trace).ok()?).ok()?;
    let total = trace["traceEvents"]
        .as_array()?
        .iter()
        .find(|event| event["name"] == "Total Sort sections")?;
    Some(total["dur"].as_f64()? / 1000.0)
}
