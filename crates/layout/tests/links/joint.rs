//! `hot` and `joint`, judged by a checker that shares nothing with them: made-up programs are
//! really executed, and their calls replayed through an i-TLB and a page cache.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use binary::{Binary, FuncId};
use layout::{Format, Options, Strategy};
use profile::{Call, Counts, Evidence, Run};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::project::{Project, ids, names};

const MODULES: usize = 60;
const MEMBERS: usize = 40;

/// `main` and functions `f0`, `f1` and so on, whose bodies are given.
fn assembled(bodies: impl IntoIterator<Item = String>) -> Binary {
    let mut text = ".globl main\n.type main,@function\nmain: ret\n.size main,1\n".to_owned();
    for (n, body) in bodies.into_iter().enumerate() {
        writeln!(
            text,
            ".type f{n},@function\nf{n}: {body}\nret\n.size f{n},.-f{n}"
        )
        .unwrap();
    }
    Project::with(&[("a.s", &text)]).link(Format::Lld, "a.s")
}

/// Each module has a leader, which calls some members always and others on rare paths.
struct Program {
    binary: Binary,
    main: FuncId,
    modules: Vec<Vec<FuncId>>,
}

impl Program {
    fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let binary = assembled(
            (0..MODULES * MEMBERS)
                .map(|_| format!(".fill {},1,0x90", random.random_range(50..900))),
        );
        let mut functions: Vec<_> = (0..MODULES * MEMBERS)
            .map(|n| binary.named(&format!("f{n}"))[0])
            .collect();
        functions.shuffle(&mut random);
        let modules = functions.chunks(MEMBERS).map(<[_]>::to_vec).collect();
        Self {
            main: binary.named("main")[0],
            binary,
            modules,
        }
    }

    /// The calls of a run that uses the modules for which `uses` holds.
    fn execute(&self, seed: u64, uses: fn(usize) -> bool) -> Vec<(FuncId, FuncId)> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut calls = Vec::new();
        for _ in 0..4000 {
            let index = random.random_range(0..MODULES);
            let Some((&leader, members)) =
                self.modules[index].split_first().filter(|_| uses(index))
            else {
                continue;
            };
            calls.push((self.main, leader));
            for (path, callees) in members.chunks(6).enumerate() {
                if path == 0 || random.random_bool(0.15) {
                    calls.extend(callees.iter().map(|&callee| (leader, callee)));
                }
            }
        }
        calls
    }

    /// Misses in 64 entries of 4 KiB, and the pages of 64 KiB touched.
    fn replay(&self, order: &[FuncId], calls: &[(FuncId, FuncId)]) -> (f64, usize) {
        let (mut addresses, mut next) = (HashMap::new(), 0);
        for id in order.iter().copied().chain(self.binary.ids()) {
            addresses.entry(id).or_insert_with(|| {
                next += self.binary.function(id).size;
                next - self.binary.function(id).size..next
            });
        }
        let (mut recent, mut misses, mut touched) = (Vec::new(), 0.0, BTreeSet::new());
        for extent in calls
            .iter()
            .flat_map(|(caller, callee)| [&addresses[caller], &addresses[callee]])
        {
            for page in [extent.start >> 12, (extent.end - 1) >> 12] {
                let place = recent.iter().position(|&held| held == page);
                misses += f64::from(place.map(|place| recent.remove(place)).is_none());
                recent.insert(0, page);
                recent.truncate(64);
                touched.insert(page >> 4);
            }
        }
        (misses, touched.len())
    }
}

fn profiled(calls: &[(FuncId, FuncId)]) -> Run {
    let (mut trace, mut seen, mut counts) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
    for &(caller, callee) in calls {
        trace.extend([caller, callee].into_iter().filter(|&id| seen.insert(id)));
        *counts.entry((caller, callee)).or_insert(0) += 1;
    }
    let calls = counts.into_iter().map(|((caller, callee), count)| Call {
        caller,
        callee,
        offset: None,
        count,
    });
    let counts = Counts::new(Evidence::Exact, calls.collect());
    Run::traced(trace).with_counts(counts)
}

fn order_with(
    binary: &Binary,
    runs: &[Run],
    strategy: Strategy,
    set: impl FnOnce(&mut Options),
) -> Vec<FuncId> {
    let mut options = Options::default();
    set(&mut options);
    layout::order(binary, runs, strategy, &options).unwrap()
}

#[test]
fn on_unseen_runs_hot_beats_cdsort_and_joint_wins_both_ends() {
    for seed in 0..2 {
        let program = Program::new(seed);
        let kinds: [fn(usize) -> bool; 2] = [|module| module % 3 != 0, |module| module % 3 != 1];
        let runs = kinds.map(|uses| profiled(&program.execute(seed + 10, uses)));
        let unseen = program.execute(seed + 20, kinds[1]);
        let executed: BTreeSet<_> = runs.iter().flat_map(|run| run.trace.clone()).collect();
        let [hot, joint, cdsort, first_touch] = [
            Strategy::Hot,
            Strategy::Joint,
            Strategy::Cdsort,
            Strategy::FirstTouch,
        ]
        .map(|strategy| {
            let order = order_with(&program.binary, &runs, strategy, |_| {});
            assert_eq!(
                (order.len(), &order.iter().copied().collect()),
                (executed.len(), &executed),
                "{strategy}"
            );
            program.replay(&order, &unseen)
        });
        assert!(hot.0 < 0.9 * cdsort.0, "{hot:?} {cdsort:?}");
        assert!(
            joint.0 < cdsort.0 && joint.1 <= first_touch.1,
            "{joint:?} {cdsort:?} {first_touch:?}"
        );

        let misses_at = |weight| {
            let order = order_with(&program.binary, &runs, Strategy::Joint, |options| {
                options.startup_weight = weight
            });
            program.replay(&order, &unseen).0
        };
        assert!(misses_at(0.0) < misses_at(1.0));
    }
}

/// The faults of a trace under a kernel that reads 512 KiB forwards from each.
fn faults(binary: &Binary, order: &[FuncId], trace: &[FuncId]) -> usize {
    let (mut pages, mut next) = (HashMap::new(), 0);
    for &id in order {
        pages.insert(id, next >> 12);
        next += binary.function(id).size;
    }
    let mut cached = BTreeSet::new();
    let misses = trace.iter().map(|id| pages[id]).filter(|&page| {
        let is_miss = !cached.contains(&page);
        cached.extend((page..page + 128).filter(|_| is_miss));
        is_miss
    });
    misses.count()
}

#[test]
fn knowing_the_read_ahead_saves_faults() {
    let (mut told, mut untold) = (0, 0);
    for seed in 0..3 {
        let program = Program::new(seed);
        let runs = [1, 2, 3].map(|seed| profiled(&program.execute(seed, |_| true)));
        let [with, without] = [512 << 10, 0].map(|bytes| {
            order_with(&program.binary, &runs, Strategy::Joint, |options| {
                options.read_ahead_bytes = bytes
            })
        });
        assert_eq!(BTreeSet::from_iter(&with), BTreeSet::from_iter(&without));
        assert_eq!(with.len(), without.len());
        for run in &runs {
            told += faults(&program.binary, &with, &run.trace);
            untold += faults(&program.binary, &without, &run.trace);
        }
    }
    assert!(3 * told < 2 * untold, "{told} against {untold}");
}

#[test]
fn a_small_function_comes_forward_to_an_early_caller_and_a_large_one_does_not() {
    let body = |n| match n {
        0 => "call f298".to_owned(),
        1 => "call f299".to_owned(),
        298 => "nop".to_owned(),
        _ => ".fill 4000,1,0x90".to_owned(),
    };
    let binary = assembled((0..300).map(body));
    let trace = (0..300)
        .map(|n| binary.named(&format!("f{n}"))[0])
        .collect();
    let runs = [Run::traced(trace)];
    let order = order_with(&binary, &runs, Strategy::BpStartup, |_| {});
    let order = names(&binary, &order);
    assert_eq!(order[..4], ["f0", "f298", "f1", "f2"]);
    assert_eq!(order.last(), Some(&"f299"));
}

#[test]
fn the_order_is_the_same_at_any_thread_count() {
    let program = Program::new(3);
    let runs = [1, 2, 3].map(|seed| profiled(&program.execute(seed, |module| module < 40)));
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| order_with(&program.binary, &runs, Strategy::Joint, |_| {}))
    });
    assert!(one == five);
}

#[test]
fn extreme_counts_cycles_and_settings_are_survived() {
    let binary = assembled((0..3).map(|_| "nop".into()));
    let [a, b, c] = ids(&binary, "f0 f1 f2")[..] else {
        unreachable!()
    };
    let mut run = profiled(&[(a, b), (b, a), (b, c), (c, c)]);
    run.counts
        .iter_mut()
        .flat_map(|counts| &mut counts.calls)
        .step_by(2)
        .for_each(|call| call.count = u64::MAX);
    let runs = [
        run.clone().with_weight(f64::MAX),
        run.with_weight(f64::MIN_POSITIVE),
        Run::default(),
    ];
    for strategy in [Strategy::Hot, Strategy::Joint] {
        assert_eq!(order_with(&binary, &runs, strategy, |_| {}).len(), 3);
    }
    let mut options = Options::default();
    options.startup_weight = f64::NAN;
    assert!(
        layout::order(&binary, &runs, Strategy::Joint, &options)
            .unwrap_err()
            .to_string()
            .contains("0 to 1")
    );
}

#[test]
fn what_never_ran_follows_by_its_chance_to_run_or_by_its_bytes() {
    // 6 MiB of two kinds of code. f100 runs, and has a call to f1400 that it did not make.
    let body = |n| match n {
        100 => "call f1400".to_owned(),
        1400 => "call f700".to_owned(),
        _ => format!(
            ".rept 400\nmovabs ${},%rax\n.endr",
            [0x1111_2222_3333_4444u64, 0x5555_6666_7777_1234][n % 2]
        ),
    };
    let binary = assembled((0..1500).map(body));
    let runs = [Run::traced(ids(&binary, "f100"))];

    let likely = order_with(&binary, &runs, Strategy::Joint, |_| {});
    assert_eq!(
        likely,
        order_with(&binary, &runs, Strategy::BpStartup, |_| {})
    );
    let likely = names(&binary, &likely);
    assert_eq!(likely[..3], ["f100", "f1400", "f700"]);
    assert!(likely.contains(&"f101") && !likely.contains(&"f1000"));

    let compressed = order_with(&binary, &runs, Strategy::Joint, |options| {
        options.compress_rest = true
    });
    let numbers: Vec<usize> = names(&binary, &compressed)
        .iter()
        .filter_map(|name| name.strip_prefix('f')?.parse().ok())
        .collect();
    assert_eq!((numbers[0], numbers.len()), (100, 1500));
    assert!(
        numbers
            .windows(2)
            .filter(|pair| pair[0] % 2 != pair[1] % 2)
            .count()
            < 10
    );
}
