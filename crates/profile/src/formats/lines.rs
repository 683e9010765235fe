//! The lines of a text file, read one at a time, for every importer.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use textfile::Limit;

use super::ImportFormat;
use crate::Error;

const FILE_LIMIT: Limit = Limit::new(16 << 10, "profile a shorter run");
const LINE_LIMIT_MIB: u64 = 256;

/// How `.profraw` (64 and 32 bits) and `.profdata` files begin.
const LLVM_MAGICS: [&[u8]; 3] = [b"\x81rforpl\xff", b"\x81Rforpl\xff", b"\xfflprofi\x81"];

/// A cursor over trimmed lines that are neither blank nor `#` comments.
pub(super) struct Lines {
    path: PathBuf,
    format: ImportFormat,
    reader: BufReader<Box<dyn Read>>,
    bytes: Vec<u8>,
    line: String,
    number: u64,
}

impl Lines {
    pub(super) fn open(path: &Path, format: ImportFormat) -> Result<Self, Error> {
        let text = textfile::open(path, FILE_LIMIT).map_err(Error::read(path))?;
        let mut reader = BufReader::with_capacity(1 << 16, Box::new(text) as Box<dyn Read>);
        if reader.fill_buf().map_err(Error::read(path))?.is_empty() {
            return Err(Error::Empty { path: path.into() });
        }
        Ok(Self {
            path: path.into(),
            format,
            reader,
            bytes: Vec::new(),
            line: String::new(),
            number: 0,
        })
    }

    /// Moves to the next line, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool, Error> {
        loop {
            self.bytes.clear();
            let limit = LINE_LIMIT_MIB << 20;
            let read = (&mut self.reader)
                .take(limit)
                .read_until(b'\n', &mut self.bytes);
            let length = read.map_err(Error::read(&self.path))?;
            if length == 0 {
                return Ok(false);
            }
            self.number += 1;
            let has_magic = |magic: &&[u8]| self.bytes.starts_with(magic);
            if self.number == 1 && LLVM_MAGICS.iter().any(has_magic) {
                let path = self.path.clone();
                return Err(Error::BinaryLlvmProfile { path });
            }
            if self.bytes.contains(&0) {
                return Err(self.error("it has zero bytes; name a text file, saved as UTF-8"));
            }
            if length as u64 == limit {
                return Err(self.error(format!(
                    "the line is longer than the limit of {LINE_LIMIT_MIB} MiB"
                )));
            }
            if self.number == 1 && self.bytes.trim_ascii().contains(&b'\r') {
                return Err(
                    self.error("its lines end in a bare carriage return; save it with LF or CRLF")
                );
            }
            self.line.clear();
            self.line
                .push_str(String::from_utf8_lossy(&self.bytes).trim());
            if !self.line.is_empty() && !self.line.starts_with('#') {
                return Ok(true);
            }
        }
    }

    /// Before the first line is read.
    pub(super) fn begins_with(&self, text: &str) -> bool {
        (self.reader.buffer().trim_ascii_start()).starts_with(text.as_bytes())
    }

    /// All that is yet to be read, as it stands.
    pub(super) fn rest(&mut self, most_mib: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let read = (&mut self.reader)
            .take(most_mib << 20)
            .read_to_end(&mut bytes);
        match read.map_err(Error::read(&self.path))? as u64 {
            length if length < most_mib << 20 => Ok(bytes),
            _ => Err(self.error_at(
                1,
                format!("it is over the limit of {most_mib} MiB; have BOLT write fdata"),
            )),
        }
    }

    pub(super) fn line(&self) -> &str {
        &self.line
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> Error {
        self.error_at(self.number, problem)
    }

    pub(super) fn error_at(&self, line: u64, problem: impl Into<String>) -> Error {
        let (path, problem) = (self.path.clone(), problem.into());
        Error::Syntax {
            path,
            line,
            format: self.format.name(),
            problem,
        }
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        self.error(format!("expected {what}, found {}", quoted(&self.line)))
    }
}

/// A piece of a file, made fit for a message.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A number as LLVM's tools read it: `0x` and `0b` prefixes, and a leading zero for octal.
pub(super) fn llvm_number(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}
