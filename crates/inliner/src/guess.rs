//! A linear guess at the bytes of a call, which a model's trees then correct.
//!
//! Trees are poor at sums and quotients, and what inlining costs is both: the instructions that
//! the caller gains, less the callee's size over the number of its calls.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::question::{INPUTS, Question};

/// What a weight multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub(crate) enum Term {
    Constant,
    PlainCost,
    Input(usize),
}

impl Term {
    pub(crate) fn value(self, question: &Question) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::PlainCost => question.plain_cost() as f64,
            Self::Input(input) => question.at(input) as f64,
        }
    }
}

impl From<Term> for &str {
    fn from(term: Term) -> Self {
        match term {
            Term::Constant => "constant",
            Term::PlainCost => "plain_cost",
            Term::Input(input) => INPUTS[input],
        }
    }
}

impl TryFrom<String> for Term {
    type Error = String;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let inputs = (0..INPUTS.len()).map(Self::Input);
        let mut terms = inputs.chain([Self::Constant, Self::PlainCost]);
        let found = terms.find(|&term| <&str>::from(term) == name);
        found.ok_or_else(|| format!("{name:?} is no known input"))
    }
}

/// The bytes for one unit of each term.
pub(crate) type Weights = BTreeMap<Term, f64>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Guesser {
    pub growth: Weights,
    pub size: Weights,
}

/// In bytes.
#[derive(Clone, Copy)]
pub(crate) struct Guess {
    /// What inlining adds to the caller.
    pub growth: f64,
    /// The callee's.
    pub size: f64,
    /// The call's part of that, from 0 to 1.
    pub share: f64,
}

impl Guesser {
    pub(crate) fn guess(&self, question: &Question) -> Guess {
        let sum = |weights: &Weights| -> f64 {
            let terms = weights.iter();
            terms
                .map(|(term, weight)| weight * term.value(question))
                .sum()
        };
        Guess {
            growth: sum(&self.growth),
            size: sum(&self.size),
            share: question.share_of_callee(),
        }
    }
}

impl Guess {
    pub(crate) fn saving(self) -> f64 {
        self.share * self.size - self.growth
    }

    /// Roughly how far off the guess may be.
    pub(crate) fn spread(self) -> f64 {
        10.0 + self.growth.abs().powf(0.65)
    }
}
