//! `busy.perf.data` is perf 6.1's `perf record -g -e cpu-clock:u -F 200 ./busy spreads`.

use std::fs;
use std::path::Path;

use probe::{Error, Event, Flaw, Samples, read_perf_data};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::scratch;

const SAMPLE: &[u8] = include_bytes!("fixtures/busy.perf.data");
const BUILD_ID: &[u8] =
    b"\x1d\xc4\xb7\xac\x1c\x1b\xd4\x40\x28\x1d\x2c\xf3\xfc\xc3\x10\xa4\x77\x64\x9f\x84";

fn read(bytes: &[u8], image: &str, build_id: Option<&[u8]>) -> Result<Samples, Flaw> {
    let directory = scratch();
    let path = directory.path().join("perf.data");
    fs::write(&path, bytes).unwrap();
    read_perf_data(&path, Path::new(image), build_id).map_err(|error| match error {
        Error::PerfData { flaw, .. } => flaw,
        other => panic!("{other}"),
    })
}

#[test]
fn the_hits_are_those_of_perf_report_whatever_the_image_is_called() {
    let samples = read(SAMPLE, "renamed", Some(BUILD_ID)).unwrap();
    assert_eq!(
        (samples.event, samples.period),
        (Event::CpuClock, 5_000_000)
    );
    // In a thread, in a forked child, and after exec.
    let hits = [0x516c..0x51b5, 0x51b5..0x51f7, 0x51f7..0x5239].map(|function| {
        let within = samples.hits.iter().filter(|hit| function.contains(&hit.0));
        within.map(|hit| hit.1).sum::<u64>()
    });
    assert_eq!(hits, [10, 9, 10]);
    let callers = |stack: &probe::Stack| stack.chain.len();
    assert_eq!(samples.stacks.last().map(callers), Some(2));
}

#[test]
fn another_build_and_another_program_are_told_apart() {
    for build_id in [Some(&[7; 20][..]), None] {
        let flaw = read(SAMPLE, "new/busy", build_id).unwrap_err();
        assert!(flaw.to_string().contains("build id 1dc4b7ac"), "{flaw}");
    }
    let flaw = read(SAMPLE, "idle", Some(&[7; 20])).unwrap_err();
    assert_eq!(flaw, Flaw::NoSamples("idle".into()));
}

#[test]
fn damaged_files_are_refused_or_read_but_never_crash() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut refused = 0;
    for _ in 0..3000 {
        let mut bytes = SAMPLE.to_vec();
        for _ in 0..random.random_range(1..4) {
            // The header and the list of events come first, and decide how the rest is read.
            let end = [512, bytes.len() - 8][random.random_range(0..2)];
            let at = random.random_range(0..end);
            match random.random_range(0..3) {
                0 => bytes[at] = random.random(),
                1 => bytes[at] ^= 1 << random.random_range(0..8),
                _ => bytes[at & !7..][..8].fill(0xff),
            }
        }
        if random.random_bool(0.2) {
            bytes.truncate(random.random_range(0..bytes.len()));
        }
        refused += usize::from(read(&bytes, "busy", Some(BUILD_ID)).is_err());
    }
    assert!((300..2700).contains(&refused), "{refused}");
    assert_eq!(
        read(b"main\n", "busy", None).unwrap_err(),
        Flaw::OtherFormat
    );
}
