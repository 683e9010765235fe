//! A paused program cannot tell. `Fixture::entries` runs every other scenario with pauses too.

use std::os::unix::process::ExitStatusExt;

use crate::support::*;

#[test]
fn no_system_call_is_cut_short() {
    let fixture = Fixture::build("paused", &["-pie"]);
    for scenario in ["writes", "waits"] {
        let (entries, pauses) =
            fixture.trace_with_pauses(fixture.command(scenario, scratch().path()));
        assert!(
            entries.status.success() && !entries.missed_pauses,
            "{scenario}"
        );
        assert!(pauses > 20, "{scenario} was paused {pauses} times");
    }
}

#[test]
fn a_pause_just_after_a_trap_leaves_sigtrap_blocked() {
    // Only about one run in ten has a pause at that moment.
    for _ in 0..100 {
        let (entries, _) =
            SIGNALS.trace_with_pauses(SIGNALS.command("fatal_blocked_trap", scratch().path()));
        assert_eq!(entries.status.signal(), Some(5));
    }
}
