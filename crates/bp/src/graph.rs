//! The input: items, and the utilities that each one has.

use std::collections::BTreeMap;

use crate::error::{Error, check_count, is_weight};
use crate::lists::Lists;

/// Items with their utilities. Items are numbered from 0 as they are added.
///
/// A utility is any 32-bit label; items that share one are drawn together.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Each item's labels, rising and distinct.
    pub(crate) labels: Lists,
    pub(crate) weights: BTreeMap<u32, f64>,
}

impl Graph {
    /// A graph without items.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an item and returns its number. A label given twice counts once.
    ///
    /// # Errors
    /// [`Error::TooLarge`] at about 2³² items, or as many labels over all items.
    pub fn add_item(&mut self, utilities: impl IntoIterator<Item = u32>) -> Result<u32, Error> {
        let mut labels: Vec<u32> = utilities.into_iter().collect();
        labels.sort_unstable();
        labels.dedup();
        let item = self.len();
        check_count(item + 1, "items")?;
        check_count(
            self.labels.values.len() + labels.len(),
            "labels over all items",
        )?;
        self.labels.push(labels);
        Ok(item as u32)
    }

    /// Makes a utility count `weight` times. The default is 1, and 0 switches it off.
    ///
    /// # Errors
    /// [`Error::UtilityWeight`] unless the weight is finite and not negative.
    pub fn set_weight(&mut self, label: u32, weight: f64) -> Result<(), Error> {
        if !is_weight(weight) {
            return Err(Error::UtilityWeight { label, weight });
        }
        self.weights.insert(label, weight);
        Ok(())
    }

    /// The weight of a utility.
    pub fn weight(&self, label: u32) -> f64 {
        self.weights.get(&label).copied().unwrap_or(1.0)
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each item's labels, rising and distinct, from item 0 on.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.labels.iter()
    }
}
