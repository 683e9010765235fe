//! The numbers that a model's trees compare: LLVM's inputs, and a few made from them.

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

const DERIVED: [Derived; 1] = [Derived {
    name: "plain_cost",
    needs_features: false,
    value: Question::plain_cost,
}];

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
        .collect()
}
