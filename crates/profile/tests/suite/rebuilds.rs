//! A profile of one build, resolved against another. Callgrind says what really ran in each.

use std::collections::HashSet;
use std::fmt::Write;

use binary::{Binary, FuncId, stable_name};
use profile::{Profile, Run};

use crate::support::{CALLS, ENTRIES, Lab, calls, counts, entries, id, label, traced};

/// The share of executed bytes that are ordered, and of ordered bytes that execute.
fn shares(binary: &Binary, ordered: &[FuncId], executed: &[FuncId]) -> (f64, f64) {
    let bytes = |ids: &[FuncId]| {
        ids.iter()
            .map(|&id| binary.function(id).size as f64)
            .sum::<f64>()
    };
    let both: Vec<_> = ordered
        .iter()
        .copied()
        .filter(|id| executed.contains(id))
        .collect();
    (
        bytes(&both) / bytes(executed),
        bytes(&both) / bytes(ordered),
    )
}

/// Also checks that the test is a hard one: neither exact nor stable names would pass it.
fn assert_survives(lab: &Lab, old: &Binary, new: &Binary, what: &str) {
    let (recorded, executed) = (lab.record(old), lab.record(new).trace);
    let stored = Profile::read(&lab.write(
        "profile",
        Profile::new(old, std::slice::from_ref(&recorded)).to_bytes(),
    ));
    let resolved = stored.unwrap().resolve(new);
    let passes = |ordered: &[FuncId]| {
        let (ordered_share, executed_share) = shares(new, ordered, &executed);
        println!(
            "{what}: {ordered_share:.4} of executed bytes ordered, {executed_share:.4} of ordered bytes executed"
        );
        ordered_share >= 0.98 && executed_share >= 0.9
    };
    assert!(passes(&resolved.runs[0].trace), "{what}");
    for name_of in [|name| std::borrow::Cow::Borrowed(name), stable_name] {
        let names: HashSet<_> = recorded
            .trace
            .iter()
            .map(|&id| name_of(&old.function(id).name))
            .collect();
        let by_name: Vec<_> = new
            .ids()
            .filter(|&id| names.contains(&name_of(&new.function(id).name)))
            .collect();
        assert!(
            !passes(&by_name) || what.contains("v0"),
            "{what} is too easy"
        );
    }
}

fn assert_survives_new_metadata(options: &str) {
    let lab = Lab::new();
    let build = |name| {
        lab.build(
            name,
            &format!(
                "rustc --edition 2024 -Cstrip=debuginfo {options} -Cmetadata={name} generics.rs"
            ),
        )
    };
    assert_survives(&lab, &build("old"), &build("new"), options);
}

#[test]
fn optimised_rust_with_legacy_names() {
    assert_survives_new_metadata("-Copt-level=2");
}

#[test]
fn unoptimised_rust_with_legacy_names_and_fixed_addresses() {
    assert_survives_new_metadata("-Crelocation-model=static");
}

#[test]
fn rust_with_v0_names() {
    assert_survives_new_metadata("-Copt-level=1 -Csymbol-mangling-version=v0");
}

/// Builds eight units, from source files whose names start with `stem`.
fn build_units(lab: &Lab, name: &str, stem: &str, order: [u32; 8], compiler: &str) -> Binary {
    let mut command = format!("{compiler} -ffunction-sections units_main.c");
    for unit in order {
        lab.write(
            &format!("{stem}{unit}.c"),
            format!("#define UNIT {unit}\n#include \"unit.c\"\n"),
        );
        write!(command, " {stem}{unit}.c").unwrap();
    }
    lab.build(name, &command)
}

const IN_ORDER: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
const SHUFFLED: [u32; 8] = [5, 2, 7, 0, 3, 6, 1, 4];

#[test]
fn suffixes_of_clang_and_gcc() {
    for (compiler, suffix) in [
        ("clang-22 -O2 -funique-internal-linkage-names", ".__uniq."),
        ("clang-22 -O2 -flto=thin -fuse-ld=lld", ".llvm."),
        ("gcc -O2 -fipa-cp-clone", ".constprop."),
        ("gcc -O2 -flto -flto-partition=max -no-pie", ".lto_priv."),
    ] {
        let lab = Lab::new();
        let old = build_units(&lab, "old", "old", IN_ORDER, compiler);
        let new = build_units(&lab, "new", "new", SHUFFLED, compiler);
        assert!(
            new.functions()
                .iter()
                .any(|function| function.name.contains(suffix)),
            "no {suffix}"
        );
        assert_survives(&lab, &old, &new, compiler);
    }
}

#[test]
fn the_same_build_and_a_relink_resolve_exactly() {
    let lab = Lab::new();
    let old = build_units(
        &lab,
        "old",
        "part",
        IN_ORDER,
        "clang-22 -O2 -fuse-ld=lld -DAT_START",
    );
    let run = lab.record(&old).with_weight(2.5);
    let profile = Profile::new(&old, std::slice::from_ref(&run));
    let same = profile.resolve(&old);
    assert_eq!(same.runs, [run]);

    let new = build_units(
        &lab,
        "new",
        "part",
        IN_ORDER,
        "clang-22 -O2 -fuse-ld=lld -DAT_START -Wl,--shuffle-sections=.text*=7",
    );
    let (resolved, truth) = (profile.resolve(&new), lab.record(&new));
    assert_eq!(resolved.matched_bytes, resolved.total_bytes);
    let set = |run: &Run| run.trace.iter().copied().collect::<HashSet<_>>();
    assert_eq!(set(&resolved.runs[0]), set(&truth));
    assert_eq!(calls(&new, &resolved.runs[0]), calls(&new, &truth));
}

#[test]
fn look_alikes_that_nothing_tells_apart_are_all_ordered() {
    let lab = Lab::new();
    let old = build_units(&lab, "old", "old", IN_ORDER, "gcc -O2 -DAT_START");
    let new = build_units(&lab, "new", "new", SHUFFLED, "gcc -O2 -DAT_START");
    let resolved = Profile::new(&old, &[lab.record(&old)]).resolve(&new);
    let mut expected: HashSet<_> = lab.record(&new).trace.into_iter().collect();
    expected.extend(new.named("at_start"));
    assert_eq!(HashSet::from_iter(resolved.runs[0].trace.clone()), expected);
}

#[test]
fn changed_code_keeps_its_calls_but_not_their_offsets() {
    let (lab, old) = Lab::with_calls();
    let new = lab.build("new", "gcc -O0 -Dcompare=renamed calls.c other.c");
    let resolved = Profile::new(&old, &[lab.record(&old)]).resolve(&new);
    let run = &resolved.runs[0];
    assert_eq!(entries(&new, run), ENTRIES[..7]);
    assert_eq!(calls(&new, run), CALLS);
    assert_eq!(
        resolved.total_bytes - resolved.matched_bytes,
        old.function(id(&old, "compare")).size
    );
    let mut from_main = counts(run)
        .calls
        .iter()
        .filter(|call| call.caller == id(&new, "main"));
    assert!(from_main.all(|call| call.offset.is_none()));
}

#[test]
fn folded_functions_are_one_unit_in_either_build() {
    let lab = Lab::new();
    lab.write(
        "twins.c",
        "int one(int x) { return x * 77; } int two(int x) { return x * 77; } int main() {}",
    );
    let apart = lab.build(
        "apart",
        "clang-22 -O2 -ffunction-sections -fuse-ld=lld twins.c",
    );
    let folded = lab.build(
        "folded",
        "clang-22 -O2 -ffunction-sections -fuse-ld=lld twins.c -Wl,--icf=all",
    );
    let resolved =
        Profile::new(&apart, &[traced(&apart, &["two", "main", "one"])]).resolve(&folded);
    assert_eq!(
        resolved.runs[0].trace,
        [folded.named("two")[0], id(&folded, "main")]
    );
    let back = Profile::new(&folded, &resolved.runs).resolve(&apart);
    assert_eq!(entries(&apart, &back.runs[0]), ["one", "two", "main"]);
}

/// Twenty thousand identical functions of one family, each calling the next.
#[test]
fn a_huge_family_is_told_apart_by_its_callers() {
    const LENGTH: usize = 20_000;
    let lab = Lab::new();
    let build = |name: &str, stride: usize| {
        let symbol = |link: usize| format!("step.llvm.{}", link * stride);
        let mut text = format!(
            ".globl main\n.type main,@function\nmain: call {}\nret\n.size main,6\n",
            symbol(0)
        );
        for link in (0..LENGTH).map(|place| place * stride % LENGTH) {
            let (this, next) = (
                symbol(link),
                if link + 1 < LENGTH {
                    symbol(link + 1)
                } else {
                    "main".into()
                },
            );
            writeln!(
                text,
                ".type {this},@function\n{this}: call {next}\nret\n.size {this},6"
            )
            .unwrap();
        }
        lab.write("chain.s", text);
        let binary = lab.build(name, "gcc chain.s -Wl,-z,noexecstack");
        let first_half = (0..LENGTH / 2).map(|link| binary.named(&symbol(link))[0]);
        let trace: Vec<_> = binary
            .named("main")
            .iter()
            .copied()
            .chain(first_half)
            .collect();
        (binary, trace)
    };
    let ((old, trace), (new, expected)) = (build("old", 20_011), build("new", 20_021));
    let resolved = Profile::new(&old, &[Run::traced(trace)]).resolve(&new);
    let wrong = resolved.runs[0]
        .trace
        .iter()
        .zip(&expected)
        .find(|(found, expected)| found != expected);
    assert_eq!(wrong.map(|(&found, _)| label(&new, found)), None);
    assert_eq!(resolved.runs[0].trace.len(), expected.len());
}
