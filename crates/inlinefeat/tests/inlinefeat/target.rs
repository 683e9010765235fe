//! The experiments behind `src/x86`: one instruction a callee, over types and processors.

use std::fmt::Write;

use crate::support::Ir;

const PROCESSORS: [&str; 6] = [
    r#""target-cpu"="x86-64""#,
    r#""target-cpu"="x86-64-v2""#,
    r#""target-cpu"="sandybridge""#,
    r#""target-features"="+avx2""#,
    r#""target-cpu"="skylake-avx512""#,
    r#""target-cpu"="skylake-avx512" "min-legal-vector-width"="0""#,
];
const INTS: [&str; 6] = ["i1", "i8", "i16", "i32", "i64", "i128"];
const FLOATS: [&str; 5] = ["half", "float", "double", "x86_fp80", "fp128"];

/// Each case is a type and instructions, which may use a parameter `%x` of that type, a loaded
/// `%loaded`, an unknown `i64 %i` and `ptr %p`. Each callee is named after its case.
fn assert_cases_equal_llvm(cases: &[(String, String)], attributes: &[&str], more: &str) {
    let mut text = format!("target triple = \"x86_64-unknown-linux-gnu\"\n{more}\n");
    for (variant, attributes) in attributes.iter().enumerate() {
        for (number, (ty, body)) in cases.iter().enumerate() {
            let name = format!("{variant}.{number} {}", body.replace('\n', "; "));
            let parameters = format!("{ty} %x, i64 %i, ptr %p");
            writeln!(text, "define void @\"{name}\"({parameters}) {attributes} {{\n%loaded = load {ty}, ptr %p\n{body}\nret void\n}}").unwrap();
            writeln!(text, "define void @c{variant}.{number}({parameters}) {{\ncall void @\"{name}\"({parameters})\nret void\n}}").unwrap();
        }
    }
    assert_eq!(
        Ir::new(text).assert_equal_to_llvm(),
        cases.len() * attributes.len()
    );
}

#[test]
fn casts() {
    let mut casts = Vec::new();
    for (rank, narrow) in INTS.into_iter().enumerate() {
        for &wide in &INTS[rank + 1..] {
            casts.extend([("zext", narrow, wide), ("sext", narrow, wide)]);
            // Wide lanes and booleans are split and promoted in ways that are not modelled.
            casts.extend((wide != "i128" && narrow != "i1").then_some(("trunc", wide, narrow)));
        }
        casts.extend([
            ("ptrtoint", "ptr", narrow),
            ("inttoptr", narrow, "ptr"),
            ("fptosi", "double", narrow),
        ]);
    }
    casts.extend(FLOATS.map(|float| ("sitofp", "i32", float)));
    casts.extend([
        ("fpext", "float", "double"),
        ("fptrunc", "double", "float"),
        ("addrspacecast", "ptr", "ptr addrspace(1)"),
    ]);
    let mut cases = Vec::new();
    for (cast, from, to) in casts {
        for lanes in [0, 2, 4, 8, 16] {
            let [from, to] = [from, to].map(|ty| {
                if lanes == 0 {
                    ty.to_owned()
                } else {
                    format!("<{lanes} x {ty}>")
                }
            });
            cases.extend(
                ["%x", "%loaded"]
                    .map(|value| (from.clone(), format!("{cast} {from} {value} to {to}"))),
            );
        }
    }
    assert_cases_equal_llvm(&cases, &PROCESSORS, "");
}

#[test]
fn lanes_and_shuffles() {
    let mut cases = Vec::new();
    for element in ["i8", "i16", "i32", "i64", "ptr", "float", "double"] {
        for lanes in [2, 4, 8, 16] {
            let ty = format!("<{lanes} x {element}>");
            for lane in ["0".into(), "1".into(), (lanes / 2).to_string(), "%i".into()] {
                cases.push((ty.clone(), format!("extractelement {ty} %x, i64 {lane}")));
                for (into, value) in [
                    ("poison", "%x"),
                    ("poison", "%loaded"),
                    ("zeroinitializer", "%loaded"),
                ] {
                    cases.push((
                        element.into(),
                        format!("insertelement {ty} {into}, {element} {value}, i64 {lane}"),
                    ));
                }
            }
            let half = lanes / 2;
            let masks: [Vec<i32>; 10] = [
                (0..lanes).collect(),
                (0..lanes).rev().collect(),
                (0..half).collect(),
                (half..lanes).collect(),
                (0..2 * lanes).collect(),
                (half..lanes).chain(0..half).collect(),
                (0..half).chain(lanes + half..2 * lanes).collect(),
                (0..lanes).chain((0..lanes).map(|_| -1)).collect(),
                (half..lanes).chain((0..half).map(|_| -1)).collect(),
                (0..lanes).map(|_| 0).collect(),
            ];
            for mask in masks {
                let choices = mask.iter().map(|&lane| {
                    if lane < 0 {
                        "i32 poison".into()
                    } else {
                        format!("i32 {lane}")
                    }
                });
                let mask = format!(
                    "<{} x i32> <{}>",
                    mask.len(),
                    Vec::from_iter(choices).join(", ")
                );
                cases.extend(["%x", "%loaded"].map(|value| {
                    (
                        ty.clone(),
                        format!("shufflevector {ty} {value}, {ty} %x, {mask}"),
                    )
                }));
            }
        }
    }
    assert_cases_equal_llvm(&cases, &PROCESSORS, "");
}

#[test]
fn addressing_modes() {
    let globals = "@near = dso_local global i8 0\n@own = internal global i8 0\n@far = external global i8\n\
                   @hidden = external hidden global i8\ndeclare dso_local void @function()\n";
    let mut cases = Vec::new();
    for base in [
        "%p",
        "null",
        "@near",
        "@own",
        "@far",
        "@hidden",
        "@function",
        "getelementptr (i8, ptr @near, i64 1)",
    ] {
        for stride in [0, 1, 2, 3, 4, 6, 8, 9, 16] {
            for offset in ["0", "1", "-1", "16777215", "16777216", "2147483648", "%i"] {
                cases.push((
                    "i8".into(),
                    format!("getelementptr [{stride} x i8], ptr {base}, i64 %i, i64 {offset}"),
                ));
            }
        }
    }
    for flags in [
        "",
        "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"PIC Level\", i32 2}",
    ] {
        assert_cases_equal_llvm(&cases, &[""], &format!("{globals}{flags}"));
    }
}

#[test]
fn switches() {
    let mut cases = Vec::new();
    for count in 0..9 {
        for (step, targets) in [1, 2, 3, 9, 11, 30]
            .into_iter()
            .flat_map(|step| [1, 2, 3, 4].map(|targets| (step, targets)))
        {
            let arms = String::from_iter(
                (0..count)
                    .map(|case| format!("i64 {}, label %t{} ", (case - 2) * step, case % targets)),
            );
            let blocks = "t0:\nret void\nt1:\nret void\nt2:\nret void\nnever:\nunreachable\nt3:";
            cases.extend(["never", "t3"].map(|default| {
                (
                    "i8".into(),
                    format!("switch i64 %i, label %{default} [ {arms}]\n{blocks}"),
                )
            }));
        }
    }
    let attributes = [
        "",
        "optsize",
        r#""no-jump-tables"="true""#,
        r#""target-features"="+retpoline-indirect-branches""#,
    ];
    assert_cases_equal_llvm(&cases, &attributes, "");
}

#[test]
fn expensive_floating_point() {
    let types = FLOATS.into_iter().chain(["bfloat", "<2 x fp128>"]);
    let cases = types.flat_map(|ty| {
        [format!("fmul {ty} %x, %x"), format!("fneg {ty} %x")].map(|body| (ty.to_owned(), body))
    });
    assert_cases_equal_llvm(
        &Vec::from_iter(cases),
        &["", r#""use-soft-float"="true""#],
        "",
    );
}
