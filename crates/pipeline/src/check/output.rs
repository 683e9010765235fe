//! One thing that a run printed or wrote, as lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::sync::Mutex;

use bstr::ByteSlice;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

/// All further lines count as one, which bounds the memory.
const MOST_LINES: usize = 2 << 20;
const LONGEST_QUOTE: usize = 120;

/// How closely lines are read.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Exact,
    /// `pid 17: done` is the same as `pid 4711: done`.
    WithoutNumbers,
}

pub(super) struct Output {
    pub name: String,
    pub digest: u64,
    pub line_count: usize,
    file: Mutex<File>,
    /// The binary's own folder, which each layout would print differently.
    own_path: Vec<u8>,
}

impl Output {
    pub(super) fn new(name: String, file: File, own_path: &[u8]) -> io::Result<Self> {
        let mut output = Self {
            name,
            digest: 0,
            line_count: 0,
            file: Mutex::new(file),
            own_path: own_path.into(),
        };
        let (mut digest, mut line_count) = (Xxh3::new(), 0);
        output.each_line(|line| {
            digest.update(line);
            line_count += 1;
        })?;
        (output.digest, output.line_count) = (digest.digest(), line_count);
        Ok(output)
    }

    /// A hash of each.
    pub(super) fn lines(&self, reading: Reading) -> io::Result<Vec<u64>> {
        let mut hashes = Vec::new();
        self.each_line(|line| {
            let hash = match reading {
                Reading::Exact => xxh3_64(line),
                Reading::WithoutNumbers => hash_without_numbers(line),
            };
            match hashes.get_mut(MOST_LINES - 1) {
                Some(rest) => *rest = hash.wrapping_add(*rest),
                None => hashes.push(hash),
            }
        })?;
        Ok(hashes)
    }

    /// The line at that index, fit for a message.
    pub(super) fn quote(&self, index: usize) -> io::Result<String> {
        let (mut at, mut text) = (0, String::new());
        self.each_line(|line| {
            if at == index {
                text.extend(line.trim_ascii_end().chars().take(LONGEST_QUOTE));
            }
            at += 1;
        })?;
        Ok(format!("`{}`", host::text::printable(&text)))
    }

    fn each_line(&self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let mut file = self.file.lock().expect("no holder of the lock panics");
        file.rewind()?;
        let (mut reader, mut line) = (BufReader::new(&*file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 {
            match line.len() >= self.own_path.len() {
                true => take(&line.replace(&self.own_path, "")),
                false => take(&line),
            }
            line.clear();
        }
        Ok(())
    }
}

/// A number is any word with a digit in it, such as `17`, `0x7f3a` or `3ms`. A line without other
/// words gives 0.
fn hash_without_numbers(line: &[u8]) -> u64 {
    let words = line.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty() && !word.iter().any(u8::is_ascii_digit));
    words.fold(0, |hash, word| xxh3_64_with_seed(word, hash))
}
