use binary::{Binary, FileOffset, LinkAddress};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Folder, only};

/// Both copies have a `helper` of the same size, which only its constant tells apart.
const UNIT: &str = r#"
__attribute__((noipa)) static int helper(int x) { return x ^ CONSTANT; }
int ENTRY(int x) { return helper(x) + CONSTANT; }
"#;

const MAIN: &str = r#"
#include <stdio.h>
int first(int), second(int);
int twin_a(int x) { return x * 77 + 1; }
int twin_b(int x) { return x * 77 + 1; }
int named(int x) { return x - 1234; }
int alias(int) __attribute__((alias("named")));
int main(int n, char **words) { puts(*words); return first(n) + second(n); }
"#;

/// Unsized and empty functions, a second entry point, and code that has only a label.
const ASSEMBLY: &str = r#"
.macro start name, alignment
.section .text.\name,"ax",@progbits
.p2align \alignment
.type \name,@function
\name:
.endm
start empty_before_unsized, 4
start unsized, 0
  mov $1, %eax; ret
start empty_before_sized, 4
start outer, 0
  mov $2, %eax
.type inner,@function
inner: inc %eax
.size inner,.-inner
  ret
.size outer,.-outer
.section .text.label,"ax",@progbits
  nop
label: mov $0x5eed5eed, %eax; ret
start empty_last, 0
"#;

const SECTIONS: [&str; 14] = [
    "main",
    "first",
    "second",
    "helper",
    "twin_a",
    "twin_b",
    "alias",
    "unsized",
    "outer",
    "label",
    "empty_before_unsized",
    "empty_before_sized",
    "empty_last",
    "frame_dummy",
];
const LINK: &str = "clang-22 -fuse-ld=lld -z noexecstack main.o first.o second.o hand.o";

fn compiled() -> Folder {
    let folder = Folder::with(&[("unit.c", UNIT), ("main.c", MAIN), ("hand.s", ASSEMBLY)]);
    let compile = "gcc -O2 -fPIE -fno-ipa-icf -ffunction-sections -c";
    folder.run(&format!("{compile} main.c hand.s"));
    for (entry, constant) in [("first", 0x1111), ("second", 0x2222)] {
        folder.run(&format!(
            "{compile} unit.c -DENTRY={entry} -DCONSTANT={constant} -o {entry}.o"
        ));
    }
    folder
}

/// The address of some bytes of code, found without any symbol.
fn address_of(binary: &Binary, code: &[u8]) -> LinkAddress {
    let mut windows = binary.bytes().windows(code.len());
    let offset = windows.position(|bytes| bytes == code).unwrap();
    binary.link_address(FileOffset(offset as u64)).unwrap()
}

fn assert_all_code_is_followed(old: &Binary, new: &Binary) {
    let moves = old.moves_to(new).unwrap();
    for id in old.ids() {
        let (before, after) = (old.function(id), new.function(moves.function(id)));
        let length = match before.name.as_str() {
            _ if before.sized => before.size,
            // Code with only a label may follow any of the others, and counts towards its size.
            _ if before.names().any(|name| name == "unsized") => 6,
            name if name.starts_with("empty") => continue,
            _ => 4,
        };
        assert_eq!(
            old.masked_code(id)[..length as usize],
            new.masked_code(moves.function(id))[..length as usize],
            "{before:?}"
        );
        for offset in 0..length {
            let moved = moves.address(LinkAddress(before.address) + offset);
            assert_eq!(
                moved,
                Some(LinkAddress(after.address) + offset),
                "{before:?}"
            );
        }
    }
    let labelled = |binary| address_of(binary, &[0xed, 0x5e, 0xed, 0x5e]);
    assert_eq!(moves.address(labelled(old)), Some(labelled(new)));
    let stubs = |binary| address_of(binary, Binary::section_bytes(binary, ".plt").unwrap());
    let length = old.section_bytes(".plt").unwrap().len() as u64;
    for offset in 0..length {
        assert_eq!(
            moves.address(stubs(old) + offset),
            Some(stubs(new) + offset)
        );
    }
    assert_eq!(moves.address(stubs(old) + length), None);
    assert_eq!(moves.address(LinkAddress(0)), None);
}

#[test]
fn every_byte_of_code_is_followed_into_other_orders() {
    let folder = compiled();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (options, folds) in [("-pie", false), ("-no-pie -Wl,--icf=all", true)] {
        let input = folder.link(&format!("{LINK} {options}"));
        assert_eq!(input.named("helper").len(), 2);
        assert_eq!(only(&input, "twin_a") == only(&input, "twin_b"), folds);
        for listed in [3, 6, 9, 12, 14, 14] {
            let mut order = SECTIONS;
            order.shuffle(&mut random);
            std::fs::write(folder.path("order"), order[..listed].join("\n")).unwrap();
            let ordered = folder.link(&format!(
                "{LINK} {options} -Wl,--symbol-ordering-file=order"
            ));
            assert_ne!(input.fingerprint(), ordered.fingerprint());
            assert_all_code_is_followed(&input, &ordered);
            assert_all_code_is_followed(&ordered, &input);
        }
        // No list of names can swap the two `helper`s.
        let reversed = format!("{LINK} {options} -Wl,--shuffle-sections=.text*=-1");
        let reversed = folder.link(&reversed);
        let moves = input.moves_to(&reversed).unwrap();
        assert_eq!(
            moves.function(input.named("helper")[0]),
            reversed.named("helper")[1]
        );
        assert_all_code_is_followed(&input, &reversed);
    }
}

#[test]
fn other_builds_do_not_pair_up() {
    let folder = compiled();
    let input = folder.link(LINK);
    let folded = folder.link(&format!("{LINK} -Wl,--icf=all"));
    assert!(folded.moves_to(&input).is_none());
    let swapped = folder.link(&LINK.replace("main.o first.o", "first.o main.o"));
    assert!(input.moves_to(&swapped).is_none());
    let fewer = folder.link(&format!("{LINK} -Wl,--gc-sections"));
    assert!(input.moves_to(&fewer).is_none());
    folder.run("gcc -O0 -fPIE -ffunction-sections -c main.c");
    assert!(input.moves_to(&folder.link(LINK)).is_none());
}
