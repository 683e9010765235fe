//! The proof that a layout's runs load its own files, and none of the build's.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::{Steps, Watcher};
use programs::{Inputs, Program, Workload};

use super::Loaded;
use crate::baseline::Layout;
use crate::check::Failed;

/// A few workloads that together load every image that any does, each with the images that it loads.
#[derive(Default)]
pub(crate) struct Proof(BTreeMap<String, BTreeSet<usize>>);

impl Proof {
    pub(super) fn new<'a>(
        loads: impl Iterator<Item = (&'a String, BTreeSet<&'a Path>)>,
        originals: &[PathBuf],
    ) -> Self {
        let mut proof = Self::default();
        for (workload, files) in loads {
            let images = BTreeSet::from_iter(
                (0..originals.len()).filter(|&it| files.contains(originals[it].as_path())),
            );
            if !images.is_subset(&proof.images()) {
                proof.0.insert(workload.clone(), images);
            }
        }
        proof
    }

    fn images(&self) -> BTreeSet<usize> {
        self.0.values().flatten().copied().collect()
    }

    /// Returns the name of the check, unless there was nothing to prove.
    pub(crate) fn check(
        &self,
        program: &Program,
        layouts: &[Layout],
        inputs: &Inputs,
        steps: &Steps,
        watcher: &dyn Watcher,
    ) -> Result<Option<String>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let workloads = program
            .workloads()
            .filter(|it| self.0.contains_key(&it.name));
        let jobs =
            Vec::from_iter(workloads.flat_map(|it| layouts.iter().map(move |layout| (it, layout))));
        let prove = |&(workload, layout): &(&Workload, &Layout)| {
            let folder = steps.folder("proof", (layout.folder(), &workload.name));
            let inputs = (
                &layout.digest,
                layout.files(),
                inputs.of(workload),
                &steps.own_code,
            );
            steps.once(&folder, inputs, || self.prove(workload, layout))
        };
        watcher.each("Proving which files run", program.parallel, &jobs, prove)?;
        Ok(Some(match self.images().len() {
            1 => "its own file was loaded".into(),
            count => format!("its own {count} files were loaded"),
        }))
    }

    fn prove(&self, workload: &Workload, layout: &Layout) -> Result<()> {
        let loaded = Loaded::observe(workload, layout.path()).with_context(|| {
            Failed(format!(
                "the layout {} does not behave like the build",
                layout.name
            ))
        })?;
        let (loaded, expected) = (loaded.files(), &self.0[&workload.name]);
        for (image, (original, ours)) in zip(&layout.placed.originals, layout.files()).enumerate() {
            ensure!(
                !loaded.contains(original.as_path())
                    && (loaded.contains(ours.as_path()) || !expected.contains(&image)),
                Failed(format!(
                    "workload `{}` did not take {} from the layout {}; it must load the same files each time, \
                     or else name only the others, with --only-named",
                    workload.name,
                    original.display(),
                    layout.name
                ))
            );
        }
        Ok(())
    }
}
