//! Our answers for one module beside LLVM's, and why they differ.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use inlinefeat::{Analysis, Config, Explanation, Feature, Module};
use serde::{Deserialize, Serialize};

use super::super::oracles::ask;

/// The features, and then the scalar cost.
pub(super) const COLUMNS: usize = Feature::ALL.len() + 1;

/// Counts of calls whose callee has a body. Two refusals are equal in every column.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Agreement {
    pub calls: usize,
    pub refused: usize,
    pub equal_features: usize,
    pub equal: [usize; COLUMNS],
    /// Calls for which LLVM's value is not 0: where agreeing means something.
    pub nonzero: [usize; COLUMNS],
    pub causes: BTreeMap<String, usize>,
}

fn numbers<T: std::str::FromStr>(line: &str) -> Vec<T> {
    line.split(' ')
        .filter_map(|word| word.parse().ok())
        .collect()
}

pub(super) fn compare(module: &Module, oracle: &Path, file: &str) -> Result<Agreement> {
    let (sites, mut analysis) = (
        Vec::from_iter(module.call_sites()),
        Analysis::new(module, &Config::default()),
    );
    let rows = ask(oracle, &["rows", file], "")?;
    ensure!(
        rows.lines().count() == sites.len(),
        "LLVM finds other calls in {file} than we do"
    );
    let mut agreement = Agreement::default();
    for (row, (site, line)) in sites.iter().zip(rows.lines()).enumerate() {
        if !site.is_callee_defined() {
            continue;
        }
        let cost = analysis.cost(site);
        cost.iter().try_for_each(inlinefeat::check)?;
        let ours: Vec<i32> = cost
            .iter()
            .flat_map(|cost| [cost.features.as_slice(), &[cost.estimate]].concat())
            .collect();
        let theirs: Vec<i32> = numbers(line);
        agreement.calls += 1;
        agreement.refused += usize::from(theirs.is_empty());
        agreement.equal_features +=
            usize::from(ours.get(..COLUMNS - 1) == theirs.get(..COLUMNS - 1));
        for column in 0..COLUMNS {
            agreement.equal[column] += usize::from(ours.get(column) == theirs.get(column));
            agreement.nonzero[column] +=
                usize::from(theirs.get(column).is_some_and(|&value| value != 0));
        }
        if ours != theirs {
            let steps = ask(oracle, &["steps", file, &row.to_string()], "")?;
            *agreement
                .causes
                .entry(cause(&analysis.explain(site), &steps))
                .or_default() += 1;
        }
    }
    Ok(agreement)
}

/// Names the first instruction of our walk that LLVM's treats otherwise. `steps` has a word for
/// each instruction: what it adds to the scalar cost, and `=` if it folds.
fn cause(ours: &Explanation, steps: &str) -> String {
    let theirs: Vec<_> = steps.split_whitespace().collect();
    let differing = ours.steps.iter().find_map(|step| {
        let word = *theirs.get(step.position?)?;
        let what = match (word.ends_with('='), step.constant.is_some()) {
            _ if word == "-" => "LLVM does not visit it",
            (true, false) => "only LLVM folds it",
            (false, true) => "only we fold it",
            _ => match word
                .trim_end_matches('=')
                .parse::<i32>()
                .ok()?
                .cmp(&step.cost)
            {
                Ordering::Less => "LLVM charges less",
                Ordering::Equal => return None,
                Ordering::Greater => "LLVM charges more",
            },
        };
        let operation = step
            .text
            .split_once(" = ")
            .map_or(&*step.text, |(_, rest)| rest);
        Some(format!("{}: {what}", operation.split(' ').next()?))
    });
    differing.unwrap_or_else(|| "the call itself, or the closing sums".into())
}

/// Milliseconds for all calls of defined functions in a module that has been read.
#[derive(Serialize, Deserialize)]
pub(super) struct Round {
    /// The features and the scalar cost, from nothing: finding the calls and lowering count.
    pub ours: f64,
    /// The features alone, from nothing.
    pub llvm: f64,
    /// The same, with target information and assumption caches kept from an earlier pass.
    pub llvm_warm: f64,
}

/// Each round is the best of a few passes, and the two sides take turns.
pub(super) fn time(
    module: &Module,
    oracle: &Path,
    file: &str,
    rounds: usize,
) -> Result<Vec<Round>> {
    const PASSES: usize = 3;
    let our_pass = |_| {
        let start = Instant::now();
        let mut analysis = Analysis::new(module, &Config::default());
        for site in module.call_sites().filter(|site| site.is_callee_defined()) {
            std::hint::black_box(analysis.cost(&site).ok());
        }
        drop(analysis);
        start.elapsed().as_secs_f64() * 1e3
    };
    let round = |_| {
        let printed = ask(oracle, &["time", file, &PASSES.to_string()], "")?;
        let theirs = |column: usize| {
            let passes = printed
                .lines()
                .filter_map(|line| Some(numbers::<f64>(line).get(column)? / 1e6));
            passes.fold(f64::INFINITY, f64::min)
        };
        Ok(Round {
            ours: (0..PASSES).map(our_pass).fold(f64::INFINITY, f64::min),
            llvm: theirs(0),
            llvm_warm: theirs(1),
        })
    };
    (0..rounds).map(round).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_instruction_that_differs_is_the_cause() {
        let text = "define i8 @f(i8 %x, i8 %y) {\n%a = add i8 %x, 1\n%b = udiv i8 %y, %a\nret i8 %b\n}\n\
                    define void @g(i8 %y) {\ncall i8 @f(i8 2, i8 %y)\nret void\n}";
        let module = Module::parse(text.as_bytes()).unwrap();
        let ours = Analysis::new(&module, &Config::default())
            .explain(&module.call_sites().next().unwrap());
        assert_eq!(cause(&ours, "0= 0= 0"), "udiv: only LLVM folds it");
        assert_eq!(cause(&ours, "5 0 0"), "add: only we fold it");
        assert_eq!(cause(&ours, "0= 5 5"), "ret: LLVM charges more");
        assert_eq!(
            cause(&ours, "0= 5 0"),
            "the call itself, or the closing sums"
        );
    }
}
