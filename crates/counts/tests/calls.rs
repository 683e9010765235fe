//! Made-up runs of a real binary, so that the right answer is known.
#![cfg(target_arch = "x86_64")]

use std::collections::BTreeMap;
use std::process::Command;

use binary::{Binary, FuncId};
use counts::{Event, FirstEntry, Samples, Stack, estimate_calls};
use profile::{Counts, Evidence};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// `work` has a frame of 24 bytes, and no function keeps a frame pointer.
const SOURCE: &str = "
.macro function name; .globl \\name; .type \\name, @function; \\name: .cfi_startproc; .endm
.macro end name; .cfi_endproc; .size \\name, . - \\name; .endm
function main
    call relay; call dispatch; call left; call right
    test %eax, %eax; jnz main.cold; js 1f; ret
1:  call never; ret
end main
function main.cold; nop; ret; end main.cold
function relay; jmp relayed; end relay
function relayed; ret; end relayed
function dispatch; jmp *%rdi; end dispatch
function dispatched; ret; end dispatched
function left; call *%rdi; ret; end left
function right; call *%rdi; ret; end right
function work
    sub $24, %rsp; .cfi_adjust_cfa_offset 24
    nop; nop
    add $24, %rsp; .cfi_adjust_cfa_offset -24
    ret
end work
function once; call recurse; ret; end once
function recurse; jz 1f; call recurse; 1: ret; end recurse
function never; ret; end never
.section .note.GNU-stack, \"\", @progbits
";

struct Program(Binary);

impl Program {
    fn build() -> Self {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("app.s"), SOURCE).unwrap();
        let mut cc = Command::new("cc");
        let built = cc
            .args(["-o", "app", "app.s"])
            .current_dir(&directory)
            .status();
        assert!(
            built
                .expect("this test needs `cc`: run scripts/setup")
                .success()
        );
        Self(Binary::open(&directory.path().join("app")).unwrap())
    }

    fn id(&self, name: &str) -> FuncId {
        self.0.named(name)[0]
    }

    fn at(&self, name: &str, offset: u64) -> u64 {
        self.0.function(self.id(name)).address + offset
    }

    /// A direct call takes 5 bytes, and an indirect one 2.
    fn trace(&self) -> Vec<FirstEntry> {
        let entries = [
            ("main", None),
            ("relay", Some(("main", 5))),
            ("relayed", Some(("main", 5))),
            ("dispatch", Some(("main", 10))),
            ("dispatched", Some(("main", 10))),
            ("left", Some(("main", 15))),
            ("work", Some(("left", 2))),
            ("right", Some(("main", 20))),
            ("main.cold", Some(("left", 2))),
        ];
        let entry = |(name, from): (_, Option<(_, _)>)| {
            FirstEntry::new(
                self.id(name),
                from.map(|(caller, offset)| self.at(caller, offset)),
            )
        };
        entries.map(entry).into()
    }

    fn calls(&self, counts: &Counts) -> BTreeMap<String, u64> {
        let name = |id| &self.0.function(id).name;
        let named = |call: &profile::Call| {
            (
                format!("{} {}", name(call.caller), name(call.callee)),
                call.count,
            )
        };
        counts.calls.iter().map(named).collect()
    }
}

#[test]
fn the_trace_alone_gives_every_function_its_caller() {
    let program = Program::build();
    let samples = Samples::new(Event::CpuClock, 50_000, []);
    let counts = estimate_calls(&program.0, &program.trace(), &samples, &[]);
    assert_eq!(counts.evidence, Evidence::Inferred);
    let expected = [
        "dispatch dispatched",
        "left work",
        "main dispatch",
        "main left",
        "main main.cold",
        "main relay",
        "main right",
        "relay relayed",
    ];
    let calls = program.calls(&counts);
    assert_eq!(Vec::from_iter(calls.keys()), expected);
    assert!(calls.values().all(|&count| count < 5), "{calls:?}");
    let to_left = counts
        .calls
        .iter()
        .find(|call| call.callee == program.id("left"));
    assert_eq!(to_left.unwrap().offset, Some(10));
    assert_eq!(counts.instructions.len(), program.trace().len());
}

#[test]
fn stacks_resolve_an_indirect_call_and_stale_words_do_not() {
    let program = Program::build();
    let address = program.at("work", 5);
    let stack = Stack::new(
        address,
        vec![
            (8, program.at("left", 2)),
            (24, program.at("right", 2)),
            (32, program.at("main", 20)),
        ],
        Vec::new(),
    );
    let samples = Samples::new(Event::CpuClock, 50_000, [(address, 100)]);
    let counts = estimate_calls(&program.0, &program.trace(), &samples, &vec![stack; 100]);
    assert_eq!(counts.evidence, Evidence::Sampled);
    let calls = program.calls(&counts);
    assert!(calls["right work"] > 3 * calls["left work"], "{calls:?}");
    // 5 ms, in a function of five instructions.
    assert!(
        (100_000..10_000_000).contains(&calls["right work"]),
        "{calls:?}"
    );
}

#[test]
fn the_one_call_under_a_recursion_does_not_get_its_samples() {
    let program = Program::build();
    let (address, outer) = (program.at("recurse", 7), program.at("once", 5));
    let trace = [("once", None), ("recurse", Some(outer))]
        .map(|(name, return_address)| FirstEntry::new(program.id(name), return_address));
    let stack = Stack::new(
        address,
        vec![(0, address), (8, address), (16, outer)],
        Vec::new(),
    );
    let samples = Samples::new(Event::CpuClock, 50_000, [(address, 100)]);
    let counts = estimate_calls(&program.0, &trace, &samples, &vec![stack; 100]);
    let calls = program.calls(&counts);
    assert!(
        calls["recurse recurse"] > 20 * calls["once recurse"],
        "{calls:?}"
    );
}

#[test]
fn a_chain_of_frame_pointers_is_not_believed_in_code_that_keeps_none() {
    let program = Program::build();
    let address = program.at("work", 5);
    let stack = Stack::new(
        address,
        Vec::new(),
        vec![program.at("right", 2), program.at("main", 20)],
    );
    let samples = Samples::new(Event::Cycles, 100_000, [(address, 1)]);
    let calls = program.calls(&estimate_calls(&program.0, &[], &samples, &[stack]));
    assert_eq!(Vec::from_iter(calls.keys()), ["main right"]);
}

#[test]
fn any_run_gives_counts_that_fit_the_binary() {
    let program = Program::build();
    let (binary, ids) = (&program.0, Vec::from_iter(program.0.ids()));
    let code = program.at("main", 0) - 300..program.at("never", 20);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..300 {
        let trace = Vec::from_iter((0..random.random_range(0..12)).map(|_| {
            FirstEntry::new(
                *ids.choose(&mut random).unwrap(),
                Some(random.random_range(code.clone())),
            )
        }));
        let mut address = || random.random_range(code.clone());
        let stacks = Vec::from_iter((0..20).map(|nth| {
            Stack::new(
                address(),
                (0..40).map(|word| (word * 8, address())).collect(),
                (0..nth % 3).map(|_| address()).collect(),
            )
        }));
        let period = 1 << random.random_range(0..64);
        let hits = stacks
            .iter()
            .map(|stack| (stack.address, 1 << random.random_range(0..40)));
        let samples = Samples::new(Event::Cycles, period, hits);
        let counts = estimate_calls(binary, &trace, &samples, &stacks);
        for call in &counts.calls {
            let size = binary.function(call.caller).size;
            assert!(
                call.count > 0 && u64::from(call.offset.unwrap()) < size,
                "{call:?}"
            );
        }
        assert_eq!(counts, estimate_calls(binary, &trace, &samples, &stacks));
    }
}
