//! A model from samples: the linear guess, and then the two corrections of each judge.

use super::boost::{self, Example};
use super::linear;
use super::sample::Sample;
use crate::columns::{self, Inputs};
use crate::guess::Guesser;
use crate::judge::Judge;
use crate::model::Model;
use crate::question::Question;

const SHARE_TREES: usize = 40;
const SAVING_TREES: usize = 160;
/// In spreads. Now and then a decision moves a large function by hundreds of bytes, and such a
/// freak must not outvote a hundred ordinary results.
const MOST_ERROR: f64 = 1.0;
/// Only the sign of a saving decides, so a call this many spreads from the border counts half.
const PLAIN_MARGIN: f64 = 1.5;
const MOST_COPIES: f64 = 3.0;

pub(super) fn fit(samples: &[Sample], inputs: Inputs, seed: u64) -> Model {
    let guesser = linear::fit(samples, inputs);
    let judge = |inputs| judge(samples, &guesser, inputs, seed);
    let (plain, with_facts) = match inputs {
        Inputs::All => (judge(Inputs::Features), Some(judge(Inputs::All))),
        _ => (judge(inputs), None),
    };
    Model {
        guesser,
        plain,
        with_facts,
    }
}

fn judge(samples: &[Sample], guesser: &Guesser, inputs: Inputs, seed: u64) -> Judge {
    let visible = |sample: &Sample| match inputs {
        Inputs::All => sample.question.clone(),
        _ => sample.question.without_facts(),
    };
    let questions: Vec<Question> = samples.iter().map(visible).collect();
    let allowed = columns::allowed(inputs);
    let mut judge = Judge::default();

    // A callee that stays after all is no freak but a risk, so this fit is to the mean.
    let mut examples = Vec::new();
    for (sample, question) in samples.iter().zip(&questions) {
        let guess = guesser.guess(question);
        if guess.share > 0.0 && sample.callee_bytes > 0.0 {
            examples.push(Example {
                row: columns::row(question, guess),
                error: (sample.share / guess.share).min(4.0) - 1.0,
                weight: sample.copies.min(MOST_COPIES),
            });
        }
    }
    judge.share_trees = boost::fit(examples, &allowed, SHARE_TREES, f64::INFINITY, seed);

    let example = |(sample, question): (&Sample, _)| {
        let guess = judge.with_share(question, guesser.guess(question));
        let surplus = match sample.callee_bytes > 0.0 {
            true => sample.share * (sample.callee_bytes - guess.size),
            false => -guess.share * guess.size,
        };
        let margin = guess.saving() / guess.spread() / PLAIN_MARGIN;
        Example {
            row: columns::row(question, guess),
            error: (surplus - (sample.growth - guess.growth)) / guess.spread(),
            weight: sample.copies.min(MOST_COPIES) / (1.0 + margin * margin),
        }
    };
    let examples = samples.iter().zip(&questions).map(example).collect();
    judge.trees = boost::fit(examples, &allowed, SAVING_TREES, MOST_ERROR, seed);
    judge
}
