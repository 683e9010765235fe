//! Seeded functions with block and jump counts, and LLVM's Ext-TSP layouts of them.

use std::fmt::Write;
use std::time::Duration;

use c3::ext_tsp::{self, Jump};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::ask::ask;

pub(crate) struct Function {
    pub(crate) sizes: Vec<u64>,
    pub(crate) counts: Vec<u64>,
    pub(crate) jumps: Vec<Jump>,
}

impl Function {
    /// Mostly short forward branches, with some loops and switches. The counts are those of
    /// walks through it, so they are conserved and leave some of it cold.
    pub(crate) fn generate(blocks: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut jumps = Vec::new();
        let mut choices = vec![Vec::new(); blocks];
        for (from, choices) in choices.iter_mut().enumerate().take(blocks - 1) {
            let ways = [1, 2, 10][[35, 98, 100].partition_point(|&share| share <= from * 37 % 100)];
            for way in 0..ways {
                let span = 2f64.powf(random.random_range(0.0..5.0)) as usize;
                let (to, likelihood) = match way {
                    0 if ways > 1 || random.random() => (from + 1, 1.0),
                    1 if random.random_bool(0.2) => ((from + 1).saturating_sub(span), 1.5),
                    _ => (
                        (from + 1 + span).min(blocks - 1),
                        10f64.powf(random.random_range(-2.5..1.5)),
                    ),
                };
                choices.push((jumps.len(), likelihood));
                jumps.push(Jump { from, to, count: 0 });
            }
        }
        let mut counts = vec![0; blocks];
        let mut block = 0;
        for _ in 0..200 * blocks {
            counts[block] += 1;
            let total: f64 = choices[block].iter().map(|choice| choice.1).sum();
            let mut left = random.random::<f64>() * total;
            let chosen = choices[block].iter().find(|choice| {
                left -= choice.1;
                left <= 0.0
            });
            block = chosen.map_or(0, |&(jump, _)| {
                jumps[jump].count += 1;
                jumps[jump].to
            });
        }
        let sizes = (0..blocks)
            .map(|_| 2f64.powf(random.random_range(1.0..6.5)) as u64)
            .collect();
        Self {
            sizes,
            counts,
            jumps,
        }
    }

    pub(crate) fn order(&self) -> Vec<usize> {
        ext_tsp::order(&self.sizes, &self.counts, &self.jumps).unwrap()
    }

    pub(crate) fn score(&self, order: &[usize]) -> f64 {
        ext_tsp::score(order, &self.sizes, &self.jumps).unwrap()
    }
}

pub(crate) struct Answer {
    /// Of the layout alone.
    pub(crate) time: Duration,
    pub(crate) score: f64,
    pub(crate) order: Vec<usize>,
}

pub(crate) fn ask_llvm(functions: &[Function]) -> Vec<Answer> {
    let mut input = String::new();
    for Function {
        sizes,
        counts,
        jumps,
    } in functions
    {
        writeln!(input, "{} {}", sizes.len(), jumps.len()).unwrap();
        for (size, count) in sizes.iter().zip(counts) {
            writeln!(input, "{size} {count}").unwrap();
        }
        for Jump { from, to, count } in jumps {
            writeln!(input, "{from} {to} {count}").unwrap();
        }
    }
    let output = ask("ext_tsp", &input);
    let answer = |line: &str| {
        let mut words = line.split(' ');
        Answer {
            time: Duration::from_nanos(words.next().unwrap().parse().unwrap()),
            score: words.next().unwrap().parse().unwrap(),
            order: words.map(|word| word.parse().unwrap()).collect(),
        }
    };
    let answers: Vec<Answer> = output.lines().map(answer).collect();
    assert_eq!(answers.len(), functions.len());
    answers
}
