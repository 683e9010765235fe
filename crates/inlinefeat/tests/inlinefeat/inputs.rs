//! All 38 numbers against what LLVM's learned inliner sends down its interactive channel.

use std::fs;

use inlinefeat::{Analysis, Config, Feature, Input};
use serde_json::Value;

use crate::generator;
use crate::support::Ir;

const COLUMNS: usize = Feature::ALL.len() + Input::ALL.len();

/// The names and the observations, when every answer is "do not inline".
fn observe(ir: &Ir, calls: usize) -> (Vec<String>, Vec<Vec<i64>>) {
    fs::write(ir.beside("channel.in"), vec![0; 8 * calls]).unwrap();
    let base = ir.beside("channel");
    ir.opt(&format!("-passes=inliner-ml-advisor-release -relocation-model=pic -inliner-interactive-channel-base={}", base.display()));
    let sent = fs::read(ir.beside("channel.out")).unwrap();
    let mut rest = &sent[..];
    let line = |rest: &mut &[u8]| -> Value {
        let (line, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n').unwrap() + 1);
        *rest = after;
        serde_json::from_slice(line).unwrap_or_default()
    };
    let header = line(&mut rest);
    let names = header["features"]
        .as_array()
        .unwrap()
        .iter()
        .map(|feature| feature["name"].as_str().unwrap().to_owned());
    let mut observations = Vec::new();
    while !rest.is_empty() {
        if line(&mut rest).get("observation").is_some() {
            let (numbers, after) = rest.split_at(8 * COLUMNS);
            observations.push(
                numbers
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| i64::from_le_bytes(bytes))
                    .collect(),
            );
            rest = after;
        }
    }
    (names.collect(), observations)
}

/// An observation does not name its call, so each must use up a row of ours. Returns their number.
fn assert_observations_are_ours(ir: &Ir) -> usize {
    let module = ir.parse();
    let mut config = Config::default();
    config.is_position_independent = Some(true);
    let (sites, mut analysis) = (
        Vec::from_iter(module.call_sites()),
        Analysis::new(&module, &config),
    );
    let mut ours = Vec::new();
    for site in &sites {
        if let Ok(cost) = analysis.cost(site) {
            let features = cost.features.iter().map(|(_, value)| i64::from(value));
            let inputs = analysis.inputs(site, &cost).iter().map(|(_, value)| value);
            ours.push(Vec::from_iter(features.chain(inputs)));
        }
    }
    let (names, observations) = observe(ir, sites.len());
    let features = Feature::ALL.iter().map(|it| it.name());
    let inputs = Input::ALL.iter().map(|it| it.name());
    assert_eq!(names, Vec::from_iter(features.chain(inputs)));
    for observation in &observations {
        let distance = |row: &Vec<i64>| row.iter().zip(observation).filter(|(a, b)| a != b).count();
        let nearest = (0..ours.len())
            .min_by_key(|&row| distance(&ours[row]))
            .unwrap();
        assert_eq!(&ours.swap_remove(nearest), observation);
    }
    observations.len()
}

#[test]
fn on_random_functions() {
    assert!(
        assert_observations_are_ours(&Ir::new(generator::module(0, 60)).opt("-passes=verify"))
            >= 100
    );
}

/// Has cycles of calls, and `available_externally` functions.
#[test]
#[cfg(target_arch = "x86_64")]
fn on_template_heavy_cpp() {
    // LLVM would inline `alwaysinline` functions, and so change the module, before it asks.
    let ir = Ir::templates(crate::support::BEFORE_OPTIMISATION)
        .opt("-passes=always-inline,function(sroa),globaldce");
    assert!(assert_observations_are_ours(&ir) >= 3000);
}
