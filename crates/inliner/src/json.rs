//! What the files of models and of decisions have in common.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use textfile::Limit;

use crate::Error;

/// The decisions for all of SQLite take 100 kB, and a model about as much.
const LIMIT: Limit = Limit::new(64, "check that it is the file you meant");

#[derive(Deserialize)]
struct Header {
    inliner: Option<String>,
    format: Option<u32>,
}

pub(crate) fn unusable(path: &Path, kind: &'static str, reason: impl ToString) -> Error {
    Error::Format {
        path: path.to_owned(),
        kind,
        reason: reason.to_string(),
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    textfile::read(path, LIMIT).map_err(Error::file("read", path))
}

/// `serde_json` refuses nesting deeper than 128.
pub(crate) fn parse<T: DeserializeOwned>(
    bytes: &[u8],
    path: &Path,
    kind: &'static str,
    known_format: u32,
) -> Result<T, Error> {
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

pub(crate) fn on_one_line(item: &impl Serialize) -> String {
    serde_json::to_string(item).expect("items have only strings for keys")
}

pub(crate) fn one_a_line(items: &[impl Serialize]) -> String {
    let lines = items.iter().map(|item| format!("\n{}", on_one_line(item)));
    format!("[{}\n]", lines.collect::<Vec<_>>().join(","))
}

pub(crate) fn file(kind: &str, format: u32, fields: &[(&str, String)]) -> String {
    let field = |(name, value): &(_, _)| format!(",\n\"{name}\": {value}");
    let fields: String = fields.iter().map(field).collect();
    format!("{{\"inliner\": \"{kind}\", \"format\": {format}{fields}}}\n")
}
