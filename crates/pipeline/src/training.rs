//! All that an order may know.

use std::iter::zip;

use host::files;
use profile::{Evidence, Profile, Run};

use crate::baseline::{Baseline, Image};

/// Runs on the functions of a baseline.
pub struct Training {
    /// For each image, a run for each workload.
    pub runs: Vec<Vec<Run>>,
    pub digest: String,
    /// The same without the counts.
    pub(crate) trace_digest: String,
}

impl Training {
    pub fn new(baseline: &Baseline, runs: Vec<Vec<Run>>) -> Self {
        let digest = |runs: &[Vec<Run>]| {
            let of_image = |(image, runs): (&Image, &Vec<Run>)| {
                files::digest(Profile::new(&image.binary, runs).to_bytes())
            };
            Vec::from_iter(zip(&baseline.images, runs).map(of_image)).join("+")
        };
        let trace = |run: &Run| Run::traced(run.trace.clone());
        let traces = Vec::from_iter(runs.iter().map(|runs| runs.iter().map(trace).collect()));
        let (digest, trace_digest) = rayon::join(|| digest(&runs), || digest(&traces));
        Self {
            runs,
            digest,
            trace_digest,
        }
    }

    pub fn has_calls(&self) -> bool {
        (self.runs.iter()).any(|runs| !profile::merged_calls(runs).is_empty())
    }

    /// Tells apart the trainings that one program has side by side: a quick one and a full one,
    /// with exact counts or sampled ones.
    pub(crate) fn kind(&self) -> String {
        let evidence = |run: &Run| -> Option<Evidence> { Some(run.counts.as_ref()?.evidence) };
        format!("{:?}", Vec::from_iter(self.runs[0].iter().map(evidence)))
    }
}
