//! Instantiates parts of the standard library, as a small source of Rust IR.
//! It is compiled, and never run.

use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::error::Error;
use std::fmt::Write;

pub fn commonest_words(text: &str, count: usize) -> String {
    let mut counts: HashMap<String, u32> = HashMap::new();
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    let heap: BinaryHeap<_> = counts.iter().map(|(word, count)| (count, word)).collect();
    let mut report = String::new();
    for (count, word) in heap.into_sorted_vec().into_iter().rev().take(count) {
        let _ = writeln!(report, "{count:>6} {word}");
    }
    report
}

pub fn totals(table: &str) -> Result<BTreeMap<&str, u128>, Box<dyn Error>> {
    let mut totals = BTreeMap::new();
    for line in table.lines() {
        let (name, amount) = line.split_once(',').ok_or("no comma")?;
        let total: &mut u128 = totals.entry(name.trim()).or_default();
        *total = total.checked_add(amount.parse()?).ok_or("too large")?;
    }
    Ok(totals)
}
