//! Where a value comes from. `report` releases this type, without its hidden items.

use serde::{Deserialize, Serialize};

/// Where a value came from. Values of different sources are never mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// A hardware performance counter.
    Hardware,
    /// The kernel's own accounting.
    Kernel,
    /// A stopwatch.
    Clock,
    /// A simulation of the program's execution.
    Simulated,
    /// Worked out from files, without running anything.
    Computed,
    /// A line that a workload's own script wrote.
    Driver,
}

impl Source {
    #[doc(hidden)]
    pub const ALL: [Self; 6] = [
        Self::Hardware,
        Self::Kernel,
        Self::Clock,
        Self::Simulated,
        Self::Computed,
        Self::Driver,
    ];

    /// The spelling in `results.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Kernel => "kernel",
            Self::Clock => "clock",
            Self::Simulated => "simulated",
            Self::Computed => "computed",
            Self::Driver => "driver",
        }
    }

    /// Such a value is no random sample, so it gets no interval.
    #[doc(hidden)]
    pub fn is_deterministic(self) -> bool {
        matches!(self, Self::Simulated | Self::Computed)
    }
}
