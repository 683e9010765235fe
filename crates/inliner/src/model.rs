//! A policy: a sum of small decision trees, and its file.

use std::fmt;
use std::path::Path;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::columns::{self, Row};
use crate::question::Question;
use crate::{Error, json};

const FORMAT: u32 = 1;

/// Says whether to inline a call, from the inputs that LLVM sends.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    trees: Vec<Tree>,
}

/// In a file, a number or `["column", limit, tree if at most the limit, tree otherwise]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Tree {
    Leaf(i32),
    Split(Column, i64, Box<Tree>, Box<Tree>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub(crate) struct Column(pub usize);

impl From<Column> for &str {
    fn from(column: Column) -> Self {
        columns::name(column.0)
    }
}

impl TryFrom<String> for Column {
    type Error = String;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let column = columns::find(&name).map(Self);
        column.ok_or_else(|| format!("{name:?} is no known input"))
    }
}

/// Not derived, since an untagged enum hides what was wrong inside it, and where.
impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an integer or [\"input\", limit, tree, tree]")
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Tree, E> {
        value.try_into().map(Tree::Leaf).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Tree, E> {
        value.try_into().map(Tree::Leaf).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Tree, A::Error> {
        let items = SeqAccessDeserializer::new(items);
        let (column, limit, low, high) = Deserialize::deserialize(items)?;
        Ok(Tree::Split(column, limit, low, high))
    }
}

impl Tree {
    pub(crate) fn leaf(&self, row: &Row) -> i32 {
        let mut tree = self;
        loop {
            match tree {
                Self::Leaf(value) => return *value,
                Self::Split(column, limit, low, high) => {
                    tree = if row[column.0] <= *limit { low } else { high };
                }
            }
        }
    }
}

#[derive(Deserialize)]
struct ModelFile {
    trees: Vec<Tree>,
}

impl Model {
    /// What a leaf holds for one unit of log-odds.
    pub(crate) const UNIT: f64 = 1000.0;

    pub(crate) fn new(trees: Vec<Tree>) -> Self {
        Self { trees }
    }

    /// The model that ships with this crate, which `layoutlab inline train` makes.
    pub fn shipped() -> Self {
        Self::parse(include_bytes!("../model.json"), Path::new("model.json"))
            .expect("a test reads the shipped model")
    }

    /// Reads a model file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&json::read(path, "model")?, path)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let ModelFile { trees } = json::parse(bytes, path, "model", FORMAT)?;
        Ok(Self { trees })
    }

    /// The text of a model file, with a tree on each line.
    pub fn to_json(&self) -> String {
        json::with_one_item_a_line("model", FORMAT, "trees", &self.trees)
    }

    /// The log-odds that a byte at stake in such a call is saved by inlining it.
    pub(crate) fn odds(&self, question: &Question) -> f64 {
        let row = columns::row(question);
        let sum: i64 = self.trees.iter().map(|it| i64::from(it.leaf(&row))).sum();
        sum as f64 / Self::UNIT
    }

    pub(crate) fn should_inline(&self, question: &Question) -> bool {
        self.odds(question) > 0.0
    }
}
