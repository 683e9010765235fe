//! What all runs of the reference have in common in one output.
//!
//! Say two runs printed `pid 17`, `result 5` and `pid 20`, `result 5`. Then `result 5` is *steady*,
//! and one line varies. Another run fits if it has every steady line, and no more other lines than
//! a run of the reference had. If the steady lines always came in one order, it must keep that too.

use std::collections::HashMap;

/// Lines are hashes.
pub(super) struct Pattern {
    runs: Vec<Vec<u64>>,
    /// How often each line came at least.
    steady: HashMap<u64, usize>,
}

/// Each holds the index of a line: of the reference's first run, or else of the other run.
#[derive(Debug, PartialEq)]
pub(super) enum Misfit {
    Changed { expected: usize, seen: usize },
    Missing { expected: usize },
    Added { seen: usize },
    Moved { seen: usize },
}

impl Pattern {
    pub(super) fn new(first: Vec<u64>) -> Self {
        Self {
            steady: counted(&first),
            runs: vec![first],
        }
    }

    pub(super) fn widen(&mut self, run: Vec<u64>) {
        let counts = counted(&run);
        for (line, least) in &mut self.steady {
            *least = counts.get(line).map_or(0, |&count| count.min(*least));
        }
        self.runs.push(run);
    }

    pub(super) fn steady_lines(&self) -> usize {
        self.steady.values().sum()
    }

    pub(super) fn steady_lines_other_than(&self, line: u64) -> usize {
        self.steady_lines() - self.steady.get(&line).unwrap_or(&0)
    }

    /// The most that a run had.
    pub(super) fn varying_lines(&self) -> usize {
        self.runs.iter().map(Vec::len).max().unwrap_or(0) - self.steady_lines()
    }

    pub(super) fn keeps_order(&self) -> bool {
        let first = self.steady_part(&self.runs[0]);
        let lines = |part: &[(usize, u64)]| Vec::from_iter(part.iter().map(|&(_, line)| line));
        (self.runs[1..].iter()).all(|run| lines(&self.steady_part(run)) == lines(&first))
    }

    pub(super) fn misfit(&self, run: &[u64]) -> Option<Misfit> {
        let (usual, present) = (self.steady_part(&self.runs[0]), self.steady_part(run));
        let mut left = counted(run);
        let missing = usual
            .iter()
            .find(|(_, line)| !take(&mut left, *line))
            .map(|&(at, _)| at);
        let mut steady = self.steady.clone();
        let others = Vec::from_iter((0..run.len()).filter(|&at| !take(&mut steady, run[at])));
        // Of the lines that are not steady, the one where the reference has a steady one or none.
        let is_odd = |at: &usize| {
            *at >= self.runs[0].len() || usual.binary_search_by_key(at, |it| it.0).is_ok()
        };
        let odd = others
            .iter()
            .copied()
            .find(is_odd)
            .or(others.last().copied());
        match (missing, odd.filter(|_| others.len() > self.varying_lines())) {
            (Some(expected), Some(seen)) => Some(Misfit::Changed { expected, seen }),
            (Some(expected), None) => Some(Misfit::Missing { expected }),
            (None, Some(seen)) => Some(Misfit::Added { seen }),
            (None, None) => {
                let moved = usual
                    .iter()
                    .zip(&present)
                    .find(|(usual, present)| usual.1 != present.1);
                let (_, &(seen, _)) = moved.filter(|_| self.keeps_order())?;
                Some(Misfit::Moved { seen })
            }
        }
    }

    /// The steady lines of a run, each after its index.
    fn steady_part(&self, run: &[u64]) -> Vec<(usize, u64)> {
        let mut left = self.steady.clone();
        let lines = run.iter().copied().enumerate();
        lines.filter(|&(_, line)| take(&mut left, line)).collect()
    }
}

fn counted(lines: &[u64]) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    lines
        .iter()
        .for_each(|&line| *counts.entry(line).or_default() += 1);
    counts
}

/// Whether one of that line was left to take.
fn take(counts: &mut HashMap<u64, usize>, line: u64) -> bool {
    let left = counts.get_mut(&line).filter(|left| **left > 0);
    left.map(|left| *left -= 1).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_varying_line_excuses_only_itself() {
        let mut pattern = Pattern::new(vec![17, 1, 2]);
        pattern.widen(vec![20, 1, 2]);
        assert_eq!((pattern.steady_lines(), pattern.varying_lines()), (2, 1));
        assert_eq!(pattern.misfit(&[23, 1, 2]), None);
        assert_eq!(
            pattern.misfit(&[23, 9, 2]),
            Some(Misfit::Changed {
                expected: 1,
                seen: 1
            })
        );
        assert_eq!(
            pattern.misfit(&[23, 1]),
            Some(Misfit::Missing { expected: 2 })
        );
        assert_eq!(
            pattern.misfit(&[23, 1, 2, 2]),
            Some(Misfit::Added { seen: 3 })
        );
        assert_eq!(pattern.misfit(&[23, 2, 1]), Some(Misfit::Moved { seen: 1 }));
        pattern.widen(vec![2, 26, 1]);
        assert_eq!(pattern.misfit(&[23, 2, 1]), None);
    }
}
