//! Which entries are recorded, across kinds of image, threads and processes.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use probe::{Error, Mode, trace_entries};

use crate::support::*;

const START: &str = "resolver constructor";

#[test]
fn entries_start_before_resolvers_and_constructors() {
    assert_eq!(PROCESSES.entries("plain"), format!("{START} b a chosen"));
}

#[test]
fn non_pie_static_and_static_pie_programs_work() {
    for kind in ["-no-pie", "-static", "-static-pie"] {
        let fixture = Fixture::build("processes", &[kind]);
        assert_eq!(
            fixture.entries("plain"),
            format!("{START} b a chosen"),
            "{kind}"
        );
        // A static C library blocks every signal around the functions that start a child.
        assert_eq!(
            fixture.entries("vforks"),
            format!("{START} b a c"),
            "{kind}"
        );
    }
}

#[test]
fn exit_status_and_death_by_a_signal_keep_the_entries() {
    for (scenario, code, signal) in [
        ("fails", Some(42), None),
        ("crashes", None, Some(11)),
        ("killed", None, Some(9)),
    ] {
        for mode in [SUPERVISED, Mode::Foreground] {
            let (status, names) =
                PROCESSES.trace(PROCESSES.command(scenario, scratch().path()), mode);
            assert_eq!(
                (status.code(), status.signal(), names),
                (code, signal, format!("{START} a"))
            );
        }
    }
}

#[test]
fn threads_racing_into_a_function_enter_it_once() {
    let names = PROCESSES.entries("race");
    let raced: Vec<&str> = names.split(' ').skip(2).collect();
    assert_eq!(raced.len(), 256);
    assert!(raced.is_sorted_by(|a, b| a < b));
}

#[test]
fn a_forked_child_is_followed() {
    assert_eq!(PROCESSES.entries("forks"), format!("{START} b a c"));
}

#[test]
fn vfork_and_posix_spawn_are_followed() {
    assert_eq!(PROCESSES.entries("vforks"), format!("{START} b a c"));
}

#[test]
fn a_program_may_exec_itself_from_any_thread() {
    assert_eq!(PROCESSES.entries("execs"), format!("{START} a c"));
    assert_eq!(PROCESSES.entries("thread_execs"), format!("{START} a c"));
}

#[test]
fn threads_may_outlive_their_leader() {
    assert_eq!(PROCESSES.entries("leader_exits"), format!("{START} a"));
}

#[test]
fn a_process_may_exit_while_threads_are_at_traps() {
    for mode in [SUPERVISED, Mode::Foreground].repeat(10) {
        let directory = scratch();
        let (status, _) = PROCESSES.trace(
            PROCESSES.command("exits_amid_threads", directory.path()),
            mode,
        );
        assert!(status.success(), "{status}");
    }
}

#[test]
fn the_image_may_run_several_processes_down_and_under_another_name() {
    let directory = scratch();
    let alias = directory.path().join("an alias");
    fs::hard_link(&PROCESSES.path, &alias).unwrap();
    let mut wrapper = shell(r#"sh -c '"$0" only_c | cat' "$0" && "$0" fails; exit 7"#);
    wrapper.arg(alias);
    let (status, names) = PROCESSES.trace(wrapper, SUPERVISED);
    assert_eq!((status.code(), names), (Some(7), format!("{START} c a")));
}

#[test]
fn a_library_loaded_at_start_is_seen_before_its_resolvers() {
    let mut command = Command::new("true");
    command.env("LD_PRELOAD", &LIBRARY.path);
    assert_eq!(LIBRARY.trace(command, SUPERVISED).1, START);
}

#[test]
fn a_library_may_be_opened_closed_and_opened_again() {
    let directory = scratch();
    let mut command = PROCESSES.command("loads", directory.path());
    command.arg(&LIBRARY.path);
    let (status, names) = LIBRARY.trace(command, SUPERVISED);
    assert_eq!(
        (status.code(), names),
        (Some(0), format!("{START} first chosen second"))
    );
}

#[test]
fn an_image_that_never_runs_is_reported() {
    let entries =
        trace_entries(shell("exit 3"), &LIBRARY.path, &LIBRARY.offsets, SUPERVISED).unwrap();
    assert_eq!(
        (entries.image_loaded, entries.order, entries.status.code()),
        (false, vec![], Some(3))
    );
}

#[test]
fn a_foreground_daemon_lives_on_without_traps() {
    for _ in 0..3 {
        let directory = scratch();
        let command = PROCESSES.command("daemonises", directory.path());
        let (status, names) = PROCESSES.trace(command, Mode::Foreground);
        assert!(
            status.success() && names.starts_with(&format!("{START} a b")),
            "{names}"
        );
        fs::write(directory.path().join("go"), "").unwrap();
        assert_eq!(
            announced(directory.path(), "done"),
            announced(directory.path(), "ready")
        );
    }
}

#[test]
fn a_supervised_daemon_is_followed_and_then_killed() {
    let directory = scratch();
    let (status, names) = PROCESSES.trace(
        PROCESSES.command("daemonises", directory.path()),
        SUPERVISED,
    );
    assert!(
        status.success() && names.starts_with(&format!("{START} a b")),
        "{names}"
    );
    assert!(!is_alive(announced(directory.path(), "ready")));
}

#[test]
fn a_traced_program_can_time_out() {
    let directory = scratch();
    let mode = Mode::Supervised {
        timeout: Duration::from_millis(200),
    };
    let command = PROCESSES.command("hangs", directory.path());
    let result = trace_entries(command, &PROCESSES.path, &PROCESSES.offsets, mode);
    assert!(matches!(result, Err(Error::TimedOut { .. })), "{result:?}");
}

#[test]
fn concurrent_calls_leave_each_others_children_alone() {
    thread::scope(|scope| {
        for code in 1..=4 {
            scope.spawn(move || {
                let exit = || shell(&format!("exit {code}"));
                for mode in [SUPERVISED, Mode::Foreground].repeat(3) {
                    let mut own_child = exit().spawn().unwrap();
                    let (_, names) =
                        PROCESSES.trace(PROCESSES.command("forks", scratch().path()), mode);
                    assert_eq!(names, format!("{START} b a c"));
                    assert_eq!(probe::run(exit(), mode).unwrap().code(), Some(code));
                    assert_eq!(own_child.wait().unwrap().code(), Some(code));
                }
            });
        }
    });
}

#[test]
fn bad_input_is_an_error() {
    for mode in [SUPERVISED, Mode::Foreground] {
        let trace =
            |command, image, offset| trace_entries(command, image, &[offset], mode).unwrap_err();
        let mut nowhere = shell("true");
        nowhere.current_dir("/no/such/directory");
        assert!(matches!(
            trace(nowhere, &LIBRARY.path, 0),
            Error::Spawn { .. }
        ));
        assert!(matches!(
            trace(Command::new("/no/such/program"), &LIBRARY.path, 0),
            Error::Spawn { .. }
        ));
        assert!(matches!(
            probe::run(Command::new("/"), mode),
            Err(Error::Spawn { .. })
        ));
        assert!(matches!(
            trace(shell("true"), "/".as_ref(), 0),
            Error::File { .. }
        ));
        assert!(matches!(
            trace(shell("true"), &LIBRARY.path, u64::MAX),
            Error::OffsetOutsideImage { .. }
        ));
    }
}
