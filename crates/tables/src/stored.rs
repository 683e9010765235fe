//! `--update`: the programs that are not measured again keep their rows.
//!
//! Every ratio of a table is formed inside one program, so programs of two runs can share a page.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use measure::{INFO, ROWS, Sheet};
use report::{Row, RunInfo};

const ORIGIN: &str = "Its rows are from the run of";

pub(super) struct Stored {
    rows: Vec<Row>,
    info: RunInfo,
}

impl Stored {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let remedy = "--update needs a table to update; give its --out, or leave out --update";
        Ok(Self {
            rows: report::read_rows(&folder.join(ROWS)).context(remedy)?,
            info: RunInfo::read(&folder.join(INFO)).context(remedy)?,
        })
    }

    pub(super) fn keep_others(mut self, sheet: &Sheet) {
        let programs = |rows: &[Row]| BTreeSet::from_iter(rows.iter().map(|it| it.program.clone()));
        let kept = &programs(&self.rows) - &programs(&sheet.added_rows());
        let (date, cpu, kernel) = (&self.info.date, &self.info.machine.cpu, &self.info.kernel);
        for program in &kept {
            let start = format!("{program}: ");
            let notes = Vec::from_iter(self.info.notes.iter().filter(|it| it.starts_with(&start)));
            notes.iter().for_each(|&note| sheet.remark(note));
            if !notes.iter().any(|note| note.contains(ORIGIN)) {
                sheet.remark(format!(
                    "{start}{ORIGIN} {date}, on {cpu} with kernel {kernel}."
                ));
            }
            (sheet.info().trained_on).extend(self.info.trained_on.remove_entry(program));
        }
        self.rows.retain(|row| kept.contains(&row.program));
        self.rows.into_iter().for_each(|row| sheet.add_row(row));
        let info = &mut *sheet.info();
        for (ours, theirs) in [
            (&mut info.tools, self.info.tools),
            (&mut info.sources, self.info.sources),
            (&mut info.missing, self.info.missing),
        ] {
            let newer = std::mem::replace(ours, theirs);
            ours.extend(newer);
        }
    }
}
