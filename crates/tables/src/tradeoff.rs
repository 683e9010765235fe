//! Start-up functions ordered by their traces, by their content and by both: area against size.

use anyhow::Result;
use binary::{Binary, FuncId};
use catalog::Metric;
use layout::{Options, Strategy};
use pipeline::relink::{LldOrder, Method, Recipe};
use profile::Run;
use report::{Page, Published, Results};

use super::claim::Claim;
use super::relinked::areas::{self, LLD_AREA};
use super::relinked::phrases::{self, METRIC, PROGRAM, STRATEGY};
use super::relinked::{self, Bench, INPUT, Record};
use crate::lab::Lab;
use crate::table::Table;

pub(super) const TABLE: Table = Table {
    name: "tradeoff",
    summary: "start-up area against compressed size, with start-up functions ordered by traces, by content and by both",
    measure,
    page,
};

const PROGRAMS: &[&str] = &["clang-bootstrap", "ripgrep", "sqlite"];

const LLD_TRACES: &str = "lld-bp-startup@traces";
const LLD_BOTH: &str = "lld-bp-startup@both";
const LLD_CONTENT: &str = "lld-bp-startup@content";
const WITH_CONTENT: &[&str] = &["--bp-compression-sort-startup-functions"];

/// Our orders: each one's name, and into how many parts the order by traces is cut.
const OURS: [(&str, Option<u64>); 5] = [
    ("bp-startup@traces", None),
    ("bp-startup@both, 64", Some(64)),
    ("bp-startup@both, 16", Some(16)),
    ("bp-startup@both, 4", Some(4)),
    ("bp-startup@content", Some(1)),
];

const AREA: &str = Metric::STARTUP_AREA.name;
const GZIP: &str = Metric::TEXT_GZIP.name;
const ZSTD: &str = Metric::TEXT_ZSTD.name;

fn measure(lab: &Lab) -> Result<()> {
    for program in relinked::programs(lab, PROGRAMS)? {
        let bench = Bench::open(lab, program, Record::Traces)?;
        let (binary, training) = (bench.binary(), bench.runs());
        let has_run = has_run(binary, training);
        // A trace of one function marks it as a start-up function, and says no more.
        let alone = |id| Run::traced(vec![id]);
        let unordered = Vec::from_iter(binary.ids().filter(|id| has_run[id.index()]).map(alone));
        let (by_traces, by_content) = (bench.ingredients().training, bench.training_on(&unordered));
        let lld = [
            (LLD_TRACES, by_traces, &[][..]),
            (LLD_BOTH, by_traces, WITH_CONTENT),
            (LLD_CONTENT, &by_content, WITH_CONTENT),
        ];
        let lld = lld.into_iter().filter_map(|(name, training, options)| {
            Some(Recipe {
                name: name.into(),
                method: Method::Lld(LldOrder::of(catalog::Strategy::LLD_BP_STARTUP, options)?),
                training,
            })
        });
        let ours = OURS.map(|(name, parts)| {
            let order = move |binary: &Binary| our_order(binary, training, parts);
            bench.recipe(name, Method::Listed(Box::new(order)))
        });
        let layouts = bench.link(lab, &[], lld.chain(ours).collect())?;
        areas::measure(lab, &bench, &layouts)?;
        for (layout, (gzip, zstd)) in layouts.iter().zip(bench.compressed(&layouts)?) {
            lab.at(&bench.program.name, "", &layout.name)
                .add(Metric::TEXT_GZIP, gzip as f64)
                .add(Metric::TEXT_ZSTD, zstd as f64);
        }
    }
    Ok(())
}

fn has_run(binary: &Binary, training: &[Run]) -> Vec<bool> {
    let mut has_run = vec![false; binary.functions().len()];
    for id in training.iter().flat_map(|run| &run.trace) {
        has_run[id.index()] = true;
    }
    has_run
}

/// The functions that ran, in the order of `bp-startup`; with `parts`, that order is cut into so
/// many of equal size, and each is ordered by content.
fn our_order(binary: &Binary, training: &[Run], parts: Option<u64>) -> Result<Vec<FuncId>> {
    let mut order = layout::order(binary, training, Strategy::BpStartup, &Options::default())?;
    let has_run = has_run(binary, training);
    order.retain(|id| has_run[id.index()]);
    let Some(parts) = parts else {
        return Ok(order);
    };
    let total: u64 = order.iter().map(|&id| binary.function(id).size).sum();
    let (mut cut, mut start) = (vec![Vec::new(); parts as usize], 0);
    for id in order.drain(..) {
        cut[(start * parts / total) as usize].push(id);
        start += binary.function(id).size;
    }
    for part in cut {
        let code = Vec::from_iter(part.iter().map(|&id| binary.masked_code(id)));
        let contents = Vec::from_iter(code.iter().map(Vec::as_slice));
        let by_content = bp::order_for_compression(&contents, &bp::Config::default())?;
        order.extend(by_content.into_iter().map(|at| part[at as usize]));
    }
    Ok(order)
}

fn page(results: &Results) -> Result<Page> {
    let programs = phrases::programs(results)?;
    let main = &programs[0];
    let change = |metric| {
        let grid = results.metric(metric).grid(STRATEGY, PROGRAM);
        grid.map(|grid| grid.changes_from(LLD_TRACES))
    };
    let (area, size) = (change(LLD_AREA.name)?, change(GZIP)?);
    let steps = |program| {
        let at = |order| area.get(order, program).zip(size.get(order, program));
        Some([at(LLD_TRACES)?, at(LLD_BOTH)?, at(LLD_CONTENT)?])
    };
    let trades = |steps: [(f64, f64); 3]| steps.is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1);
    let claim: Claim = (programs.iter().filter_map(|it| steps(it)))
        .map(trades)
        .collect();
    let ours = |program: &str| {
        let [area, size] = [&area, &size].map(|grid| {
            [LLD_BOTH, LLD_CONTENT]
                .map(|order| grid.show(order, program))
                .join(" and ")
        });
        format!("the area by {area}, and the gzip size by {size}")
    };

    let mut page = Page::new("Start-up against compressed size", results);
    page.verdict(format!(
        "The claim that each step from traces through both to content gives up area for size {}: \
         with lld it does on {} programs. On {main}, against traces alone, both and content change {}.",
        claim.verdict(),
        claim.tally(),
        ours(main),
    ));
    page.text(
        "The functions that ran in training come first, in one of these orders. All others stay in \
         their input order, and sizes are those of all the linked code. The start-up area counts pages \
         of 64 KiB on test workloads that no order has seen. The lld area is the one that lld prints, \
         and that was published: pages of 16 KiB, on the training traces. Lower is better.",
    );
    page.list(
        [
            ("traces:", "balanced partitioning by the traces alone."),
            ("both:", "for lld, --bp-compression-sort-startup-functions, which adds content to the traces' utilities. Ours cuts the order by traces into 64, 16 or 4 parts of equal size, and orders each by content."),
            ("content:", "the same functions by content alone. lld gets that option, and each function as a trace of its own."),
        ]
        .map(|(name, text)| (name.into(), text.into())),
    );
    for program in &programs {
        let rows = results.all().program(program);
        let rows = rows.metrics(&[AREA, LLD_AREA.name, GZIP, ZSTD]);
        let values = rows.strategy(LLD_TRACES).grid(STRATEGY, METRIC)?;
        page.heading(program).grid(
            "Change against lld's order by traces, whose row holds its values",
            &values.above(&rows.against(LLD_TRACES, METRIC)?),
        );
        let ordered = rows
            .filter(|row| row.strategy != INPUT)
            .grid(STRATEGY, METRIC)?;
        for (metric, name) in [(GZIP, "gzip"), (ZSTD, "zstd")] {
            page.lines(
                format!("Held-out area and {name} size against lld's order by traces (computed)"),
                ordered
                    .changes_from(LLD_TRACES)
                    .points_of_rows(AREA, metric),
            );
        }
    }
    let each = programs
        .iter()
        .map(|program| format!("on {program}, {}", ours(program)));
    page.published(Published::new(
        "against traces alone, both and content change the area by +36.8% and +117%, and the zip size by -1.4% and -2.1%",
        "one large binary",
        "llvm/llvm-project#107348",
        format!("lld's change, {}", Vec::from_iter(each).join("; ")),
    ));
    Ok(page)
}
