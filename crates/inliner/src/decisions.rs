//! Saved decisions: for each module, the answers in the order of clang's questions.
//!
//! The same source and flags bring the same questions. Each answer is saved with a fingerprint
//! of all questions up to it, so a replay stops at the first one that differs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::question::Question;
use crate::{Error, json};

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
        let decisions: Self = json::parse(&json::read(path)?, path, KIND, FORMAT)?;
        let is_damaged = |script: &&Script| {
            script.fingerprints.len() != script.answers.len() * FINGERPRINT_DIGITS
                || !script.answers.bytes().all(|byte| b"01".contains(&byte))
        };
        match decisions.modules.iter().find(is_damaged) {
            None => Ok(decisions),
            Some(Script { source, .. }) => {
                let reason = format!("the answers for {source:?} are damaged; tune it again");
                Err(json::unusable(path, KIND, reason))
            }
        }
    }

    /// The text of a file of decisions, with a module on each line.
    pub fn to_json(&self) -> String {
        json::file(
            KIND,
            FORMAT,
            &[("modules", json::one_a_line(&self.modules))],
        )
    }

    /// Adds the modules of another file.
    pub fn merge(&mut self, other: Self) {
        self.modules.extend(other.modules);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }

    /// Several, if several sources of that name were tuned.
    pub(crate) fn scripts_for(&self, file_name: &str) -> Vec<Script> {
        let scripts = self.modules.iter().filter(|it| it.source == file_name);
        scripts.cloned().collect()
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

    /// Returns the answer.
    pub(crate) fn add(&mut self, question: &Question, is_inlined: bool) -> bool {
        self.script.answers.push(if is_inlined { '1' } else { '0' });
        self.script.fingerprints += &fingerprint(&mut self.questions, question);
        is_inlined
    }

    pub(crate) fn finish(self) -> Script {
        self.script
    }
}

/// Gives the answers of some scripts for as long as the questions are theirs.
#[derive(Default)]
pub(crate) struct Player {
    /// Several, while they are alike.
    fitting: Vec<Script>,
    questions: Xxh3,
    asked: usize,
}

impl Player {
    pub(crate) fn new(scripts: Vec<Script>) -> Self {
        Self {
            fitting: scripts,
            ..Self::default()
        }
    }

    pub(crate) fn answer(&mut self, question: &Question) -> Option<bool> {
        let (position, seen) = (self.asked, fingerprint(&mut self.questions, question));
        self.asked += 1;
        let digits = position * FINGERPRINT_DIGITS..self.asked * FINGERPRINT_DIGITS;
        let answer = |script: &Script| script.answers.as_bytes()[position] == b'1';
        self.fitting
            .retain(|it| it.fingerprints.get(digits.clone()) == Some(&seen));
        let is_inlined = answer(self.fitting.first()?);
        self.fitting.retain(|it| answer(it) == is_inlined);
        Some(is_inlined)
    }

    /// Whether a script has been played to its end.
    pub(crate) fn is_finished(&self) -> bool {
        self.fitting.iter().any(|it| it.answers.len() == self.asked)
    }
}
