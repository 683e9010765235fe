//! Evicting one file from the page cache.

use std::fs;
use std::path::Path;

use nix::sys::resource::{UsageWho, getrusage};
use probe::{Error, Obstacle, evict};

use crate::support::*;

/// Another process makes the copy: a descriptor of ours, open for writing, could be forked by a
/// concurrent test and keep the file from being run.
fn copy_of_program(directory: &Path) -> std::path::PathBuf {
    let copy = directory.join("copy");
    assert!(
        shell(r#"cat "$0" > "$1" && chmod +x "$1""#)
            .arg(&PROCESSES.path)
            .arg(&copy)
            .status()
            .unwrap()
            .success()
    );
    copy
}

/// Blocks of 512 bytes that this thread has had the disk read.
fn blocks_read() -> i64 {
    getrusage(UsageWho::RUSAGE_THREAD).unwrap().block_reads()
}

#[test]
fn a_program_just_written_and_run_comes_from_the_disk_after_eviction() {
    let directory = scratch();
    let copy = copy_of_program(directory.path());
    let mut command = std::process::Command::new(&copy);
    command.arg("slides");
    assert!(probe::measure(command, TIMEOUT).unwrap().status.success());
    evict(&copy).unwrap();
    let before = blocks_read();
    fs::read(&copy).unwrap();
    assert!(blocks_read() > before);
}

#[test]
fn a_running_program_is_not_evicted() {
    let directory = scratch();
    let copy = copy_of_program(directory.path());
    let mut running = std::process::Command::new(&copy)
        .arg("hangs")
        .current_dir(&directory)
        .spawn()
        .unwrap();
    announced(directory.path(), "ready");
    let result = evict(&copy);
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(
        matches!(
            result,
            Err(Error::NotEvicted {
                reason: Obstacle::InUse { .. },
                ..
            })
        ),
        "{result:?}"
    );
}

#[test]
fn tmpfs_is_refused_with_the_remedy() {
    let file = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
    fs::write(&file, "code").unwrap();
    let message = evict(file.path()).unwrap_err().to_string();
    assert!(
        message.contains("tmpfs") && message.contains("put it on a disk"),
        "{message}"
    );
    assert_eq!(probe::read_ahead_bytes(file.path()), None);
}

/// The shell is root's, and this test keeps it mapped, so nobody can evict it.
#[test]
fn someone_elses_file_is_told_from_one_in_use() {
    let mut running = shell("echo; read line")
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    std::io::Read::read_exact(running.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let result = evict(&fs::read_link(format!("/proc/{}/exe", running.id())).unwrap());
    running.wait().unwrap();
    let Err(Error::NotEvicted { reason, .. }) = result else {
        panic!("{result:?}")
    };
    assert_eq!(
        reason == Obstacle::NotOurs,
        !nix::unistd::geteuid().is_root(),
        "{reason}"
    );
}

#[test]
fn an_empty_file_is_cold_and_a_missing_one_is_an_error() {
    let directory = scratch();
    let path = directory.path().join("empty");
    assert!(matches!(evict(&path), Err(Error::File { .. })));
    fs::write(&path, "").unwrap();
    evict(&path).unwrap();
}
