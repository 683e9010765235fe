//! What a link's map changes in a plan, and what it must not.

use std::fmt::Write;

use binary::{Binary, FuncId};
use layout::{Error, Format, LinkMap, Options, Strategy};
use profile::{Call, Counts, Evidence, Run};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::project::{Project, ids, names};

fn planned(
    binary: &Binary,
    map: Option<&LinkMap>,
    runs: &[Run],
    strategy: Strategy,
) -> Vec<FuncId> {
    let plan = layout::plan(binary, map, runs, strategy, &Options::default());
    plan.unwrap().order
}

/// Each function of the trace calls the next.
fn run_through(trace: Vec<FuncId>) -> Run {
    let calls = trace.windows(2).zip(1..).map(|(ends, step)| Call {
        caller: ends[0],
        callee: ends[1],
        offset: Some(1),
        count: step % 17 + 1,
    });
    let counts = Counts::new(Evidence::Exact, calls.collect());
    Run::traced(trace).with_counts(counts)
}

fn function(section: &str, name: &str, body: &str) -> String {
    format!(
        ".section {section},\"ax\"\n.p2align 4\n.globl {name}\n.type {name},@function\n\
         {name}: {body}\nret\n.size {name},.-{name}\n"
    )
}

/// Large enough for hoisting, pilots and a forecast of what never ran. Some sections go on after
/// their function, so the map's sizes are not the symbols'.
fn large_program(random: &mut ChaCha8Rng) -> Project {
    const FUNCTIONS: usize = 1800;
    let mut source = function(".text.main", "main", "xor %eax,%eax");
    for n in 0..FUNCTIONS {
        let callee = random.random_range(0..FUNCTIONS);
        let moves = [1, 5, 400, 1400][n % 4] + random.random_range(0..9);
        let body = format!("call f{callee}\n.fill {moves},8,0x841f0f");
        source += &function(&format!(".text.f{n}"), &format!("f{n}"), &body);
        writeln!(source, ".fill {},1,0xcc", n % 3 * 40).unwrap();
    }
    let project = Project::with(&[("a.s", &source)]);
    project.run("gcc -c a.s");
    project
}

#[test]
fn a_map_that_confirms_the_guess_changes_no_order() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let project = large_program(&mut random);
    for kind in ["-pie", "-no-pie"] {
        let (binary, map) = project.link_with_map(&format!("a.o {kind}"));
        assert!(map.confirms_guess(&binary));
        let start = "_start frame_dummy register_tm_clones main __do_global_dtors_aux";
        let runs = [(); 2].map(|()| {
            let mut trace = Vec::from_iter(binary.ids().skip(10).take(400));
            trace.shuffle(&mut random);
            run_through([&ids(&binary, start), &trace[..350]].concat())
        });
        let mut compressing = Options::default();
        compressing.compress_rest = true;
        let plain = Strategy::ALL
            .iter()
            .map(|&strategy| (strategy, Options::default()));
        for (strategy, options) in plain.chain([(Strategy::Joint, compressing)]) {
            let plan = layout::plan(&binary, Some(&map), &runs, strategy, &options);
            let order = layout::order(&binary, &runs, strategy, &options);
            assert_eq!(plan.unwrap().order, order.unwrap(), "{strategy} {kind}");
        }
        let joint = planned(&binary, Some(&map), &runs, Strategy::Joint);
        assert!(joint.len() > 410, "no forecast among {}", joint.len());
    }
}

#[test]
fn with_a_map_lld_can_follow_an_order_of_functions_that_share_sections() {
    let project = Project::numbered(6);
    project.write("b.c", "void s0(void) {} void s1(void) {} void s2(void) {}");
    project.run("gcc -c b.c");
    let (binary, map) = project.link_with_map("a.o b.o");
    assert!(!map.confirms_guess(&binary));
    let runs = [run_through(ids(&binary, "main s2 f4 s0 f1 s1 f3"))];
    let is_followed = |order: &[FuncId]| {
        let text = layout::write_order(&binary, order, Format::Lld).text;
        let linked = project.link_in_order(Format::Lld, "a.o b.o", &text);
        (names(&binary, order).iter()).is_sorted_by_key(|name| linked.named(name)[0])
    };
    for &strategy in Strategy::ALL {
        let order = planned(&binary, Some(&map), &runs, strategy);
        let listed = names(&binary, &order);
        let shared = listed.iter().filter(|name| name.starts_with('s'));
        assert_eq!(shared.count(), 1, "{strategy}: {listed:?}");
        assert!(is_followed(&order), "{strategy}: {listed:?}");
    }
    let first_touch = |map| planned(&binary, map, &runs, Strategy::FirstTouch);
    assert_eq!(first_touch(Some(&map)), ids(&binary, "main s2 f4 f1 f3"));
    assert!(!is_followed(&first_touch(None)));
}

#[test]
fn cdsort_measures_a_call_from_the_start_of_its_section() {
    let source = function(".text.pair", "main", ".fill 500,1,0x90")
        + &function(".text.pair", "late", "nop")
        + &function(".text.callee", "callee", "nop");
    let (binary, map) = Project::with(&[("a.s", &source)]).link_with_map("a.s");
    for (ends, expected) in [
        ("main callee", "callee main"),
        ("late callee", "late callee"),
    ] {
        let runs = [run_through(ids(&binary, ends))];
        let order = planned(&binary, Some(&map), &runs, Strategy::Cdsort);
        assert_eq!(order, ids(&binary, expected));
    }
}

#[test]
fn compression_looks_at_every_function_of_a_section() {
    // The first functions are all alike. The second are of two kinds, in a pattern.
    const KINDS: [u64; 12] = [0, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1];
    let mut source = function(".text.main", "main", "nop");
    for (n, kind) in KINDS.iter().enumerate() {
        let body = String::from_iter(
            (0..50).map(|at| format!("mov ${},%eax\n", (kind + 1) * 0x0101_0100 + at)),
        );
        source += &function(&format!(".text.g{n}"), &format!("first{n}"), "nop");
        source += &function(&format!(".text.g{n}"), &format!("second{n}"), &body);
    }
    let (binary, map) = Project::with(&[("a.s", &source)]).link_with_map("a.s");
    let order = planned(&binary, Some(&map), &[], Strategy::BpCompress);
    let kind = |name: &str| Some(KINDS[name.strip_prefix("first")?.parse::<usize>().ok()?]);
    let mut kinds = Vec::from_iter(names(&binary, &order).into_iter().filter_map(kind));
    kinds.dedup();
    assert_eq!(kinds.len(), 2, "{:?}", names(&binary, &order));
}

#[test]
fn the_map_of_another_link_is_refused() {
    let same_size = |name| function(&format!(".text.{name}"), name, "xor %eax,%eax");
    let source = ["main", "f", "g"].map(same_size).concat();
    let project = Project::with(&[("a.s", &source)]);
    project.write("b.s", function(".text.h", "h", "nop"));
    let link_in = |order| {
        project.write("order", order);
        project.link_with_map("a.s -Wl,--symbol-ordering-file=order")
    };
    let (binary, own) = link_in("f\ng");
    assert!(own.confirms_guess(&binary));
    for (map, reason) in [
        (link_in("g\nf").1, "g has another address"),
        (
            project.link_with_map("a.s b.s").1,
            "another address or size",
        ),
    ] {
        let plan = layout::plan(
            &binary,
            Some(&map),
            &[],
            Strategy::Input,
            &Options::default(),
        );
        let error = plan.unwrap_err();
        assert!(matches!(error, Error::WrongMap { .. }), "{error}");
        assert!(error.to_string().contains(reason), "{error}");
        assert!(!map.confirms_guess(&binary));
    }
}

#[test]
fn folding_empty_functions_and_discarded_symbols_do_not_make_a_map_wrong() {
    let source = "void empty(void) { __builtin_unreachable(); }\n\
                  __attribute__((aligned(256))) int one(int x) { return x * 7; }\n\
                  __attribute__((aligned(256))) int same(int x) { return x * 7; }\n\
                  __attribute__((used)) static int twice(void) { return 1; }\n\
                  int main() {}";
    let project = Project::with(&[("a.c", source), ("b.c", "int twice(void) { return 2; }")]);
    project.run("clang-22 -O2 -ffunction-sections -c a.c b.c");
    for options in ["-Wl,--icf=all", "-Wl,--discard-all", "-static"] {
        let (binary, map) = project.link_with_map(&format!("a.o b.o {options}"));
        let order = planned(&binary, Some(&map), &[], Strategy::Input);
        assert!(names(&binary, &order).contains(&"main"), "{options}");
    }
}
