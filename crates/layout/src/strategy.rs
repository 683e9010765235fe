//! The ways to order functions, and what each must be given.

use std::fmt;
use std::str::FromStr;

use catalog::Reads;

use crate::error::{Error, choose};

/// A way to order functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// Every function, where it is now.
    Input,
    /// Every function, shuffled.
    Random,
    /// The traces one after another, shortest first. A trace's length is divided by its weight.
    FirstTouch,
    /// Pettis and Hansen's joining of the chains that call each other most.
    Ph,
    /// Call-chain clustering, which lld calls `hfsort`.
    C3,
    /// Cache-directed sort, with each call at its recorded offset.
    Cdsort,
    /// Balanced partitioning by when each trace first needs a function.
    BpStartup,
    /// Balanced partitioning of every function by its bytes, so that the code compresses well.
    BpCompress,
    /// Fewest i-TLB misses: functions that run at the same time share pages.
    Hot,
    /// Few page faults and few i-TLB misses at once. Without call counts it is `bp-startup` with pilots.
    #[default]
    Joint,
}

/// What a [`Strategy`] reads from the runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Needs {
    /// The binary is enough.
    Nothing,
    /// First-entry traces.
    Traces,
    /// Call counts.
    Calls,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: &[Self] = &[
        Self::Input,
        Self::Random,
        Self::FirstTouch,
        Self::Ph,
        Self::C3,
        Self::Cdsort,
        Self::BpStartup,
        Self::BpCompress,
        Self::Hot,
        Self::Joint,
    ];

    /// Its name on the command line and in results.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// What must have been recorded.
    pub fn needs(self) -> Needs {
        match self.description().reads {
            Reads::Nothing => Needs::Nothing,
            Reads::Traces | Reads::TracesAndAnyCalls => Needs::Traces,
            Reads::Calls => Needs::Calls,
        }
    }

    /// For the `layoutlab` binary. It may change in any release.
    #[doc(hidden)]
    pub fn description(self) -> catalog::Strategy {
        match self {
            Self::Input => catalog::Strategy::INPUT,
            Self::Random => catalog::Strategy::RANDOM,
            Self::FirstTouch => catalog::Strategy::FIRST_TOUCH,
            Self::Ph => catalog::Strategy::PH,
            Self::C3 => catalog::Strategy::C3,
            Self::Cdsort => catalog::Strategy::CDSORT,
            Self::BpStartup => catalog::Strategy::BP_STARTUP,
            Self::BpCompress => catalog::Strategy::BP_COMPRESS,
            Self::Hot => catalog::Strategy::HOT,
            Self::Joint => catalog::Strategy::JOINT,
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("strategy", Self::ALL, Self::name, name)
    }
}

#[cfg(test)]
mod tests {
    use catalog::Maker;

    use super::*;

    #[test]
    fn the_catalog_calls_exactly_these_strategies_ours() {
        let ours = catalog::Strategy::ALL
            .iter()
            .filter(|described| matches!(described.maker, Maker::Input | Maker::Ours));
        let described = Strategy::ALL.iter().map(|strategy| strategy.description());
        assert_eq!(Vec::from_iter(described), Vec::from_iter(ours.copied()));
    }
}
