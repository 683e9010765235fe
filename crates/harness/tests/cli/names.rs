//! The many names of one function, each through the tool that writes or reads it.

use crate::support::{LINK, Sandbox, assert_contains};

const CC: &str = "clang-22 -w -O1 -ffunction-sections -fuse-ld=lld";

/// `a.c` and `b.c` each have a static `helper`. `app` runs only that of `b.c`, which is the larger.
fn with_twins() -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, work) in [("a", "x * 3"), ("b", "x * x * v + v / x")] {
        let source = format!(
            "extern volatile int v;
             __attribute__((noinline)) static int helper(int x) {{ return v = {work}; }}
             int in_{file}(int x) {{ return helper(x) + 1; }}
             void *of_{file} = helper;"
        );
        sandbox.write(&format!("{file}.c"), &source);
    }
    sandbox.write(
        "main.c",
        "volatile int v; int in_a(int), in_b(int); extern int (*of_a)(int), (*of_b)(int);
         int main(int c, char **w) { if (c > 5) { in_a(c); of_a(c); of_b(c); } return in_b(c) & 0; }",
    );
    sandbox
}

/// The size of each function of a profile whose name has this in it.
fn sizes(sandbox: &Sandbox, profile: &str, part: &str) -> Vec<u64> {
    let profile: serde_json::Value = serde_json::from_str(&sandbox.read(profile)).unwrap();
    let functions = profile["functions"].as_array().unwrap().iter();
    let named = functions.filter(|it| it["name"].as_str().unwrap().contains(part));
    named.map(|it| it["size"].as_u64().unwrap()).collect()
}

#[test]
fn a_compilers_trace_finds_the_static_that_ran_however_the_build_renames_it() {
    let sandbox = with_twins();
    let unique = "-funique-internal-linkage-names";
    let cfi = "-fvisibility=hidden -fsanitize=cfi -fno-sanitize-ignorelist";
    for (name, flags) in [("plain", ""), ("unique", unique)] {
        sandbox.run(&format!(
            "{CC} {flags} -fprofile-generate -ftemporal-profile *.c -o counted &&
             LLVM_PROFILE_FILE={name}.profraw ./counted && llvm-profdata-22 merge --text -o {name} {name}.profraw"
        ));
    }
    for (trace, flags, is_told_apart) in [
        ("plain", "-flto=thin", true),
        ("plain", unique, true),
        ("unique", "", true),
        ("unique", &format!("-flto=thin {unique}"), true),
        ("plain", &format!("-flto=thin {cfi}"), true),
        ("plain", "-fsanitize=kcfi", true),
        // Full LTO leaves no sign of the source file, so both are taken.
        ("plain", "-flto", false),
    ] {
        sandbox.run(&format!(
            "{CC} {flags} *.c -o app && layoutlab import --from proftext --binary app -o p {trace}"
        ));
        let binary = binary::Binary::open(&sandbox.path("app")).unwrap();
        let helpers = binary
            .functions()
            .iter()
            .filter(|it| it.name.contains("helper") && !it.name.starts_with("__cfi_"));
        let (found, largest) = (
            sizes(&sandbox, "p", "helper"),
            helpers.map(|it| it.size).max(),
        );
        assert_eq!(found.iter().copied().max(), largest, "{trace} {flags}");
        assert_eq!(
            found.len(),
            if is_told_apart { 1 } else { 2 },
            "{trace} {flags}"
        );
    }
}

#[test]
fn stubs_of_cfi_do_not_fail_verify() {
    let sandbox = with_twins();
    for flags in [
        "-fsanitize=kcfi",
        "-flto -fvisibility=hidden -fsanitize=cfi -fno-sanitize-ignorelist",
    ] {
        sandbox.run(&format!(
            "{CC} {flags} *.c -o app && layoutlab order --binary app --strategy random -o order &&
             {CC} {flags} *.c -o app -Wl,--symbol-ordering-file=order && layoutlab verify --binary app order"
        ));
    }
}

#[test]
fn bolt_numbers_data_too_when_it_moves_and_when_it_counts() {
    let sandbox = with_twins();
    sandbox.write(
        "data.c",
        "static const int helper[] = {1, 5}; const void *table = helper;",
    );
    sandbox.write(
        "tls.c",
        "__thread int first = 1; static __thread int helper; void *place() { return &helper; }",
    );
    sandbox.run(&format!(
        "{CC} -Wl,--emit-relocs *.c -o app && layoutlab record --calls exact -o p -- ./app &&
         layoutlab order --binary app --format bolt --strategy first-touch -o order p &&
         llvm-bolt app -o moved --reorder-functions=user --function-order=order &&
         llvm-bolt app -o counted -instrument --instrumentation-file=$PWD/fdata && ./counted &&
         layoutlab import --from fdata --binary app -o q fdata"
    ));
    let ran = sizes(&sandbox, "p", "helper");
    assert_eq!(sizes(&sandbox, "q", "helper"), ran);
    let moved = binary::Binary::open(&sandbox.path("moved")).unwrap();
    let [first, second] = [0, 1].map(|at| moved.function(moved.named("helper")[at]).size);
    assert!(first > second, "{}", sandbox.read("order"));
    let name_in = |text: String| {
        text.split_whitespace()
            .find(|it| it.starts_with("helper/"))
            .map(str::to_owned)
    };
    let by_bolt = name_in(sandbox.read("fdata")).unwrap();
    assert_eq!(
        name_in(sandbox.read("order")),
        name_in(sandbox.run("layoutlab export --to fdata p")),
        "{by_bolt}"
    );

    sandbox.run("llvm-bolt app -o unused -data fdata -w yaml && layoutlab import --from fdata --binary app -o r yaml");
    assert_eq!(sizes(&sandbox, "r", "helper"), ran);
    assert_contains(
        &sandbox.run("layoutlab export --to callgraph r"),
        &["in_b helper 1"],
    );
}

#[test]
fn the_advice_for_a_pre_aggregated_profile_works_and_samples_alone_give_an_order() {
    let sandbox = with_twins();
    sandbox.run(&format!("{CC} -no-pie -Wl,--emit-relocs *.c -o app"));
    let at = |name: &str| sandbox.run(&format!("nm app | awk '$3 == \"{name}\" {{ printf $1 }}'"));
    let (busy, idle) = (at("in_b"), at("main"));
    for text in [
        format!("E cycles\nS {idle} 3\nS {busy} 90\n"),
        format!("B {idle} {busy} 7 0\n"),
    ] {
        sandbox.write("my samples", &text);
        let message = sandbox.refuses(
            "layoutlab import --from fdata --binary app -o p 'my samples'",
            &["pre-aggregated"],
        );
        sandbox.run(message.split('`').nth(1).unwrap());
        sandbox.run("layoutlab import --from fdata --binary app -o p profile.fdata && layoutlab order --binary app -o order p");
        assert_contains(&sandbox.read("order"), &["in_b\n", "main\n"]);
    }
    sandbox.write("loop", "1 main 3 1 main 9 0 150\n1 gone 3 1 gone 9 0 450\n");
    let (_, notes) = sandbox.expect(0, "layoutlab import --from fdata --binary app -o p loop && layoutlab order --binary app -o order p");
    assert_contains(&notes, &["75% of the file's counts"]);
    assert_eq!(sandbox.read("order"), "main\n");
}

#[test]
fn versions_plt_entries_and_constructors_lead_to_their_functions_and_back() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lib.cpp",
        r#"volatile int v; struct T { __attribute__((noinline)) T() { v++; } };
           extern "C" { int other() { T t; return 1; } int second() { return 2; }
           int hidden() { return 3; } __asm__(".symver hidden, f@@@V1"); }"#,
    );
    sandbox.write("versions", "V1 { global: *; };");
    sandbox.write("trace", "f\nputs@plt\nsecond@PLT\n_ZN1TC1Ev\n");
    let link =
        "clang++-22 -O1 -ffunction-sections -shared -fPIC lib.cpp -Wl,--version-script=versions";
    let (_, notes) = sandbox.expect(
        0,
        &format!(
            "{link} -fuse-ld=bfd -o bfd && layoutlab import --from trace --binary bfd -o p trace &&
         layoutlab order --binary bfd --strategy first-touch -o order p &&
         {link} -fuse-ld=lld -o lld -Wl,--symbol-ordering-file=order,--fatal-warnings"
        ),
    );
    assert!(!notes.contains("left out"), "{notes}");
    assert_eq!(sandbox.read("order"), "f\nsecond\n_ZN1TC2Ev\n");
    sandbox.write("both", "f\nsecond\n_ZN1TC2Ev\n_ZN1TC1Ev\nputs@plt\n");
    assert_contains(
        &sandbox.run("layoutlab verify --binary lld both"),
        &["Passed: 3 of 3", "not counting 2"],
    );
    assert!(
        !sandbox
            .expect(1, "layoutlab verify --binary bfd order")
            .0
            .contains("gone")
    );
}

#[test]
fn data_and_labels_are_judged_by_their_places() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app.c",
        "volatile long v; long first[9] = {1}, second[9] = {2};
         __attribute__((noinline)) void work(long k) { if (k == 1) v += first[k]; else v ^= second[k]; }
         int main(int c, char **w) { work(c); return 0; }",
    );
    sandbox.write("clusters", "v1\nf work\nc 0 1\n");
    sandbox.write("order", "main\nwork\nwork.cold\nsecond\n");
    let link = format!(
        "{CC} -O2 -fbasic-block-sections=list=clusters app.c -o app -Wl,--symbol-ordering-file=order"
    );
    let verify = "layoutlab verify --binary app order";
    assert_eq!(
        sandbox.run(&format!("{link} -fdata-sections && {verify}")),
        "Passed: 4 of 4 functions applied (100.0%)\n"
    );
    assert_contains(
        &sandbox.expect(1, &format!("{link} && {verify}")).0,
        &["not moved (1)", "-fdata-sections", "  second"],
    );
}

#[test]
fn code_outside_text_is_reported_with_the_remedy_that_fits() {
    let sandbox = with_twins();
    sandbox.run("sed -i 's/^ *int in_/__attribute__((hot)) &/' b.c");
    for (flags, remedy) in [
        ("-Wl,-z,keep-text-section-prefix", "keep-text"),
        ("-mcmodel=large", "-mcmodel=large"),
        ("", ""),
    ] {
        let (_, notes) = sandbox.expect(0, &format!(
            "{CC} {flags} *.c -o app && layoutlab record --calls none -o p -- ./app && layoutlab order --binary app -o order p"
        ));
        assert_eq!(
            notes.contains("Left out") && notes.contains(remedy),
            !flags.is_empty(),
            "{notes}"
        );
        assert_eq!(sandbox.read("order").contains("in_b"), flags.is_empty());
    }
}

#[test]
fn gold_lld_and_callgrind_have_rules_of_their_own() {
    let sandbox = Sandbox::with_app();
    sandbox.write(
        "gold",
        ".text.f9\n.text.f7\n.text.f5\n.text.f9\n.text.f3\n.text*\n",
    );
    sandbox.run(
        "cc -fuse-ld=gold app.o -o golden -Wl,--section-ordering-file=gold &&
         layoutlab verify --min-applied 1 --binary golden gold",
    );

    sandbox.write(
        "weightless",
        ":ir\n:temporal_prof_traces\n1\n1\n0\nf9,f3\n\nf9\n0\n1\n1\n\nf3\n0\n1\n1\n",
    );
    sandbox.run(&format!(
        "layoutlab import --from proftext --binary app -o p weightless && layoutlab order --binary app -o order p &&
         {LINK} app.o -o sorted -Wl,--irpgo-profile=weightless,--bp-startup-sort=function &&
         layoutlab verify --binary sorted order"
    ));

    sandbox.run(
        "valgrind -q --tool=callgrind --separate-callers=2 --mangle-names=no --callgrind-out-file=out ./app 100 &&
         grep -q '^frfn=([0-9]*) ' out && layoutlab import --from callgrind --binary app -o p out",
    );
    assert_contains(
        &sandbox.run("layoutlab export --to callgraph p"),
        &["main f255 1\n", "main f155 1\n", "main f55 1\n"],
    );
}

#[test]
fn losing_the_one_busy_function_is_losing_half_of_a_profile() {
    let sandbox = Sandbox::with_app();
    sandbox.write(
        "calls",
        &format!(
            "main f0 1000000\n{}",
            String::from_iter((1..99).map(|n| format!("main f{n} 1\n")))
        ),
    );
    let (_, notes) = sandbox.expect(0, &format!(
        "layoutlab import --from callgraph --binary app -o p calls && objcopy --redefine-sym f0=other app.o &&
         {LINK} app.o -o app && layoutlab order --binary app -o order p"
    ));
    assert_contains(&notes, &["; 49.", "weighted"]);
}
