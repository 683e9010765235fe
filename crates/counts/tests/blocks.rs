//! Made-up samples of real binaries, so that the right answer is known.
#![cfg(target_arch = "x86_64")]

use std::process::Command;

use binary::{Binary, FuncId};
use counts::{Event, FunctionCounts, Samples, estimate_blocks, overlap};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The blocks of `main` are the entry, the head of a loop, its two arms, its end, and the return.
const SOURCE: &str = "
.macro function name; .globl \\name; .type \\name, @function; \\name: .cfi_startproc; .endm
.macro end name; .cfi_endproc; .size \\name, . - \\name; .endm
.macro work; .rept 8; add %ecx, %edx; .endr; .endm
function main
    work
1:  work; js 2f
    work; call left; jmp 3f
2:  work; call right
3:  work; jnz 1b
    ret
end main
function left; ret; end left
function right; ret; end right
.section .note.GNU-stack, \"\", @progbits
";
const RUNS: [u64; 6] = [2, 100, 80, 20, 100, 2];

fn build() -> Binary {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("app.s"), SOURCE).unwrap();
    let mut cc = Command::new("cc");
    let built = cc
        .args(["-o", "app", "app.s"])
        .current_dir(&folder)
        .status();
    assert!(built.expect("no `cc`: run scripts/setup").success());
    Binary::open(&folder.path().join("app")).unwrap()
}

fn ids(binary: &Binary, names: &[&str]) -> Vec<FuncId> {
    names.iter().map(|name| binary.named(name)[0]).collect()
}

/// Every instruction of `main` takes the same time.
fn even_hits(binary: &Binary, runs: [u64; 6]) -> Vec<(u64, u64)> {
    let cfg = binary.control_flow().of(binary.named("main")[0]);
    let instructions = cfg.instructions.iter();
    Vec::from_iter(instructions.map(|one| (one.address, runs[one.block as usize])))
}

fn closeness(main: &FunctionCounts) -> f64 {
    overlap(&main.blocks, &RUNS.map(|runs| runs as f64))
}

#[test]
fn a_stall_is_not_taken_for_executions() {
    let binary = build();
    let ran = ids(&binary, &["main", "left", "right"]);
    let mut hits = even_hits(&binary, RUNS);
    let rare_arm = binary.control_flow().of(ran[0]).blocks[3].address;
    hits.push((rare_arm + 6, 3000));
    hits.extend([(1, 80), (2, 20)].map(|(at, runs)| (binary.function(ran[at]).address, runs)));
    let found = estimate_blocks(&binary, &ran, &Samples::new(Event::CpuClock, 1000, hits));
    // At face value, the rare arm would be four times as hot as the other.
    assert!(
        found[0].blocks[2] > found[0].blocks[3],
        "{:?}",
        found[0].blocks
    );
    assert!(closeness(&found[0]) > 0.88, "{:?}", found[0].blocks);
}

#[test]
fn records_of_blocks_come_back_on_their_own_scale_and_reach_the_callees() {
    let binary = build();
    let ran = ids(&binary, &["main", "left", "right"]);
    let main = binary.control_flow().of(ran[0]);
    let callees = (ran[1..].iter()).map(|&id| binary.function(id).address);
    let starts = main.blocks.iter().map(|block| block.address).chain(callees);
    let hits = starts.zip(RUNS.into_iter().chain([80, 20]).map(|runs| 100 * runs));
    let found = estimate_blocks(&binary, &ran, &Samples::new(Event::Blocks, 10, hits));
    assert!(closeness(&found[0]) > 0.99);
    assert!((found[1].blocks[0] / 80_000.0 - 1.0).abs() < 0.02);
}

#[test]
fn a_callee_without_samples_gets_its_count_from_its_caller() {
    let binary = build();
    let ran = ids(&binary, &["main", "left", "right"]);
    let hits = even_hits(&binary, [0, 5, 5, 0, 5, 0]);
    let found = estimate_blocks(&binary, &ran, &Samples::new(Event::Cycles, 100_000, hits));
    assert!(found[1].blocks[0] > 5.0 * found[2].blocks[0]);
}

#[test]
fn a_call_of_a_function_that_never_ran_is_ruled_out() {
    let binary = build();
    let none = Samples::new(Event::CpuClock, 1000, []);
    for (callee, arm, other_arm) in [("left", 2, 3), ("right", 3, 2)] {
        let found = estimate_blocks(&binary, &ids(&binary, &["main", callee]), &none);
        assert!(found[0].blocks[arm] > 1e4 * found[0].blocks[other_arm]);
    }
}

#[test]
fn any_samples_give_the_same_conserved_flow_at_any_thread_count() {
    let binary = Binary::open(&std::env::current_exe().unwrap()).unwrap();
    let all: Vec<_> = binary.ids().collect();
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for round in 0..12 {
        let start = random.random_range(0..all.len() - 150);
        let ran = &all[start..start + 150];
        let mut hits = vec![(0, 1), (u64::MAX, 1)];
        for _ in 0..round * 40 {
            let function = binary.function(*ran.choose(&mut random).unwrap());
            let times = 1 << random.random_range(0..=round * 4);
            hits.push((random.random_range(function.address..function.end()), times));
        }
        let event = [Event::CpuClock, Event::Cycles, Event::Blocks][round % 3];
        let samples = Samples::new(event, 1000, hits);
        let known = if round % 4 == 3 { &[] } else { ran };
        let found = estimate_blocks(&binary, known, &samples);
        assert!(found.len() > 50);
        found.iter().for_each(assert_conserved);
        assert!(found == one_thread.install(|| estimate_blocks(&binary, known, &samples)));
    }
}

fn assert_conserved(function: &FunctionCounts) {
    let mut through = vec![(0.0, None); function.blocks.len()];
    for (&(source, target), &count) in function.cfg.edges.iter().zip(&function.edges) {
        assert!(count.is_finite() && count >= 0.0);
        through[target].0 += count;
        *through[source].1.get_or_insert(0.0) += count;
    }
    assert!(function.blocks[0] > 0.999);
    let mut has_way_out: Vec<_> = through.iter().map(|flows| flows.1.is_none()).collect();
    let edges = &function.cfg.edges;
    while let Some(edge) = (edges.iter()).rfind(|edge| has_way_out[edge.1] && !has_way_out[edge.0])
    {
        has_way_out[edge.0] = true;
    }
    for (block, (&count, (inflow, outflow))) in function.blocks.iter().zip(through).enumerate() {
        // Each trip of an endless loop may be the last.
        let agrees = |flow: f64| (flow - count).abs() <= 1e-3 * count;
        assert!(block == 0 || agrees(inflow), "{inflow} enter {count}");
        assert!(
            !has_way_out[block] || outflow.is_none_or(agrees),
            "{outflow:?} leave {count}"
        );
    }
}
