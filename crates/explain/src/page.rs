//! The explanation as one page, with a timeline and a map of each image.

use report::{Page, Strips};

use crate::screen::HEADING;
use crate::{Explanation, size, time};

const ROWS: usize = 40;

impl Explanation {
    pub fn html(&self) -> Result<String, report::Error> {
        let mut page = Page::without_results(&format!("Where the start-up goes: {}", self.command));
        page.verdict(self.summary());
        page.heading("What would help");
        if self.remedies.is_empty() {
            page.text(self.heading_of_remedies());
        }
        page.list(self.remedies.iter().map(|it| {
            (
                format!("{}.", it.what),
                format!("By estimate it {}: {}", it.gain(), it.how),
            )
        }));
        page.heading("Timeline").strips(
            format!("{} from exec to exit", time(self.totals.ms)),
            self.timeline(),
        );
        let initialisers = self
            .initialisers
            .iter()
            .map(|it| vec![it.name.clone(), it.image.clone(), time(it.ms)]);
        page.heading("The dearest initialisers, when warm")
            .table(&["initialiser", "file", "time"], initialisers);
        page.heading("Faults and memory")
            .table(&HEADING, self.rows(ROWS).into_iter().map(Vec::from));
        page.heading("Each file").text(
            "A strip shows a file from its first address to its last. A bar's height is the share of that part which was \
             read from the disk, was in memory at the end, or belongs to a function that ran.",
        );
        for map in &self.maps {
            let strips = Strips {
                parts: map.sections.clone(),
                rows: map
                    .layers
                    .iter()
                    .map(|(name, shares)| (name.to_string(), shares.clone()))
                    .collect(),
            };
            let unused = if self.unused_libraries.contains(&map.name) {
                ", never called"
            } else {
                ""
            };
            page.strips(format!("{}: {}{unused}", map.name, size(map.bytes)), strips);
        }
        if !self.notes.is_empty() {
            page.heading("Notes")
                .list(self.notes.iter().map(|note| (String::new(), note.clone())));
        }
        page.html()
    }

    fn timeline(&self) -> Strips {
        let parts = self.phases.iter().scan(0.0, |start, phase| {
            let begins = std::mem::replace(start, *start + phase.ms / self.totals.ms);
            Some((format!("{} {}", phase.kind.label(), time(phase.ms)), begins))
        });
        let row = |(name, bins): (&str, &Vec<u64>)| {
            let most = bins.iter().copied().max().filter(|&most| most > 0)?;
            Some((
                name.into(),
                bins.iter()
                    .map(|&count| count as f64 / most as f64)
                    .collect(),
            ))
        };
        Strips {
            parts: parts.collect(),
            rows: ["minor faults", "major faults"]
                .into_iter()
                .zip(&self.timeline.0)
                .filter_map(row)
                .collect(),
        }
    }
}
