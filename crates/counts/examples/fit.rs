//! Fits the model's constants to the folders that `scripts/fit-counts.sh` fills.
//!
//! Each holds `binary` with the program's path, `ips` with one sampled address a line, and
//! callgrind's files `out.*`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use binary::Binary;
use counts::fit::{Case, fit};
use counts::{Event, Samples};

/// Where Linux loads a position-independent program when addresses are not randomised.
const LOAD_ADDRESS: u64 = 0x5555_5555_4000;
/// A sparse case keeps one sample in so many.
const THINNING: usize = 12;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut dense, mut sparse) = (Vec::new(), Vec::new());
    for folder in std::env::args_os().skip(1).map(PathBuf::from) {
        let path = fs::read_to_string(folder.join("binary"))?;
        let binary = Binary::open(Path::new(path.trim()))?;
        let mut dumps = Vec::new();
        for entry in fs::read_dir(&folder)? {
            dumps.extend(
                Some(entry?.path()).filter(|path| path.file_stem() == Some("out".as_ref())),
            );
        }
        let executions = profile::import_executions(&dumps, &binary, binary.path())?;
        let mut hits = Vec::new();
        for line in fs::read_to_string(folder.join("ips"))?.lines() {
            let address = u64::from_str_radix(line, 16)?;
            hits.push((address.checked_sub(LOAD_ADDRESS).unwrap_or(address), 1));
        }
        for (cases, step) in [(&mut dense, 1), (&mut sparse, THINNING)] {
            let samples = Samples::new(Event::CpuClock, 1, hits.iter().copied().step_by(step));
            cases.push(Case::new(&binary, &executions, &samples));
        }
    }
    fit(&dense, &sparse, |step| println!("{step}"));
    Ok(())
}
