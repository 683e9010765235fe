//! The numbers that a model's trees compare: LLVM's inputs, the facts, and a few made from them.

use crate::facts::FACTS;
use crate::guess::Guess;
use crate::question::{COST_FEATURES, INPUTS, Question};

/// What a policy may use. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Inputs {
    /// LLVM's 13 inputs other than the cost features. The scalar cost is one of them.
    Scalar,
    /// The 25 cost features as well.
    Features,
    /// The [facts](crate::Model::without_facts) of the module as well.
    #[default]
    All,
}

impl Inputs {
    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Features => "features",
            Self::All => "all",
        }
    }
}

type Derive = fn(&Question, Guess) -> f64;

const DERIVED: [(&str, Derive); 6] = [
    ("plain_cost", |question, _| question.plain_cost() as f64),
    ("guessed_growth", |_, guess| guess.growth),
    ("guessed_size", |_, guess| guess.size),
    ("guessed_share", |_, guess| 100.0 * guess.share),
    ("guessed_saving", |_, guess| guess.saving()),
    ("guessed_margin", |_, guess| {
        100.0 * guess.saving() / guess.spread()
    }),
];

/// These say which module a call is in, and nothing about the call. Trees would use them to
/// learn the corpus by heart.
const UNUSED: [&str; 2] = ["node_count", "edge_count"];

const GIVEN: usize = INPUTS.len() + FACTS.len();
const COLUMNS: usize = GIVEN + DERIVED.len();

pub(crate) type Row = [i64; COLUMNS];

pub(crate) fn row(question: &Question, guess: Guess) -> Row {
    std::array::from_fn(|column| match column.checked_sub(GIVEN) {
        None => question.at(column),
        Some(derived) => DERIVED[derived].1(question, guess).round() as i64,
    })
}

fn names() -> impl Iterator<Item = &'static str> {
    let derived = DERIVED.map(|(name, _)| name);
    INPUTS.into_iter().chain(FACTS).chain(derived)
}

pub(crate) fn name(column: usize) -> &'static str {
    names().nth(column).expect("columns come from this module")
}

pub(crate) fn find(wanted: &str) -> Option<usize> {
    names().position(|name| name == wanted)
}

pub(crate) fn is_fact(column: usize) -> bool {
    (INPUTS.len()..GIVEN).contains(&column)
}

/// The columns that training may split on.
pub(crate) fn allowed(inputs: Inputs) -> Vec<usize> {
    let first = if inputs == Inputs::Scalar {
        COST_FEATURES
    } else {
        0
    };
    (first..COLUMNS)
        .filter(|&column| inputs == Inputs::All || !is_fact(column))
        .filter(|&column| !UNUSED.contains(&name(column)))
        .collect()
}
