//! How the circumstances of one subject's old and new results differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::sides::Subject;
use crate::RunInfo;
use crate::document::circumstances::machine;
use crate::folders::{self, Folder};

#[derive(Debug, Serialize)]
pub(super) struct Difference {
    pub(super) subject: String,
    pub(super) what: String,
    pub(super) old: String,
    pub(super) new: String,
}

pub(super) struct Setting {
    /// Any of these keeps timings from being gated.
    pub(super) differences: Vec<Difference>,
    /// Faults and resident memory follow the kernel and its read-ahead, but not the processor.
    /// `wait4` also counts more faults than perf_event.
    pub(super) paging_differs: bool,
    /// The orders that the two sides made from different profiles.
    pub(super) retrained: BTreeSet<String>,
    /// The strategies that the new side left out on purpose.
    pub(super) not_tried: BTreeSet<String>,
    pub(super) mixes_commits: bool,
    pub(super) higher_is_better: BTreeSet<String>,
}

impl Setting {
    pub(super) fn of(subject: &Subject) -> Self {
        let folders = || subject.folders.iter().flatten();
        let runs = || folders().filter_map(|folder| folder.info.as_ref());
        let pagings = runs().map(|run| (&run.kernel, run.read_ahead_bytes, run.counts_from_wait4));
        let mut setting = Self {
            differences: Vec::new(),
            paging_differs: BTreeSet::from_iter(pagings).len() > 1,
            retrained: retrained(subject),
            not_tried: folders::not_tried(&subject.folders[1], subject.program),
            mixes_commits: subject.folders.iter().any(|side| {
                let runs = side.iter().filter_map(|folder| folder.info.as_ref());
                BTreeSet::from_iter(runs.map(|run| &run.commit)).len() > 1
            }),
            higher_is_better: runs()
                .flat_map(|run| run.higher_is_better.clone())
                .collect(),
        };
        let [[first, ..], [_, ..]] = subject.folders.each_ref().map(Vec::as_slice) else {
            return setting;
        };
        if !folders().all(|folder| folder.shares_machine_with(first)) {
            let describe =
                |folder: &&Folder| folder.info.as_ref().map_or("unknown".into(), machine);
            let machines = subject.folders.each_ref();
            setting.add(
                subject,
                "machine",
                machines.map(|side| side.iter().map(describe).collect()),
            );
        }
        let counters = subject.folders.each_ref().map(|side| {
            let runs = side.iter().filter_map(|folder| folder.info.as_ref());
            let name = |run: &RunInfo| {
                if run.counts_from_wait4 {
                    "wait4"
                } else {
                    "perf_event"
                }
            };
            BTreeSet::from_iter(runs.map(|run| name(run).to_owned()))
        });
        if counters[0] != counters[1] && counters.iter().all(|side| !side.is_empty()) {
            setting.add(subject, "counting faults by", counters);
        }
        setting.add_versions(subject, "tool", |run| &run.tools);
        setting.add_versions(subject, "sources", |run| &run.sources);
        setting
    }

    /// Of the names that both sides know.
    fn add_versions(
        &mut self,
        subject: &Subject,
        kind: &str,
        versions: fn(&RunInfo) -> &BTreeMap<String, String>,
    ) {
        let mut by_name: BTreeMap<&str, [BTreeSet<String>; 2]> = BTreeMap::new();
        for (side, folders) in subject.folders.iter().enumerate() {
            let runs = folders.iter().filter_map(|folder| folder.info.as_ref());
            for (name, version) in runs.flat_map(versions) {
                by_name.entry(name).or_default()[side].insert(version.clone());
            }
        }
        for (name, [old, new]) in by_name {
            if old != new && !old.is_empty() && !new.is_empty() {
                self.add(subject, &format!("{kind} {name}"), [old, new]);
            }
        }
    }

    fn add(&mut self, subject: &Subject, what: &str, sides: [BTreeSet<String>; 2]) {
        let [old, new] = sides.map(|side| Vec::from_iter(side).join("; "));
        self.differences.push(Difference {
            subject: subject.name.clone(),
            what: what.into(),
            old,
            new,
        });
    }
}

fn retrained(subject: &Subject) -> BTreeSet<String> {
    let [old, new] = subject.folders.each_ref().map(|side| {
        let runs = side.iter().filter_map(|folder| folder.info.as_ref());
        BTreeMap::from_iter(
            runs.filter_map(|run| run.trained_on.get(subject.program))
                .flatten(),
        )
    });
    let differs =
        |&(order, digest): &(&String, &String)| old.get(order).is_some_and(|it| *it != digest);
    let orders = new.into_iter().filter(differs);
    orders.map(|(order, _)| order.clone()).collect()
}
