//! The tables on function order, on a program whose good orders are known.

use std::fmt::Write;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use report::Row;

use crate::support::{LINK, Sandbox, assert_contains, mean, values};

const FUNCTIONS: usize = 512;
const MODULES: usize = 8;
/// So many that the members of one lie further apart than gzip looks back.
const FAMILIES: usize = 29;

/// Functions of 1.5 KiB. Each calls the next of its module, and has nearly the code of the others of
/// its family. The input order scatters both. `app M...` runs those modules over and over.
fn source() -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let families: [[u64; 150]; FAMILIES] = random.random();
    let mut source = "#include <stdio.h>\n#include <stdlib.h>\n".to_owned();
    (0..FUNCTIONS).for_each(|n| writeln!(source, "int f{n}(void);").unwrap());
    for n in 0..FUNCTIONS {
        let load = |&usual: &u64| {
            let constant = if random.random_bool(0.1) {
                random.random()
            } else {
                usual
            };
            format!("movabs ${constant:#x},%%rax;")
        };
        let code: String = families[n % FAMILIES].iter().map(load).collect();
        let rest = if n + MODULES < FUNCTIONS {
            format!("f{}()", n + MODULES)
        } else {
            "0".into()
        };
        writeln!(
            source,
            r#"int f{n}(void) {{ __asm__("{code}" ::: "rax"); return {rest} + {n}; }}"#
        )
        .unwrap();
    }
    source
        + r#"int (*modules[])(void) = {f0, f1, f2, f3, f4, f5, f6, f7};
int main(int argc, char **argv) {
  int sum = 0;
  for (int round = 0; round < 20; round++)
    for (int at = 1; at < argc; at++) sum += modules[atoi(argv[at])]();
  printf("%d\n", sum);
}
"#
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", &source());
    let mut manifest = format!(
        "format = 1\nname = 'app'\n[build]\nbinary = 'app'\n\
         command = 'test -e app.o || cc -ffunction-sections -c app.c; {LINK} -o app app.o'\n"
    );
    for (role, args) in [
        ("train", "0 2"),
        ("train", "0 4"),
        ("train", "2 6"),
        ("test", "0 6"),
    ] {
        writeln!(
            manifest,
            "[[{role}]]\nname = 'modules {args}'\nargs = '{args}'"
        )
        .unwrap();
    }
    sandbox.write("layoutlab.toml", &manifest);
    sandbox
}

/// Makes a table, checks what every table has, and returns its page and rows.
fn make(sandbox: &Sandbox, table: &str, options: &str) -> (String, Vec<Row>) {
    sandbox.run(&format!(
        "layoutlab table {table} --quick --out out {options}"
    ));
    let page = sandbox.read(&format!("out/{table}/report.md"));
    assert_contains(
        &page,
        &[
            "The claim that",
            "chart-1.svg",
            "Beside the published",
            "Machine:",
        ],
    );
    sandbox.run(&format!("layoutlab report --out again out/{table}"));
    assert_eq!(sandbox.read("again/report.md"), page);
    (page, sandbox.rows(&format!("out/{table}/results.csv")))
}

fn make_on_app(sandbox: &Sandbox, table: &str) -> (String, impl Fn(&str, &str) -> f64 + use<>) {
    let (page, rows) = make(sandbox, table, "--program layoutlab.toml");
    (page, move |order: &str, metric: &str| {
        mean(&values(&rows, order, metric))
    })
}

#[test]
fn startup_gains_with_traces_and_its_areas_are_llvms() {
    let sandbox = project();
    let (page, of) = make_on_app(&sandbox, "startup");
    for metric in [
        "startup_area",
        "profdata_area",
        "lld_area",
        "pages_of_64_KiB",
    ] {
        assert!(
            of("bp-startup", metric) < 0.7 * of("input", metric),
            "{metric}"
        );
    }
    // No one training run has both modules of the test.
    for order in ["first-touch", "joint", "lld-bp-startup"] {
        assert!(
            of(order, "startup_area") < of(&format!("{order}@1 of 3"), "startup_area"),
            "{order}"
        );
    }

    let rows = sandbox.rows("out/startup/results.csv");
    let [printed, ours] =
        ["LLVM's tool", "our version"].map(|by| values(&rows, by, "area_of_the_tools_order"));
    assert_eq!(printed, ours);
    assert!(
        printed.len() == 2 && printed.iter().all(|&area| area > 300.0),
        "{printed:?}"
    );
    assert_contains(
        &page,
        &["in 2 of 2 cases", "same output on 4 of 4 workloads"],
    );

    // A rerun takes its timings from the finished steps.
    let (_, again) = make_on_app(&sandbox, "startup");
    assert!((again("random", "wall_cold") - of("random", "wall_cold")).abs() < 1e-9);
}

#[test]
fn compression_finds_the_families_at_the_cost_of_area() {
    let sandbox = project();
    let (_, of) = make_on_app(&sandbox, "compression");
    for order in ["greedy", "lld-bp-compress", "bp-compress"] {
        assert!(
            of(order, "text_gzip") < 0.5 * of("input", "text_gzip"),
            "{order}"
        );
        assert!(
            of(order, "log_gap_cost") < 0.5 * of("input", "log_gap_cost"),
            "{order}"
        );
    }
    // xz looks back far enough to find a family anywhere.
    assert!(of("input", "text_xz") < 0.5 * of("input", "text_gzip"));

    let (_, of) = make_on_app(&sandbox, "tradeoff");
    for order in ["bp-startup", "lld-bp-startup"] {
        let by = |evidence, metric| of(&format!("{order}@{evidence}"), metric);
        assert!(
            by("content", "text_gzip") < by("traces", "text_gzip"),
            "{order}"
        );
        assert!(
            by("traces", "lld_area") < by("content", "lld_area"),
            "{order}"
        );
        assert!(
            by("content", "lld_area") < of("input", "lld_area"),
            "{order}"
        );
    }
}

#[test]
fn placement_brings_calls_near_and_saves_itlb_misses() {
    let sandbox = project();
    let (page, rows) = make(&sandbox, "placement", "--program layoutlab.toml");
    let rows = Vec::from_iter(
        rows.into_iter()
            .filter(|row| row.source != report::Source::Hardware),
    );
    let of = |order, metric| mean(&values(&rows, order, metric));
    assert!(of("input", "calls_within_4_KiB") < 5.0);
    assert_eq!(of("input", "calls_within_2_MiB"), 100.0);
    for order in ["ph", "c3", "cdsort", "hot", "joint"] {
        assert!(of(order, "calls_within_4_KiB") > 40.0, "{order}");
        assert!(
            of(order, "itlb_misses") < 0.5 * of("input", "itlb_misses"),
            "{order}"
        );
        // 190 KiB of code go through 32 KiB in every round, whatever their order.
        assert!(of(order, "l1i_misses") > 20.0 * 3000.0, "{order}");
    }
    assert_contains(
        &page,
        &[
            "i-TLB misses (simulated)",
            "L1i misses (simulated)",
            "warm run (clock)",
        ],
    );
}

#[test]
fn partitioning_gains_from_depth_and_rounds() {
    let (page, rows) = make(&Sandbox::new(), "bp-scaling", "");
    for method in ["llvm", "ours"] {
        for limit in ["by depth", "by rounds"] {
            let varied = Vec::from_iter(
                rows.iter()
                    .filter(|row| row.program.ends_with(limit))
                    .cloned(),
            );
            let costs = values(&varied, method, "log_gap_cost");
            assert!(
                costs[costs.len() - 1] < 0.95 * costs[0],
                "{method} {limit}: {costs:?}"
            );
        }
    }
    assert_contains(&page, &["could not be tested", "second-hand"]);
}

#[test]
fn a_program_must_suit_the_table() {
    let sandbox = project();
    sandbox.refuses(
        "layoutlab table frequency --program layoutlab.toml",
        &["only with", "startup"],
    );
    sandbox.refuses(
        "layoutlab table tradeoff --program layoutlab.toml --program layoutlab.toml",
        &["two programs are named app"],
    );
    sandbox.write(
        "layoutlab.toml",
        &sandbox
            .read("layoutlab.toml")
            .replace("[[test]]", "[[train]]"),
    );
    sandbox.refuses(
        "layoutlab table tradeoff --program layoutlab.toml",
        &["no test workload"],
    );
}

#[test]
fn an_update_keeps_the_rows_of_other_programs_and_says_where_they_are_from() {
    let sandbox = project();
    sandbox.run("sed \"s/name = 'app'/name = 'twin'/\" layoutlab.toml > twin.toml");
    let table = "layoutlab table compression --out out --program twin.toml";
    sandbox.refuses(&format!("{table} --update"), &["leave out --update"]);
    sandbox.run(&format!("{table} --program layoutlab.toml"));
    let lines_of =
        |program: &str| sandbox.run(&format!("grep ^{program}, out/compression/results.csv"));
    let (app, twin) = (lines_of("app"), lines_of("twin"));

    sandbox.run("sed -i 's/round < 20/round < 2000/' app.c && rm app.o");
    sandbox.run(&format!("{table} --update"));
    assert_eq!(lines_of("app"), app);
    assert_ne!(lines_of("twin"), twin);
    assert_eq!(lines_of("twin").lines().count(), twin.lines().count());
    let page = sandbox.read("out/compression/report.md");
    assert!(page.contains("app: Its rows are from the run of") && !page.contains("twin: Its rows"));
}
