//! Loads results folders, and decides which of them are shards of one study.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::files::read::read_sheet;
use crate::files::row::first_duplicate;
use crate::{Error, Row, RunInfo};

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
        let programs: BTreeSet<&str> = folder.rows.iter().map(|row| row.program.as_str()).collect();
        for program in programs {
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
        if path.is_file() {
            return Err(Error::file(
                path,
                "not a folder; name the folder that holds results.csv and run.json",
            ));
        }
        let mut notes = Vec::new();
        // First, so that a newer format is named as such, whatever its results.csv looks like.
        let info = match RunInfo::read(&path.join("run.json")) {
            Err(Error::Io { cause, .. }) if cause.kind() == std::io::ErrorKind::NotFound => {
                notes.push(format!("{} has no run.json, so its machine is unknown and it is merged with no other folder.", path.display()));
                None
            }
            other => Some(other?),
        };
        let results = path.join("results.csv");
        let sheet = read_sheet(&results)?;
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

    fn shares_machine_with(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (&self.info, &other.info) else {
            return false;
        };
        let (memory_a, memory_b) = (a.machine.memory_bytes, b.machine.memory_bytes);
        (&a.machine.cpu, a.machine.cores, &a.machine.os) == (&b.machine.cpu, b.machine.cores, &b.machine.os)
            && (&a.kernel, a.read_ahead_bytes) == (&b.kernel, b.read_ahead_bytes)
            // Equal virtual machines report slightly different totals.
            && memory_a.abs_diff(memory_b) <= memory_a / 50
    }
}
