use binary::Binary;
use layout::{Format, Options, Strategy};

use crate::project::{Project, can_test, ids, names};

const C: &str = r#"
#include <stdlib.h>
#define APART __attribute__((noipa))
volatile int v;
APART static int twin(void) { return v + 1; }
APART __attribute__((hot)) int hot(void) { return twin(); }
APART __attribute__((cold)) int seldom(void) { return v + 2; }
APART int checks(void) { if (v == 9) abort(); return v; }
__attribute__((noinline)) static int split(int unused, int x) { return v * x; }
__attribute__((constructor)) static void early(void) { v = 1; }
__attribute__((destructor)) static void late(void) { v = 2; }
APART int legacy(void) __asm__("_ZN4core3ptr23drop_in_place$LT$a..B$GT$17h0123456789abcdefE");
int legacy(void) { return v + 3; }
APART int v0(void) __asm__("_RNvCs1234_3app3run.llvm.99");
int v0(void) { return v + 4; }
int other(void), shapes(void);
int main(void) { return hot() + checks() + split(v, v) + other() + shapes() + legacy() + v0() < 0; }
"#;
const OTHER_C: &str = r#"
extern volatile int v;
__attribute__((noipa)) static int twin(void) { return v * 5 + v * v; }
int other(void) { return twin() + 1; }
"#;
const CPP: &str = r#"
extern "C" volatile int v;
struct Left { virtual int left(); };
struct Right { virtual int right(); };
struct Both : Left, Right { Both(); ~Both(); int right() override; };
int Left::left() { return v + 10; }
int Right::right() { return v + 11; }
int Both::right() { return v + 12; }
Both::Both() { v = 13; }
Both::~Both() { v = 14; }
template <int N> __attribute__((noinline)) int times() { return v * N; }
Both global;
extern "C" int shapes() { return times<3>() + times<7>() + global.right(); }
"#;

fn addresses_rise(binary: &Binary, names: &[&str]) -> bool {
    names
        .iter()
        .filter_map(|name| {
            if let [id] = binary.named(name) {
                Some(id)
            } else {
                None
            }
        })
        .is_sorted()
}

fn applies_shuffles_of_c_and_cpp(format: Format) {
    let project = Project::with(&[("a.c", C), ("b.c", OTHER_C), ("c.cpp", CPP)]);
    project.run("gcc -O2 -ffunction-sections -c a.c b.c c.cpp");
    for (seed, kind) in [(1, "-pie"), (2, "-no-pie"), (3, "-pie")] {
        let arguments = format!("a.o b.o c.o {kind}");
        let before = project.link(format, &arguments);
        let mut options = Options::default();
        options.seed = seed;
        let mut order = layout::order(&before, &[], Strategy::Random, &options).unwrap();
        if seed == 3 {
            order.truncate(order.len() / 2);
        }
        let written = layout::write_order(&before, &order, format);
        let unnameable = ["_start", "deregister_tm_clones"];
        assert!(
            written
                .left_out
                .iter()
                .all(|name| unnameable.contains(&name.as_str()))
        );
        let mut listed = names(&before, &order);
        listed.retain(|name| !written.left_out.iter().any(|left| left == name));

        let after = project.link_in_order(format, &arguments, &written.text);
        assert!(
            addresses_rise(&after, &listed) && !addresses_rise(&before, &listed),
            "{}",
            written.text
        );
        let verification = project.verify(&after, &written.text);
        assert_eq!(verification.misses, [], "{}", written.text);
        assert!((listed.len() - 1..=listed.len()).contains(&verification.applied));
        assert!(project.verify(&before, &written.text).share() < 0.4);
    }
}

#[test]
fn lld_applies_our_orders() {
    applies_shuffles_of_c_and_cpp(Format::Lld);
}

#[test]
fn gold_applies_our_orders() {
    applies_shuffles_of_c_and_cpp(Format::Gold);
}

#[test]
fn gnu_ld_applies_our_orders() {
    if can_test(Format::GnuLd) {
        applies_shuffles_of_c_and_cpp(Format::GnuLd);
    }
}

#[test]
fn bolt_applies_our_orders() {
    applies_shuffles_of_c_and_cpp(Format::Bolt);
}

#[test]
fn bolt_moves_the_right_one_of_two_statics() {
    let project = Project::with(&[("a.c", C), ("b.c", OTHER_C), ("c.cpp", CPP)]);
    project.run("gcc -O2 -c a.c b.c c.cpp");
    let before = project.link(Format::Bolt, "a.o b.o c.o");
    let (main, twins) = (ids(&before, "main")[0], before.named("twin"));
    let text = layout::write_order(&before, &[twins[1], main, twins[0]], Format::Bolt).text;
    assert_eq!(text, "twin/2\nmain\ntwin/1\n");
    let after = project.link_in_order(Format::Bolt, "a.o b.o c.o", &text);
    assert_eq!(
        after.masked_code(after.named("twin")[0]),
        before.masked_code(twins[1])
    );
    assert_eq!(project.verify(&after, &text).applied, 3);
}

#[test]
fn special_characters_stay_text_or_are_reported() {
    let odd = [
        "star*",
        "what?",
        "set[a]",
        "a b",
        "x)}(y",
        "semi;colon,",
        "#hash",
        "/*c",
        "a=b:c",
        "größe",
    ];
    let function = |name: &&str| {
        format!(
            ".section \".text.{name}\",\"ax\",@progbits\n.globl \"{name}\"\n.type \"{name}\",@function\n\
             \"{name}\": xor %eax,%eax\nret\n.size \"{name}\",3\n"
        )
    };
    let source: String = odd
        .iter()
        .chain(&["starry", "whats", "main"])
        .map(function)
        .collect();
    let project = Project::with(&[("a.s", &source)]);
    project.run("clang-22 -Wa,--noexecstack -c a.s");
    let patterns = ["/*c", "set[a]", "what?", "star*"];
    for (format, left_out) in [
        (Format::Lld, &["#hash"][..]),
        (Format::Bolt, &["#hash"]),
        (Format::Gold, &patterns),
        (Format::GnuLd, &patterns),
    ] {
        if !can_test(format) {
            continue;
        }
        let before = project.link(format, "a.o");
        let order: Vec<_> = odd.iter().rev().map(|name| before.named(name)[0]).collect();
        let written = layout::write_order(&before, &order, format);
        assert_eq!(written.left_out, left_out);
        let verification = project.verify(
            &project.link_in_order(format, "a.o", &written.text),
            &written.text,
        );
        assert_eq!(verification.misses, [], "{format:?}");
        assert_eq!(verification.applied, odd.len() - left_out.len());
    }
}

#[test]
fn a_comma_in_the_path_reaches_the_linker() {
    let project = Project::numbered(3);
    project.write("a,b", "f2\nf0\n");
    let binary = project.link(
        Format::Lld,
        &format!("a.o {}", Format::Lld.link_flag("a,b".as_ref())),
    );
    assert!(addresses_rise(&binary, &["f2", "f0", "f1"]));
}
