//! The two sums of trees that correct the linear guess.

use crate::columns;
use crate::guess::Guess;
use crate::question::Question;
use crate::tree::Tree;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Judge {
    /// The change in the call's share of its callee, as a part of that share.
    pub share_trees: Vec<Tree>,
    /// What inlining saves beyond the guess, in units of [`Guess::spread`].
    pub trees: Vec<Tree>,
}

impl Judge {
    pub(crate) fn with_share(&self, question: &Question, guess: Guess) -> Guess {
        let change = Tree::sum(&self.share_trees, &columns::row(question, guess));
        let share = (guess.share * (1.0 + change)).clamp(0.0, 1.0);
        Guess { share, ..guess }
    }

    /// The second correction is put down to the caller's growth.
    pub(crate) fn correct(&self, question: &Question, guess: Guess) -> Guess {
        let guess = self.with_share(question, guess);
        let saved = Tree::sum(&self.trees, &columns::row(question, guess));
        let growth = guess.growth - saved * guess.spread();
        Guess { growth, ..guess }
    }

    /// The name of a fact that it compares.
    pub(crate) fn fact(&self) -> Option<&'static str> {
        let mut trees = self.share_trees.iter().chain(&self.trees);
        trees.find_map(Tree::fact)
    }
}
