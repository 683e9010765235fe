//! The instructions that a random function is made of.

use super::*;

impl Generator {
    /// An instruction's type and its template.
    pub(super) fn operation(&mut self) -> (&'static str, String) {
        let (int, float, any) = (self.pick(&INTS), self.pick(&FLOATS), self.any_type());
        match self.rng.random_range(0..24) {
            0..=4 => {
                let operator = self.pick(&[
                    "add", "add nsw", "sub", "sub", "mul", "mul nuw", "udiv", "sdiv", "urem",
                    "srem", "shl", "shl nuw", "lshr", "ashr", "and", "and", "or", "or", "xor",
                ]);
                let ty = self.pick(&[int, int, int, int, VECTOR]);
                (ty, format!("{operator} {ty} ${ty}$, ${ty}$"))
            }
            5 => {
                let operator = self.pick(&["fadd", "fsub", "fmul", "fdiv"]);
                let (flags, ty) = (
                    self.pick(&["", "", "fast", "nnan", "nsz"]),
                    self.pick(&[float, float, "<2 x double>"]),
                );
                (ty, format!("{operator} {flags} {ty} ${ty}$, ${ty}$"))
            }
            6..=8 => {
                let predicate = self.pick(&["eq", "eq", "ne", "ult", "uge", "slt", "sgt"]);
                let (ty, null) = self.pick(&[
                    (int, None),
                    (int, None),
                    ("ptr", None),
                    ("ptr", Some("null")),
                ]);
                (
                    "i1",
                    format!(
                        "icmp {predicate} {ty} ${ty}$, {}",
                        null.map_or(format!("${ty}$"), str::to_owned)
                    ),
                )
            }
            9 | 10 => {
                let (cast, from, to) = self.pick(&[
                    ("zext", "i1", "i32"),
                    ("zext", "i8", "i32"),
                    ("zext", "i32", "i64"),
                    ("zext", "i64", "i128"),
                    ("sext", "i1", "i8"),
                    ("sext", "i32", "i64"),
                    ("trunc", "i64", "i32"),
                    ("trunc", "i8", "i1"),
                    ("ptrtoint", "ptr", "i64"),
                    ("ptrtoint", "ptr", "i64"),
                    ("ptrtoint", "ptr", "i32"),
                    ("inttoptr", "i64", "ptr"),
                    ("bitcast", "double", "i64"),
                    ("bitcast", VECTOR, "i128"),
                    ("sitofp", "i32", float),
                    ("uitofp", "i8", float),
                    ("fptosi", float, int),
                    ("fpext", "float", "double"),
                ]);
                (to, format!("{cast} {from} ${from}$ to {to}"))
            }
            11 | 12 => {
                let flags = self.pick(&["", "inbounds", "inbounds"]);
                let (ty, indices) = self.pick(&[
                    ("i8", "i64 $i64$"),
                    ("i32", "i32 $i32$"),
                    ("i32", "i64 2"),
                    ("[3 x i8]", "i64 $i64$"),
                    ("{ i8, [4 x i64] }", "i64 0, i32 1, i64 $i64$"),
                    ("[4 x i16]", "i64 $i64$, i64 $i64$"),
                ]);
                (
                    "ptr",
                    format!("getelementptr {flags} {ty}, ptr $ptr$, {indices}"),
                )
            }
            13..=15 => (
                any,
                format!(
                    "load {} {any}, ptr $ptr$",
                    self.pick(&["", "", "", "", "volatile"])
                ),
            ),
            16 => ("void", format!("store {any} ${any}$, ptr $ptr$")),
            17 | 18 => (any, format!("select i1 $i1$, {any} ${any}$, {any} ${any}$")),
            19 => {
                let name = self.pick(&["umin", "smax", "uadd.sat", "ssub.sat"]);
                (
                    int,
                    format!("call {int} @llvm.{name}.{int}({int} ${int}$, {int} ${int}$)"),
                )
            }
            _ => {
                let (ty, template) = self.pick(&RARER);
                (ty, template.to_owned())
            }
        }
    }
}

const RARER: [(&str, &str); 26] = [
    ("void", "call void @writes(ptr $ptr$, i32 $i32$)"),
    ("i32", "call i32 @reads(ptr $ptr$)"),
    ("i32", "call i32 $ptr$(ptr $ptr$, i32 $i32$)"),
    ("i32", "call i32 $ptr$(ptr $ptr$, i32 $i32$)"),
    ("double", "call double @sqrt(double $double$)"),
    (
        "double",
        "call double @llvm.fmuladd.f64(double $double$, double $double$, double $double$)",
    ),
    ("double", "fneg double $double$"),
    ("i1", "fcmp olt double $double$, $double$"),
    ("void", "call void @llvm.assume(i1 $i1$)"),
    (
        "void",
        "call void @llvm.memcpy.p0.p0.i64(ptr $ptr$, ptr $ptr$, i64 $i64$, i1 false)",
    ),
    ("void", "call void asm sideeffect \"\", \"r\"(ptr $ptr$)"),
    ("i1", "call i1 @llvm.is.constant.i32(i32 $i32$)"),
    ("i1", "call i1 @llvm.expect.i1(i1 $i1$, i1 true)"),
    ("i32", "call i32 @llvm.ctlz.i32(i32 $i32$, i1 true)"),
    (
        "i32",
        "call i32 @llvm.fshr.i32(i32 $i32$, i32 $i32$, i32 $i32$)",
    ),
    (
        "ptr",
        "call ptr @llvm.load.relative.i32(ptr $ptr$, i32 $i32$)",
    ),
    (
        "i64",
        "call i64 @llvm.objectsize.i64.p0(ptr $ptr$, i1 false, i1 true, i1 false)",
    ),
    (
        "ptr",
        "call ptr @llvm.launder.invariant.group.p0(ptr $ptr$)",
    ),
    (
        PAIR,
        "call { i64, i1 } @llvm.umul.with.overflow.i64(i64 $i64$, i64 $i64$)",
    ),
    (PAIR, "insertvalue { i64, i1 } ${ i64, i1 }$, i64 $i64$, 0"),
    ("i1", "extractvalue { i64, i1 } ${ i64, i1 }$, 1"),
    ("i32", "freeze i32 $i32$"),
    ("i32", "atomicrmw add ptr $ptr$, i32 1 monotonic"),
    (
        "double",
        "extractelement <2 x double> $<2 x double>$, i32 0",
    ),
    (
        VECTOR,
        "insertelement <4 x i32> $<4 x i32>$, i32 $i32$, i32 0",
    ),
    ("ptr", "alloca i32, i32 $i32$"),
];
