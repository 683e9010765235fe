//! One decision tree, and its form in a file.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::columns::{self, Row};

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
    /// What a leaf holds for a value of 1.
    pub(crate) const UNIT: f64 = 1000.0;

    pub(crate) fn sum(trees: &[Self], row: &Row) -> f64 {
        let leaves = trees.iter().map(|tree| i64::from(tree.leaf(row)));
        leaves.sum::<i64>() as f64 / Self::UNIT
    }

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

    /// The name of a fact that it compares.
    pub(crate) fn fact(&self) -> Option<&'static str> {
        match self {
            Self::Leaf(_) => None,
            Self::Split(column, ..) if columns::is_fact(column.0) => Some((*column).into()),
            Self::Split(_, _, low, high) => low.fact().or_else(|| high.fact()),
        }
    }
}
