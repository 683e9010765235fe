//! What the files of models and of decisions have in common.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The decisions for all of SQLite take 100 kB, and a model about as much.
const MOST_MEBIBYTES: u64 = 64;

#[derive(Deserialize)]
struct Header {
    inliner: Option<String>,
    format: Option<u32>,
}

fn unusable(path: &Path, kind: &'static str, reason: impl ToString) -> Error {
    Error::Format {
        path: path.to_owned(),
        kind,
        reason: reason.to_string(),
    }
}

pub(crate) fn read(path: &Path, kind: &'static str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(Error::file("read", path))?;
    let mut limited = file.take(MOST_MEBIBYTES << 20);
    let read = limited.read_to_end(&mut bytes);
    read.map_err(Error::file("read", path))?;
    if limited.limit() == 0 {
        let reason = format!("it has {MOST_MEBIBYTES} MiB or more");
        return Err(unusable(path, kind, reason));
    }
    Ok(bytes)
}

/// `serde_json` refuses nesting deeper than 128.
pub(crate) fn parse<T: DeserializeOwned>(
    bytes: &[u8],
    path: &Path,
    kind: &'static str,
    known_format: u32,
) -> Result<T, Error> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(unusable(path, kind, "it is UTF-16; save it as UTF-8"));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let header: Header = serde_json::from_slice(bytes).map_err(|it| unusable(path, kind, it))?;
    let reason = match (header.inliner, header.format) {
        (Some(other), _) if other != kind => format!("its `inliner` is {other:?}"),
        (None, _) | (_, None) => "it lacks `inliner` or `format`".to_owned(),
        (_, Some(format)) if format != known_format => {
            format!("it has format {format}, and this version reads format {known_format}")
        }
        _ => return serde_json::from_slice(bytes).map_err(|it| unusable(path, kind, it)),
    };
    Err(unusable(path, kind, reason))
}

pub(crate) fn with_one_item_a_line(
    kind: &str,
    format: u32,
    list: &str,
    items: &[impl Serialize],
) -> String {
    let line = |item| serde_json::to_string(item).expect("items have only strings for keys");
    let lines = items.iter().map(line).collect::<Vec<_>>().join(",\n");
    format!("{{\"inliner\": \"{kind}\", \"format\": {format}, \"{list}\": [\n{lines}\n]}}\n")
}
