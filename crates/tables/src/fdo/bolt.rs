//! BOLT's rows. Ours are what `optimize --blocks` makes; the others are BOLT's own work throughout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use binary::Binary;
use catalog::Lever;
use counts::Samples;
use host::{files, tools};
use pipeline::relink::{BlockLayout, Bolt, Method, Planning, Recipe};
use profile::{ExportFormat, Profile};

use super::cost::Cost;
use super::inferred::Inferred;
use super::recorded::{self, Recording};
use super::{EXACT, ITERATIVE, Made, PROFI, RAW};
use crate::lab::Lab;
use crate::relinked::Bench;

/// Its passes for code layout, each in its newest form, and the folding of equal functions.
pub(super) const OPTIONS: &[&str] = &[
    "--reorder-blocks=ext-tsp",
    "--reorder-functions=cdsort",
    "--split-functions",
    "--split-all-cold",
    "--split-eh",
    "--icf=safe",
];

struct Peer<'a> {
    lab: &'a Lab,
    bench: &'a Bench,
    bolt: &'a Bolt,
    /// With its relocations.
    input: PathBuf,
}

pub(super) fn make_all(lab: &Lab, bench: &Bench, ours: &[Recording]) -> Result<Vec<Made>> {
    let bolt = &Bolt::find()?;
    let step = format!("linking {} with its relocations", bench.program.name);
    let input = lab.lasting_step(&step, &bench.lasting_digest, |folder| {
        let input = folder.join("input");
        bench.baseline.main().link_for_bolt(&input).map(|()| input)
    })?;
    let peer = Peer {
        lab,
        bench,
        bolt,
        input,
    };
    // One at a time: a rewrite of clang takes 11 GB.
    let mut made = peer.with_samples()?;
    for Recording { row, runs, cost } in ours {
        let recipe = Recipe {
            name: format!("{} of fdo: {row}", BlockLayout::NAME),
            method: Method::Blocks(BlockLayout {
                bolt,
                planning: Planning::new(Lever::ALL, 0),
            }),
            training: &bench.training_on(runs),
        };
        made.push(Made {
            row,
            file: bench.relink(&recipe)?.path().to_owned(),
            cost: *cost,
        });
    }
    made.push(peer.with_instrumentation()?);
    Ok(made)
}

impl Peer<'_> {
    fn with_samples(&self) -> Result<Vec<Made>> {
        let binary = Binary::open(&self.input)?;
        let (samples, cost) = recorded::samples(self.lab, self.bench, &binary)?;
        let mut made = vec![self.optimize(RAW, &self.aggregate(&samples)?, cost)?];
        let mut inferred = Inferred::raw(&binary, &samples)?;
        let fdata = |inferred: &Inferred| {
            profile::export(
                ExportFormat::Fdata,
                &[Profile::new(&binary, &[inferred.run()])],
            )
        };
        inferred.apply_profi(&self.lab.oracle("profi")?)?;
        made.push(self.optimize(PROFI, &fdata(&inferred)?, cost)?);
        inferred.apply_iterative_frequencies(&self.lab.oracle("bfi")?)?;
        made.push(self.optimize(ITERATIVE, &fdata(&inferred)?, cost)?);
        Ok(made)
    }

    fn with_instrumentation(&self) -> Result<Made> {
        let (program, inputs) = (
            &self.bench.program,
            (&self.bench.lasting_digest, &self.bolt.version),
        );
        let step = format!("instrumenting {} with BOLT", program.name);
        let (fdata, cost): (PathBuf, _) = self.lab.lasting_step(&step, inputs, |folder| {
            let (counts, instrumented) = (folder.join("counts"), folder.join("instrumented"));
            files::create_folder(&counts)?;
            let mut bolt = self.command(&instrumented);
            bolt.args([
                "--instrument",
                "--instrumentation-file-append-pid",
                "--instrumentation-file",
            ]);
            let cost = Cost::of_tool(bolt.arg(counts.join("run")), "instrumenting with BOLT")?;
            // Under its own name, and among its neighbours.
            let placed = self.bench.adopt("instrumented", instrumented.clone())?;
            let cost = cost.then(Cost::of_runs(&program.train, placed.path(), &[])?);
            [&instrumented, placed.path()]
                .into_iter()
                .try_for_each(fs::remove_file)?;
            let (mut merge, fdata) = (
                Command::new(self.bolt.path.canonicalize()?.with_file_name("merge-fdata")),
                folder.join("fdata"),
            );
            for file in fs::read_dir(&counts)? {
                merge.arg(file?.path());
            }
            let cost = cost.then(Cost::of_tool(merge.arg("-o").arg(&fdata), "merge-fdata")?);
            fs::remove_dir_all(&counts)?;
            Ok((fdata, cost))
        })?;
        self.optimize(EXACT, &fs::read_to_string(fdata)?, cost)
    }

    /// What `perf2bolt` makes of samples without branches.
    fn aggregate(&self, samples: &Samples) -> Result<String> {
        let step = format!("aggregating the samples of {}", self.bench.program.name);
        let inputs = (
            &self.bench.lasting_digest,
            &self.bolt.version,
            samples.hits(),
        );
        self.lab.lasting_step(&step, inputs, |folder| {
            let (file, fdata) = (folder.join("samples"), folder.join("fdata"));
            let line = |(address, count): &(u64, u64)| format!("S {address:x} {count}\n");
            files::write_whole(&file, String::from_iter(samples.hits().iter().map(line)))?;
            let mut bolt = self.command(&fdata);
            bolt.args(["--aggregate-only", "--pa", "--ba", "--perfdata"])
                .arg(file);
            tools::run(bolt, "BOLT", tools::GENEROUS_TIMEOUT)?;
            Ok(fs::read_to_string(fdata)?)
        })
    }

    fn optimize(&self, row: &'static str, profile: &str, cost: Cost) -> Result<Made> {
        let step = format!("BOLT on {} with {row}", self.bench.program.name);
        let inputs = (
            &self.bench.lasting_digest,
            &self.bolt.version,
            OPTIONS,
            profile,
        );
        let file = self.lab.lasting_step(&step, inputs, |folder| {
            let (file, output) = (folder.join("profile"), folder.join("output"));
            files::write_whole(&file, profile)?;
            let mut bolt = self.command(&output);
            bolt.args(OPTIONS).arg("--data").arg(file);
            let log = tools::log_of(bolt, "BOLT", tools::GENEROUS_TIMEOUT)?;
            files::write_whole(&folder.join("bolt.log"), log).map(|()| output)
        })?;
        Ok(Made { row, file, cost })
    }

    fn command(&self, output: &Path) -> Command {
        let mut bolt = Command::new(&self.bolt.path);
        bolt.arg(&self.input).arg("-o").arg(output);
        bolt
    }
}
