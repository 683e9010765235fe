//! `--against`: an older evaluation's binaries and this one's, timed in the same rounds.
//!
//! Two evaluations see two moods of the machine, which can differ more than any change that is
//! worth catching. In one round both binaries see the same.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use catalog::{Metric, Source, Strategy};
use host::text::describe;
use host::{Steps, Watcher, files};
use measure::timing::{Cold, Contender, Rounds};
use measure::{INFO, Sheet};
use pipeline::{Baseline, Layout};
use programs::{Program, Workload};
use report::{Against, PairedTimings, Row, RunInfo};

use super::settings::Settings;

const FOLDER: &str = "timed-binaries";
/// What a user ships: no order, the build's own, or our usual one.
const KEPT: [Strategy; 3] = [Strategy::INPUT, Strategy::AS_BUILT, Strategy::JOINT];
/// Fewer say too little about the noise to stop on.
const FEWEST_ROUNDS: u32 = 15;
/// For each workload. After it, no further rounds are begun.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Older {
    folder: PathBuf,
    inputs: String,
}

/// For each layout that both evaluations have, the old one and then the new one.
pub(super) struct Pairs {
    inputs: String,
    layouts: Vec<Layout>,
}

/// The first image has no name here, and the others go by theirs without a version.
fn kept_file(out: &Path, layout: &str, image: Option<&str>) -> PathBuf {
    let image = image.map_or("0".into(), |name| {
        files::stem_for(pipeline::without_version(name))
    });
    out.join(FOLDER).join(format!("{layout}-{image}"))
}

fn kept_files(out: &Path, layout: &str, images: &[String]) -> Vec<PathBuf> {
    let names = [None]
        .into_iter()
        .chain(images[1..].iter().map(|it| Some(&**it)));
    names.map(|image| kept_file(out, layout, image)).collect()
}

/// Leaves in the output folder what a later `--against` needs.
pub(super) fn keep_binaries(layouts: &[Layout], out: &Path) -> Result<()> {
    files::create_folder(&out.join(FOLDER))?;
    for Strategy { name, .. } in KEPT {
        let layout = layouts.iter().find(|layout| layout.name == name);
        for (image, kept) in kept_files(out, name, &layouts[0].image_names())
            .into_iter()
            .enumerate()
        {
            match layout {
                Some(layout) => files::link_or_copy(&layout.files()[image], &kept)?,
                None if kept.exists() => fs::remove_file(kept)?,
                None => {}
            }
        }
    }
    Ok(())
}

impl Older {
    /// To be called before the build, so that a mistake costs no time.
    pub(super) fn open(folder: &Path, program: &Program, out: &Path) -> Result<Self> {
        let remedy = "--against takes the output folder of an evaluation";
        let info = RunInfo::read(&folder.join(INFO)).context(remedy)?;
        let shown = folder.display();
        ensure!(
            folder.canonicalize()? != out,
            "{shown} is both --against and the output folder; give another --out"
        );
        ensure!(
            info.program == program.name,
            "{shown} is an evaluation of {}, and this is {}; {remedy} of the same program",
            info.program,
            program.name
        );
        ensure!(
            kept_file(folder, Strategy::INPUT.name, None).is_file(),
            "{shown} has no binaries in {FOLDER}; evaluate the old version again, and keep its whole folder"
        );
        Ok(Self {
            folder: folder.to_owned(),
            inputs: info.inputs,
        })
    }

    pub(super) fn pair_with(
        self,
        layouts: &[Layout],
        baseline: &Baseline,
        steps: &Steps,
        watcher: &dyn Watcher,
    ) -> Result<Pairs> {
        let mut pairs = Vec::new();
        for new in layouts {
            let names = new.image_names();
            let mut kept = kept_files(&self.folder, &new.name, &names);
            if kept[0].is_file() {
                for (image, file) in kept.iter_mut().enumerate().filter(|(_, it)| !it.is_file()) {
                    watcher.note(&format!(
                        "The older evaluation has no {}, so both sides are timed with the new one.",
                        names[image]
                    ));
                    file.clone_from(&new.files()[image]);
                }
                let old = pipeline::relink::adopted(
                    baseline,
                    &format!("old {}", new.name),
                    &kept,
                    steps,
                )?;
                // A CI service drops the permissions of what it stores.
                for file in old
                    .files()
                    .iter()
                    .filter(|file| which::which(file).is_err())
                {
                    fs::set_permissions(file, Permissions::from_mode(0o755))?;
                }
                pairs.extend([old, new.clone()]);
            }
        }
        Ok(Pairs {
            inputs: self.inputs,
            layouts: pairs,
        })
    }
}

impl Pairs {
    pub(super) fn time(&self, program: &Program, settings: &Settings, sheet: &Sheet) -> Result<()> {
        let (_, workloads) = super::measured(program);
        let phase = sheet.begin("Timing the old binaries beside the new", workloads.len());
        let mut against = Against::default();
        against.inputs.clone_from(&self.inputs);
        for workload in workloads {
            match phase.step(&workload.name, || self.time_one(workload, settings)) {
                Ok(timings) => against.timings.extend(timings),
                Err(error) if probe::interrupted() => return Err(error),
                // The old version may lack what a new workload uses.
                Err(error) => sheet.note(&format!(
                    "Workload `{}` is not timed against the old binaries: {}",
                    workload.name,
                    describe(&error)
                )),
            }
        }
        sheet.info().against = Some(against);
        sheet.checkpoint()
    }

    /// Takes rounds until the gate can judge them. What they show has no part in when they end.
    fn time_one(&self, workload: &Workload, settings: &Settings) -> Result<Vec<PairedTimings>> {
        let contenders = Vec::from_iter(self.layouts.iter().map(Contender::from));
        let cold = Cold::if_evicted(&self.layouts);
        let mut rounds = Rounds {
            reads_memory: false,
            ..Rounds::new("", &contenders, 0, settings.seed, cold)
        };
        let (start, sheet) = (Instant::now(), Sheet::default());
        let mut numbers = 0..settings.runs.max(FEWEST_ROUNDS);
        loop {
            rounds.measure_some(
                numbers.clone(),
                settings.seed,
                std::slice::from_ref(workload),
                &sheet,
            )?;
            let timings = self.paired(&sheet.added_rows());
            let is_clock = |it: &&PairedTimings| Metric::find(&it.metric, Source::Clock).is_some();
            if timings.iter().filter(is_clock).all(report::is_precise) || start.elapsed() > PATIENCE
            {
                return Ok(timings);
            }
            numbers = numbers.end..numbers.end + numbers.end.div_ceil(4);
        }
    }

    /// Counts of faults need no partner: the machine's mood does not move them.
    fn paired(&self, rows: &[Row]) -> Vec<PairedTimings> {
        let mut all = Vec::new();
        for pair in self.layouts.chunks(2) {
            let mut by_metric = BTreeMap::<_, BTreeMap<u32, [Option<f64>; 2]>>::new();
            for row in rows.iter().filter(|row| {
                row.unit == "ms" || matches!(row.source, Source::Hardware | Source::Driver)
            }) {
                if let Some(side) = pair.iter().position(|layout| layout.name == row.strategy) {
                    let rounds = by_metric.entry((&row.workload, &row.metric)).or_default();
                    rounds.entry(row.run).or_default()[side] = row.value;
                }
            }
            for ((workload, metric), rounds) in by_metric {
                let mut timings = PairedTimings::default();
                (timings.workload, timings.metric) = (workload.clone(), metric.clone());
                timings.strategy.clone_from(&pair[1].name);
                timings.rounds = rounds
                    .into_values()
                    .filter_map(|[old, new]| Some([old?, new?]))
                    .collect();
                all.extend(Some(timings).filter(|it| !it.rounds.is_empty()));
            }
        }
        all
    }
}
