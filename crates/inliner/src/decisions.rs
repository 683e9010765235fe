//! Saved decisions: for each module, the answers in the order of clang's questions.
//!
//! The same source and flags bring the same questions. Each answer is saved with a fingerprint
//! of all questions up to it, so a replay stops at the first one that differs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::clang::channel::Adviser;
use crate::question::Question;
use crate::{Error, Model, json};

const FORMAT: u32 = 1;
const KIND: &str = "decisions";
const FINGERPRINT_DIGITS: usize = 4;

/// The tuned decisions of some modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct Decisions {
    modules: Vec<Script>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Script {
    /// The source file's name, without its folder.
    source: String,
    /// `1` to inline, `0` to call.
    answers: String,
    fingerprints: String,
}

impl Decisions {
    pub(crate) fn new(modules: Vec<Script>) -> Self {
        Self { modules }
    }

    /// Reads a file of decisions.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let decisions: Self = json::parse(&json::read(path, KIND)?, path, KIND, FORMAT)?;
        let is_damaged = |script: &&Script| {
            script.fingerprints.len() != script.answers.len() * FINGERPRINT_DIGITS
                || !script.answers.bytes().all(|byte| b"01".contains(&byte))
        };
        match decisions.modules.iter().find(is_damaged) {
            None => Ok(decisions),
            Some(Script { source, .. }) => Err(Error::Format {
                path: path.to_owned(),
                kind: KIND,
                reason: format!("the answers for {source:?} are damaged; tune it again"),
            }),
        }
    }

    /// The text of a file of decisions, with a module on each line.
    pub fn to_json(&self) -> String {
        json::with_one_item_a_line(KIND, FORMAT, "modules", &self.modules)
    }

    /// Adds the modules of another file.
    pub fn merge(&mut self, other: Self) {
        self.modules.extend(other.modules);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }
}

fn fingerprint(questions: &mut Xxh3, next: &Question) -> String {
    next.hash_into(questions);
    format!("{:0FINGERPRINT_DIGITS$x}", questions.digest() as u16)
}

pub(crate) struct Recorder {
    script: Script,
    questions: Xxh3,
}

impl Recorder {
    pub(crate) fn new(source: &str) -> Self {
        Self {
            script: Script {
                source: source.to_owned(),
                answers: String::new(),
                fingerprints: String::new(),
            },
            questions: Xxh3::new(),
        }
    }

    pub(crate) fn add(&mut self, question: &Question, is_inlined: bool) {
        self.script.answers.push(if is_inlined { '1' } else { '0' });
        self.script.fingerprints += &fingerprint(&mut self.questions, question);
    }

    pub(crate) fn finish(self) -> Script {
        self.script
    }
}

/// Answers from saved decisions while they fit, and from a model otherwise.
pub(crate) struct Replay<'a> {
    decisions: &'a Decisions,
    model: &'a Model,
    /// The names of the sources that clang has yet to begin.
    upcoming: std::vec::IntoIter<String>,
    /// The current source, if it was tuned.
    source: Option<String>,
    /// Several, while sources of one name are alike.
    fitting: Vec<&'a Script>,
    questions: Xxh3,
    asked: usize,
    stale: Vec<String>,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(decisions: &'a Decisions, model: &'a Model, sources: Vec<String>) -> Self {
        Self {
            decisions,
            model,
            upcoming: sources.into_iter(),
            source: None,
            fitting: Vec::new(),
            questions: Xxh3::new(),
            asked: 0,
            stale: Vec::new(),
        }
    }

    /// The tuned sources whose decisions did not fit to the end.
    pub(crate) fn finish(mut self) -> Vec<String> {
        self.end_module();
        self.stale
    }

    fn end_module(&mut self) {
        if !self.fitting.iter().any(|it| it.answers.len() == self.asked) {
            self.stale.extend(self.source.take());
        }
    }
}

impl Adviser for Replay<'_> {
    fn begin_module(&mut self) {
        self.end_module();
        let source = self.upcoming.next();
        let scripts = self.decisions.modules.iter();
        self.fitting = scripts
            .filter(|it| Some(&it.source) == source.as_ref())
            .collect();
        self.source = source.filter(|_| !self.fitting.is_empty());
        (self.questions, self.asked) = (Xxh3::new(), 0);
    }

    fn should_inline(&mut self, question: Question) -> Result<bool, Error> {
        let (position, seen) = (self.asked, fingerprint(&mut self.questions, &question));
        self.asked += 1;
        let digits = position * FINGERPRINT_DIGITS..self.asked * FINGERPRINT_DIGITS;
        let answer = |script: &Script| script.answers.as_bytes()[position] == b'1';
        self.fitting
            .retain(|it| it.fingerprints.get(digits.clone()) == Some(&seen));
        let Some(is_inlined) = self.fitting.first().copied().map(answer) else {
            return Ok(self.model.should_inline(&question));
        };
        self.fitting.retain(|it| answer(it) == is_inlined);
        Ok(is_inlined)
    }
}
