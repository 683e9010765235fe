//! Samples land in the functions that spin, whichever thread, process or image they are in.

use std::process::Command;

use probe::{Mode, Rate, Samples};

use crate::support::*;

const HERTZ: u32 = 4000;

fn sample(image: &Fixture, command: Command, mode: Mode) -> Option<Samples> {
    let run = unless_denied(probe::sample(command, &image.path, HERTZ, mode))?;
    assert!(run.status.success());
    Some(run.samples)
}

fn hits_in(image: &Fixture, samples: &Samples, prefix: &str) -> u64 {
    let within = |&&(offset, _): &&(u64, u64)| image.name_at(offset).starts_with(prefix);
    samples.hits.iter().filter(within).map(|hit| hit.1).sum()
}

#[test]
fn samples_follow_cpu_time_in_every_kind_of_program() {
    let others = ["-no-pie", "-static"].map(|flag| Fixture::build("busy", &[flag]));
    for image in others.iter().chain([&*BUSY]) {
        let directory = scratch();
        let command = image.command("spins", directory.path());
        let Some(samples) = sample(image, command, Mode::Foreground) else {
            return;
        };
        let [long, short] = ["f_long", "f_short"].map(|name| hits_in(image, &samples, name));
        assert!(short > 20 && long > short, "{long} and {short}");
        assert_eq!(hits_in(image, &samples, "f_in_"), 0);
    }
}

#[test]
fn threads_children_and_execs_below_a_shell_are_sampled() {
    let mut wrapper = shell(r#""$0" spreads && true"#);
    wrapper.arg(&BUSY.path);
    if let Some(samples) = sample(&BUSY, wrapper, SUPERVISED) {
        for name in ["f_in_thread", "f_in_child", "f_after_exec"] {
            assert!(hits_in(&BUSY, &samples, name) > 20, "{name}");
        }
    }
}

#[test]
fn a_library_gets_its_own_samples_and_not_the_programs() {
    let library = Fixture::build("busy", &["-shared"]);
    let directory = scratch();
    let mut command = BUSY.command("loads", directory.path());
    command.arg(&library.path);
    if let Some(samples) = sample(&library, command, SUPERVISED) {
        assert!(hits_in(&library, &samples, "f_short") > 20);
        assert_eq!(hits_in(&library, &samples, "f_long"), 0);
        assert!(samples.elsewhere > 20);
    }
}

#[test]
fn a_rate_beyond_the_kernels_is_lowered() {
    let sampled = probe::sample(shell("exit 3"), &BUSY.path, u32::MAX, SUPERVISED);
    if let Some(run) = unless_denied(sampled) {
        assert_eq!((run.status.code(), run.samples.hits), (Some(3), vec![]));
        assert!(run.samples.period >= 10_000);
    }
}

#[test]
fn breakpoints_and_stacks_show_the_callers() {
    let directory = scratch();
    let command = BUSY.command("spins", directory.path());
    let (entries, samples) = probe::trace_and_sample(
        command,
        &BUSY.path,
        &BUSY.offsets,
        Rate::Fixed(HERTZ),
        SUPERVISED,
    )
    .unwrap();
    let caller_of = |name| {
        let is_it = |&index: &usize| BUSY.name_at(BUSY.offsets[index]) == name;
        let place = entries.order.iter().position(is_it).unwrap();
        entries.return_offsets[place].map(|offset| BUSY.name_at(offset))
    };
    assert_eq!(caller_of("f_long"), Some("f_outer"));
    assert_eq!(caller_of("main"), None, "the C library calls it");

    let Some(samples) = unless_denied(samples) else {
        return;
    };
    let in_long = |stack: &&probe::Stack| BUSY.name_at(stack.hit) == "f_long";
    assert!(samples.stacks.iter().filter(in_long).count() > 20);
    for stack in samples.stacks.iter().filter(in_long) {
        let names = Vec::from_iter(stack.words.iter().map(|word| BUSY.name_at(word.1)));
        let callers = ["f_outer", "spins", "main"];
        assert!(names.windows(3).any(|three| three == callers), "{names:?}");
    }
}

#[test]
fn traps_cause_no_samples() {
    let directory = scratch();
    let command = BUSY.command("traps", directory.path());
    let (entries, samples) = probe::trace_and_sample(
        command,
        &BUSY.path,
        &BUSY.offsets,
        Rate::Fixed(20_000),
        SUPERVISED,
    )
    .unwrap();
    assert!(entries.order.len() > 20_000);
    if let Some(samples) = unless_denied(samples) {
        let [once, short] = ["once_", "f_short"].map(|name| hits_in(&BUSY, &samples, name));
        assert!(once < short / 20, "{once} and {short}");
    }
}

#[test]
fn the_rate_falls_in_threads_and_children_and_the_hits_still_follow_time() {
    let directory = scratch();
    let mut wrapper = shell(r#""$0" lasts && "$0" spreads"#);
    wrapper.arg(&BUSY.path).current_dir(&directory);
    let (_, samples) =
        probe::trace_and_sample(wrapper, &BUSY.path, &[], Rate::Falling, SUPERVISED).unwrap();
    if let Some(samples) = unless_denied(samples) {
        // The first takes 1.2 s and the three others 0.15 s, at a quarter of the rate.
        let [first, last] = [&["f_lasting"][..], &["f_in_", "f_after_exec"]].map(|names| {
            names
                .iter()
                .map(|name| hits_in(&BUSY, &samples, name))
                .sum::<u64>()
        });
        assert!((2..20).contains(&(first / last)), "{first} and {last}");
        // With cycles, how soon the rate falls depends on the clock.
        assert!(samples.period > 50_000 || samples.lost > 0);
    }
}
