//! Faults, reads and memory: summed up for each section, and page by page for the maps.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;

use binary::{Anatomy, LinkAddress};
use layout::PAGE_BYTES;
use probe::{Area, InMemory, Startup};
use serde::Serialize;

use crate::coverage::Coverage;
use crate::files::{FileId, Files};
use crate::space::Space;

/// What lies before an image's first section, or is all of one that has no section headers.
const NO_SECTION: &str = "(headers)";
const BINS: usize = 240;

/// A file, and the index of a section if it is an image.
type Place = (FileId, Option<usize>);
type Ranges = Vec<Range<LinkAddress>>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub minor: u64,
    pub major: u64,
    pub resident: u64,
    /// `None` unless the file was evicted, and the kernel tells.
    pub read: Option<u64>,
    /// `None` unless it is code, and that was traced.
    pub ran: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct FaultsOf {
    pub image: String,
    pub section: String,
    pub minor: u64,
    pub major: u64,
}

#[derive(Serialize)]
pub(crate) struct MemoryOf {
    pub image: String,
    pub section: String,
    pub resident_bytes: u64,
    pub bytes_read: Option<u64>,
    pub bytes_run: Option<u64>,
}

/// The minor and the major faults in each of some equal parts of the run.
#[derive(Default)]
pub(crate) struct Timeline(pub [Vec<u64>; 2]);

/// One image, cut into equal parts.
pub(crate) struct Map {
    pub name: String,
    pub bytes: u64,
    /// Each with the share of the image at which it starts.
    pub sections: Vec<(String, f64)>,
    /// Each with the share that it covers of every part.
    pub layers: Vec<(&'static str, Vec<f64>)>,
}

#[derive(Default)]
struct Layers {
    read: Option<Ranges>,
    resident: Ranges,
    ran: Option<Ranges>,
}

#[derive(Default)]
pub(crate) struct Usage {
    costs: BTreeMap<Place, Cost>,
    layers: BTreeMap<FileId, Layers>,
    pub timeline: Timeline,
}

impl Usage {
    /// The last run was a cold one for the files that were `evicted`.
    pub(crate) fn new(
        run: &Startup,
        files: &mut Files,
        evicted: &[PathBuf],
        notes: &mut Vec<String>,
    ) -> Self {
        let mut usage = Self::default();
        usage.add_faults(run, files, notes);
        usage.add_resident(&run.processes, files);
        for (id, file) in files
            .images()
            .filter(|(_, file)| evicted.contains(&file.path))
        {
            let Some((cached, image)) = probe::cached_pages(&file.path).zip(files.image(id)) else {
                continue;
            };
            let read = cached_ranges(&image.anatomy, &cached);
            usage.add(id, &image.anatomy, &read, |cost, bytes| {
                *cost.read.get_or_insert(0) += bytes
            });
            usage.layers.entry(id).or_default().read = Some(read);
        }
        usage
    }

    fn add_faults(&mut self, run: &Startup, files: &mut Files, notes: &mut Vec<String>) {
        let faults = match &run.faults {
            Ok(faults) => faults,
            Err(why) => return notes.push(format!("Faults are known only in total: {why}")),
        };
        notes.extend((faults.lost > 0).then(|| {
            format!(
                "{} faults are missing, since they came faster than they could be kept.",
                faults.lost
            )
        }));
        notes.extend((!faults.include_the_kernels).then(|| {
            "As in perf's `minor-faults:u`, the faults that the kernel takes for the program, say in `read`, are left out.".into()
        }));
        self.timeline = Timeline([vec![0; BINS], vec![0; BINS]]);
        let mut spaces = HashMap::<u32, Space>::new();
        for (time, process, event) in &faults.events {
            match *event {
                InMemory::Exec => drop(spaces.remove(process)),
                InMemory::ForkOf(parent) => {
                    drop(spaces.insert(*process, spaces.get(&parent).cloned().unwrap_or_default()))
                }
                InMemory::Mapped(ref area) => spaces.entry(*process).or_default().add(area, files),
                InMemory::Fault { address, is_major } => {
                    let (id, linked) = spaces.entry(*process).or_default().locate(address, files);
                    let section = files
                        .image(id)
                        .zip(linked)
                        .and_then(|(it, at)| section_at(&it.anatomy, at));
                    let cost = self.costs.entry((id, section)).or_default();
                    *(if is_major {
                        &mut cost.major
                    } else {
                        &mut cost.minor
                    }) += 1;
                    let bin = (time.div_duration_f64(run.end) * BINS as f64) as usize;
                    self.timeline.0[usize::from(is_major)][bin.min(BINS - 1)] += 1;
                }
            }
        }
    }

    /// A page of an image counts if any process had it. Other memory is that of the process with the most.
    fn add_resident(&mut self, processes: &[Vec<Area>], files: &mut Files) {
        let mut pages = BTreeMap::<FileId, BTreeSet<LinkAddress>>::new();
        for areas in processes {
            let (mut space, mut others) = (Space::default(), HashMap::<FileId, u64>::new());
            areas.iter().for_each(|area| space.add(area, files));
            for area in areas {
                let mut rest = area.resident_bytes;
                for (page, _) in (0..).zip(&area.present).filter(|it| *it.1) {
                    if let (id, Some(linked)) =
                        space.locate(area.addresses.start + page * PAGE_BYTES, files)
                    {
                        pages.entry(id).or_default().insert(linked);
                        rest = rest.saturating_sub(PAGE_BYTES);
                    }
                }
                *others.entry(files.id(&area.name)).or_default() += rest;
            }
            for (id, bytes) in others.into_iter().filter(|&(_, bytes)| bytes > 0) {
                let cost = self.costs.entry((id, None)).or_default();
                cost.resident = cost.resident.max(bytes);
            }
        }
        for (id, image, pages) in pages
            .into_iter()
            .filter_map(|(id, pages)| Some((id, files.image(id)?, pages)))
        {
            let resident = Vec::from_iter(pages.into_iter().map(|start| start..start + PAGE_BYTES));
            self.add(id, &image.anatomy, &resident, |cost, bytes| {
                cost.resident += bytes
            });
            self.layers.entry(id).or_default().resident = resident;
        }
    }

    pub(crate) fn add_code(&mut self, files: &Files, coverage: &Coverage) {
        for (&id, image, ran) in coverage
            .ran
            .iter()
            .filter_map(|(id, ran)| Some((id, files.image(*id)?, ran)))
        {
            let code = image
                .anatomy
                .sections
                .iter()
                .enumerate()
                .filter(|(_, it)| it.is_code);
            code.for_each(|(section, _)| {
                self.costs.entry((id, Some(section))).or_default().ran = Some(0)
            });
            self.add(id, &image.anatomy, ran, |cost, bytes| {
                *cost.ran.get_or_insert(0) += bytes
            });
            self.layers.entry(id).or_default().ran = Some(ran.clone());
        }
    }

    /// Shares each range out among the sections that it covers.
    fn add(
        &mut self,
        id: FileId,
        anatomy: &Anatomy,
        ranges: &Ranges,
        add: impl Fn(&mut Cost, u64),
    ) {
        for Range { mut start, end } in ranges.iter().cloned() {
            while start < end {
                let section = section_at(anatomy, start);
                let next = anatomy.sections.get(section.map_or(0, |it| it + 1));
                let stop = next.map_or(end, |it| it.addresses.start.min(end));
                add(self.costs.entry((id, section)).or_default(), stop - start);
                start = stop;
            }
        }
    }

    /// Summed over the sections of a file that `is_wanted`.
    pub(crate) fn sum(
        &self,
        files: &Files,
        id: FileId,
        is_wanted: impl Fn(&binary::LoadedSection) -> bool,
    ) -> Cost {
        let section = |index: &Option<usize>| Some(&files.image(id)?.anatomy.sections[(*index)?]);
        let own = self.costs.range((id, None)..=(id, Some(usize::MAX)));
        let wanted = own.filter(|((_, index), _)| section(index).is_some_and(&is_wanted));
        wanted.fold(Cost::default(), |sum, (_, cost)| sum.plus(*cost))
    }

    pub(crate) fn resident_bytes(&self) -> u64 {
        self.costs.values().map(|cost| cost.resident).sum()
    }

    fn named<'a>(&'a self, files: &'a Files) -> impl Iterator<Item = (String, String, Cost)> {
        self.costs.iter().map(|(&(id, section), &cost)| {
            let section = files
                .image(id)
                .map(|it| section.map_or(NO_SECTION, |at| &it.anatomy.sections[at].name));
            (files[id].name(), section.unwrap_or_default().into(), cost)
        })
    }

    /// The most first.
    pub(crate) fn faults(&self, files: &Files) -> Vec<FaultsOf> {
        let named = self
            .named(files)
            .filter(|(.., cost)| cost.minor + cost.major > 0);
        let mut list =
            Vec::from_iter(
                named.map(|(image, section, Cost { minor, major, .. })| FaultsOf {
                    image,
                    section,
                    minor,
                    major,
                }),
            );
        list.sort_by_key(|it| std::cmp::Reverse(it.minor + it.major));
        list
    }

    /// The most first.
    pub(crate) fn memory(&self, files: &Files) -> Vec<MemoryOf> {
        let named = self
            .named(files)
            .filter(|(.., cost)| cost.resident + cost.read.unwrap_or(0) > 0);
        let mut list = Vec::from_iter(named.map(|(image, section, cost)| MemoryOf {
            image,
            section,
            resident_bytes: cost.resident,
            bytes_read: cost.read,
            bytes_run: cost.ran,
        }));
        list.sort_by_key(|it| std::cmp::Reverse(it.resident_bytes));
        list
    }

    /// The one with the most in memory first.
    pub(crate) fn maps(&self, files: &Files) -> Vec<Map> {
        let mut all = Vec::from_iter(&self.layers);
        all.sort_by_key(|(_, layers)| std::cmp::Reverse(layers.resident.len()));
        let map = |(&id, layers): (&FileId, &Layers)| {
            let anatomy = &files.image(id)?.anatomy;
            let span = anatomy.addresses();
            let bytes = span
                .end
                .bytes_after(span.start)
                .filter(|&bytes| bytes > 0)?;
            let share =
                |address: LinkAddress| address.0.saturating_sub(span.start.0) as f64 / bytes as f64;
            let named = [
                ("read", layers.read.as_ref()),
                ("resident", Some(&layers.resident)),
                ("ran", layers.ran.as_ref()),
            ];
            let binned =
                |ranges: &Ranges| covered(ranges.iter().map(|it| share(it.start)..share(it.end)));
            Some(Map {
                name: files[id].name(),
                bytes,
                sections: anatomy
                    .sections
                    .iter()
                    .map(|it| (it.name.clone(), share(it.addresses.start)))
                    .collect(),
                layers: named
                    .into_iter()
                    .filter_map(|(name, ranges)| Some((name, binned(ranges?))))
                    .collect(),
            })
        };
        all.into_iter().filter_map(map).collect()
    }
}

impl Cost {
    pub(crate) fn plus(self, other: Self) -> Self {
        let sum = |a: Option<u64>, b| a.into_iter().chain(b).reduce(|a, b| a + b);
        Self {
            minor: self.minor + other.minor,
            major: self.major + other.major,
            resident: self.resident + other.resident,
            read: sum(self.read, other.read),
            ran: sum(self.ran, other.ran),
        }
    }
}

/// Padding counts with the section before it.
fn section_at(anatomy: &Anatomy, address: LinkAddress) -> Option<usize> {
    anatomy
        .sections
        .partition_point(|it| it.addresses.start <= address)
        .checked_sub(1)
}

/// `cached` has an entry for each page of the file.
fn cached_ranges(anatomy: &Anatomy, cached: &[bool]) -> Ranges {
    let mut ranges = Vec::new();
    for segment in &anatomy.segments {
        let Range { start, end } = segment.offsets;
        let pages = start.0 / PAGE_BYTES..end.0.div_ceil(PAGE_BYTES).min(cached.len() as u64);
        let linked = |page: u64| {
            segment
                .addresses
                .start
                .saturating_add((page * PAGE_BYTES).clamp(start.0, end.0) - start.0)
        };
        ranges.extend(
            pages
                .filter(|&page| cached[page as usize])
                .map(|page| linked(page)..linked(page + 1)),
        );
    }
    ranges
}

/// The share that ranges within 0..1 cover of each bin.
fn covered(ranges: impl Iterator<Item = Range<f64>>) -> Vec<f64> {
    let mut bins = vec![0.0; BINS];
    for range in ranges {
        let (start, end) = (range.start * BINS as f64, range.end * BINS as f64);
        for (index, bin) in bins
            .iter_mut()
            .enumerate()
            .take(end.ceil() as usize)
            .skip(start as usize)
        {
            *bin += end.min(index as f64 + 1.0) - start.max(index as f64);
        }
    }
    bins
}
