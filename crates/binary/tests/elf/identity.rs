use binary::{Binary, stable_name};

use crate::{Folder, only};

const PROGRAM: &str = r#"
#include <stdio.h>
#define APART __attribute__((noipa))
int table[64], total;
APART int leaf(int x) { return table[x] + total; }
APART int constant(int x) { return (x ^ 0x200400) + 0x12345678; }
APART int apply(int (*f)(int)) { return f(1) + 1; }
APART int looping(int n) { while (n-- > 0) total += leaf(n); return total; }
APART int caller(void) { puts("text"); total = 77; looping(3); return apply(constant); }
int main(void) { return caller(); }
"#;

fn referenced<'a>(binary: &'a Binary, name: &str) -> Vec<&'a str> {
    let ids = binary.references(only(binary, name));
    ids.into_iter()
        .map(|id| binary.function(id).name.as_str())
        .collect()
}

#[test]
fn masked_code_and_references_outlive_a_reorder() {
    let order = "main\ncaller\nlooping\napply\nconstant\nleaf\ntotal\n";
    let folder = Folder::with(&[
        ("a.c", PROGRAM),
        ("order", order),
        ("more.c", "const char pad[999] = {1};"),
    ]);
    let through_got = ("-fPIC -fno-plt", "-shared");
    for (compile, link) in [
        ("-fPIE", "-pie"),
        ("-fno-pie", "-no-pie"),
        ("-fno-pie -mcmodel=large", "-no-pie"),
        through_got,
    ] {
        folder.run(&format!(
            "gcc -O2 -ffunction-sections -fdata-sections {compile} -c a.c more.c"
        ));
        let link = format!("clang-22 -fuse-ld=lld -Wl,-Bsymbolic,--no-relax {link}");
        let before = folder.link(&format!("{link} a.o"));
        let after = folder.link(&format!(
            "{link} more.o a.o -Wl,--symbol-ordering-file=order"
        ));
        assert_ne!(before.fingerprint(), after.fingerprint());
        assert_ne!(
            before.code(only(&before, "caller")),
            after.code(only(&after, "caller"))
        );
        for name in ["leaf", "constant", "apply", "looping", "caller", "main"] {
            let masked = before.masked_code(only(&before, name));
            assert_eq!(masked.len(), before.code(only(&before, name)).len());
            assert_eq!(
                masked,
                after.masked_code(only(&after, name)),
                "{compile} {name}"
            );
        }
        let constant = only(&after, "constant");
        assert_eq!(after.masked_code(constant), after.code(constant));
        assert_eq!(
            referenced(&after, "caller"),
            ["looping", "constant", "apply"],
            "{compile}"
        );
        let place = |name| after.input_place(only(&after, name)).unwrap();
        assert_eq!(place("looping").after(place("caller")), Some(-1));
    }
}

#[test]
fn long_branches_within_a_function_stay() {
    let source = ".globl main\n.type main,@function\nmain: jz 1f\n.fill 300,1,0x90\n1: ret\n.size main,.-main\n";
    let binary = Folder::with(&[("a.s", source)]).link("gcc -z noexecstack a.s");
    assert_eq!(
        binary.masked_code(only(&binary, "main"))[..6],
        [0x0f, 0x84, 44, 1, 0, 0]
    );
}

#[test]
fn stable_names_drop_hashes_and_clone_suffixes() {
    for (name, stable) in [
        ("f.llvm.1234567890", "f"),
        ("f.llvm.9D1C9369", "f"),
        ("_ZL1fv.__uniq.2098391.llvm.77", "_ZL1fv"),
        ("f.constprop.0.isra.1.part.2", "f"),
        ("f.lto_priv.0", "f"),
        ("f.localalias", "f"),
        ("f.17", "f"),
        ("f.cold", "f.cold"),
        ("f.cold.2", "f.cold"),
        ("f.isra.0.cold", "f.cold"),
        ("_ZN3app3run17h0123456789abcdefE", "app::run"),
        ("_ZN3app3run17hfedcba9876543210E.cold.1", "app::run.cold"),
        ("_RNvCs1234_3app3run", "app::run"),
        ("_RNvCsabcd_3app3run.llvm.5", "app::run"),
    ] {
        assert_eq!(stable_name(name), stable);
    }
    for name in [
        "",
        ".",
        ".1",
        "cold",
        "part",
        "f.",
        "_ZN3app3runE",
        "_Run",
        "_GLOBAL__sub_I_a.cc",
        "größe",
    ] {
        assert_eq!(stable_name(name), name);
    }
}
