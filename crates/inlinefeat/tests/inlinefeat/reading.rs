//! Good input in every dress, and bad input without an abort.

use std::fs;

use inlinefeat::{Analysis, Config, Cost, Error, Module, Refusal};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::generator;
use crate::support::Ir;

const VALID: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\ndefine i32 @g() {\n  %y = call i32 @f(i32 1)\n  ret i32 %y\n}\n";

fn costs(bytes: impl AsRef<[u8]>) -> Result<Vec<Result<Cost, Refusal>>, Error> {
    let module = Module::parse(bytes.as_ref())?;
    let mut analysis = Analysis::new(&module, &Config::default());
    Ok(module
        .call_sites()
        .map(|site| analysis.cost(&site))
        .collect())
}

fn bitcode(text: &str) -> Vec<u8> {
    fs::read(
        &Ir::new(text)
            .opt("-disable-verify -disable-auto-upgrade-debug-info")
            .path,
    )
    .unwrap()
}

#[test]
fn text_as_editors_save_it_equals_bitcode() {
    let text = generator::module(1, 10);
    let expected = costs(bitcode(&text)).unwrap();
    assert!(expected.len() >= 10);
    for variant in [
        text.replace('\n', "\r\n"),
        text.replace("  ", "\t"),
        text.trim().to_owned(),
    ] {
        assert_eq!(costs(variant).unwrap(), expected);
    }
}

#[test]
fn what_is_not_ir() {
    assert_eq!(costs(""), Err(Error::Empty));
    assert_eq!(costs("; only a comment\n"), Err(Error::Empty));
    assert_eq!(costs(b"\x7fELF\x02\x01"), Err(Error::MachineCode));
    assert!(
        matches!(costs("int main() {}"), Err(Error::Syntax(message)) if message.starts_with("line 1:1"))
    );
    assert_eq!(
        costs("target triple = \"x86_64-pc-linux-gnu\""),
        Ok(Vec::new())
    );
}

#[test]
fn unnamed_functions_go_by_their_numbers() {
    let text = "@0 = global i8 0
        define void @1() { ret void }
        define void @2() { call void @1() ret void }
        define void @main() { call void @2() ret void }";
    for bytes in [text.into(), bitcode(text)] {
        let module = Module::parse(&bytes).unwrap();
        let names = module.call_sites().map(|it| [it.caller(), it.callee()]);
        assert_eq!(Vec::from_iter(names), [["2", "1"], ["main", "2"]]);
    }
}

#[test]
fn syntax_from_a_newer_llvm() {
    let message = costs(VALID.replace("ret i32 %x", "%z = frobnicate i32 %x"))
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("line 2:")
            && message.contains("frobnicate")
            && message.contains("newer LLVM"),
        "{message}"
    );
}

#[test]
fn other_targets() {
    for header in [
        "target triple = \"aarch64-linux-gnu\"",
        "target triple = \"i686-linux-gnu\"",
        "target datalayout = \"e-p:32:32\"",
    ] {
        assert!(
            matches!(costs(format!("{header}\n{VALID}")), Err(Error::Target(_))),
            "{header}"
        );
    }
}

/// LLVM's own readers abort on this when the module declares debug information.
#[test]
fn invalid_ir_with_and_without_debug_information() {
    let invalid = "define i32 @f() {\n  %x = add i32 %y, 1\n  %y = add i32 1, 1\n  ret i32 %x\n}\n";
    let with_debug = format!(
        "{invalid}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n"
    );
    for bytes in [
        invalid.into(),
        bitcode(&with_debug),
        with_debug.into_bytes(),
    ] {
        assert!(matches!(costs(bytes), Err(Error::Invalid(report)) if report.contains("dominate")));
    }
}

#[test]
fn broken_debug_information_alone_is_dropped() {
    let broken = format!("{VALID}!llvm.dbg.cu = !{{!0}}\n!0 = !{{}}\n");
    assert_eq!(costs(broken).unwrap(), costs(VALID).unwrap());
}

#[test]
fn cut_bitcode_in_a_wrapper_is_not_taken_for_text() {
    let bytes = bitcode(&format!("target triple = \"x86_64-apple-macosx\"\n{VALID}"));
    assert!(!bytes.starts_with(b"BC") && costs(&bytes).is_ok());
    assert!(matches!(costs(&bytes[..100]), Err(Error::Bitcode(_))));
}

#[test]
fn bitcode_cut_anywhere() {
    let bytes = bitcode(VALID);
    for length in 0..bytes.len() {
        assert!(
            costs(&bytes[..length]).is_err(),
            "{length} of {}",
            bytes.len()
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mutated_text_is_refused_or_answered_soundly(seed in 0..20u64, at: Index, from: Index, kind in 0..3) {
        let text = generator::module(seed, 2);
        let mut words: Vec<_> = text.split_inclusive([' ', '\n']).collect();
        let (at, from) = (at.index(words.len()), from.index(words.len()));
        match kind {
            0 => words.truncate(at),
            1 => words[at] = words[from],
            _ => words[at] = "",
        }
        for cost in costs(words.concat()).unwrap_or_default().into_iter().flatten() {
            prop_assert_eq!(inlinefeat::check(&cost), Ok(()));
        }
    }
}
