//! What breakpoints show, in warm runs: the functions that ran, and the time of each initialiser.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use binary::{Hint, LinkAddress};
use host::text::describe;
use probe::{Entries, IMAGE_SPAN, Startup};
use serde::Serialize;

use crate::files::{FileId, Files};
use crate::runs::Runner;

/// The least of so many times counts.
const TIMINGS: usize = 3;
/// Less is lost in the noise of our stops.
const LEAST_MS: f64 = 0.01;
const MOST_INITIALISERS: usize = 20;

type Site = (FileId, LinkAddress);

#[derive(Default)]
pub(crate) struct Coverage {
    /// Of each image whose functions are known.
    pub ran: BTreeMap<FileId, Vec<Range<LinkAddress>>>,
    /// Libraries in which nothing ran between the entry point and `exit`, and whose data no other image names.
    pub unused: Vec<FileId>,
    pub initialisers: Vec<Initialiser>,
}

#[derive(Serialize)]
pub(crate) struct Initialiser {
    pub image: String,
    /// Or its address, if it has none.
    pub name: String,
    pub ms: f64,
}

impl Coverage {
    pub(crate) fn record(
        runner: &Runner,
        files: &Files,
        plain: &Startup,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut coverage = Self::default();
        let recorded = (coverage.time_initialisers(runner, files))
            .and_then(|()| coverage.trace_functions(runner, files, plain));
        match recorded {
            Err(error) if probe::interrupted() => return Err(error),
            Err(error) => notes.push(format!(
                "The code that ran is unknown, since a run with breakpoints failed: {}",
                describe(&error)
            )),
            Ok(()) => {}
        }
        Ok(coverage)
    }

    /// The tracer also stops at system calls, which makes an initialiser with many seem dearer than it is.
    pub(crate) fn limit_initialisers(&mut self, most_ms: f64) {
        let all: f64 = self.initialisers.iter().map(|it| it.ms).sum();
        self.initialisers
            .iter_mut()
            .for_each(|it| it.ms *= (most_ms / all).min(1.0));
    }

    fn trace_functions(&mut self, runner: &Runner, files: &Files, plain: &Startup) -> Result<()> {
        let functions = |id| {
            files
                .image(id)
                .map_or(&[][..], |it| &it.landmarks.functions)
        };
        let all = files
            .images()
            .flat_map(|(id, _)| functions(id).iter().map(move |it| (id, it.start)));
        let (entry, exits) = (entry(files), exits(files));
        let entered = reach(runner, files, 1, all.chain(entry), entry)?.remove(0);
        self.ran = (files.images().filter(|&(id, _)| !functions(id).is_empty()))
            .map(|(id, _)| (id, Vec::new()))
            .collect();
        for (id, start) in BTreeSet::from_iter(entered.iter().map(|it| it.0)) {
            if let Ok(index) = functions(id).binary_search_by_key(&start, |it| it.start) {
                self.ran
                    .entry(id)
                    .or_default()
                    .push(functions(id)[index].clone());
            }
        }
        // Another process's `exit` might come first.
        if let [areas] = &plain.processes[..]
            && entered.iter().any(|it| Some(it.0) == entry)
        {
            let own = entered
                .iter()
                .map(|it| it.0)
                .skip_while(|&site| Some(site) != entry);
            let used = BTreeSet::from_iter(
                own.take_while(|site| !exits.contains(site))
                    .map(|(id, _)| id),
            );
            let is_loaded = |id: FileId| areas.iter().any(|area| area.name == files[id].path);
            let idle = self
                .ran
                .keys()
                .copied()
                .filter(|id| !used.contains(id) && !files.is_runtime(*id));
            self.unused = idle
                .filter(|&id| is_loaded(id) && !files.shares_data(id))
                .collect();
        }
        Ok(())
    }

    /// Each lasts until the next begins, less what the cheapest does: that is our own stop.
    fn time_initialisers(&mut self, runner: &Runner, files: &Files) -> Result<()> {
        let mut names = BTreeMap::new();
        // A launcher has run the initialisers of the libraries that it shares.
        let is_fresh = |id| {
            Some(id) == files.executable
                || files
                    .of_launchers
                    .as_ref()
                    .is_some_and(|it| !it.contains(&id))
        };
        for (id, _) in files.images().filter(|&(id, _)| is_fresh(id)) {
            let own = files
                .image(id)
                .map_or(&[][..], |it| &it.landmarks.initialisers);
            names.extend(own.iter().map(|(start, name)| ((id, *start), name)));
        }
        let main = files
            .executable
            .and_then(|id| Some((id, files.image(id)?.landmarks.main?)));
        let sites = names.keys().copied().chain(entry(files)).chain(main);
        let mut least = BTreeMap::<Site, Duration>::new();
        for entered in reach(runner, files, TIMINGS, sites, None)? {
            for &[(site, start), (_, end)] in entered
                .array_windows()
                .take_while(|[(site, _), _]| Some(*site) != main)
            {
                let time = least.entry(site).or_insert(Duration::MAX);
                *time = end.saturating_sub(start).min(*time);
            }
        }
        let stop = least.values().copied().min().unwrap_or_default();
        let timed = least.into_iter().filter_map(|(site @ (id, _), time)| {
            Some(Initialiser {
                name: (*names.get(&site)?)
                    .clone()
                    .unwrap_or_else(|| unnamed(files, site)),
                image: files[id].name(),
                ms: (time - stop).as_secs_f64() * 1e3,
            })
        });
        self.initialisers = timed.filter(|it| it.ms >= LEAST_MS).collect();
        self.initialisers.sort_by(|a, b| b.ms.total_cmp(&a.ms));
        self.initialisers.truncate(MOST_INITIALISERS);
        Ok(())
    }
}

fn entry(files: &Files) -> Option<Site> {
    files
        .executable
        .and_then(|id| Some((id, files.image(id)?.anatomy.entry)))
}

fn exits(files: &Files) -> Vec<Site> {
    files
        .images()
        .filter_map(|(id, _)| Some((id, files.image(id)?.landmarks.exit?)))
        .collect()
}

/// For each of up to so many runs, the sites that it reached, in order, with their times.
fn reach(
    runner: &Runner,
    files: &Files,
    most_runs: usize,
    sites: impl Iterator<Item = Site>,
    again_from: Option<Site>,
) -> Result<Vec<Vec<(Site, Duration)>>> {
    let (ids, paths): (Vec<_>, Vec<_>) = files
        .images()
        .map(|(id, file)| (id, file.path.as_path()))
        .unzip();
    let offset = |site @ (id, address): Site| {
        let anatomy = &files.image(id)?.anatomy;
        anatomy.segment_at(address).filter(|it| it.is_code)?;
        Some((
            site,
            ids.binary_search(&id).ok()? as u64 * IMAGE_SPAN + anatomy.file_offset(address)?.0,
        ))
    };
    let (sites, offsets): (Vec<_>, Vec<_>) = BTreeSet::from_iter(sites)
        .into_iter()
        .filter_map(offset)
        .unzip();
    let reached = |run: Entries| {
        run.order
            .into_iter()
            .map(|index| sites[index])
            .zip(run.times)
            .collect()
    };
    let runs = runner.trace(
        most_runs,
        &paths,
        &offsets,
        again_from.and_then(offset).map(|it| it.1),
    )?;
    Ok(runs.into_iter().map(reached).collect())
}

fn unnamed(files: &Files, (id, start): Site) -> String {
    match files
        .image(id)
        .and_then(|it| it.anatomy.section(Hint::SECTION))
    {
        Some(hints) if hints.addresses.start == start => Hint::SECTION.into(),
        _ => format!("{}+{start:#x}", files[id].short_name()),
    }
}
