//! Random functions, which reach corners that compilers do not.

use inlinefeat::{Analysis, Config, Feature, Features, Module, check};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::generator;
use crate::support::Ir;

/// `INLINEFEAT_SEEDS=200 cargo test -p inlinefeat random_calls -- --nocapture` tries more.
#[test]
fn random_calls_agree_with_llvm_and_move_every_feature() {
    let seeds = std::env::var("INLINEFEAT_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    let (mut costs, mut differences) = (Vec::new(), Vec::new());
    for seed in 0..seeds {
        let comparison = Ir::new(generator::module(seed, 300)).compare();
        costs.extend(comparison.costs);
        differences.extend(
            comparison
                .differences
                .iter()
                .map(|difference| format!("seed {seed}: {difference}")),
        );
    }
    println!("{} of {} calls differ", differences.len(), costs.len());
    // LLVM's simplifier knows some identities that ours does not.
    assert!(
        differences.len() * 200 <= costs.len(),
        "{}",
        differences.join("\n")
    );
    assert!(costs.contains(&None));
    for &feature in Feature::ALL {
        let has_moved = costs
            .iter()
            .flatten()
            .any(|cost| cost.features[feature] != 0);
        let is_fixed = matches!(
            feature,
            Feature::IndirectCallPenalty | Feature::ColdCcPenalty
        );
        assert_eq!(has_moved, !is_fixed, "{feature:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sharing_walks_changes_no_answer(seed: u64) {
        let module = Module::parse(generator::module(seed, 20).as_bytes())?;
        let mut shared = Analysis::new(&module, &Config::default());
        for site in Vec::from_iter(module.call_sites()).iter().rev() {
            let (cost, mut alone) = (shared.cost(site), Analysis::new(&module, &Config::default()));
            prop_assert_eq!(cost, alone.cost(site));
            if let Ok(cost) = cost {
                prop_assert_eq!(check(&cost), Ok(()));
                prop_assert_eq!(shared.inputs(site, &cost), alone.inputs(site, &cost));
            }
        }
    }

    #[test]
    fn the_steps_of_an_explanation_add_up(seed: u64) {
        let module = Module::parse(generator::module(seed, 20).as_bytes())?;
        let mut analysis = Analysis::new(&module, &Config::default());
        for site in module.call_sites() {
            let explanation = analysis.explain(&site);
            prop_assert_eq!(explanation.result, analysis.cost(&site));
            let Ok(cost) = explanation.result else { continue };
            let (mut features, mut estimate) = (Features::default(), 0i32);
            for step in &explanation.steps {
                step.changes.iter().for_each(|&(feature, change)| features[feature] += change);
                estimate = estimate.wrapping_add(step.cost);
                prop_assert_eq!(step.rule == "free: phi", step.text.contains(" = phi "));
            }
            prop_assert_eq!((features, estimate), (cost.features, cost.estimate));
        }
    }
}
