//! Real control flow: the functions that clang makes of some of the C++ library.

use std::collections::HashMap;
use std::process::Command;

use flowinfer::Graph;
use rand::Rng;

use super::graphs::{Sampled, rng};
use super::{noise, run};

const SOURCE: &str = "
#include <algorithm>
#include <deque>
#include <set>
#include <string>
#include <vector>
template class std::deque<std::string>;
template class std::set<std::string>;
template class std::vector<std::string>;
void sorts(std::string *first, std::string *middle, std::string *last) {
  std::sort(first, last);
  std::stable_sort(first, last);
  std::nth_element(first, middle, last);
}";

/// Each function that branches, with noisy samples of made-up runs. As in LLVM, an edge to a
/// block that ends in `unreachable` is unlikely.
pub(crate) fn functions() -> Vec<Sampled> {
    let source = tempfile::NamedTempFile::with_suffix(".cpp").unwrap();
    std::fs::write(&source, SOURCE).unwrap();
    let flags = [
        "-O1",
        "-S",
        "-emit-llvm",
        "-fdiscard-value-names",
        "-o",
        "-",
    ];
    let module = run(Command::new("clang++-22").args(flags).arg(source.path()));
    let rng = &mut rng(0);
    let bodies = module.split("\ndefine ").skip(1);
    let functions = bodies.map(|text| parse(text.split_once("\n}").unwrap().0));
    let sample = |(graph, unlikely)| {
        let counts = noise::runs(&graph, 200, rng).blocks;
        let sample = |&count| {
            rng.random_bool(0.85)
                .then(|| noise::sample(count as f64, 0.3, rng))
        };
        let samples = counts.iter().map(sample).collect();
        Sampled {
            graph,
            samples,
            unlikely,
        }
    };
    functions
        .map(sample)
        .filter(super::oracle::is_worked_on)
        .collect()
}

/// Blocks are set off by blank lines. All but the entry start like `12:   ; preds = %7, %3`.
fn parse(function: &str) -> (Graph, Vec<usize>) {
    let blocks: Vec<&str> = function.split("\n\n").collect();
    let labels = blocks.iter().zip(0..).skip(1);
    let numbers: HashMap<_, _> = labels
        .map(|(text, n)| (text.split(':').next().unwrap(), n))
        .collect();
    let mut edges = Vec::new();
    for (target, text) in blocks.iter().enumerate().skip(1) {
        let (_, sources) = text
            .lines()
            .next()
            .unwrap()
            .split_once("preds = %")
            .unwrap();
        edges.extend(
            sources
                .split(", %")
                .map(|label| (*numbers.get(label).unwrap_or(&0), target)),
        );
    }
    edges.sort();
    edges.dedup();
    let is_unlikely = |&edge: &usize| blocks[edges[edge].1].ends_with(" unreachable");
    let unlikely = (0..edges.len()).filter(is_unlikely).collect();
    (Graph::new(blocks.len(), edges).unwrap(), unlikely)
}
