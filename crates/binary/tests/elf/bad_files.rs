use std::fs;

use binary::Binary;
use rand::{Rng, SeedableRng};

use crate::Folder;

fn program() -> (Folder, Vec<u8>) {
    let folder = Folder::with(&[(
        "a.c",
        "int f(int x) { return x; } int main() { return f(0); }",
    )]);
    folder.link("clang-22 -g -fuse-ld=lld -no-pie a.c");
    let bytes = fs::read(folder.path("out")).unwrap();
    (folder, bytes)
}

#[test]
fn each_wrong_file_gets_its_own_message() {
    let (folder, bytes) = program();
    let write = |name, bytes: &[u8]| fs::write(folder.path(name), bytes).unwrap();
    write("0", b"");
    write("1", b"#!/bin/sh\n");
    write("2", &bytes[..20]);
    write("3", &bytes[..bytes.len() / 2]);
    write("4", &[&bytes[..18], &[183, 0], &bytes[20..]].concat());
    write("5", &bytes);
    fs::File::options()
        .write(true)
        .open(folder.path("5"))
        .unwrap()
        .set_len(9 << 30)
        .unwrap();
    folder.run("strip out -o 6");
    folder.run("gcc -c a.c -o 7");
    folder.run("ar rc 8 7");
    folder.run("objcopy --only-keep-debug out 9");
    folder.run("mkfifo pipe");
    for (name, expected) in [
        ("0", "is empty"),
        ("1", "is a script, not an ELF file; use --binary"),
        ("2", "is truncated"),
        ("3", "is truncated"),
        ("4", "built for AArch64"),
        ("5", "the limit is"),
        ("6", "is stripped"),
        ("7", "relocatable object"),
        ("8", "static library"),
        ("9", "debug information without code"),
        ("a.c", "not an ELF file"),
        ("pipe", "not a regular file"),
        ("absent", "cannot read"),
    ] {
        let path = folder.path(name);
        let message = Binary::open(&path).unwrap_err().to_string();
        assert!(
            message.contains(expected) && message.contains(path.to_str().unwrap()),
            "{message}"
        );
    }
}

#[test]
fn mutated_files_are_refused_or_usable() {
    let (folder, original) = program();
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let (mut refused, mut opened) = (0, 0);
    for _ in 0..3000 {
        let mut bytes = original.clone();
        for _ in 0..rng.random_range(1..20) {
            let width = 1 << rng.random_range(0..4);
            let at = rng.random_range(0..bytes.len() / width) * width;
            let value =
                [0, u64::MAX, rng.random_range(0..64), rng.random()][rng.random_range(0..4)];
            bytes[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
        }
        if rng.random_bool(0.1) {
            bytes.truncate(rng.random_range(0..bytes.len()));
        }
        fs::write(folder.path("mutant"), &bytes).unwrap();
        let Ok(binary) = Binary::open(&folder.path("mutant")) else {
            refused += 1;
            continue;
        };
        opened += 1;
        assert_eq!(binary.without_debug_info().len(), bytes.len());
        assert!(!binary.fingerprint().is_empty() && !binary.text().is_empty());
        for id in binary.ids() {
            let function = binary.function(id);
            assert_eq!(binary.containing(function.address), Some(id));
            assert!(binary.named(&function.name).contains(&id));
            assert_eq!(binary.masked_code(id).len() as u64, function.size);
            assert!(!binary.references(id).contains(&id));
            assert!(!binary.is_breakable(id) || binary.code(id)[0] != 0xcc);
        }
        if let Some(moves) = binary.moves_to(&binary) {
            for id in binary.ids() {
                let start = binary.function(id).start();
                assert_eq!(
                    (moves.function(id), moves.address(start)),
                    (id, Some(start))
                );
            }
        }
        let flow = binary.control_flow();
        assert!(flow.stored_in_data().is_sorted());
        for id in binary.ids() {
            let cfg = flow.of(flow.owner(id));
            let is_block = |block| block < cfg.blocks.len();
            assert!(is_block(0) && cfg.edges.iter().all(|&(a, b)| is_block(a) && is_block(b)));
            assert!(cfg.edges.is_sorted_by(|a, b| a < b));
        }
    }
    assert!(
        refused > 300 && opened > 300,
        "{refused} refused, {opened} opened"
    );
}

#[test]
fn a_whole_image_may_be_stripped_but_not_cut() {
    let folder = Folder::with(&[("a.c", "int main(void) { return 0; }")]);
    folder.run("gcc -s a.c -o stripped");
    folder.run("gcc -c a.c");
    let bytes = std::fs::read(folder.path("stripped")).unwrap();
    std::fs::write(folder.path("cut"), &bytes[..bytes.len() - 1]).unwrap();
    assert!(binary::is_whole_image(&folder.path("stripped")));
    for name in ["cut", "a.o", "a.c", "missing", "."] {
        assert!(!binary::is_whole_image(&folder.path(name)), "{name}");
    }
}
