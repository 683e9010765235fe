//! The explanation in at most 24 lines.

use std::collections::BTreeMap;
use std::path::Path;

use host::files::file_name;
use host::text::printable;

use crate::usage::Cost;
use crate::{Explanation, Remedy, size, time};

const WIDTH: usize = 110;
const ROWS: usize = 7;
const REMEDIES: usize = 4;
const INITIALISERS: usize = 3;
/// What the order of the rows takes a major fault, and a resident page, to be worth in minor faults.
const MAJOR_WEIGHT: u64 = 30;
const BYTES_PER_FAULT: u64 = 32 << 10;

pub(crate) const HEADING: [&str; 7] = [
    "file", "section", "minor", "major", "read", "resident", "ran",
];

impl Explanation {
    pub fn screen(&self) -> String {
        let mut lines = vec![format!(
            "{}: {}",
            shortened(&self.command, 28),
            self.summary()
        )];
        let phases = Vec::from_iter(
            self.phases
                .iter()
                .map(|it| format!("{} {}", it.kind.label(), time(it.ms))),
        );
        lines.extend(listed("Time", phases));
        let dearest = self.initialisers.iter().take(INITIALISERS);
        lines.extend(listed(
            "Dearest initialisers",
            dearest
                .map(|it| format!("{} {}", shortened(&it.name, 40), time(it.ms)))
                .collect(),
        ));
        lines.extend(listed(
            "Loaded but never called",
            self.unused_libraries
                .iter()
                .map(|it| file_name(Path::new(it)))
                .collect(),
        ));
        let rows = self.rows(ROWS);
        if !rows.is_empty() {
            lines.push(String::new());
            let line = |[file, section, minor, major, read, resident, ran]: [String; 7]| {
                let (file, section) = (shortened(&file, 24), shortened(&section, 16));
                format!(
                    "{file:<24} {section:<16} {minor:>7} {major:>6} {read:>10} {resident:>10} {ran:>10}"
                )
            };
            lines.extend(
                [HEADING.map(String::from)]
                    .into_iter()
                    .chain(rows)
                    .map(line),
            );
        }
        lines.push(String::new());
        lines.push(self.heading_of_remedies());
        for (number, remedy) in (1..).zip(self.remedies.iter().take(REMEDIES)) {
            lines.push(format!(
                "{number}. {}: {}.",
                shortened(&remedy.what, 78),
                remedy.gain()
            ));
            lines.push(format!("   {}", remedy.how));
        }
        lines
            .iter()
            .map(|line| printable(&shortened(line.trim_end(), WIDTH)) + "\n")
            .collect()
    }

    pub(crate) fn summary(&self) -> String {
        let (mut minor, mut major) = (self.totals.minor_faults, self.totals.major_faults);
        if !self.faults.is_empty() {
            (minor, major) = self
                .faults
                .iter()
                .fold((0, 0), |sum, it| (sum.0 + it.minor, sum.1 + it.major));
        }
        let faults = format!("{minor} minor and {major} major faults");
        match self.cold {
            true => format!(
                "{} cold ({} warm), {faults}, {} read",
                time(self.totals.ms),
                time(self.warm_ms),
                size(self.totals.bytes_read)
            ),
            false => format!(
                "{} warm, {faults}; --cold starts it from the disk",
                time(self.totals.ms)
            ),
        }
    }

    pub(crate) fn heading_of_remedies(&self) -> String {
        match self.remedies.len() {
            0 if self.memory.iter().all(|it| it.bytes_run.is_none()) => {
                "What would help cannot be told without knowing which code ran.".into()
            }
            0 if self.cold => "Nothing here will help: no change to the layout or the link would save a twentieth.".into(),
            0 => "Nothing here will help a warm start by a twentieth; --cold may find more.".into(),
            1..=REMEDIES => "What would help, by estimate:".into(),
            count => {
                format!("What would help most, by estimate (--json and --page have all {count}):")
            }
        }
    }

    /// The dearest places, and one row for the rest.
    pub(crate) fn rows(&self, most: usize) -> Vec<[String; 7]> {
        let mut costs = BTreeMap::<(&str, &str), Cost>::new();
        let faults = self.faults.iter().map(|it| {
            (
                (&*it.image, &*it.section),
                Cost {
                    minor: it.minor,
                    major: it.major,
                    ..Cost::default()
                },
            )
        });
        let memory = self.memory.iter().map(|it| {
            (
                (&*it.image, &*it.section),
                Cost {
                    resident: it.resident_bytes,
                    read: it.bytes_read,
                    ran: it.bytes_run,
                    ..Cost::default()
                },
            )
        });
        for (place, cost) in faults.chain(memory) {
            let sum = costs.entry(place).or_default();
            *sum = sum.plus(cost);
        }
        let mut costs = Vec::from_iter(costs);
        costs.sort_by_key(|(_, it)| {
            std::cmp::Reverse(it.minor + it.major * MAJOR_WEIGHT + it.resident / BYTES_PER_FAULT)
        });
        let rest = costs
            .split_off(most.min(costs.len()))
            .into_iter()
            .map(|(_, cost)| cost)
            .reduce(Cost::plus);
        costs.extend(rest.map(|cost| (("the rest", ""), cost)));
        let known = |text: Option<String>| text.unwrap_or("-".into());
        let count = |count: u64| known((!self.faults.is_empty()).then(|| count.to_string()));
        let row = |((image, section), cost): ((&str, &str), Cost)| {
            let resident =
                (self.memory.iter().any(|it| it.resident_bytes > 0)).then_some(cost.resident);
            let [read, resident, ran] =
                [cost.read, resident, cost.ran].map(|it| known(it.map(size)));
            [
                file_name(Path::new(image)),
                section.into(),
                count(cost.minor),
                count(cost.major),
                read,
                resident,
                ran,
            ]
        };
        costs.into_iter().map(row).collect()
    }
}

impl Remedy {
    pub(crate) fn gain(&self) -> String {
        let parts = [
            (self.saves_ms >= 0.1).then(|| time(self.saves_ms)),
            (self.saves_bytes > 0).then(|| size(self.saves_bytes)),
        ];
        format!(
            "saves {}",
            Vec::from_iter(parts.into_iter().flatten()).join(" and ")
        )
    }
}

/// As many items as fit on the line.
fn listed(title: &str, items: Vec<String>) -> Option<String> {
    let line = |count: usize| {
        let more = (count < items.len()).then(|| format!(" and {} more", items.len() - count));
        format!(
            "{title}: {}{}",
            items[..count].join(", "),
            more.unwrap_or_default()
        )
    };
    let mut lines = (1..=items.len()).rev().map(line);
    lines
        .clone()
        .find(|line| line.chars().count() <= WIDTH)
        .or(lines.next_back())
}

fn shortened(text: &str, most: usize) -> String {
    match text.chars().count() <= most {
        true => text.into(),
        false => text.chars().take(most - 1).chain(['…']).collect(),
    }
}
