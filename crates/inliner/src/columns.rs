//! The numbers that a model's trees compare: LLVM's inputs, and a few made from them.

use crate::guess;
use crate::question::{COST_FEATURES, INPUTS, Question};

/// Which of LLVM's inputs a policy may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Inputs {
    /// The 25 cost features and the 13 other inputs.
    #[default]
    All,
    /// Only the 13 other inputs, of which the scalar cost is one.
    Scalar,
}

impl Inputs {
    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Scalar => "scalar",
        }
    }
}

struct Derived {
    name: &'static str,
    needs_features: bool,
    value: fn(&Question) -> i64,
}

#[rustfmt::skip]
const DERIVED: [Derived; 4] = [
    Derived { name: "plain_cost", needs_features: false, value: Question::plain_cost },
    Derived { name: "plain_net", needs_features: false, value: guess::plain_net },
    Derived { name: "guessed_growth", needs_features: true, value: guess::growth },
    Derived { name: "guessed_net", needs_features: true, value: guess::net },
];

/// These say which module a call is in, and nothing about the call. Trees would use them to
/// learn the corpus by heart.
const UNUSED: [&str; 2] = ["node_count", "edge_count"];

const COLUMNS: usize = INPUTS.len() + DERIVED.len();

pub(crate) type Row = [i64; COLUMNS];

pub(crate) fn row(question: &Question) -> Row {
    std::array::from_fn(|column| match column.checked_sub(INPUTS.len()) {
        None => question.at(column),
        Some(derived) => (DERIVED[derived].value)(question),
    })
}

pub(crate) fn name(column: usize) -> &'static str {
    match column.checked_sub(INPUTS.len()) {
        None => INPUTS[column],
        Some(derived) => DERIVED[derived].name,
    }
}

pub(crate) fn find(wanted: &str) -> Option<usize> {
    (0..COLUMNS).find(|&column| name(column) == wanted)
}

/// The columns that training may split on.
pub(crate) fn allowed(inputs: Inputs) -> Vec<usize> {
    let needs_features = |column: usize| match column.checked_sub(INPUTS.len()) {
        None => column < COST_FEATURES,
        Some(derived) => DERIVED[derived].needs_features,
    };
    (0..COLUMNS)
        .filter(|&column| inputs == Inputs::All || !needs_features(column))
        .filter(|&column| !UNUSED.contains(&name(column)))
        .collect()
}
