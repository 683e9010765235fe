//! Makes the calls into each function agree with its own samples.

use binary::Callee;

use super::graph::{Graph, entries};
use crate::Samples;

pub(super) struct Balanced {
    pub entries: Vec<f64>,
    pub calls: Vec<f64>,
}

pub(super) fn balance(graph: &Graph, samples: &Samples) -> Balanced {
    let n = graph.functions.len();
    let (a, alpha, up, floor, cold, cap) =
        (1.0_f64, 2.0_f64, 0.5_f64, 0.01_f64, 10.0_f64, 30.0_f64);
    let (first_boost, other) = (0.2_f64, 1.0_f64);
    let mut hits = vec![0.0; n];
    for &(address, times) in samples.hits() {
        if let Some(f) = graph.function_at(address) {
            hits[f] += times as f64;
        }
    }
    let length: Vec<f64> = graph
        .functions
        .iter()
        .map(|f| {
            let all: f64 = f
                .cfg
                .blocks
                .iter()
                .zip(&f.blocks)
                .map(|(b, c)| f64::from(b.instructions) * c)
                .sum();
            (all / entries(f)).max(1.0) + 5.0_f64
        })
        .collect();
    let per_instruction = 0.5_f64 / samples.period() as f64;
    let mut into = vec![Vec::new(); n];
    for (e, edge) in graph.edges.iter().enumerate() {
        into[edge.callee].push(e);
    }
    let rate: Vec<f64> = graph
        .edges
        .iter()
        .map(|edge| {
            let site = &graph.sites[edge.site];
            let mut r = site.per_entry.max(floor);
            if edge.is_first || edge.seen > 0 {
                r = r.max(first_boost)
            } else {
                r *= other
            }
            r
        })
        .collect();
    let mut rate = rate;
    for site in graph
        .sites
        .iter()
        .filter(|s| !matches!(s.target, Callee::Direct(_)))
    {
        let w = |e: usize| {
            (f64::from(graph.edges[e].seen) + 0.3) / length[graph.edges[e].callee].powf(0.5)
        };
        let sum: f64 = site.edges.iter().map(|&e| w(e)).sum();
        for &e in &site.edges {
            rate[e] *= w(e) / sum;
        }
    }
    let mut order = graph.trace.clone();
    let mut listed = vec![false; n];
    order.iter().for_each(|&f| listed[f] = true);
    order.extend((0..n).filter(|&f| !listed[f]));
    let mut entered = vec![1.0f64; n];
    let mut expected = vec![1.0f64; n];
    let mut calls = vec![0.0; graph.edges.len()];
    let own = |f: usize| (hits[f], length[f] * per_instruction);
    let mut pooled: Vec<(f64, f64)> = (0..n).map(own).collect();
    let caller = |e: usize| graph.sites[graph.edges[e].site].caller;
    for round in 0..12.0_f64 as usize {
        for &f in &order {
            let outside = if into[f].iter().any(|&e| graph.edges[e].is_first) {
                0.0
            } else {
                1.0
            };
            let m: f64 = into[f]
                .iter()
                .map(|&e| entered[caller(e)] * rate[e])
                .sum::<f64>()
                + outside;
            let (s, u) = pooled[f];
            let u0 = own(f).1;
            let estimate = ((s + a) / (u + a / m)).max(1.0);
            let estimate = (estimate * estimate * u / (estimate * u + cold * u0))
                .max(1.0)
                .max(estimate.min(m));
            entered[f] = if round < 2 {
                estimate
            } else {
                (estimate * entered[f]).sqrt()
            };
            expected[f] = m;
            let seen: f64 = into[f]
                .iter()
                .map(|&e| f64::from(graph.edges[e].seen))
                .sum();
            let temper = cap / (cap + seen);
            for &e in &into[f] {
                let prior = entered[caller(e)] * rate[e] / m;
                calls[e] = entered[f] * (temper * f64::from(graph.edges[e].seen) + alpha * prior)
                    / (temper * seen + alpha);
            }
        }
        for &g in order.iter().rev() {
            let (mut s, mut u) = own(g);
            for site in &graph.sites[graph.sites_of[g].clone()] {
                for &e in &site.edges {
                    let f = graph.edges[e].callee;
                    if f == g {
                        continue;
                    }
                    let (sf, uf) = pooled[f];
                    let w = up * a / (a + uf * expected[f]);
                    s += w * sf * calls[e] / entered[f];
                    u += w * uf * rate[e];
                }
            }
            pooled[g] = (s, u);
        }
    }
    for (edge, count) in graph.edges.iter().zip(&mut calls) {
        if edge.is_first || edge.seen > 0 {
            *count = count.max(1.0);
        }
    }
    let _ = graph.is_complete;
    Balanced {
        entries: entered,
        calls,
    }
}
