//! The reference: textbook elimination on the flow equations, in rational arithmetic.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use dashu_ratio::RBig;
use flowgraph::Graph;

use crate::ENDLESS_TRIPS;
use crate::check::Model;
use crate::error::{Error, validate};

/// A block's frequency as a sum of multiples of others. The call is one more block.
type Equation = BTreeMap<usize, RBig>;

/// The true [`frequencies`](crate::frequencies), each rounded once to the nearest `f64`.
///
/// It shares no code with the solvers. Its numbers grow with the graph, so it is for
/// judging them on functions of up to a few thousand blocks.
pub fn exact_frequencies(graph: &Graph, weights: &[f64]) -> Result<Vec<f64>, Error> {
    validate(graph, weights)?;
    let call = graph.blocks();
    let mut equations = equations(graph, &Model::of(graph, weights));
    let mut users = vec![BTreeSet::new(); call + 1];
    for (block, equation) in equations.iter().enumerate() {
        equation
            .keys()
            .for_each(|&term| _ = users[term].insert(block));
    }
    let mut unsolved: BTreeSet<usize> = (0..call).collect();
    let mut order = Vec::new();
    while let Some(&block) = unsolved
        .iter()
        .min_by_key(|&&b| equations[b].len() * users[b].len())
    {
        unsolved.remove(&block);
        order.push(block);
        let mut solved = take(&mut equations[block]);
        let leaving = RBig::ONE - solved.remove(&block).unwrap_or_default();
        for (&term, factor) in &mut solved {
            *factor /= &leaving;
            users[term].remove(&block);
        }
        for user in take(&mut users[block]) {
            let Some(multiple) = equations[user].remove(&block) else {
                continue;
            };
            for (&term, factor) in &solved {
                *equations[user].entry(term).or_default() += &multiple * factor;
                users[term].insert(user);
            }
        }
        equations[block] = solved;
    }
    let mut values = vec![RBig::ONE; call + 1];
    for block in order.into_iter().rev() {
        let terms = equations[block].iter();
        values[block] = terms.fold(RBig::ZERO, |sum, (&term, factor)| {
            sum + factor * &values[term]
        });
    }
    Ok(values[..call]
        .iter()
        .map(|value| value.to_f64().value().min(f64::MAX))
        .collect())
}

fn equations(graph: &Graph, model: &Model) -> Vec<Equation> {
    let rational = |value: f64| RBig::try_from(value).expect("weights are finite");
    let mut equations = vec![Equation::new(); graph.blocks()];
    equations[0].insert(graph.blocks(), RBig::ONE);
    for block in (0..graph.blocks()).filter(|&block| model.is_reached[block]) {
        let edges = graph
            .out_edges(block)
            .filter(|&edge| model.weights[edge] > 0.0);
        let total = edges
            .clone()
            .fold(RBig::ZERO, |sum, edge| sum + rational(model.weights[edge]));
        for edge in edges {
            let mut probability = rational(model.weights[edge]) / &total;
            if model.repeats_endless_loop[edge] {
                probability *= RBig::ONE - RBig::ONE / rational(ENDLESS_TRIPS);
            }
            *equations[graph.target(edge)].entry(block).or_default() += probability;
        }
    }
    equations
}
