//! A subproblem: some items, with their utilities renumbered densely.
use crate::Graph;
use crate::lists::Lists;
use rayon::prelude::*;

pub(crate) fn order(graph: &Graph, rounds: u32) -> Vec<u32> {
    let mut labels = graph.labels.values.clone();
    labels.par_sort_unstable();
    labels.dedup();
    let weights: Vec<f32> = labels.iter().map(|&l| graph.weight(l) as f32).collect();
    let mut lists = graph.labels.clone();
    lists
        .values
        .par_iter_mut()
        .for_each(|v| *v = labels.partition_point(|l| l < v) as u32);
    let mut order: Vec<u32> = (0..graph.len() as u32).collect();
    bisect(
        &mut order,
        &lists,
        &weights,
        rounds,
        &mut vec![[0; 2]; weights.len()],
    );
    order
}

fn bisect(items: &mut [u32], lists: &Lists, weights: &[f32], rounds: u32, counts: &mut [[u32; 2]]) {
    if items.len() <= 2 {
        return;
    }
    let half = items.len().div_ceil(2);
    let step = |k: u32| k as f32 * (k as f32 + 1.0).log2() - (k as f32 - 1.0) * (k as f32).log2();
    for _ in 0..rounds.min(4) {
        for (at, &item) in items.iter().enumerate() {
            lists
                .get(item as usize)
                .iter()
                .for_each(|&u| counts[u as usize][usize::from(at >= half)] += 1);
        }
        let mut gains: Vec<(f32, usize)> = (0..items.len())
            .map(|at| {
                let side = usize::from(at >= half);
                let gain = |&u: &u32| {
                    weights[u as usize]
                        * (step(counts[u as usize][1 - side] + 1) - step(counts[u as usize][side]))
                };
                (lists.get(items[at] as usize).iter().map(gain).sum(), at)
            })
            .collect();
        items
            .iter()
            .flat_map(|&i| lists.get(i as usize))
            .for_each(|&u| counts[u as usize] = [0; 2]);
        let (left, right) = gains.split_at_mut(half);
        left.sort_by(|a, b| b.0.total_cmp(&a.0));
        right.sort_by(|a, b| b.0.total_cmp(&a.0));
        left.iter()
            .zip(right)
            .take_while(|(a, b)| a.0 + b.0 > 0.0)
            .for_each(|(a, b)| items.swap(a.1, b.1));
    }
    let (left, right) = items.split_at_mut(half);
    bisect(left, lists, weights, rounds, counts);
    bisect(right, lists, weights, rounds, counts);
}
