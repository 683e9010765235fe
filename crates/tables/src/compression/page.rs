//! The page of the table, from its rows.

use anyhow::Result;
use catalog::Metric;
use report::{Grid, Page, Published, Results, Role, Row, Selection, Source};

use super::{GREEDY, LLD_BP, OBJECTIVE, OURS, RANDOM, XZ};
use crate::claim::Claim;
use crate::relinked::INPUT;
use crate::relinked::phrases::{self, METRIC, PROGRAM, STRATEGY, against_input, on_each};

const GZIP: &str = Metric::TEXT_GZIP.name;
const COMPRESSORS: [(&str, &str); 3] = [
    (GZIP, "gzip"),
    (Metric::TEXT_ZSTD.name, "zstd"),
    (XZ.name, "xz"),
];
const CONTENDERS: [&str; 5] = [INPUT, RANDOM, GREEDY, LLD_BP, OURS];

pub(super) fn page(results: &Results) -> Result<Page> {
    let programs = phrases::programs(results)?;
    let main = &programs[0];
    let contenders = results.all().strategies(&CONTENDERS);
    let changes = |baseline| -> Result<Vec<Grid>> {
        let change = |(metric, _)| Ok(contenders.metrics(&[metric]).against(baseline, PROGRAM)?);
        COMPRESSORS.into_iter().map(change).collect()
    };
    let (from_input, from_greedy) = (changes(INPUT)?, changes(GREEDY)?);
    let wins = |grids: &[Grid], order| -> Claim {
        let cases = grids
            .iter()
            .flat_map(|grid| programs.iter().map(move |it| grid.get(order, it)));
        cases.flatten().map(|ratio| ratio < 1.0).collect()
    };
    let (over_input, over_greedy) = (wins(&from_input, LLD_BP), wins(&from_greedy, LLD_BP));
    let on_main =
        |order| Vec::from_iter(from_input.iter().map(|it| it.show(order, main))).join(", ");

    let mut page = Page::new("Compressed size", results);
    page.verdict(format!(
        "The claim that balanced partitioning compresses better than the input order and than a greedy \
         one {}: over all programs and compressors, lld's beats input in {} cases and greedy in {} \
         (ours in {} and {}), and on {main} changes the gzip, zstd and xz sizes by {} (ours by {}).",
        Claim::all([&over_input, &over_greedy]).verdict(),
        over_input.tally(),
        over_greedy.tally(),
        wins(&from_input, OURS).tally(),
        wins(&from_greedy, OURS).tally(),
        on_main(LLD_BP),
        on_main(OURS),
    ));
    page.text(
        "Each order is linked, and the whole code section of the result is compressed at the default \
         level: gzip 6, zstd 3 and xz 6, without a filter for branches. No order needs a profile. greedy \
         follows each function with the one that is left and shares most of its short strings, by \
         Jaccard's measure; its search is bounded, and so not exact on a large program. Lower is better, \
         and the row of input holds its sizes.",
    );
    page.heading("Size");
    for (metric, name) in COMPRESSORS {
        let grid = against_input(&contenders.metrics(&[metric]), PROGRAM)?;
        page.grid(format!("Change in {name} size against input"), &grid);
    }
    let sizes = COMPRESSORS.map(|(metric, _)| metric);
    for program in &programs {
        let bars = contenders
            .program(program)
            .metrics(&sizes)
            .against(INPUT, METRIC)?;
        page.bars(format!("{program}: change against input (computed)"), &bars);
    }
    prediction(&mut page, results, &programs)?;

    let each = |grids: &[Grid], order| {
        let named = COMPRESSORS.iter().zip(grids);
        let phrases = named.map(|((_, name), grid)| format!("{name} {}", on_each(grid, order)));
        Vec::from_iter(phrases).join("; ")
    };
    page.published(Published::new(
        "compressed size -0.8 to -3%",
        "an iOS app",
        "llvm/llvm-project#96268",
        format!(
            "lld's BP against input, on the code alone: {}",
            each(&from_input, LLD_BP)
        ),
    ));
    page.published(Published::new(
        "compressed size up to -2% against the previous best method",
        "mobile apps",
        "arXiv 2211.09285",
        format!(
            "lld's BP against our greedy order: {}",
            each(&from_greedy, LLD_BP)
        ),
    ));
    Ok(page)
}

fn prediction(page: &mut Page, results: &Results, programs: &[String]) -> Result<()> {
    let (mut fits, mut all_pairs) = (Vec::new(), Vec::new());
    for program in programs {
        for (metric, name) in COMPRESSORS {
            let points = costs_and_sizes(&results.all().program(program), metric)?;
            let pairs = Vec::from_iter(ranked_pairs(&points));
            let right = pairs.iter().filter(|&&is_right| is_right).count();
            let fit = |statistic: &str, value: f64| Row {
                program: program.clone(),
                workload: String::new(),
                role: Role::Test,
                strategy: name.into(),
                run: 0,
                metric: statistic.into(),
                value: Some(100.0 * value).filter(|value| value.is_finite()),
                unit: "%".into(),
                source: Source::Computed,
            };
            fits.push(fit(
                "variance_explained",
                correlation(&points).max(0.0).powi(2),
            ));
            fits.push(fit(
                "pairs_ranked_rightly",
                right as f64 / pairs.len() as f64,
            ));
            all_pairs.extend(pairs);
        }
    }
    page.heading("Does the objective predict the size?").text(format!(
        "BP lowers the log-gap cost: the logarithm of the distance, in functions, from each holder of a \
         4-byte string to the next. Here it is read back from each linked binary, as bits for each string \
         of each function. Three more orders test it: the functions by size, ours cut into runs of 16 that \
         are shuffled, and ours with a tenth of its functions moved. Of two orders, the one of lower cost \
         is the smaller in {} comparisons. The variance explained is that of a rising straight line.",
        Claim::from_iter(all_pairs).tally()
    ));
    let fits = Results::new(&fits, results.info().clone())?;
    for (statistic, caption) in [
        (
            "pairs_ranked_rightly",
            "Pairs of orders that the objective ranks as their sizes do",
        ),
        (
            "variance_explained",
            "Variance of the size that the objective explains",
        ),
    ] {
        page.grid(caption, &fits.metric(statistic).grid(PROGRAM, STRATEGY)?);
    }
    let main = &programs[0];
    let rows = results.all().program(main);
    page.grid(
        format!("Every order of {main} against input"),
        &against_input(&rows, METRIC)?,
    );
    let changes = rows.grid(STRATEGY, METRIC)?.changes_from(INPUT);
    for (metric, name) in COMPRESSORS {
        page.scatter(
            format!("{main}: objective and {name} size against input (computed)"),
            changes.points_of_rows(OBJECTIVE.name, metric),
        );
    }
    Ok(())
}

fn costs_and_sizes(rows: &Selection, size: &str) -> Result<Vec<(f64, f64)>> {
    let grid = rows.grid(STRATEGY, METRIC)?;
    let point = |order: &String| grid.get(order, OBJECTIVE.name).zip(grid.get(order, size));
    Ok(grid.rows().iter().filter_map(point).collect())
}

/// For each two points, whether both coordinates put them in the same order.
fn ranked_pairs(points: &[(f64, f64)]) -> impl Iterator<Item = bool> {
    let later = |(at, a): (usize, &(f64, f64))| {
        let a = *a;
        (points[at + 1..].iter()).map(move |b| a.0.total_cmp(&b.0) == a.1.total_cmp(&b.1))
    };
    points.iter().enumerate().flat_map(later)
}

/// Pearson's.
fn correlation(points: &[(f64, f64)]) -> f64 {
    let mean =
        |of: &dyn Fn(&(f64, f64)) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    let (x, y) = (mean(&|it| it.0), mean(&|it| it.1));
    let spread = mean(&|it| (it.0 - x).powi(2)) * mean(&|it| (it.1 - y).powi(2));
    mean(&|it| (it.0 - x) * (it.1 - y)) / spread.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_swap_among_three_points() {
        let points = [(1.0, 10.0), (2.0, 30.0), (3.0, 20.0)];
        assert!((correlation(&points) - 0.5).abs() < 1e-12);
        assert_eq!(Vec::from_iter(ranked_pairs(&points)), [true, true, false]);
    }
}
