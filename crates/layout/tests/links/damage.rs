//! Damage that a reader lets through must not trip what comes after it.

use binary::Binary;
use layout::{Format, Options, Strategy};
use profile::{Call, Counts, Evidence, Profile, Run};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::mutation::mutated;
use crate::project::Project;

fn whole_run(binary: &Binary) -> Run {
    let trace = Vec::from_iter(binary.ids().rev());
    let calls = trace.windows(2).zip(1..).map(|(ends, count)| Call {
        caller: ends[0],
        callee: ends[1],
        offset: Some(1),
        count,
    });
    let counts = Counts::new(Evidence::Exact, calls.collect());
    Run::traced(trace).with_counts(counts)
}

/// Returns how many strategies gave an order.
fn order_and_verify(binary: &Binary, profile: &Profile) -> usize {
    let runs = profile.resolve(binary).runs;
    let order = |&strategy| layout::order(binary, &runs, strategy, &Options::default()).ok();
    let orders = Vec::from_iter(Strategy::ALL.iter().filter_map(order));
    for order in &orders {
        let mut distinct = order.clone();
        distinct.sort();
        distinct.dedup();
        assert_eq!(distinct.len(), order.len());
        let names = Vec::from_iter(order.iter().map(|&id| binary.function(id).name.clone()));
        assert!((0.0..=1.0).contains(&layout::verify(binary, &names).share()));
    }
    orders.len()
}

#[test]
fn a_damaged_binary_that_opens_can_be_ordered() {
    let project = Project::numbered(12);
    let original = project.link(Format::Lld, "a.o");
    let profile = Profile::new(&original, &[whole_run(&original)]);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut orders = 0;
    for _ in 0..400 {
        let mut bytes = original.bytes().to_vec();
        for _ in 0..10 {
            let at = random.random_range(0..bytes.len());
            bytes[at] = [0, 0xff, random.random()][random.random_range(0..3)];
        }
        if let Ok(binary) = Binary::open(&project.write("mutant", bytes)) {
            orders += order_and_verify(&binary, &profile);
            orders += order_and_verify(&binary, &Profile::new(&binary, &[whole_run(&binary)]));
        }
    }
    assert!(orders > 1000, "{orders}");
}

#[test]
fn a_damaged_profile_that_reads_can_order() {
    let project = Project::numbered(12);
    let binary = project.link(Format::Lld, "a.o");
    let original = Profile::new(&binary, &[whole_run(&binary)]).to_bytes();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut orders = 0;
    for _ in 0..1000 {
        let path = project.write("mutant", mutated(&original, &mut random));
        orders += Profile::read(&path).map_or(0, |profile| order_and_verify(&binary, &profile));
    }
    assert!(orders > 500, "{orders}");
}
