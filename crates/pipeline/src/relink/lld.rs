//! lld's own orderings, given the same profiles as ours.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::{Maker, Reads, Strategy};
use layout::Format;
use profile::{ExportFormat, Profile, Run};

use super::ordered::Ordered;
use crate::baseline::Image;
use crate::link::plain_path::with_path;

pub struct LldOrder<'a> {
    option: &'static str,
    more_options: &'a [&'a str],
    pub(super) reads: Reads,
}

impl<'a> LldOrder<'a> {
    /// `None` unless the strategy is lld's.
    pub fn of(strategy: Strategy, more_options: &'a [&'a str]) -> Option<Self> {
        let Maker::Lld { option } = strategy.maker else {
            return None;
        };
        Some(Self {
            option,
            more_options,
            reads: strategy.reads,
        })
    }

    pub(super) fn is_offered_in(&self, lld_help: &str) -> bool {
        let name = self.option.split_inclusive('=').next();
        name.is_some_and(|name| lld_help.contains(name))
    }

    pub(super) fn options(&self) -> Vec<String> {
        let options = [self.option]
            .into_iter()
            .chain(self.more_options.iter().copied());
        options.map(str::to_owned).collect()
    }

    /// Links `output`, and leaves lld's timings in the folder `scratch`.
    pub(super) fn link(
        &self,
        image: &Image,
        runs: &[Run],
        output: &Path,
        scratch: &Path,
    ) -> Result<Ordered> {
        let time_trace = scratch.join("time-trace.json");
        let mut options = Vec::from_iter(self.options().into_iter().map(OsString::from));
        options.extend(self.profile_option(image, runs, scratch)?);
        options.push("--no-warn-symbol-ordering".into());
        options.push(with_path("--time-trace=", &time_trace));
        image.link()?.replay(&options, output)?;
        let linked = Binary::open(output)?;
        let order = self.order_in(&linked, image, runs);
        Ok(Ordered {
            text: layout::write_order(&linked, &order, Format::Lld).text,
            linked,
            stated: None,
            order_ms: ordering_time(&time_trace),
        })
    }

    /// Traces go to lld as text: `llvm-profdata merge` would cut them at 10,000 entries.
    fn profile_option(
        &self,
        image: &Image,
        runs: &[Run],
        scratch: &Path,
    ) -> Result<Option<OsString>> {
        let (option, format) = match self.reads {
            Reads::Nothing => return Ok(None),
            Reads::Calls => ("--call-graph-ordering-file=", ExportFormat::Callgraph),
            Reads::Traces | Reads::TracesAndAnyCalls => {
                ("--irpgo-profile=", ExportFormat::Proftext)
            }
        };
        let text = profile::export(format, &[Profile::new(&image.binary, runs)])?;
        let file = scratch.join(format.name());
        host::files::write_whole(&file, text)?;
        Ok(Some(with_path(option, &file)))
    }

    /// The order that lld chose, as far as it concerns the functions that it was told about.
    fn order_in(&self, linked: &Binary, image: &Image, runs: &[Run]) -> Vec<FuncId> {
        let told: Vec<FuncId> = match self.reads {
            Reads::Nothing => return linked.ids().filter(|&id| linked.in_text(id)).collect(),
            Reads::Calls => (profile::merged_calls(runs).iter())
                .flat_map(|call| [call.caller, call.callee])
                .collect(),
            Reads::Traces | Reads::TracesAndAnyCalls => {
                runs.iter().flat_map(|run| run.trace.clone()).collect()
            }
        };
        // Ids rise with the address.
        let told = BTreeSet::from_iter(image.functions_in(linked, &[&told]).concat());
        told.into_iter().filter(|&id| linked.in_text(id)).collect()
    }
}

/// The milliseconds that lld spent ordering sections, from its `--time-trace` file.
fn ordering_time(trace: &Path) -> Option<f64> {
    let trace: serde_json::Value = serde_json::from_slice(&fs::read(trace).ok()?).ok()?;
    let total = trace["traceEvents"]
        .as_array()?
        .iter()
        .find(|event| event["name"] == "Total Sort sections")?;
    Some(total["dur"].as_f64()? / 1000.0)
}
