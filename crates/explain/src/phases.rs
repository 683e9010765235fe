//! Where the time goes. The watched run gives the shares, and the plain runs give the whole.

use probe::{Passed, Startup};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Exec,
    Launchers,
    Loader,
    Relocations,
    Initialisers,
    AfterMain,
    /// Where `main` cannot be found.
    AfterEntry,
}

#[derive(Serialize)]
pub(crate) struct Phase {
    #[serde(rename = "name")]
    pub kind: Kind,
    pub ms: f64,
}

impl Kind {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Exec => "exec",
            Self::Launchers => "launchers",
            Self::Loader => "loader",
            Self::Relocations => "relocations",
            Self::Initialisers => "initialisers",
            Self::AfterMain => "after main",
            Self::AfterEntry => "own initialisers and main",
        }
    }
}

/// In their order. `relocating` is the share of the loader's time that relocations take, if that is known.
pub(crate) fn of(run: &Startup, relocating: Option<f64>, total_ms: f64) -> Vec<Phase> {
    let Passed {
        exec: Some(exec),
        was_launched,
        loaded,
        entry: Some(entry),
        main,
    } = run.passed
    else {
        return Vec::new();
    };
    let relocation = loaded
        .zip(relocating)
        .map(|(end, share)| end - end.saturating_sub(exec).mul_f64(share));
    let ends = [
        (
            if was_launched {
                Kind::Launchers
            } else {
                Kind::Exec
            },
            Some(exec),
        ),
        (Kind::Loader, relocation.or(loaded)),
        (Kind::Relocations, relocation.and(loaded)),
        (Kind::Initialisers, main.or(Some(entry))),
        (
            if main.is_some() {
                Kind::AfterMain
            } else {
                Kind::AfterEntry
            },
            Some(run.end),
        ),
    ];
    let mut start = 0.0;
    let phase = |(kind, end): (Kind, Option<std::time::Duration>)| {
        let end = end?.div_duration_f64(run.end).min(1.0).max(start);
        Some(Phase {
            kind,
            ms: (end - std::mem::replace(&mut start, end)) * total_ms,
        })
    };
    ends.into_iter().filter_map(phase).collect()
}
