//! The functions of an ELF file, their aliases and their identities.
//!
//! [`Binary::open`] reads a linked x86-64 executable or shared library that has its symbol
//! table. A [`Function`] is a piece of code with one start address, whatever the number of its
//! names: aliases and functions that the linker folded together are one, and a `.cold` part is
//! a function of its own.
//!
//! | question | answer | file |
//! |---|---|---|
//! | Is this a file we can use? | [`Binary::open`], [`is_whole_image`], [`Error`] | `elf/`, `error.rs` |
//! | Which functions does it hold? | [`Binary::functions`], [`FuncId`] | `functions.rs`, `func_id.rs` |
//! | Which has this name, or covers this address? | [`Binary::named`], [`Binary::function_at`] | `naming/`, `binary.rs` |
//! | Which does another tool mean by a name? What else has one? | for the crates `profile` and `layout` | `naming/`, `other_symbols.rs` |
//! | Which function is this in another build? | [`stable_name()`], [`Binary::masked_code`], [`Binary::references`] | `naming/`, `identity.rs` |
//! | Which source file has it, and which vtables? | hints for the crate `profile` | `naming/`, `data_tables.rs` |
//! | Where is its code in a link with another order? | [`Binary::moves_to`] | `moves.rs` |
//! | Where is a trap instruction safe? | [`Binary::is_breakable`] | `breakable.rs` |
//! | Where was it before the linker moved it? | [`Binary::input_place`] | `unwind.rs`, `input_place.rs` |
//! | Which blocks, jumps and calls has it? | [`Binary::control_flow`] | `control_flow/` |
//! | What does an instruction do? | [`Instruction`] | `instruction.rs`, `step.rs` |
//! | Where will a paused thread go next? | for the crate `pipeline` | `x86/machine/` |
//! | Where is its return address? | [`Binary::frames`] | `frames.rs` |
//! | Which data points into it? | [`Binary::relative_relocations`] | `pointers.rs` |
//! | What must another layout of it keep? | for the crate `pipeline` | `outline.rs` |
//! | How does it lie in memory, even if stripped? | for the crates `explain` and `pipeline` | `anatomy/` |
//! | What do we add to a link? | for the crate `pipeline` | `hints.rs`, `added_object.rs` |
//! | What must be mended after BOLT? | for the crate `pipeline` | `spare_header.rs`, `build_id.rs` |
//! | Which source line is an instruction from? | for the crate `profile` | `source_lines.rs` |
//! | What is it without DWARF? | [`Binary::without_debug_info`] | `debug_info.rs` |
//!
//! Only `elf/`, `anatomy/`, `outline.rs` and the two that mend parse ELF, and only
//! `x86/` knows the instruction set and its relocations.
//!
//! An *address* is a [`LinkAddress`]: the one the linker assigned, before the loader moves the
//! image. A [`FileOffset`] counts bytes from the start of the file. Many methods take either as a
//! plain `u64`, and name it `address` or `file_offset`.

mod added_object;
mod anatomy;
mod binary;
mod breakable;
mod build_id;
mod control_flow;
mod data_tables;
mod debug_info;
mod elf;
mod error;
mod frames;
mod func_id;
mod functions;
mod hints;
mod identity;
mod input_place;
mod instruction;
mod moves;
mod naming;
mod other_symbols;
mod outline;
mod pointers;
mod source_lines;
mod spare_header;
mod step;
mod unwind;
mod x86;

pub use address::{FileOffset, LinkAddress, RunAddress};
pub use binary::Binary;
pub use control_flow::{Block, CallSite, Callee, Cfg, ControlFlow};
pub use elf::is_whole_image;
pub use error::Error;
pub use frames::{Frames, ReturnSlot};
pub use func_id::FuncId;
pub use functions::Function;
pub use input_place::InputPlace;
pub use instruction::{Instruction, Operation};
pub use moves::Moves;
pub use naming::stable_name;

// These serve only our own crates, and may change in any release.
#[doc(hidden)]
pub use {
    anatomy::{Anatomy, Glibc, Landmarks, LoadedSection, Segment},
    build_id::renew_build_id,
    control_flow::KeptGraphs,
    data_tables::{DataTables, Pointee},
    hints::{Hint, Reading},
    naming::{Local, Locals, Resolver, plt_target, unversioned},
    other_symbols::OtherSymbol,
    outline::Outline,
    source_lines::{SourceFrame, SourceLines},
    spare_header::SpareHeader,
    x86::machine::{Foreseen, Routines, Stretch, ThreadState, look_ahead},
};
