//! The program's own signals. The fixture checks what it sees, and `entries` that it ends as usual.

use crate::support::*;

#[test]
fn a_real_time_signal_arrives_with_its_details() {
    assert_eq!(SIGNALS.entries("realtime"), "a");
}

#[test]
fn raised_and_executed_traps_reach_the_programs_handler() {
    assert_eq!(SIGNALS.entries("own_traps"), "a trap");
}

#[test]
fn a_trap_that_is_unhandled_or_blocked_stays_fatal() {
    assert_eq!(SIGNALS.entries("fatal_trap"), "a");
    assert_eq!(SIGNALS.entries("fatal_blocked_trap"), "a");
}

#[test]
fn a_function_may_be_first_entered_inside_a_handler() {
    assert_eq!(SIGNALS.entries("in_handlers"), "0000 0001 0002 a");
}

#[test]
fn a_one_shot_handler_is_not_brought_back() {
    assert_eq!(SIGNALS.entries("one_shot_handler"), "0000");
}

#[test]
fn a_blocked_sigtrap_stays_blocked_and_pending() {
    assert_eq!(SIGNALS.entries("trap_blocked"), "a b");
}

#[test]
fn an_ignored_sigtrap_stays_ignored_across_fork_and_exec() {
    assert_eq!(SIGNALS.entries("trap_ignored"), "a b c");
}

#[test]
fn threads_may_trap_while_others_are_inside_the_handler() {
    for _ in 0..5 {
        let (status, names) = SIGNALS.trace(
            SIGNALS.command("threads_trap", scratch().path()),
            SUPERVISED,
        );
        assert_eq!(
            (status.code(), names.split(' ').count()),
            (Some(0), 256),
            "{status}"
        );
    }
}

#[test]
fn only_a_handled_signal_interrupts_a_wait() {
    assert_eq!(SIGNALS.entries("waits"), "a");
}

#[test]
fn a_stopped_child_stays_stopped_until_it_is_continued() {
    assert_eq!(SIGNALS.entries("child_stops"), "a b");
}

#[test]
fn no_seccomp_filter_is_provoked_and_lost_breakpoints_are_known() {
    for (scenario, expected, has_lost) in [
        ("ignores_confined", "a b", false),
        ("handles_loosely_confined", "a b", false),
        ("handles_confined", "a", true),
        ("sleeps_confined", "a", false),
        ("drops_code", "a b", true),
        ("rewrites_code", "a", true),
    ] {
        assert_eq!(SIGNALS.entries(scenario), expected, "{scenario}");
        let directory = scratch();
        let command = SIGNALS.command(scenario, directory.path());
        let entries = probe::trace_entries(command, &SIGNALS.path, &SIGNALS.offsets, SUPERVISED);
        assert_eq!(entries.unwrap().lost_breakpoints, has_lost, "{scenario}");
    }
}
