//! Seeded random modules: small callees of any shape, each called with many kinds of argument.

mod operations;

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const PREAMBLE: &str = r#"
target triple = "x86_64-unknown-linux-gnu"
@table = dso_local global [16 x i32] zeroinitializer, align 16
@other = external global i64
@alias = alias i32, ptr @table
declare void @writes(ptr, i32)
declare i32 @reads(ptr) memory(read) nounwind willreturn
declare double @sqrt(double)
declare i32 @declared(ptr, i32)
define internal i32 @small(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret i32 %x
}
define i32 @branching(ptr %p, i32 %x) {
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %yes, label %no
yes:
  call void @writes(ptr %p, i32 1)
  ret i32 0
no:
  ret i32 1
}
"#;

const INTS: [&str; 7] = ["i1", "i8", "i32", "i32", "i64", "i64", "i128"];
const FLOATS: [&str; 4] = ["float", "double", "double", "fp128"];
const OTHERS: [&str; 7] = ["ptr", "ptr", "ptr", "ptr", VECTOR, "<2 x double>", PAIR];
const VECTOR: &str = "<4 x i32>";
const PAIR: &str = "{ i64, i1 }";

/// Values that may be used here, with their types.
type Scope = Vec<(&'static str, String)>;

struct Generator {
    rng: ChaCha8Rng,
    scope: Scope,
    names: usize,
}

pub(crate) fn module(seed: u64, callees: usize) -> String {
    let mut generator = Generator {
        rng: ChaCha8Rng::seed_from_u64(seed),
        scope: Vec::new(),
        names: 0,
    };
    let mut text = PREAMBLE.to_owned();
    for number in 0..callees {
        let parameters: Vec<_> = (0..generator.rng.random_range(1..7))
            .map(|_| generator.any_type())
            .collect();
        text += &generator.callee(number, &parameters);
        text += &generator.caller(number, &parameters);
    }
    text + generator.pick(&[
        "",
        "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n",
    ])
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn any_type(&mut self) -> &'static str {
        self.pick(&[&INTS[..], &INTS, &FLOATS, &OTHERS].concat())
    }

    fn literal(&mut self, ty: &str) -> &'static str {
        self.pick(match ty {
            "i1" => &["true", "false"][..],
            "ptr" => &[
                "null",
                "@table",
                "@other",
                "@alias",
                "@small",
                "@branching",
                "@declared",
                "getelementptr inbounds nuw (i8, ptr @table, i64 8)",
                "inttoptr (i64 8 to ptr)",
            ],
            "fp128" => &[
                "0xL00000000000000000000000000000000",
                "0xL00000000000000003FFF000000000000",
            ],
            "float" | "double" => &["0.0", "-0.0", "1.0", "2.5", "-1.0"],
            VECTOR => &[
                "zeroinitializer",
                "splat (i32 1)",
                "splat (i32 -1)",
                "<i32 1, i32 2, i32 3, i32 4>",
            ],
            "<2 x double>" => &["zeroinitializer", "splat (double 1.0)"],
            PAIR => &["zeroinitializer", "{ i64 3, i1 true }", "poison"],
            _ => &["0", "0", "1", "1", "-1", "2", "3", "7", "8", "64", "100"],
        })
    }

    /// Recent values are likelier, so that chains form.
    fn value(&mut self, ty: &str) -> String {
        let fitting: Vec<_> = self
            .scope
            .iter()
            .rev()
            .filter(|(other, _)| *other == ty)
            .collect();
        let age = self
            .rng
            .random_range(0..fitting.len() + 1)
            .min(self.rng.random_range(0..fitting.len() + 1));
        match fitting.get(age) {
            Some((_, name)) if self.rng.random_ratio(5, 6) => name.clone(),
            _ => self.literal(ty).to_owned(),
        }
    }

    /// Replaces each `$TYPE$` with a value of that type.
    fn fill(&mut self, template: &str) -> String {
        let parts = template.split('$').enumerate();
        parts
            .map(|(index, part)| {
                if index % 2 == 0 {
                    part.to_owned()
                } else {
                    self.value(part)
                }
            })
            .collect()
    }

    fn define(&mut self, ty: &'static str) -> String {
        self.names += 1;
        self.scope.push((ty, format!("%v{}", self.names)));
        format!("%v{}", self.names)
    }

    fn instructions(&mut self, most: usize) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.random_range(0..=most) {
            let (ty, template) = self.operation();
            let instruction = self.fill(&template);
            let name = if ty == "void" {
                String::new()
            } else {
                self.define(ty) + " = "
            };
            writeln!(text, "  {name}{instruction}").unwrap();
        }
        text
    }

    /// Returns the successor of each slot too.
    fn terminator(&mut self, block: usize, blocks: usize) -> (String, Vec<usize>) {
        let kind = if block + 1 == blocks {
            0
        } else {
            self.rng.random_range(0..10)
        };
        let slots = [0, 1, 2, 2, 2, 2, 2, 2, 4, self.rng.random_range(1..10)][kind];
        let mut target = || {
            let first = if self.rng.random_ratio(1, 6) {
                1
            } else {
                block + 1
            };
            self.rng.random_range(first..blocks)
        };
        let targets: Vec<_> = (0..slots).map(|_| target()).collect();
        let template = match (kind, &targets[..]) {
            (0, _) => self
                .pick(&["ret void", "ret void", "unreachable"])
                .to_owned(),
            (1, [only]) => format!("br label %b{only}"),
            (..8, [yes, no]) => format!("br i1 $i1$, label %b{yes}, label %b{no}"),
            _ => {
                let step = self.pick(&[1, 1, 3, 9, 40]);
                let case = |(index, target)| {
                    format!("i32 {}, label %b{target} ", index as i32 * step - step)
                };
                format!(
                    "switch i32 $i32$, label %b{} [ {}]",
                    targets[0],
                    String::from_iter(targets[1..].iter().enumerate().map(case))
                )
            }
        };
        (self.fill(&template), targets)
    }

    fn callee(&mut self, number: usize, parameters: &[&'static str]) -> String {
        self.scope.clear();
        let parameters = Vec::from_iter(
            parameters
                .iter()
                .map(|ty| format!("{ty} {}", self.define(ty))),
        );
        let count = self.rng.random_range(1..8);
        // A block uses its own values and the entry's, which dominate it whatever the edges are.
        let mut shared = usize::MAX;
        let mut blocks = Vec::new();
        for block in 0..count {
            self.scope.truncate(shared);
            let phi_types =
                Vec::from_iter((0..block.min(2)).map(|_| self.pick(&["i1", "i32", "i64", "ptr"])));
            let phis = Vec::from_iter(phi_types.into_iter().map(|ty| (ty, self.define(ty))));
            let body = self.instructions(if block == 0 { 12 } else { 5 });
            let (terminator, targets) = self.terminator(block, count);
            shared = shared.min(self.scope.len());
            blocks.push((phis, body + "  " + &terminator, targets, self.scope.clone()));
        }
        let attributes = self.pick(&[
            "",
            "",
            "optsize",
            r#""target-cpu"="haswell""#,
            r#""no-jump-tables"="true""#,
        ]);
        let linkage = self.pick(&["", "internal"]);
        let mut text = format!(
            "define {linkage} void @callee{number}({}) {attributes} {{\n",
            parameters.join(", ")
        );
        for (block, (phis, body, ..)) in blocks.iter().enumerate() {
            writeln!(text, "b{block}:").unwrap();
            for (ty, name) in phis {
                let mut inputs = Vec::new();
                for (from, (_, _, targets, scope)) in blocks.iter().enumerate() {
                    self.scope.clone_from(scope);
                    let input = format!("[ {}, %b{from} ]", self.value(ty));
                    inputs.extend(
                        targets
                            .iter()
                            .filter(|&&target| target == block)
                            .map(|_| input.clone()),
                    );
                }
                writeln!(text, "  {name} = phi {ty} {}", inputs.join(", ")).unwrap();
            }
            writeln!(text, "{body}").unwrap();
        }
        text + "}\n"
    }

    fn caller(&mut self, number: usize, parameters: &[&'static str]) -> String {
        self.scope.clear();
        let own = Vec::from_iter(
            parameters
                .iter()
                .map(|ty| format!("{ty} {}", self.define(ty))),
        );
        let mut text = format!(
            "define void @caller{number}({}) {} {{\n",
            own.join(", "),
            self.pick(&["", "minsize"])
        );
        for (ty, template) in [
            ("ptr", "alloca [8 x i64]"),
            ("ptr", "getelementptr inbounds i8, ptr $ptr$, i64 16"),
            ("ptr", "alloca i64"),
            (PAIR, "insertvalue { i64, i1 } ${ i64, i1 }$, i1 $i1$, 1"),
        ] {
            let instruction = self.fill(template);
            writeln!(text, "  {} = {instruction}", self.define(ty)).unwrap();
        }
        for _ in 0..self.rng.random_range(1..6) {
            let mut argument = |&ty| {
                let attribute = if ty == "ptr" {
                    self.pick(&["", "", "", "nonnull", "byval([3 x i64])"])
                } else {
                    ""
                };
                format!("{ty} {attribute} {}", self.value(ty))
            };
            let arguments = Vec::from_iter(parameters.iter().map(&mut argument));
            writeln!(
                text,
                "  call void @callee{number}({})",
                arguments.join(", ")
            )
            .unwrap();
        }
        text + "  " + self.pick(&["ret void", "ret void", "unreachable"]) + "\n}\n"
    }
}
