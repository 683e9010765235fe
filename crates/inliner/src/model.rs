//! A policy: a linear guess, small trees that correct it, and its file.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::guess::{Guess, Guesser, Weights};
use crate::judge::Judge;
use crate::question::Question;
use crate::tree::Tree;
use crate::{Error, json};

const FORMAT: u32 = 1;
const KIND: &str = "model";

/// Says whether to inline a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) guesser: Guesser,
    /// Sees only LLVM's inputs.
    pub(crate) plain: Judge,
    pub(crate) with_facts: Option<Judge>,
}

/// A mistyped key must not pass for an absent one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    #[serde(rename = "inliner")]
    _kind: IgnoredAny,
    #[serde(rename = "format")]
    _format: IgnoredAny,
    #[serde(default)]
    growth: Weights,
    #[serde(default)]
    size: Weights,
    #[serde(default)]
    share_trees: Vec<Tree>,
    trees: Vec<Tree>,
    share_trees_with_facts: Option<Vec<Tree>>,
    trees_with_facts: Option<Vec<Tree>>,
}

impl Model {
    /// The model that ships with this crate, which `layoutlab inline train` makes.
    pub fn shipped() -> Self {
        Self::parse(include_bytes!("../model.json"), Path::new("model.json"))
            .expect("a test reads the shipped model")
    }

    /// Reads a model file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&json::read(path)?, path)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let file: ModelFile = json::parse(bytes, path, KIND, FORMAT)?;
        let judge = |share_trees, trees| Judge { share_trees, trees };
        let plain = judge(file.share_trees, file.trees);
        if let Some(fact) = plain.fact() {
            let reason = format!("{fact:?} is a fact, so it belongs in `trees_with_facts`");
            return Err(json::unusable(path, KIND, reason));
        }
        let with_facts = match (file.share_trees_with_facts, file.trees_with_facts) {
            (None, None) => None,
            (share_trees, trees) => Some(judge(
                share_trees.unwrap_or_else(|| plain.share_trees.clone()),
                trees.unwrap_or_else(|| plain.trees.clone()),
            )),
        };
        let (growth, size) = (file.growth, file.size);
        Ok(Self {
            guesser: Guesser { growth, size },
            plain,
            with_facts,
        })
    }

    /// The text of a model file, with a tree on each line.
    pub fn to_json(&self) -> String {
        let mut fields = vec![
            ("growth", json::on_one_line(&self.guesser.growth)),
            ("size", json::on_one_line(&self.guesser.size)),
            ("share_trees", json::one_a_line(&self.plain.share_trees)),
            ("trees", json::one_a_line(&self.plain.trees)),
        ];
        if let Some(Judge { share_trees, trees }) = &self.with_facts {
            fields.push(("share_trees_with_facts", json::one_a_line(share_trees)));
            fields.push(("trees_with_facts", json::one_a_line(trees)));
        }
        json::file(KIND, FORMAT, &fields)
    }

    /// The model on LLVM's 38 inputs alone.
    ///
    /// Facts are what those leave out: above all a callee's linkage, and what became of its other
    /// calls. They make for smaller code, but to learn them [`compile`](crate::compile) has to run
    /// the front end and the optimiser twice.
    pub fn without_facts(mut self) -> Self {
        self.with_facts = None;
        self
    }

    pub(crate) fn uses_facts(&self) -> bool {
        self.with_facts.is_some()
    }

    pub(crate) fn estimate(&self, question: &Question) -> Guess {
        let judge = match &self.with_facts {
            _ if !question.has_facts() => &self.plain,
            Some(judge) => judge,
            None => return self.estimate(&question.without_facts()),
        };
        judge.correct(question, self.guesser.guess(question))
    }

    pub(crate) fn should_inline(&self, question: &Question) -> bool {
        self.estimate(question).saving() > 0.0
    }
}
