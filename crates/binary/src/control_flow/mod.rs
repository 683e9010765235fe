//! Recovers the control-flow graphs of compiled functions, without debug information.
//!
//! | step | file |
//! |---|---|
//! | decode a function and its `.cold` part | `body.rs` |
//! | follow control from the entry, and the addresses that registers hold | `walk.rs`, `values.rs` |
//! | read jump tables | `tables.rs` |
//! | name what a call leads to, and say whether it returns | `callees.rs`, `imports.rs` |
//! | find where exceptions land | `landing_pads.rs` |
//! | cut what was reached into blocks | `blocks.rs`, `cfg.rs` |
//! | keep a graph for the next time | `kept.rs` |

mod blocks;
mod body;
mod callees;
mod cfg;
mod imports;
mod kept;
mod landing_pads;
mod tables;
mod values;
mod walk;

use std::collections::HashMap;
use std::sync::OnceLock;

use address::LinkAddress;

pub use cfg::{Block, CallSite, Callee, Cfg};
pub use kept::KeptGraphs;

use self::body::Body;
use self::imports::Import;
use self::values::{Registers, Value};
use crate::pointers::Pointer;
use crate::step::{Control, Step};
use crate::{Binary, FuncId};

/// The facts about a whole program that the graphs of its functions depend on.
pub struct ControlFlow<'a> {
    binary: &'a Binary,
    /// By slot of the global offset table.
    imports: HashMap<LinkAddress, Import>,
    /// Slots and the addresses that the loader puts in them, sorted.
    relocated: Vec<Pointer>,
    /// Where the table of landing pads is, for each function that has one.
    exception_tables: HashMap<FuncId, u64>,
    may_return: Vec<OnceLock<bool>>,
    kept: Option<KeptGraphs>,
}

impl Binary {
    /// Prepares to recover control-flow graphs. Make one and share it.
    pub fn control_flow(&self) -> ControlFlow<'_> {
        let mut relocated: Vec<_> = self.relocated().collect();
        relocated.sort_unstable();
        ControlFlow {
            binary: self,
            imports: imports::read(self),
            relocated,
            exception_tables: landing_pads::tables(self),
            may_return: vec![OnceLock::new(); self.functions().len()],
            kept: self.kept_graphs(),
        }
    }

    /// The file's bytes from an address to the end of its section.
    fn bytes_from(&self, address: u64) -> Option<&[u8]> {
        let address = LinkAddress(address);
        let section = self.sections.iter().find(|section| {
            section.loaded && !section.bytes.is_empty() && section.addresses.contains(&address)
        })?;
        self.bytes_of(section)
            .get((address - section.addresses.start) as usize..)
    }
}

impl ControlFlow<'_> {
    /// The graph of a function. For a `.cold` part, ask for that of its [`owner`](Self::owner).
    pub fn of(&self, id: FuncId) -> Cfg {
        self.kept_or(id, || self.recover(&Body::decode(self, id)))
    }

    fn kept_or(&self, id: FuncId, recover: impl FnOnce() -> Cfg) -> Cfg {
        match &self.kept {
            Some(kept) => kept.0[id.index()].get_or_init(recover).clone(),
            None => recover(),
        }
    }

    fn recover(&self, body: &Body) -> Cfg {
        blocks::cut(body, &walk::from_entry(self, body))
    }

    /// The starts of a function's blocks, if a trap instruction may replace each. Unwind
    /// information is the sign that a compiler wrote it. In any other, data may lie among the code.
    #[doc(hidden)]
    pub fn breakable_blocks(&self, id: FuncId) -> Option<Vec<u64>> {
        let binary = self.binary;
        (binary.is_breakable(id) && binary.input_place(id).is_some() && self.owner(id) == id)
            .then_some(())?;
        let body = Body::decode(self, id);
        // Assembly calls over its data, to learn where that is.
        let calls_inside = |step: &Step| match step.control {
            Control::Call(operand) => matches!(Registers::UNKNOWN.value(operand),
                Value::Constant(target) if target > binary.function(id).address && target < body.end),
            _ => false,
        };
        (!body.steps.iter().any(calls_inside)).then_some(())?;
        let blocks = self.kept_or(id, || self.recover(&body)).blocks;
        Some(
            blocks
                .iter()
                .filter(|it| it.size > 0)
                .map(|it| it.address)
                .collect(),
        )
    }
}

impl std::fmt::Debug for ControlFlow<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_tuple("ControlFlow")
            .field(self.binary)
            .finish()
    }
}
