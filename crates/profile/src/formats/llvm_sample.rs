//! The text form of LLVM's sample profile, which `-fprofile-sample-use` reads.
//!
//! ```text
//! main:900:1            a function, its total, and its entries
//!  2: 40 work:40        two lines below its first one ran 40 times, and called `work`
//!  3.1: step:500        `step` was inlined three lines below, under the discriminator 1
//!   1: 50
//! ```
//!
//! A line ran as often as its busiest instruction. A total counts the bytes executed, as in
//! `llvm-profgen`'s profiles. A line that never ran is written with 0, since the compiler would
//! guess at one that is left out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use binary::{Binary, FuncId, Operation, SourceFrame, SourceLines};

use crate::run::weighted;
use crate::{Error, Run};

/// A profile for a compiler.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LlvmSample {
    /// The contents of the file.
    pub text: String,
    /// The functions that ran and have no line table.
    pub left_out: Vec<FuncId>,
    /// Their share of the bytes executed.
    pub lost: f64,
}

/// The lines below the function's first, and the discriminator.
type Line = (u16, u32);

/// A function, or one inlined copy of it.
#[derive(Default)]
struct Body<'a> {
    total: u64,
    entries: u64,
    lines: BTreeMap<Line, u64>,
    callees: BTreeMap<Line, BTreeMap<&'a str, u64>>,
    inlined: BTreeMap<(Line, &'a str), Body<'a>>,
}

/// Writes the block counts of `runs` by source line. `binary` needs line tables.
pub fn export_llvm_sample(binary: &Binary, runs: &[Run]) -> Result<LlvmSample, Error> {
    let source = binary.source_lines()?;
    let flow = binary.control_flow();
    let Summed {
        ran,
        blocks,
        mut to_starts,
    } = Summed::new(binary, runs);
    if ran.is_empty() {
        return Err(Error::NoBlocks);
    }
    let (mut functions, mut left_out) = (BTreeMap::<&str, Body>::new(), Vec::new());
    let (mut lost, mut all) = (0.0, 0.0);
    for id in BTreeSet::from_iter(ran.into_iter().map(|id| flow.owner(id))) {
        let cfg = flow.of(id);
        let count_of = |block: u32| {
            let address = cfg.blocks[block as usize].address;
            blocks.get(&address).copied().unwrap_or(0)
        };
        let mut has_lines = false;
        for instruction in cfg
            .instructions
            .iter()
            .filter(|it| it.operation != Operation::Padding)
        {
            let count = count_of(instruction.block);
            let bytes = count.saturating_mul(instruction.length.into());
            let frames = frames_at(&source, instruction.address);
            all += bytes as f64;
            let Some((body, leaf)) = descend(&mut functions, &frames, bytes) else {
                lost += bytes as f64;
                continue;
            };
            has_lines = true;
            if let Some((line, copies)) = line_of(leaf) {
                let most = body.lines.entry(line).or_default();
                *most = count.saturating_mul(copies.into()).max(*most);
            }
        }
        let start = binary.function(id).address;
        let loops = cfg.edges.iter().filter(|edge| edge.1 == 0);
        let loops = loops.filter_map(|edge| {
            to_starts.remove(&(cfg.instructions_of(edge.0).last()?.address, id))
        });
        let entries = loops.fold(count_of(0), u64::saturating_sub);
        if let Some(body) = name_of(&source, start).and_then(|it| functions.get_mut(it)) {
            body.entries = body.entries.saturating_add(entries);
        }
        left_out.extend((!has_lines).then_some(id));
    }
    for ((site, callee), calls) in to_starts {
        let frames = frames_at(&source, site);
        if flow.owner(callee) == callee
            && frames
                .first()
                .is_some_and(|it| functions.contains_key(it.function))
            && let Some(callee) = name_of(&source, binary.function(callee).address)
            && let Some((body, leaf)) = descend(&mut functions, &frames, 0)
            && let Some((line, _)) = line_of(leaf)
        {
            body.lines.entry(line).or_default();
            let count = body
                .callees
                .entry(line)
                .or_default()
                .entry(callee)
                .or_default();
            *count = count.saturating_add(calls);
        }
    }
    if functions.is_empty() {
        let path = binary.path().into();
        return Err(binary::Error::NoLineTables { path }.into());
    }
    let mut text = String::new();
    for (name, body) in &functions {
        let _ = writeln!(text, "{name}:{}:{}", body.total, body.entries);
        body.write(&mut text, 1);
    }
    let lost = lost / all.max(1.0);
    Ok(LlvmSample {
        text,
        left_out,
        lost,
    })
}

/// All runs together, by address.
#[derive(Default)]
struct Summed {
    ran: BTreeSet<FuncId>,
    blocks: HashMap<u64, u64>,
    /// The calls, and the jumps back to the start of a function.
    to_starts: HashMap<(u64, FuncId), u64>,
}

impl Summed {
    fn new(binary: &Binary, runs: &[Run]) -> Self {
        let mut summed = Self::default();
        for (run, blocks) in runs
            .iter()
            .filter_map(|run| Some((run, run.blocks.as_ref()?)))
        {
            let add = |sum: &mut u64, count| *sum = sum.saturating_add(weighted(count, run.weight));
            for block in &blocks.blocks {
                summed.ran.insert(block.start.function);
                add(
                    summed
                        .blocks
                        .entry(block.start.address(binary))
                        .or_default(),
                    block.count,
                );
            }
            for edge in blocks.edges.iter().filter(|edge| edge.to.offset == 0) {
                add(
                    summed
                        .to_starts
                        .entry((edge.from.address(binary), edge.to.function))
                        .or_default(),
                    edge.count,
                );
            }
        }
        summed
    }
}

/// Empty unless the format can carry every name.
fn frames_at(source: &SourceLines, address: u64) -> Vec<SourceFrame<'_>> {
    let fits = |name: &str| {
        !name.is_empty()
            && !name.starts_with(['#', '[', '!'])
            && !name.contains(char::is_whitespace)
    };
    let frames = source.frames(address);
    Some(frames)
        .filter(|all| all.iter().all(|it| fits(it.function)))
        .unwrap_or_default()
}

fn name_of(source: &SourceLines, address: u64) -> Option<&str> {
    Some(frames_at(source, address).first()?.function)
}

/// The innermost body and its frame. Each body on the way has `bytes` added to its total.
fn descend<'a, 'b>(
    functions: &'b mut BTreeMap<&'a str, Body<'a>>,
    frames: &[SourceFrame<'a>],
    bytes: u64,
) -> Option<(&'b mut Body<'a>, SourceFrame<'a>)> {
    let mut body = functions.entry(frames.first()?.function).or_default();
    body.total = body.total.saturating_add(bytes);
    for [caller, callee] in frames.array_windows() {
        let site = (lines_below(caller), parts(caller.discriminator).0);
        body = body.inlined.entry((site, callee.function)).or_default();
        body.total = body.total.saturating_add(bytes);
    }
    Some((body, *frames.last()?))
}

/// With the number of copies that an instruction there stands for. Line 0 is no line.
fn line_of(frame: SourceFrame) -> Option<(Line, u32)> {
    let (base, copies) = parts(frame.discriminator);
    (frame.line > 0).then_some(((lines_below(&frame), base), copies))
}

fn lines_below(frame: &SourceFrame) -> u16 {
    frame.line.wrapping_sub(frame.first_line) as u16
}

/// A discriminator is a row of fields, from its lowest bit: the base, and then the number of
/// times that unrolling or vectorising has repeated the code.
fn parts(discriminator: u32) -> (u32, u32) {
    let (base, rest) = first_field(discriminator);
    (base, first_field(rest).0.max(1))
}

/// A set bit alone is 0. Otherwise five bits follow, and a flag that says that seven more do.
fn first_field(bits: u32) -> (u32, u32) {
    let low = bits >> 1 & 0x1f;
    match (bits & 1, bits >> 6 & 1) {
        (1, _) => (0, bits >> 1),
        (_, 0) => (low, bits >> 7),
        _ => (low | (bits >> 7 & 0x7f) << 5, bits >> 14),
    }
}

impl Body<'_> {
    fn write(&self, text: &mut String, depth: usize) {
        let label = |(below, discriminator): Line| match discriminator {
            0 => format!("{:depth$}{below}:", ""),
            _ => format!("{:depth$}{below}.{discriminator}:", ""),
        };
        for (&line, count) in &self.lines {
            let _ = write!(text, "{} {count}", label(line));
            for (callee, calls) in self.callees.get(&line).into_iter().flatten() {
                let _ = write!(text, " {callee}:{calls}");
            }
            text.push('\n');
        }
        for (&(line, name), body) in &self.inlined {
            let _ = writeln!(text, "{} {name}:{}", label(line), body.total);
            body.write(text, depth + 1);
        }
    }
}
