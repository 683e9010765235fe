//! What is said of a strategy.

use crate::{Colour, Lever, Metric};

/// One way to lay out a program. Two are equal if their names are.
#[derive(Clone, Copy, Debug)]
pub struct Strategy {
    /// Its name on the command line and in results.
    pub name: &'static str,
    /// What makes the binary.
    pub maker: Maker,
    /// What it takes from the training runs.
    pub reads: Reads,
    /// Whether `eval --quick` tries it.
    pub in_quick: bool,
    /// A control shows what luck alone does. It is never recommended, and never gated.
    pub is_control: bool,
    /// Its colour in every chart, if it has one of its own.
    pub colour: Option<Colour>,
    /// Its part in the charts of start-up against steady state.
    pub trade_off_point: TradeOffPoint,
    /// The rivals that it sets out to beat.
    pub contests: &'static [Contest],
}

/// What makes a strategy's binary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Maker {
    /// The build's link, without any order.
    Input,
    /// That same link again, to another file.
    Copy,
    /// The link with the ordering options that the build gave it.
    AsBuilt,
    /// The `layout::Strategy` of the same name, with its default options.
    Ours,
    /// `layout::Strategy::Joint` with another balance.
    Joint {
        /// From 0, for steady state alone, to 1, for start-up alone.
        startup_weight: f64,
    },
    /// What `optimize` makes. It is more than an order, so no order file gives it.
    Plan {
        /// Those that it may pull.
        levers: &'static [Lever],
    },
    /// What `optimize --blocks` makes.
    Blocks,
    /// One of lld's own orderings.
    Lld {
        /// The linker's option that asks for it.
        option: &'static str,
    },
    /// `llvm-bolt`, from the linked binary.
    Bolt,
}

/// What a strategy takes from the training runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// The binary is enough.
    Nothing,
    /// First-entry traces, and nothing else.
    Traces,
    /// First-entry traces, and call counts if there are any.
    TracesAndAnyCalls,
    /// Call counts, without which it cannot be tried.
    Calls,
}

/// A strategy's part in the charts of start-up against steady state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TradeOffPoint {
    /// The axes are fitted to it, and the line through `joint`'s weights visits it in this turn.
    OnLine(u8),
    /// The axes are fitted to it.
    Near,
    /// It often lies far from the others, and may be left in the margin.
    FarOff,
}

/// A rival, and the metrics on which a report holds a strategy against it.
#[derive(Clone, Copy, Debug)]
pub struct Contest {
    /// The other strategy.
    pub rival: &'static Strategy,
    /// Each stands for all metrics of its name, whatever their source.
    pub metrics: &'static [Metric],
}

impl Strategy {
    /// The strategy that a user means by `name`, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        let is_it = |strategy: &&Self| strategy.name.eq_ignore_ascii_case(name);
        Self::ALL.iter().find(is_it).copied()
    }
}

impl PartialEq for Strategy {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Strategy {}
