//! A fixed job that is timed in every round, so that `compare` can tell a slower machine from a
//! slower program.
//!
//! Like a workload it is read from the disk, started, and computes: it is a copy of `/bin/sh` that
//! counts. The copy can be evicted, which the original, being in use, cannot.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use host::tools::GENEROUS_TIMEOUT;
use host::{Steps, files};
use programs::Workload;

use super::Contender;
use super::turn::{self, Cold, Sample};
use crate::sheet::Sheet;

const SHELL: &str = "/bin/sh";
/// A few milliseconds. Stored results are held against new ones, so this must never change.
const SCRIPT: &str = "i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done";

pub struct Reference {
    shell: Contender,
    job: Workload,
}

impl Reference {
    pub fn new(steps: &Steps) -> Result<Self> {
        let folder = steps.folder("reference", SHELL);
        files::create_folder(&folder)?;
        let shell = folder.join("sh");
        let code = fs::read(SHELL).with_context(|| format!("cannot read {SHELL}"))?;
        files::write_whole(&shell, code)?;
        fs::set_permissions(&shell, Permissions::from_mode(0o700))?;
        let args = vec!["-c".into(), SCRIPT.into()];
        let job = Workload::new("reference".into(), &folder, args, GENEROUS_TIMEOUT);
        let shell = Contender {
            name: job.name.clone(),
            files: vec![shell],
            images: Vec::new(),
        };
        Ok(Self { shell, job })
    }

    /// Runs the job, and notes its times among those of `workload`.
    pub(super) fn time(&self, workload: &str, cold: &Cold, sheet: &Sheet) -> Result<()> {
        let samples = turn::cold_and_warm(&self.job, &self.shell, cold, sheet)?;
        let mut info = sheet.info();
        let timings = info.reference_ms.entry(workload.into()).or_default();
        for Sample { quantity, value } in samples {
            if let ("ms", Ok(time)) = (&*quantity.unit, value) {
                timings.entry(quantity.name).or_default().push(time);
            }
        }
        Ok(())
    }
}
