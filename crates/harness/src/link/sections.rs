//! Which functions a linker cannot move on their own, read from its map of a link.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use binary::Binary;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SectionSharing {
    /// The functions whose input section holds others too.
    pub functions: BTreeSet<String>,
    /// Of the code outside system libraries, the share that was compiled without function sections.
    pub own_share: f64,
    /// The largest object file of that kind.
    pub example: Option<String>,
}

impl SectionSharing {
    pub(crate) fn read(map: &Path, binary: &Binary) -> Result<Self> {
        let functions = binary.functions();
        let first_from = |address| functions.partition_point(|function| function.address < address);
        let mut sharing = Self::default();
        let (mut own_bytes, mut own_shared_bytes, mut largest) = (0, 0, 0);
        for line in BufReader::new(File::open(map)?).split(b'\n') {
            let line = line?;
            let line = String::from_utf8_lossy(&line);
            let Some(section) = InputSection::parse(&line) else {
                continue;
            };
            let inside = &functions[first_from(section.address)
                ..first_from(section.address.saturating_add(section.size))];
            if inside.len() > 1 {
                sharing
                    .functions
                    .extend(inside.iter().map(|function| function.name.clone()));
            }
            if inside.is_empty() || section.is_from_the_system() {
                continue;
            }
            own_bytes += section.size;
            if inside.len() > 1 && section.name == ".text" {
                own_shared_bytes += section.size;
                if section.size > largest {
                    largest = section.size;
                    sharing.example = Some(files_own_name(section.file));
                }
            }
        }
        sharing.own_share = own_shared_bytes as f64 / own_bytes.max(1) as f64;
        Ok(sharing)
    }
}

fn files_own_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_owned()
}

struct InputSection<'a> {
    address: u64,
    size: u64,
    file: &'a str,
    name: &'a str,
}

impl<'a> InputSection<'a> {
    /// From a line such as `1a40 1a40 22 16 usr/lib/crt1.o:(.text)`: address, load address, size, alignment.
    fn parse(line: &'a str) -> Option<Self> {
        let (mut rest, name) = line.strip_suffix(')')?.rsplit_once(":(")?;
        let mut number = || {
            let (digits, after) = rest.trim_start().split_once(' ')?;
            rest = after;
            u64::from_str_radix(digits, 16).ok()
        };
        let (address, _, size, _) = (number()?, number()?, number()?, number()?);
        name.starts_with(".text").then(|| Self {
            address,
            size,
            file: rest.trim_start(),
            name,
        })
    }

    /// Paths in a captured link have lost their leading slash.
    fn is_from_the_system(&self) -> bool {
        let file = self.file.trim_start_matches(['.', '/']);
        ["lib/", "lib64/", "usr/lib/", "usr/lib64/"]
            .iter()
            .any(|folder| file.starts_with(folder))
    }
}
