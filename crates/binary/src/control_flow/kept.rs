//! Keeps the graphs that have been recovered, for work that asks for the same ones again and again.

use std::sync::{Arc, OnceLock};

use crate::{Binary, Cfg};

/// While it lives, each function's graph is recovered only once. Clang's take about 200 MB.
#[derive(Clone)]
pub struct KeptGraphs(pub(super) Arc<Vec<OnceLock<Cfg>>>);

impl Binary {
    /// For our own crates. Not a promise.
    #[doc(hidden)]
    pub fn keep_graphs(&self) -> KeptGraphs {
        let mut kept = self.graphs.lock().expect("no holder of the lock panics");
        let graphs = (kept.upgrade())
            .unwrap_or_else(|| vec![OnceLock::new(); self.functions().len()].into());
        *kept = Arc::downgrade(&graphs);
        KeptGraphs(graphs)
    }

    pub(super) fn kept_graphs(&self) -> Option<KeptGraphs> {
        self.graphs.lock().ok()?.upgrade().map(KeptGraphs)
    }
}
