use std::fs;

use binary::Binary;

use crate::{Folder, only};

const PROGRAM: &str = r#"
#include <stdlib.h>
volatile int v;
__attribute__((noipa)) static int twin(void) { return v + 1; }
int zeta(void) __attribute__((alias("twin")));
static int chosen(void) { return 7; }
static void *resolve(void) { return chosen; }
int picked(void) __attribute__((ifunc("resolve")));
__attribute__((section("elsewhere"))) int apart(void) { return v; }
int main(void) { if (v) abort(); return twin() - 1; }
"#;
const OTHER: &str = "__attribute__((used)) static int twin(int x) { return x * 3; }";

#[test]
fn every_kind_of_link_gives_the_functions_that_nm_lists() {
    let folder = Folder::with(&[("a.c", PROGRAM), ("b.c", OTHER)]);
    folder.run("gcc -O2 -fPIC -c a.c b.c");
    for kind in ["-pie", "-no-pie", "-static", "-shared"] {
        let binary = folder.link(&format!("gcc {kind} a.o b.o"));
        let file = fs::read(binary.path()).unwrap();
        let listing = folder.run("nm -f sysv out");
        let mut checked = 0;
        for line in listing.lines() {
            let fields: Vec<_> = line.split('|').map(str::trim).collect();
            if let [name, address, "t" | "T" | "W", "FUNC", size, ..] = fields[..] {
                let address = u64::from_str_radix(address, 16).unwrap();
                let id = binary.containing(address).unwrap();
                assert!(binary.named(name).contains(&id), "{kind} {name}");
                assert_eq!(binary.function(id).address, address);
                assert!(binary.function(id).size >= u64::from_str_radix(size, 16).unwrap_or(1));
                assert!(file[binary.file_offset(id) as usize..].starts_with(binary.code(id)));
                assert!(
                    binary.is_breakable(id) || kind == "-static",
                    "{kind} {name}"
                );
                checked += 1;
            }
        }
        assert!(checked > 10, "{listing}");
        assert!(
            binary
                .functions()
                .is_sorted_by(|a, b| a.address < b.address)
        );

        let zeta = binary.function(only(&binary, "zeta"));
        assert_eq!(zeta.names().collect::<Vec<_>>(), ["zeta", "twin"]);
        assert_eq!(binary.named("twin").len(), 2);
        assert_eq!(only(&binary, "picked"), only(&binary, "resolve"));
        assert_ne!(only(&binary, "main.cold"), only(&binary, "main"));
        assert!(!binary.function(only(&binary, "frame_dummy")).sized);

        let (main, apart) = (only(&binary, "main"), only(&binary, "apart"));
        assert!(binary.in_text(main) && !binary.in_text(apart));
        let within_text = (binary.file_offset(main) - binary.text_offset()) as usize;
        assert!(binary.text()[within_text..].starts_with(binary.code(main)));
        assert_eq!(binary.containing(0), None);
        assert_eq!(binary.containing(u64::MAX), None);
    }
}

#[test]
fn folded_functions_are_one() {
    let source = "int b(int x) { return x * 5; } int a(int x) { return x * 5; } int main() {}";
    let folder = Folder::with(&[("a.c", source)]);
    let binary = folder.link("clang-22 -O1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all a.c");
    assert_eq!(
        binary
            .function(only(&binary, "b"))
            .names()
            .collect::<Vec<_>>(),
        ["a", "b"]
    );
}

#[test]
fn hiding_debug_information_leaves_the_same_program() {
    let folder = Folder::with(&[("a.c", PROGRAM)]);
    let binary = folder.link("gcc -g a.c");
    assert!(folder.run("readelf -SW out").contains(".debug_"));
    fs::write(folder.path("out"), binary.without_debug_info()).unwrap();
    let hidden = Binary::open(&folder.path("out")).unwrap();
    assert_eq!(hidden.fingerprint(), binary.fingerprint());
    assert!(!folder.run("readelf -SW out").contains(".debug_"));
    folder.run("env ./out");
    folder.run("valgrind -q --tool=none ./out");
}
