//! Sorts the rows of the old and the new side into subjects and measurements.
//!
//! Subfolders of one name and the same programs are held against each other alone, so that two
//! studies of one program stay apart. All others are shards, and are merged.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::folders::{self, Folder};
use crate::strategy::BASELINE;
use crate::{Against, Error, Role, Row, Source};

/// Each folder, with its path below the one that was named.
pub(super) type Side = Vec<(String, Folder)>;

/// One program of one study. Arrays of two hold the old side, then the new one.
#[derive(Default)]
pub(super) struct Subject<'a> {
    pub(super) name: String,
    pub(super) program: &'a str,
    pub(super) folders: [Vec<&'a Folder>; 2],
    /// For each workload.
    pub(super) measurements: BTreeMap<Key<'a>, BTreeMap<&'a str, [Runs; 2]>>,
    pub(super) has_input: bool,
    /// The metrics with empty values.
    pub(super) gaps: BTreeSet<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key<'a> {
    pub(super) metric: &'a str,
    pub(super) role: Role,
    pub(super) strategy: &'a str,
    pub(super) source: Source,
    pub(super) unit: &'a str,
}

#[derive(Default)]
pub(super) struct Runs {
    pub(super) values: Vec<f64>,
    /// Each value over that of `input` in the same round of the same folder.
    pub(super) over_input: Vec<f64>,
    /// The same timing of a fixed job, in the same rounds.
    pub(super) reference: Vec<f64>,
    /// From `eval --against`. Those of the two sides pair one by one.
    pub(super) paired: Vec<f64>,
}

pub(super) fn read(root: &Path) -> Result<Side, Error> {
    let paths = folders::find_results(root)?;
    let name = |folder: &Folder| {
        let below = folder.path.as_ref()?.strip_prefix(root).ok()?;
        Some(below.display().to_string())
    };
    let side: Side = (folders::load(&paths)?.into_iter())
        .map(|folder| (name(&folder).unwrap_or_default(), folder))
        .collect();
    if (side.iter().flat_map(|(_, folder)| &folder.rows)).all(|row| row.value.is_none()) {
        return Err(Error::file(root, "holds no values; measure again"));
    }
    Ok(side)
}

pub(super) fn subjects<'a>(sides: &'a [Side; 2]) -> Vec<Subject<'a>> {
    let programs = sides.each_ref().map(|side| {
        let named = side.iter().map(|(name, folder)| (name, folder.programs()));
        named.collect::<HashMap<_, _>>()
    });
    let mut subjects: BTreeMap<(&str, &str, &str), Subject> = BTreeMap::new();
    for (side, folders) in sides.iter().enumerate() {
        for (name, folder) in folders {
            let has_twin = programs[0].get(name) == programs[1].get(name);
            let study = if has_twin { name.as_str() } else { "" };
            let inputs = inputs(folder);
            let (mut seen, mut referenced) = (BTreeSet::new(), BTreeSet::new());
            for row in &folder.rows {
                let subject = subjects.entry((study, folder.table(), &row.program));
                let subject = subject.or_default();
                if seen.insert(&row.program) {
                    subject.folders[side].push(folder);
                }
                subject.has_input |= row.strategy == BASELINE;
                let Some(value) = row.value else {
                    subject.gaps.insert(&row.metric);
                    continue;
                };
                let runs = &mut subject.runs_of(row)[side];
                runs.values.push(value);
                if row.strategy != BASELINE {
                    let input = inputs.get(&round(row));
                    runs.over_input.extend(input.map(|input| value / input));
                } else if referenced.insert((&row.program, &row.workload, &row.metric)) {
                    runs.reference.extend(reference(folder, row));
                }
            }
        }
    }
    subjects.values_mut().for_each(Subject::add_paired_timings);
    let named = |((study, table, program), subject): ((&str, &str, &'a str), _)| {
        let mut parts = vec![if study.is_empty() { table } else { study }, program];
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        Subject {
            name: parts.join(": "),
            program,
            ..subject
        }
    };
    subjects.into_iter().map(named).collect()
}

type Round<'a> = (&'a str, &'a str, Role, u32, &'a str, Source);

fn round(row: &Row) -> Round<'_> {
    let (program, workload) = (&row.program, &row.workload);
    (
        program,
        workload,
        row.role,
        row.run,
        &row.metric,
        row.source,
    )
}

fn inputs(folder: &Folder) -> HashMap<Round<'_>, f64> {
    let rows = folder.rows.iter().filter(|row| row.strategy == BASELINE);
    rows.filter_map(|row| Some((round(row), row.value.filter(|&value| value > 0.0)?)))
        .collect()
}

fn reference(folder: &Folder, row: &Row) -> impl Iterator<Item = f64> {
    let info = folder.info.as_ref();
    let times = info.and_then(|info| info.reference_ms.get(&row.workload)?.get(&row.metric));
    (times.into_iter().flatten().copied()).filter(|&time| time > 0.0)
}

impl<'a> Subject<'a> {
    /// Whether this was taken against the old side, and not against some other evaluation.
    pub(super) fn is_old_side_of(&self, against: &Against) -> bool {
        let mut runs = self.folders[0]
            .iter()
            .filter_map(|folder| folder.info.as_ref());
        runs.any(|run| run.inputs == against.inputs)
    }

    pub(super) fn against(&self) -> Vec<&'a Against> {
        let runs = self.folders[1]
            .iter()
            .filter_map(|folder| folder.info.as_ref());
        runs.filter_map(|run| run.against.as_ref()).collect()
    }

    fn add_paired_timings(&mut self) {
        let mut against = self.against();
        against.retain(|against| self.is_old_side_of(against));
        for timings in against.into_iter().flat_map(|against| &against.timings) {
            let is_it = |key: &Key| {
                key.metric == timings.metric
                    && key.strategy == timings.strategy
                    && !key.source.is_deterministic()
            };
            let mut series = self.measurements.iter_mut().filter(|(key, _)| is_it(key));
            let Some([old, new]) = series.find_map(|(_, it)| it.get_mut(timings.workload.as_str()))
            else {
                continue;
            };
            for &[before, after] in timings
                .rounds
                .iter()
                .filter(|it| it.iter().all(|&value| value > 0.0))
            {
                old.paired.push(before);
                new.paired.push(after);
            }
        }
    }

    fn runs_of(&mut self, row: &'a Row) -> &mut [Runs; 2] {
        let key = Key {
            metric: &row.metric,
            role: row.role,
            strategy: &row.strategy,
            source: row.source,
            unit: &row.unit,
        };
        let workloads = self.measurements.entry(key).or_default();
        workloads.entry(&row.workload).or_default()
    }
}
