//! The two files of a results folder: `results.csv` and `run.json`.

pub(crate) mod formula;
mod numbers;
pub(crate) mod read;
pub(crate) mod row;
pub(crate) mod run_info;
pub(crate) mod write;

use std::{fs::File, io::Read, path::Path};

use crate::Error;

/// About three million rows; a full evaluation writes some ten thousand.
const MOST_BYTES: u64 = 256 << 20;

fn read_limited(path: &Path) -> Result<Vec<u8>, Error> {
    let failed = Error::io("read", path);
    let file = File::open(path).map_err(&failed)?;
    let size = file.metadata().map_err(&failed)?.len();
    let mut bytes = Vec::new();
    if size <= MOST_BYTES {
        file.take(MOST_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(&failed)?;
    }
    if size.max(bytes.len() as u64) > MOST_BYTES {
        let limit = MOST_BYTES >> 20;
        return Err(Error::file(
            path,
            format!("larger than the limit of {limit} MiB; split the study into several folders"),
        ));
    }
    Ok(bytes)
}
