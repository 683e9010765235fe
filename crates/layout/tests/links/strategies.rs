use binary::{Binary, FuncId};
use layout::{Format, Needs, Options, Strategy};
use profile::{Call, Counts, Evidence, ExportFormat, Profile, Run};
use rand::{Rng, SeedableRng};

use crate::project::{Project, ids, names};

fn order(binary: &Binary, runs: &[Run], strategy: Strategy) -> Vec<FuncId> {
    layout::order(binary, runs, strategy, &Options::default()).unwrap()
}

fn traced(binary: &Binary, weight: f64, trace: &str) -> Run {
    Run::traced(ids(binary, trace)).with_weight(weight)
}

fn counted(weight: f64, calls: Vec<Call>) -> Run {
    let counts = Counts::new(Evidence::Exact, calls);
    Run::default().with_weight(weight).with_counts(counts)
}

fn call(binary: &Binary, ends: &str, offset: Option<u32>, count: u64) -> Call {
    let ends = ids(binary, ends);
    Call {
        caller: ends[0],
        callee: ends[1],
        offset,
        count,
    }
}

#[test]
fn every_strategy_gives_an_order_that_lld_applies_in_full() {
    let project = Project::numbered(30);
    let binary = project.link(Format::Lld, "a.o");
    let calls = [
        "_start main",
        "main f9",
        "f9 f3",
        "frame_dummy register_tm_clones",
        "_init f20",
        "f3 f17",
    ];
    let runs = [
        traced(
            &binary,
            1.0,
            "_start _init frame_dummy register_tm_clones main f9 f3 __do_global_dtors_aux _fini",
        ),
        counted(
            1.0,
            calls.map(|ends| call(&binary, ends, Some(4), 10)).to_vec(),
        ),
    ];
    for &strategy in Strategy::ALL {
        let chosen = order(&binary, &runs, strategy);
        assert_eq!(chosen, order(&binary, &runs, strategy));
        assert!(chosen.iter().all(|&id| binary.in_text(id)));
        let expected = match strategy.needs() {
            _ if matches!(strategy, Strategy::Hot | Strategy::Joint) => 7,
            Needs::Nothing => 33,
            Needs::Traces => 5,
            _ => 6,
        };
        assert_eq!(
            chosen.len(),
            expected,
            "{strategy}: {:?}",
            names(&binary, &chosen)
        );
        let text = layout::write_order(&binary, &chosen, Format::Lld).text;
        let verification = project.verify(&project.link_in_order(Format::Lld, "a.o", &text), &text);
        assert_eq!(
            verification.applied, expected,
            "{strategy}: {verification:?}"
        );
    }
    assert!(order(&binary, &[], Strategy::Input).is_sorted());
    let mut reseeded = Options::default();
    reseeded.seed = 1;
    assert_ne!(
        layout::order(&binary, &[], Strategy::Random, &reseeded).unwrap(),
        order(&binary, &[], Strategy::Random)
    );
}

#[test]
fn a_strategy_says_what_to_record() {
    let binary = Project::numbered(2).link(Format::Lld, "a.o");
    let refusal = |runs: &[Run], strategy| {
        layout::order(&binary, runs, strategy, &Options::default())
            .unwrap_err()
            .to_string()
    };
    for &strategy in Strategy::ALL {
        match strategy.needs() {
            Needs::Traces => assert!(refusal(&[Run::default()], strategy).contains("record -o")),
            Needs::Calls => {
                assert!(refusal(&[traced(&binary, 1.0, "f1")], strategy).contains("--calls exact"))
            }
            _ => {}
        }
        assert!(refusal(&[traced(&binary, f64::NAN, "f1")], strategy).contains("weight"));
    }
}

#[test]
fn weights_decide_between_runs() {
    let binary = Project::numbered(5).link(Format::Lld, "a.o");
    let first_touch = |weight| {
        let runs = [
            traced(&binary, weight, "f4 f3 f2"),
            traced(&binary, 1.0, "f1 f3"),
        ];
        names(&binary, &order(&binary, &runs, Strategy::FirstTouch))
    };
    assert_eq!(first_touch(1.0), ["f1", "f3", "f4", "f2"]);
    assert_eq!(first_touch(2.0), ["f4", "f3", "f2", "f1"]);
    for strategy in [
        Strategy::Ph,
        Strategy::C3,
        Strategy::Cdsort,
        Strategy::BpStartup,
        Strategy::Joint,
    ] {
        let starts_with_f0 = |weight| {
            let run = |weight, ends| {
                let counts = counted(weight, vec![call(&binary, ends, None, 1000)]).counts;
                Run::traced(ids(&binary, ends))
                    .with_weight(weight)
                    .with_counts(counts)
            };
            let chosen = order(
                &binary,
                &[run(weight, "f0 f1"), run(1.0, "f2 f3")],
                strategy,
            );
            names(&binary, &chosen)[..2].contains(&"f0")
        };
        assert!(starts_with_f0(100.0) && !starts_with_f0(0.01), "{strategy}");
    }
}

#[test]
fn cdsort_puts_a_callee_at_the_end_that_calls_it() {
    let binary = Project::numbered(4).link(Format::Lld, "a.o");
    let last_byte = binary.function(ids(&binary, "f3")[0]).size as u32 - 1;
    let with_call_at = |offset| {
        let runs = [counted(
            1.0,
            vec![call(&binary, "f3 f0", Some(offset), 100)],
        )];
        names(&binary, &order(&binary, &runs, Strategy::Cdsort))
    };
    assert_eq!(with_call_at(0), ["f0", "f3"]);
    assert_eq!(with_call_at(last_byte), ["f3", "f0"]);
}

#[test]
fn c3_equals_llds_hfsort_on_the_exported_graph() {
    let project = Project::numbered(60);
    let binary = project.link(Format::Lld, "a.o");
    let all: Vec<_> = binary.ids().collect();
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(3);
    for _ in 0..5 {
        let runs = [1.0, 2.5].map(|weight| {
            let calls = (0..40).map(|_| Call {
                caller: all[rng.random_range(0..all.len())],
                callee: all[rng.random_range(0..all.len())],
                offset: Some(rng.random_range(0..3)),
                count: rng.random_range(1..20),
            });
            counted(weight, calls.collect())
        });
        project.write(
            "graph",
            profile::export(ExportFormat::Callgraph, &[Profile::new(&binary, &runs)]).unwrap(),
        );
        let by_lld = project.link(
            Format::Lld,
            "a.o -Wl,--call-graph-ordering-file=graph,--call-graph-profile-sort=hfsort",
        );
        let text =
            layout::write_order(&binary, &order(&binary, &runs, Strategy::C3), Format::Lld).text;
        assert_ne!(by_lld.fingerprint(), binary.fingerprint());
        assert_eq!(
            project.link_in_order(Format::Lld, "a.o", &text).functions(),
            by_lld.functions()
        );
    }
}
