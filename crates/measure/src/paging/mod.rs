//! The major faults in a layout's code, on kernels and disks other than this machine's.
//!
//! A trace is turned into touches of pages. `model` counts their faults for any kernel, and a
//! *replay* makes the same touches for real, which shows how good the model is.

mod model;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use binary::{Anatomy, Binary, FileOffset, FuncId, Hint, Reading};
use layout::PAGE_BYTES;
use nix::libc::{MADV_HUGEPAGE, MADV_WILLNEED};

/// How a kernel reads a file's code after a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// From the fault on, as 6.17 and later do. Older ones read on both sides.
    pub reads_forwards: bool,
    pub read_ahead_bytes: u64,
}

/// What one run does to the code of one file.
pub struct Paging {
    path: PathBuf,
    code: Range<FileOffset>,
    hints: Vec<(Range<FileOffset>, Reading)>,
    touched: Vec<FileOffset>,
}

impl Kernel {
    /// Those that this machine can act like, for a file on this disk.
    pub fn at_hand(file: &Path) -> Vec<Self> {
        let release = crate::circumstances::kernel();
        let version = Vec::from_iter(
            release
                .split(['.', '-'])
                .take(2)
                .map_while(|it| it.parse::<u32>().ok()),
        );
        let kinds = [(version[..] >= [6, 17][..]).then_some(true), Some(false)];
        let with = |reads_forwards| {
            Some(Self {
                reads_forwards,
                read_ahead_bytes: probe::read_ahead_bytes(file)?,
            })
        };
        kinds.into_iter().flatten().filter_map(with).collect()
    }
}

impl Paging {
    /// Each function of the trace touches all its pages.
    pub fn new(binary: &Binary, trace: &[FuncId]) -> Result<Self> {
        let anatomy = Anatomy::read(binary.path()).context("cannot read the program's segments")?;
        let mut segments = anatomy.segments.iter().map(|it| it.offsets.clone());
        let code = segments
            .find(|it| it.contains(&FileOffset(binary.text_offset())))
            .context("the code is not loaded")?;
        let in_file = |hint: Hint| {
            // Its first page may begin before its segment does.
            let (last, bytes) = (
                hint.addresses.end - PAGE_BYTES,
                hint.addresses.end - hint.addresses.start,
            );
            let end = anatomy.file_offset(last)? + PAGE_BYTES;
            Some((end - bytes..end, hint.reading))
        };
        let pages = |&id: &FuncId| {
            let start = binary.file_offset(id);
            (start / PAGE_BYTES..(start + binary.function(id).size).div_ceil(PAGE_BYTES))
                .map(|page| FileOffset(page * PAGE_BYTES))
        };
        let code = code.start - code.start.0 % PAGE_BYTES..code.end;
        Ok(Self {
            path: binary.path().into(),
            hints: Hint::read_all(binary.path())
                .into_iter()
                .filter_map(in_file)
                .filter(|it| code.contains(&it.0.start))
                .collect(),
            touched: trace
                .iter()
                .flat_map(pages)
                .filter(|it| code.contains(it))
                .collect(),
            code,
        })
    }

    /// As kernels before 5.18 see it, which read no more for a hint of huge pages.
    pub fn without_large_pieces(mut self) -> Self {
        self.hints
            .retain(|(_, reading)| *reading != Reading::InLargePieces);
        self
    }

    /// `kernel` is one [at hand](Kernel::at_hand).
    pub fn replayed(&self, kernel: Kernel) -> Result<u64> {
        let advice = |(range, reading): &(Range<FileOffset>, Reading)| match reading {
            Reading::Early => (range.clone(), MADV_WILLNEED),
            Reading::InLargePieces => (range.clone(), MADV_HUGEPAGE),
        };
        let touches = probe::Touches {
            mapped: self.code.clone(),
            is_code: kernel.reads_forwards,
            advice: &Vec::from_iter(self.hints.iter().map(advice)),
            touched: &self.touched,
        };
        Ok(touches.replay(&self.path)?)
    }
}
