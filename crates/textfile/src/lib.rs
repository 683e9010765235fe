//! Reads a text file of limited size, however an editor encoded it.
//!
//! A byte order mark is dropped, and UTF-16 that has one becomes UTF-8. All other bytes pass
//! unchanged, so that the format's own parser can name the line of one that is not UTF-8.
//!
//! ```
//! use textfile::Limit;
//!
//! const LIMIT: Limit = Limit::new(1, "split it");
//! assert_eq!(textfile::read_from(&b"\xff\xfeo\0k\0"[..], LIMIT)?, b"ok");
//!
//! let endless = textfile::read_from(std::io::repeat(0), LIMIT).unwrap_err();
//! assert_eq!(endless.to_string(), "it is larger than the limit of 1 MiB; split it");
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most that a kind of file may hold. More is an error of kind [`ErrorKind::FileTooLarge`].
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    mebibytes: u32,
    remedy: &'static str,
}

impl Limit {
    /// `remedy` ends the message about a larger file.
    pub const fn new(mebibytes: u32, remedy: &'static str) -> Self {
        Self { mebibytes, remedy }
    }

    fn check(self, bytes: u64) -> io::Result<()> {
        let Self { mebibytes, remedy } = self;
        let size = match mebibytes {
            _ if bytes <= u64::from(mebibytes) << 20 => return Ok(()),
            _ if mebibytes.is_multiple_of(1024) => format!("{} GiB", mebibytes / 1024),
            _ => format!("{mebibytes} MiB"),
        };
        let message = format!("it is larger than the limit of {size}; {remedy}");
        Err(io::Error::new(ErrorKind::FileTooLarge, message))
    }
}

/// The whole text of a file or a pipe.
pub fn read(path: &Path, limit: Limit) -> io::Result<Vec<u8>> {
    whole(open(path, limit)?)
}

/// The whole text of a stream, such as standard input.
pub fn read_from(source: impl Read, limit: Limit) -> io::Result<Vec<u8>> {
    whole(decoded(source, limit))
}

/// The text of a file or a pipe, as a stream. A file past the limit is refused unread.
pub fn open(path: &Path, limit: Limit) -> io::Result<impl Read + use<>> {
    let file = File::open(path)?;
    limit.check(file.metadata()?.len())?;
    Ok(decoded(file, limit))
}

fn whole(mut text: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    text.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decoded(source: impl Read, limit: Limit) -> impl Read {
    let counted = Counted {
        source,
        limit,
        bytes: 0,
    };
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(counted)
}

/// A pipe or a device has no length to check beforehand.
struct Counted<R> {
    source: R,
    limit: Limit,
    bytes: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.bytes += length as u64;
        self.limit.check(self.bytes).map(|()| length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Limit = Limit::new(1, "split it");

    #[test]
    fn marked_text_becomes_plain_and_other_bytes_pass() {
        let marked = "\u{feff}größe\r\n";
        let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        let saved: [Vec<u8>; 3] = [
            marked.into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for bytes in saved {
            assert_eq!(read_from(&*bytes, LIMIT).unwrap(), "größe\r\n".as_bytes());
        }
        for bytes in [&b""[..], b"a", b"caf\xe9", b"BC\xc0\xde\0\xff\xfe"] {
            assert_eq!(read_from(bytes, LIMIT).unwrap(), bytes);
        }
    }

    #[test]
    fn the_limit_is_exact_for_files_and_streams() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let refused = Err(ErrorKind::FileTooLarge);
        for (length, expected) in [(1 << 20, Ok(1 << 20)), ((1 << 20) + 1, refused)] {
            file.as_file().set_len(length).unwrap();
            let stream = io::repeat(0).take(length);
            for text in [read(file.path(), LIMIT), read_from(stream, LIMIT)] {
                let length = text.map(|text| text.len()).map_err(|error| error.kind());
                assert_eq!(length, expected);
            }
        }
    }
}
