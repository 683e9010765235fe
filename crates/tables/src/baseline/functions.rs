//! Made-up functions, with the exact counts of a walk through each.

use std::fmt::Write;

use anyhow::{Result, ensure};
use binary::{Cfg, ControlFlow, FuncId};
use c3::ext_tsp::Jump;
use flowgraph::Graph;
use rand::Rng;

const CALLS: u64 = 200;
const INSTRUCTION_BYTES: u64 = 2;

pub(super) struct Function {
    pub graph: Graph,
    /// The instructions of each block, besides its jump.
    pub lengths: Vec<u64>,
    pub blocks: Vec<u64>,
    pub edges: Vec<u64>,
}

impl Function {
    /// Branches, two-armed conditions and loops, which overlap and so are often irreducible. Each
    /// block lies on a path from the entry to the one exit, as LLVM's inference demands.
    pub(super) fn new(blocks: usize, random: &mut impl Rng) -> Result<Self> {
        let (mut edges, mut chances) = (Vec::new(), Vec::new());
        for block in 0..blocks - 1 {
            let ahead = (block + random.random_range(2..6)).min(blocks - 1);
            let is_first_arm = block > 0 && edges.last() == Some(&(block - 1, block + 1));
            let jump = match random.random_range(0..10) {
                _ if is_first_arm => {
                    edges.push((block, ahead));
                    chances.push(1.0);
                    continue;
                }
                0 if block > 6 => Some((block - random.random_range(1..6), 0.8)),
                1..8 if ahead > block + 1 => Some((ahead, 1.0)),
                _ => None,
            };
            let chance = jump.map_or(0.0, |(_, most)| most * random.random::<f64>());
            edges.push((block, block + 1));
            chances.push(1.0 - chance);
            if let Some((target, _)) = jump {
                edges.push((block, target));
                chances.push(1.0);
            }
        }
        let mut function = Self {
            lengths: (0..blocks).map(|_| random.random_range(1..12)).collect(),
            blocks: vec![0; blocks],
            edges: vec![0; edges.len()],
            graph: Graph::new(blocks, edges)?,
        };
        (0..CALLS).for_each(|_| function.walk(&chances, random));
        Ok(function)
    }

    /// `chances` holds each edge's, given that no earlier edge of its block was taken.
    fn walk(&mut self, chances: &[f64], random: &mut impl Rng) {
        let mut block = 0;
        self.blocks[block] += 1;
        while let Some(edge) =
            (self.graph.out_edges(block)).find(|&edge| random.random_bool(chances[edge]))
        {
            block = self.graph.target(edge);
            self.edges[edge] += 1;
            self.blocks[block] += 1;
        }
    }

    /// How often a block runs for each call of the function.
    pub(super) fn frequency(&self, block: usize) -> f64 {
        self.blocks[block] as f64 / CALLS as f64
    }

    pub(super) fn sizes(&self) -> Vec<u64> {
        let bytes = |length: &u64| (length + 1) * INSTRUCTION_BYTES;
        self.lengths.iter().map(bytes).collect()
    }

    pub(super) fn jumps(&self) -> Vec<Jump> {
        let jump = |(edge, &count)| Jump {
            from: self.graph.source(edge),
            to: self.graph.target(edge),
            count,
        };
        self.edges.iter().enumerate().map(jump).collect()
    }

    pub(super) fn weights(&self) -> Vec<f64> {
        self.edges.iter().map(|&count| count as f64).collect()
    }

    /// Each count is off by up to a half, and one in ten is unknown.
    pub(super) fn samples(&self, random: &mut impl Rng) -> Vec<Option<u64>> {
        let sample = |&count: &u64| {
            let seen = (count as f64 * random.random_range(0.5..1.5)) as u64;
            random.random_bool(0.9).then_some(seen)
        };
        self.blocks.iter().map(sample).collect()
    }

    /// Every block ends in a jump, so the machine code has the same blocks in the same order.
    /// `calls` holds blocks, and the numbers of the functions that they call.
    pub(super) fn assembly(&self, calls: &[(usize, usize)]) -> String {
        let mut text = String::new();
        for (block, &length) in self.lengths.iter().enumerate() {
            let targets = Vec::from_iter(self.graph.successors(block));
            let end = match targets[..] {
                [] => "ret".into(),
                [only] => format!("{{disp32}} jmp {only}f"),
                [_, .., far] if far > block => format!("{{disp32}} jne {far}f"),
                [_, .., far] => format!("{{disp32}} jne {far}b"),
            };
            let mut body = "add %ecx,%eax\n".repeat(length as usize);
            let own = calls.iter().filter(|call| call.0 == block);
            body.extend(own.map(|(_, callee)| format!("call f{callee}\n")));
            let _ = writeln!(text, "{block}:\n{body}{end}");
        }
        text
    }

    /// The graph of the machine code that [`Self::assembly`] became.
    pub(super) fn recovered(&self, control_flow: &ControlFlow, id: FuncId) -> Result<Cfg> {
        let cfg = control_flow.of(id);
        ensure!(
            cfg.blocks.len() == self.blocks.len(),
            "the blocks of f{} were not recovered as they were assembled",
            id.index()
        );
        Ok(cfg)
    }
}
