//! What would help, with rough gains. The shares here were fitted on the validation runs of clang,
//! and the table `paging` holds the estimates against what `optimize` achieves.

use binary::{Anatomy, Glibc, Hint};
use layout::FAULT_AROUND_BYTES;
use serde::Serialize;

use crate::coverage::Coverage;
use crate::files::{FileId, Files};
use crate::phases::{Kind, Phase};
use crate::runs::Totals;
use crate::size;
use crate::usage::{Cost, Usage};

/// Once it is ordered by other runs, each byte that runs keeps so many in memory, and has so many read.
const RESIDENT_PER_BYTE_RUN: f64 = 1.6;
const READ_PER_BYTE_RUN: f64 = 3.0;
/// Of the resident constants, what ordering them spares.
const CONSTANTS_SPARED: f64 = 0.3;
/// What a warm run pays for each further window of code that it maps.
const MS_PER_WINDOW: f64 = 0.01;
/// The share of the remaining wait that hints spare. It grows from nothing between these sizes of executed code.
const WAIT_SPARED_BY_HINTS: f64 = 0.5;
const HINTED_BYTES: (f64, f64) = (1e6, 4e6);
/// Looking a name up takes as long as so many relative relocations.
const COST_OF_A_NAME: f64 = 25.0;
/// A gain is worth naming from this share of the whole on, and from these amounts.
const LEAST_SHARE: f64 = 0.05;
const LEAST_MS: f64 = 0.3;
const LEAST_BYTES: u64 = 512 << 10;

const OPTIMIZE: &str = "layoutlab optimize --build CMD --binary FILE --run ARGS";
const OPTIMIZE_LIBRARY: &str =
    "layoutlab optimize --build CMD --binary LIBRARY --run 'PROGRAM ARGS'";

#[derive(Serialize)]
pub struct Remedy {
    pub what: String,
    /// A flag, a command, or a change to the program.
    pub how: String,
    pub saves_ms: f64,
    pub saves_bytes: u64,
    /// Whether `optimize` does it unasked.
    pub by_optimize: bool,
    pub image: String,
}

pub(crate) struct Evidence<'a> {
    pub files: &'a Files,
    pub usage: &'a Usage,
    pub coverage: &'a Coverage,
    pub phases: &'a [Phase],
    pub totals: Totals,
    pub warm_ms: f64,
}

impl Evidence<'_> {
    pub(crate) fn remedies(&self) -> Vec<Remedy> {
        let mut all = Vec::from_iter(
            self.unused_libraries()
                .into_iter()
                .chain(self.dear_initialiser()),
        );
        for (id, anatomy) in self.own_images() {
            let of_image = [
                self.order(id),
                self.hints(id, anatomy),
                self.packing(id, anatomy),
                self.binding(id, anatomy),
            ];
            all.extend(of_image.into_iter().flatten());
        }
        let shares = |it: &Remedy| {
            (
                it.saves_ms / self.totals.ms,
                it.saves_bytes as f64 / self.usage.resident_bytes().max(1) as f64,
            )
        };
        all.retain(|it| {
            let (time, memory) = shares(it);
            time >= LEAST_SHARE && it.saves_ms >= LEAST_MS
                || memory >= LEAST_SHARE && it.saves_bytes >= LEAST_BYTES
        });
        // Most who ask about a start-up care more for its time.
        let worth = |it: &Remedy| shares(it).0 + shares(it).1 / 4.0;
        all.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        all
    }

    /// Those that whoever builds the executable may build too.
    fn own_images(&self) -> impl Iterator<Item = (FileId, &Anatomy)> {
        let is_installed = |id: FileId| {
            ["/usr", "/lib", "/lib64"]
                .iter()
                .any(|it| self.files[id].path.starts_with(it))
        };
        let is_own = move |&id: &FileId| {
            !self.files.is_runtime(id)
                && !self.coverage.unused.contains(&id)
                && (!is_installed(id) || self.files.executable.is_some_and(is_installed))
        };
        let ids = self.files.images().map(|(id, _)| id).filter(is_own);
        ids.filter_map(|id| Some((id, &self.files.image(id)?.anatomy)))
    }

    fn remedy(&self, id: FileId, what: String, how: &str) -> Remedy {
        Remedy {
            what,
            how: how.into(),
            saves_ms: 0.0,
            saves_bytes: 0,
            by_optimize: false,
            image: self.files[id].name(),
        }
    }

    fn how_to_optimize(&self, id: FileId) -> &'static str {
        if Some(id) == self.files.executable {
            OPTIMIZE
        } else {
            OPTIMIZE_LIBRARY
        }
    }

    fn code(&self, id: FileId) -> Cost {
        self.usage.sum(self.files, id, |it| it.is_code)
    }

    /// What the run waits for the disk to read so much.
    fn wait_for(&self, bytes: f64) -> f64 {
        (self.totals.ms - self.warm_ms).max(0.0)
            * (bytes / self.totals.bytes_read.max(1) as f64).min(1.0)
    }

    /// Where the kernel does not tell what was read, the major faults do roughly.
    fn read(&self, cost: Cost) -> f64 {
        let share = cost.major as f64 / self.totals.major_faults.max(1) as f64;
        cost.read
            .map_or(share * self.totals.bytes_read as f64, |bytes| bytes as f64)
    }

    fn needlessly_read(&self, code: Cost) -> f64 {
        (self.read(code) - code.ran.unwrap_or(0) as f64 * READ_PER_BYTE_RUN).max(0.0)
    }

    fn order(&self, id: FileId) -> Option<Remedy> {
        let (code, name) = (self.code(id), self.files[id].short_name());
        let ran = code.ran?;
        let spared = code
            .resident
            .checked_sub((ran as f64 * RESIDENT_PER_BYTE_RUN) as u64 + 2 * FAULT_AROUND_BYTES)?;
        let constants = self
            .usage
            .sum(self.files, id, |it| it.name == ".rodata")
            .resident as f64;
        let what = format!(
            "Order the code and data of {name}, where {} of {} ran",
            size(ran),
            size(code.resident)
        );
        Some(Remedy {
            saves_ms: self.wait_for(self.needlessly_read(code))
                + (spared / FAULT_AROUND_BYTES) as f64 * MS_PER_WINDOW,
            // Constants lie as loosely as the code that uses them.
            saves_bytes: spared
                + (constants * CONSTANTS_SPARED * spared as f64 / code.resident as f64) as u64,
            by_optimize: true,
            ..self.remedy(id, what, self.how_to_optimize(id))
        })
    }

    fn hints(&self, id: FileId, anatomy: &Anatomy) -> Option<Remedy> {
        let code = self.code(id);
        let can_be_hinted = anatomy.section(Hint::SECTION).is_none()
            && !anatomy.gets_huge_pages(anatomy.section(".text")?.addresses.start);
        let ran = code.ran.filter(|_| can_be_hinted)? as f64;
        let growth = ((ran - HINTED_BYTES.0) / (HINTED_BYTES.1 - HINTED_BYTES.0)).clamp(0.0, 1.0);
        let remaining =
            self.read(self.usage.sum(self.files, id, |_| true)) - self.needlessly_read(code);
        let what = format!(
            "Have {} read in larger pieces, by paging hints",
            self.files[id].short_name()
        );
        Some(Remedy {
            saves_ms: self.wait_for(remaining.max(0.0)) * WAIT_SPARED_BY_HINTS * growth,
            by_optimize: true,
            ..self.remedy(id, what, self.how_to_optimize(id))
        })
    }

    fn packing(&self, id: FileId, anatomy: &Anatomy) -> Option<Remedy> {
        let (needed, least) = (anatomy.glibc?, Glibc::PACKS_RELOCATIONS);
        let resident = self
            .usage
            .sum(self.files, id, |it| it.name == ".rela.dyn")
            .resident;
        let mut how = "link with -Wl,-z,pack-relative-relocs".to_owned();
        how += &match needed < least {
            true => format!(", or optimize with --min-glibc {least}; it then needs that glibc"),
            false => ", as layoutlab optimize does".into(),
        };
        let what = format!("Pack the relocations of {}", self.files[id].short_name());
        Some(Remedy {
            saves_bytes: resident.min(anatomy.relative_relocations * Anatomy::RELOCATION_BYTES),
            by_optimize: needed >= least,
            ..self.remedy(id, what, &how)
        })
    }

    /// Each gives something up, so it is only ever advice.
    fn binding(&self, id: FileId, anatomy: &Anatomy) -> Option<Remedy> {
        let (name, saves_ms) = (self.files[id].short_name(), self.relocating(anatomy));
        let (what, how) = match Some(id) == self.files.executable {
            true if anatomy.relative_relocations as f64
                > anatomy.named_relocations as f64 * COST_OF_A_NAME =>
            {
                (
                    format!("Give {name} a fixed address, to spare its relocations"),
                    "compile with -fno-pie and link with -no-pie; that gives up its address randomisation",
                )
            }
            true => return None,
            false => (
                format!("Spare the loader the relocations of {name}"),
                "link it statically; it can then no longer be updated on its own",
            ),
        };
        // Those of a cold run are mostly reading, which remains.
        Some(Remedy {
            saves_ms: saves_ms * self.warm_ms / self.totals.ms,
            ..self.remedy(id, what, how)
        })
    }

    /// This image's part of the time in relocations.
    fn relocating(&self, anatomy: &Anatomy) -> f64 {
        let work = |it: &Anatomy| {
            it.relative_relocations as f64 + it.named_relocations as f64 * COST_OF_A_NAME
        };
        let all: f64 = self
            .files
            .images()
            .filter_map(|(id, _)| Some(work(&self.files.image(id)?.anatomy)))
            .sum();
        self.ms_of(Kind::Relocations) * work(anatomy) / all.max(1.0)
    }

    fn ms_of(&self, kind: Kind) -> f64 {
        self.phases
            .iter()
            .filter(|it| it.kind == kind)
            .map(|it| it.ms)
            .sum()
    }

    fn unused_libraries(&self) -> Option<Remedy> {
        let unused = &self.coverage.unused;
        let names = Vec::from_iter(unused.iter().map(|&id| self.files[id].short_name()));
        let ms = |&id: &FileId| {
            let own = self
                .coverage
                .initialisers
                .iter()
                .filter(|it| it.image == self.files[id].name());
            let relocating = self
                .files
                .image(id)
                .map_or(0.0, |it| self.relocating(&it.anatomy));
            self.ms_of(Kind::Loader) / self.files.images().count() as f64
                + relocating
                + own.map(|it| it.ms).sum::<f64>()
        };
        let what = format!(
            "Do not load what this run never called: {}",
            names.join(", ")
        );
        Some(Remedy {
            saves_ms: unused.iter().map(ms).sum(),
            saves_bytes: unused
                .iter()
                .map(|&id| self.usage.sum(self.files, id, |_| true).resident)
                .sum(),
            ..self.remedy(
                *unused.first()?,
                what,
                "link with -Wl,--as-needed, or use dlopen where other runs need them",
            )
        })
    }

    fn dear_initialiser(&self) -> Option<Remedy> {
        let is_unused = |image: &String| {
            self.coverage
                .unused
                .iter()
                .any(|&id| self.files[id].name() == *image)
        };
        let dearest = self
            .coverage
            .initialisers
            .iter()
            .find(|it| !is_unused(&it.image))?;
        Some(Remedy {
            what: format!("Put off the initialiser {}", dearest.name),
            how: "do its work on first use, or at compile time".into(),
            saves_ms: dearest.ms,
            saves_bytes: 0,
            by_optimize: false,
            image: dearest.image.clone(),
        })
    }
}
