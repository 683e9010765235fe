//! Made-up functions as LLVM IR, with calls of each, for `inlinefeat`.

use std::fmt::Write;

use anyhow::{Result, ensure};
use inlinefeat::{Analysis, Config, Module};
use rand::Rng;
use rand::seq::IndexedRandom;
use tempfile::NamedTempFile;

use super::functions::Function;
use crate::lab::Lab;
use crate::oracles;

pub(super) const ORACLE: &str = "inline_features";
const CALLS_OF_EACH: usize = 5;

/// Each makes the `i32` `%R` from the `i32` `%V`, and may use a small number `N` and the parameters.
const STATEMENTS: [&str; 10] = [
    "%R = add i32 %V, N",
    "%R = mul i32 %V, %y",
    "%R = and i32 %V, %x",
    "%R = load i32, ptr %p",
    "%R.p = getelementptr inbounds i32, ptr %p, i64 N\n%R = load i32, ptr %R.p",
    "%R.p = getelementptr i32, ptr @table, i32 %V\n%R = load i32, ptr %R.p",
    "store i32 %V, ptr %p\n%R = lshr i32 %x, N",
    "%R.c = icmp eq i32 %y, N\n%R = select i1 %R.c, i32 %V, i32 %x",
    "%R.n = trunc i32 %V to i8\n%R = sext i8 %R.n to i32",
    "%R = call i32 %f(i32 %V)",
];

pub(super) struct Ir {
    pub file: NamedTempFile,
    module: Module,
}

impl Ir {
    pub(super) fn new(functions: &[Function], random: &mut impl Rng) -> Result<Self> {
        let mut text = String::from(
            "@table = global [8 x i32] zeroinitializer\n\
             define i32 @next(i32 %x) {\n%y = add i32 %x, 1\nret i32 %y\n}\n",
        );
        for (at, function) in functions.iter().enumerate() {
            let head = |name| format!("define i32 @{name}{at}(i32 %x, i32 %y, ptr %p, ptr %f) {{");
            writeln!(text, "{}\n{}}}", head("f"), body(function, random))?;
            writeln!(text, "{}\n%slot = alloca [8 x i32]", head("caller"))?;
            for _ in 0..CALLS_OF_EACH {
                let [x, y, p, f] = [
                    ["%x", "0", "3"],
                    ["%y", "0", "1"],
                    ["%p", "%slot", "@table"],
                    ["%f", "%f", "@next"],
                ]
                .map(|choices| choices[random.random_range(0..choices.len())]);
                writeln!(text, "call i32 @f{at}(i32 {x}, i32 {y}, ptr {p}, ptr {f})")?;
            }
            text += "ret i32 0\n}\n";
        }
        let file = NamedTempFile::new()?;
        std::fs::write(&file, &text)?;
        let module = Module::parse(text.as_bytes())?;
        Ok(Self { file, module })
    }

    /// For each call, its features and then its scalar cost; nothing if it is refused.
    pub(super) fn analyse(&self) -> Vec<Vec<i32>> {
        let mut analysis = Analysis::new(&self.module, &Config::default());
        let numbers = |site| match analysis.cost(&site) {
            Ok(cost) => [cost.features.as_slice(), &[cost.estimate]].concat(),
            Err(_) => Vec::new(),
        };
        self.module.call_sites().map(numbers).collect()
    }

    /// The number of calls for which LLVM gives any other value.
    pub(super) fn calls_unlike_llvm(&self, lab: &Lab) -> Result<usize> {
        let (ours, file) = (self.analyse(), self.file.path().to_string_lossy());
        let rows = oracles::ask(&lab.oracle(ORACLE)?, &["rows", &file], "")?;
        ensure!(
            rows.lines().count() == ours.len(),
            "LLVM finds other calls in the made-up IR than we do"
        );
        let differs = |(ours, row): &(Vec<i32>, &str)| {
            let theirs = row.split(' ').filter_map(|word| word.parse::<i32>().ok());
            !theirs.eq(ours.iter().copied())
        };
        Ok(ours.into_iter().zip(rows.lines()).filter(differs).count())
    }
}

/// Each block starts from a parameter, so no value needs a phi.
fn body(function: &Function, random: &mut impl Rng) -> String {
    let mut text = String::new();
    for (block, &length) in function.lengths.iter().enumerate() {
        let mut value = ["%x", "%y"][block % 2].to_owned();
        text += &format!("b{block}:\n");
        for (step, statement) in STATEMENTS
            .choose_multiple(random, length as usize / 2)
            .enumerate()
        {
            let (result, number) = (format!("%v{block}.{step}"), random.random_range(0..8));
            let statement = statement.replace("%R", &result).replace("%V", &value);
            text += &(statement.replace('N', &number.to_string()) + "\n");
            value = result;
        }
        text += &match Vec::from_iter(function.graph.successors(block))[..] {
            [] => format!("ret i32 {value}\n"),
            [only] => format!("br label %b{only}\n"),
            [near, .., far] if block % 4 == 0 => {
                let cases = (0..=block % 7).map(|case| format!("i32 {}, label %b{far} ", case * 3));
                let cases = String::from_iter(cases);
                format!("switch i32 {value}, label %b{near} [{cases}]\n")
            }
            [near, .., far] => format!(
                "%c{block} = icmp ult i32 {value}, 2\nbr i1 %c{block}, label %b{near}, label %b{far}\n"
            ),
        };
    }
    text
}
