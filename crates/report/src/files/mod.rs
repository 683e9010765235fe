//! The two files of a results folder: `results.csv` and `run.json`.

pub(crate) mod formula;
mod numbers;
pub(crate) mod read;
pub(crate) mod row;
pub(crate) mod run_info;
pub(crate) mod write;

use std::path::Path;

use textfile::Limit;

use crate::Error;

/// About three million rows; a full evaluation writes some ten thousand.
const LIMIT: Limit = Limit::new(256, "split the study into several folders");

pub(crate) const ROWS: &str = "results.csv";
pub(crate) const INFO: &str = "run.json";

fn read_limited(path: &Path) -> Result<Vec<u8>, Error> {
    if path.exists() && !path.is_file() {
        return Err(Error::file(
            path,
            "it is not a regular file; save the results in one",
        ));
    }
    textfile::read(path, LIMIT).map_err(Error::io("read", path))
}
