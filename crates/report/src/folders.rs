//! Loads results folders, and decides which of them are shards of one study.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use catalog::{Metric, Source};

use crate::files::read::read_sheet;
use crate::files::row::first_duplicate;
use crate::files::{INFO, ROWS};
use crate::strategy::BASELINE;
use crate::{Error, Machine, Row, RunInfo};

/// Enough for shards that a CI service has unpacked into folders of its own.
const DEEPEST: usize = 4;

/// Rows that were measured together, so that their rounds pair.
pub(crate) struct Folder {
    /// `None` for rows handed over in memory.
    pub(crate) path: Option<PathBuf>,
    pub(crate) rows: Vec<Row>,
    pub(crate) info: Option<RunInfo>,
    pub(crate) notes: Vec<String>,
}

/// The folders of one machine that hold rows of one program.
pub(crate) struct Shards<'a> {
    pub(crate) program: &'a str,
    pub(crate) folders: Vec<&'a Folder>,
}

/// `path` itself if it is a results file or folder, or else the results folders below it, by name.
pub fn find_results(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let (mut found, mut pending) = (Vec::new(), vec![(path.to_owned(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        let is_results = [ROWS, INFO].iter().any(|name| folder.join(name).exists());
        if is_results || folder.is_file() {
            found.push(folder);
        } else if folder.exists() && !folder.is_dir() {
            let problem = "it is a pipe or a device; save the rows in a file, and name that";
            return Err(Error::file(&folder, problem));
        } else if depth < DEEPEST {
            let failed = Error::io("read", &folder);
            for entry in std::fs::read_dir(&folder).map_err(&failed)? {
                let inner = entry.map_err(&failed)?.path();
                pending.extend(inner.is_dir().then_some((inner, depth + 1)));
            }
        }
    }
    if found.is_empty() {
        return Err(Error::file(
            path,
            "no results.csv is in it or below it; name the --out of `eval` or `table`",
        ));
    }
    found.sort();
    Ok(found)
}

pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Folder>, Error> {
    let mut folders: Vec<Folder> = Vec::new();
    for path in paths {
        let folder = Folder::read(path)?;
        // Counting the same rounds twice would narrow every interval.
        match folders
            .iter_mut()
            .find(|earlier| earlier.rows == folder.rows && earlier.info == folder.info)
        {
            Some(earlier) => earlier.notes.push(format!(
                "{} repeats an earlier folder and is counted once.",
                path.display()
            )),
            None => folders.push(folder),
        }
    }
    Ok(folders)
}

pub(crate) fn by_program_and_machine(folders: &[Folder]) -> Vec<Shards<'_>> {
    let mut groups: Vec<Shards> = Vec::new();
    for folder in folders {
        for program in folder.programs() {
            match groups.iter_mut().find(|group| {
                group.program == program && group.folders[0].shares_machine_with(folder)
            }) {
                Some(group) => group.folders.push(folder),
                None => groups.push(Shards {
                    program,
                    folders: vec![folder],
                }),
            }
        }
    }
    groups
}

impl Shards<'_> {
    /// `input`; or for the rows of `measure`, its first binary, which gave the program its name.
    pub(crate) fn baseline(&self) -> &str {
        let rows = self.folders.iter().flat_map(|folder| &folder.rows);
        let names = (rows.filter(|row| row.program == self.program)).map(|row| &*row.strategy);
        let is_first_binary = |name: &&str| Path::new(name).ends_with(self.program);
        (names.clone().find(|&name| name == BASELINE))
            .or_else(|| names.clone().find(is_first_binary))
            .unwrap_or(BASELINE)
    }
}

impl Folder {
    pub(crate) fn in_memory(rows: Vec<Row>, baseline: &str) -> Result<Self, Error> {
        rows.iter().try_for_each(Row::check).map_err(Error::Rows)?;
        if let Some((_, at)) = first_duplicate(&rows) {
            let Row {
                metric,
                strategy,
                run,
                ..
            } = &rows[at];
            return Err(Error::Rows(format!(
                "two rows give {metric:?} of {strategy:?} in round {run}; name each binary once"
            )));
        }
        if !rows.is_empty() && rows.iter().all(|row| row.strategy != baseline) {
            return Err(Error::Rows(format!(
                "no row belongs to the baseline {baseline:?}; measure it too"
            )));
        }
        Ok(Self {
            path: None,
            rows,
            info: None,
            notes: Vec::new(),
        })
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let mut notes = Vec::new();
        // First, so that a newer format is named as such, whatever its results.csv looks like.
        let info = match RunInfo::read(&path.join(INFO)) {
            _ if path.is_file() => None,
            Err(Error::Io { cause, .. }) if cause.kind() == std::io::ErrorKind::NotFound => {
                notes.push(format!("{} has no run.json, so its machine is unknown and it is merged with no other folder.", path.display()));
                None
            }
            other => Some(other?),
        };
        let results = match path.is_file() {
            true => path.to_owned(),
            false => path.join(ROWS),
        };
        let mut sheet = read_sheet(&results)?;
        // The hardware's count used to be stored under the name of the simulated first level.
        let is_walks = |row: &&mut Row| {
            row.source == Source::Hardware && row.metric == Metric::ITLB_SIMULATED.name
        };
        for row in sheet.rows.iter_mut().filter(is_walks) {
            row.metric = Metric::ITLB_WALKS.name.into();
        }
        if sheet.rows.is_empty() {
            return Err(Error::file(
                &results,
                "holds no results yet; run the evaluation to its end",
            ));
        }
        if let Some(torn) = sheet.torn {
            notes.push(format!(
                "Line {} of {} is cut short and was left out.",
                torn.line,
                results.display()
            ));
        }
        Ok(Self {
            path: Some(path.to_owned()),
            rows: sheet.rows,
            info,
            notes,
        })
    }

    pub(crate) fn programs(&self) -> BTreeSet<&str> {
        self.rows.iter().map(|row| row.program.as_str()).collect()
    }

    /// Empty for an evaluation.
    pub(crate) fn table(&self) -> &str {
        self.info.as_ref().map_or("", |info| &info.table)
    }

    pub(crate) fn shares_machine_with(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (&self.info, &other.info) else {
            return false;
        };
        let (memory_a, memory_b) = (a.machine.memory_bytes, b.machine.memory_bytes);
        a.machine != Machine::default()
            && (&a.machine.cpu, a.machine.cores, &a.machine.os) == (&b.machine.cpu, b.machine.cores, &b.machine.os)
            && (&a.kernel, a.read_ahead_bytes) == (&b.kernel, b.read_ahead_bytes)
            // Equal virtual machines report slightly different totals.
            && memory_a.abs_diff(memory_b) <= memory_a / 50
    }
}

/// The strategies that a shard of `program` left out on purpose, and that no other shard tried.
pub(crate) fn not_tried(shards: &[&Folder], program: &str) -> BTreeSet<String> {
    let runs = || shards.iter().filter_map(|folder| folder.info.as_ref());
    let has_rows = |name: &String| {
        let mut rows = shards.iter().flat_map(|folder| &folder.rows);
        rows.any(|row| row.program == program && row.strategy == *name)
    };
    let failed = |name: &String| {
        runs().any(|run| run.missing.contains_key(name) && !run.not_tried.contains(name))
    };
    let left_out = runs().flat_map(|run| &run.not_tried);
    let untried = left_out.filter(|name| !has_rows(name) && !failed(name));
    untried.cloned().collect()
}
