//! Appends to `results.csv`, a whole row at a time.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::formula::guard;
use super::read::parse_sheet;
use super::row::COLUMNS;
use crate::{Error, Row};

/// Saves rows as they arrive. Nothing is buffered, so an interrupted run loses no finished row.
#[derive(Debug)]
pub struct RowWriter {
    file: File,
    path: PathBuf,
}

impl RowWriter {
    /// Creates the file, or continues one that a `RowWriter` began, dropping a torn last line.
    /// Any other file is refused and left as it is.
    pub fn append_to(path: &Path) -> Result<Self, Error> {
        let failed = Error::io("write", path);
        let file = OpenOptions::new()
            .append(true)
            .create(true)
            .open(path)
            .map_err(&failed)?;
        let mut writer = Self {
            file,
            path: path.to_owned(),
        };
        let header = COLUMNS.join(",") + "\n";
        if writer.file.metadata().map_err(&failed)?.len() == 0 {
            writer.append(header.as_bytes()).map_err(&failed)?;
            return Ok(writer);
        }
        // As stored, not as decoded: our rows would not suit a file in another encoding.
        let mut start = vec![0; header.len()];
        let was_read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        if was_read.is_err() || start != header.as_bytes() {
            return Err(Error::file(
                path,
                "not a results file as layoutlab writes them, so nothing is appended; move it away or choose another name",
            ));
        }
        let bytes = super::read_limited(path)?;
        if let Some(torn) = parse_sheet(&bytes, path)?.torn {
            writer.file.set_len(torn.byte as u64).map_err(&failed)?;
        } else if !bytes.ends_with(b"\n") {
            writer.append(b"\n").map_err(&failed)?;
        }
        Ok(writer)
    }

    /// The row reaches the file whole or not at all, even on a full disk.
    pub fn write(&mut self, row: &Row) -> Result<(), Error> {
        row.check()
            .map_err(|problem| Error::file(&self.path, problem))?;
        encode(row)
            .and_then(|line| self.append(&line))
            .map_err(Error::io("write", &self.path))
    }

    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let before = self.file.metadata()?.len();
        self.file.write_all(line).inspect_err(|_| {
            // Should this fail too, readers still leave the torn line out.
            let _ = self.file.set_len(before);
        })
    }
}

fn encode(row: &Row) -> io::Result<Vec<u8>> {
    let mut line = csv::Writer::from_writer(Vec::new());
    line.write_record([
        guard(&row.program),
        guard(&row.workload),
        row.role.name().into(),
        guard(&row.strategy),
        row.run.to_string(),
        guard(&row.metric),
        row.value.map(|value| value.to_string()).unwrap_or_default(),
        guard(&row.unit),
        row.source.name().into(),
    ])?;
    line.into_inner().map_err(|error| error.into_error())
}
