//! A paused program cannot tell. `Fixture::entries` runs every other scenario with pauses too.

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
