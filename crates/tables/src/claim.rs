//! Whether a published claim holds, from the cases in which it was put to the test.

use anyhow::{Result, ensure};
use catalog::Metric;
use report::Results;

/// For a verdict that is made of sums, in which lost rows would pass for zero. Each metric needs a
/// value from each of its strategies, or from any if none is named.
pub(super) fn require(results: &Results, evidence: &[(Metric, &[&str])]) -> Result<()> {
    for (Metric { name, .. }, strategies) in evidence {
        let rows = results.metric(name).filter(|row| row.value.is_some());
        ensure!(
            rows.rows().next().is_some(),
            "the table has no values of {name}; make it again"
        );
        for strategy in *strategies {
            ensure!(
                rows.strategy(strategy).rows().next().is_some(),
                "the table has no {name} of {strategy}; make it again"
            );
        }
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Claim {
    held: usize,
    cases: usize,
}

impl FromIterator<bool> for Claim {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        cases.into_iter().fold(Self::default(), |claim, held| Self {
            held: claim.held + usize::from(held),
            cases: claim.cases + 1,
        })
    }
}

impl Claim {
    /// The claim that all of `parts` make together.
    pub(super) fn all<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |sum, part| Self {
            held: sum.held + part.held,
            cases: sum.cases + part.cases,
        })
    }

    pub(super) fn verdict(&self) -> &'static str {
        match self.held {
            _ if self.cases == 0 => "could not be tested",
            0 => "does not hold",
            held if held < self.cases => "holds in part",
            _ => "holds",
        }
    }

    /// As in "2 of 3".
    pub(super) fn tally(&self) -> String {
        format!("{} of {}", self.held, self.cases)
    }
}
