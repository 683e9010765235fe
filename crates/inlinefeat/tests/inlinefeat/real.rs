//! What compilers write. `layoutlab table inline-features` does the same on large programs.

use crate::support::{BEFORE_OPTIMISATION, Ir};

/// As the front end wrote it, with its variables in registers, and optimised.
fn assert_equal_at_each_stage(before: &Ir, fewest_calls: usize) {
    assert!(before.assert_equal_to_llvm() >= fewest_calls);
    assert!(before.opt("-passes=sroa").assert_equal_to_llvm() >= fewest_calls);
    assert!(before.opt("-O2").assert_equal_to_llvm() >= fewest_calls / 20);
}

#[test]
fn template_heavy_cpp() {
    assert_equal_at_each_stage(&Ir::templates(BEFORE_OPTIMISATION), 4000);
}

#[test]
fn rust() {
    assert_equal_at_each_stage(&Ir::rust("-O -Cno-prepopulate-passes"), 300);
    assert!(Ir::rust("-g").assert_equal_to_llvm() >= 300);
}

#[test]
fn c_under_many_flags() {
    let mut calls = 0;
    for flags in [
        "-O0 -g",
        "-Os -fno-inline",
        "-Oz -fno-pic -fno-inline",
        "-O3 -march=haswell -ffast-math -fno-inline",
    ] {
        for name in ["inflate", "kernels", "machine", "table"] {
            calls += Ir::clang(
                &format!("datasets/clang-bootstrap/workloads/{name}.c"),
                flags,
            )
            .assert_equal_to_llvm();
        }
    }
    assert!(calls >= 50, "{calls}");
}
