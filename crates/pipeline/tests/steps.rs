//! Each step by itself, on a program of two images.

#[path = "../../../scripts/testing/two_images.rs"]
mod two_images;

use binary::{Binary, FuncId};
use host::Unwatched;
use pipeline::check::Checker;
use pipeline::record::Calls;
use pipeline::relink::{Method, Recipe, relink};
use pipeline::{Layout, Training};
use two_images::TwoImages;

/// The numbers of those that are `f0`, `g1` and so on.
fn numbers(binary: &Binary, ids: impl IntoIterator<Item = FuncId>) -> Vec<u32> {
    let number = |id| binary.function(id).name[1..].parse().ok();
    ids.into_iter().filter_map(number).collect()
}

fn every_third() -> Vec<u32> {
    (0..192).rev().step_by(3).collect()
}

fn first_touch(app: &TwoImages, training: &Training) -> Layout {
    let recipe = Recipe {
        name: "first-touch".into(),
        method: Method::Ours(layout::Strategy::FirstTouch, layout::Options::default()),
        training,
    };
    relink(&app.baseline, &recipe, &app.steps).unwrap()
}

fn check(app: &TwoImages, layout: Layout) -> anyhow::Result<Vec<String>> {
    Checker::new(
        &app.program,
        &app.baseline,
        &app.inputs,
        &app.steps,
        &Unwatched,
    )
    .check(&[layout])
    .map(|checked| checked.passed)
}

#[test]
fn every_image_is_recorded_ordered_and_checked() {
    let app = TwoImages::capture(&["5"]);
    let training = app.record(Calls::Exact).training;
    assert_eq!((app.baseline.images.len(), training.runs.len()), (2, 2));
    for (image, runs) in app.baseline.images.iter().zip(&training.runs) {
        assert_eq!(numbers(&image.binary, runs[0].trace.clone()), every_third());
        let calls = profile::merged_calls(runs);
        let called_200_times = calls.iter().filter(|call| call.count == 200);
        assert_eq!(
            numbers(&image.binary, called_200_times.map(|call| call.callee)).len(),
            64
        );
    }

    let layout = first_touch(&app, &training);
    assert_eq!(layout.files().len(), 2);
    for file in layout.files() {
        let linked = Binary::open(file).unwrap();
        assert_eq!(numbers(&linked, linked.ids())[..64], every_third());
    }
    assert!(layout.applied.unwrap() > 0.95);
    assert_eq!(
        check(&app, layout).unwrap(),
        [
            "same output on 2 of 2 workloads",
            "its own 2 files were loaded"
        ]
    );
}

#[test]
fn a_change_of_behaviour_in_the_library_alone_is_found() {
    let app = TwoImages::capture(&["3 print-the-librarys-span"]);
    let layout = first_touch(&app, &app.record(Calls::None).training);
    let error = check(&app, layout).unwrap_err().to_string();
    assert!(error.contains("changes the standard output"), "{error}");
}

#[test]
fn a_listed_order_needs_no_recording_and_a_second_capture_finds_the_first() {
    let mut app = TwoImages::capture(&[]);
    let reversed = |binary: &Binary| {
        Ok(binary
            .ids()
            .rev()
            .filter(|&id| binary.in_text(id))
            .collect())
    };
    let recipe = Recipe {
        name: "reversed".into(),
        method: Method::Listed(Box::new(reversed)),
        training: &Training::new(&app.baseline, vec![Vec::new(); 2]),
    };
    let layout = relink(&app.baseline, &recipe, &app.steps).unwrap();
    for (image, file) in app.baseline.images.iter().zip(layout.files()) {
        let linked = Binary::open(file).unwrap();
        let expected = numbers(&image.binary, image.binary.ids().rev());
        assert_eq!(
            (expected.len(), numbers(&linked, linked.ids())),
            (192, expected)
        );
    }

    let date = || {
        app.baseline
            .input
            .path()
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = date();
    // As a build that is up to date does, this links nothing.
    app.program.build.command = "true".into();
    let again = pipeline::capture(&mut app.program, &app.steps, &Unwatched).unwrap();
    assert_eq!(
        (&again.input.digest, date()),
        (&app.baseline.input.digest, before)
    );
}
