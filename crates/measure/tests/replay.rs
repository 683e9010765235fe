//! The replay against cachegrind on each linked file.

#[path = "../../../scripts/testing/two_images.rs"]
mod two_images;

use catalog::Strategy;
use host::Unwatched;
use measure::simulation::{Cache, Simulated, Simulator};
use pipeline::Layout;
use pipeline::record::Calls;
use pipeline::relink::{Ingredients, relink};
use pipeline::valgrind::Valgrind;
use programs::Workload;
use two_images::TwoImages;

/// `input` and then these.
fn layouts(app: &TwoImages, strategies: &[Strategy]) -> Vec<Layout> {
    let ingredients = Ingredients {
        baseline: &app.baseline,
        training: &app.record(Calls::None).training,
        no_calls: None,
        seed: 0,
        bolt: None,
    };
    let recipes = ingredients.recipes(strategies, &Unwatched).unwrap();
    let linked = (recipes.iter()).map(|recipe| relink(&app.baseline, recipe, &app.steps).unwrap());
    [app.baseline.input.clone()]
        .into_iter()
        .chain(linked)
        .collect()
}

/// Returns the replay's misses, once each is found within 1% of cachegrind's.
fn agreed(app: &TwoImages, workload: Workload, layouts: &[Layout]) -> Vec<Vec<u64>> {
    let simulate = |may_replay| {
        let simulator = Simulator {
            caches: &[Cache::Itlb, Cache::SecondLevelTlb, Cache::L1i],
            may_replay,
            parallel: true,
            valgrind: &Valgrind::if_installed(),
            inputs: &app.inputs,
            steps: &app.steps,
            watcher: &Unwatched,
        };
        let Simulated {
            mut misses,
            was_replayed,
        } = simulator
            .simulate(std::slice::from_ref(&workload), layouts)
            .unwrap();
        assert_eq!(was_replayed, may_replay, "run scripts/setup");
        misses.remove(0)
    };
    let (replayed, expected) = (simulate(true), simulate(false));
    assert_eq!(replayed.concat().len(), 3 * layouts.len());
    for (ours, theirs) in replayed.concat().into_iter().zip(expected.concat()) {
        assert!(
            ours.abs_diff(theirs) * 100 <= theirs,
            "{replayed:?} against {expected:?}"
        );
    }
    replayed
}

#[test]
fn one_execution_gives_the_misses_of_every_layout_of_two_images() {
    let app = TwoImages::capture(&[]);
    let layouts = layouts(
        &app,
        &[
            Strategy::FIRST_TOUCH,
            Strategy::RANDOM,
            Strategy::INPUT_COPY,
        ],
    );
    let misses = agreed(&app, app.program.train[0].clone(), &layouts);
    // Only in first-touch order does the loop fit in 64 pages.
    assert!(misses[1][0] * 20 < misses[0][0], "{misses:?}");
    assert_ne!(misses[2], misses[0]);
}

#[test]
fn a_drivers_processes_are_added_up_without_the_driver() {
    let app = TwoImages::capture(&[]);
    let workload = Workload {
        driver: Some(r#""$LAYOUTLAB_BINARY" 3 & "$LAYOUTLAB_BINARY" 2 | cat; wait"#.into()),
        ..app.program.train[0].clone()
    };
    let misses = agreed(&app, workload, &layouts(&app, &[Strategy::FIRST_TOUCH]));
    // Each run goes 200 times through about 100 pages.
    assert!(misses[0][0] > 2 * 200 * 80, "{misses:?}");
}
