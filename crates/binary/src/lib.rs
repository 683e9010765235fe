//! The functions of an ELF file, their aliases and their identities.
//!
//! [`Binary::open`] reads a linked x86-64 executable or shared library that has its symbol
//! table. A [`Function`] is a piece of code with one start address, whatever the number of its
//! names: aliases and functions that the linker folded together are one, and a `.cold` part is
//! a function of its own.
//!
//! | question | answer | file |
//! |---|---|---|
//! | Is this a file we can use? | [`Binary::open`], [`is_whole_image`], [`Error`] | `elf/` |
//! | Which functions does it hold? | [`Binary::functions`], [`Binary::named`] | `functions.rs`, `names.rs` |
//! | Which function is this in another build? | [`stable_name()`], [`Binary::masked_code`], [`Binary::references`] | `stable_name.rs`, `identity.rs` |
//! | Where is its code in a link with another order? | [`Binary::moves_to`] | `moves.rs` |
//! | Where is a trap instruction safe? | [`Binary::is_breakable`] | `breakable.rs` |
//! | Where was it before the linker moved it? | [`Binary::input_place`] | `unwind.rs` |
//! | Which blocks, jumps and calls has it? | [`Binary::control_flow`] | `control_flow/` |
//! | Where is its return address? | [`Binary::frames`] | `frames.rs` |
//! | Which data points into it? | [`Binary::relative_relocations`] | `elf/` |
//! | What is it without DWARF? | [`Binary::without_debug_info`] | `debug_info.rs` |
//!
//! All that knows the instruction set is in `x86/`.
//!
//! An *address* is the one the linker assigned, before the loader moves the image. A *file
//! offset* counts bytes from the start of the file.

mod binary;
mod breakable;
mod control_flow;
mod debug_info;
mod elf;
mod error;
mod frames;
mod functions;
mod identity;
mod moves;
mod names;
mod stable_name;
mod unwind;
mod x86;

pub use address::{FileOffset, LinkAddress, RunAddress};
pub use binary::Binary;
pub use control_flow::{Block, CallSite, Callee, Cfg, ControlFlow, Instruction, Operation};
pub use elf::is_whole_image;
pub use error::Error;
pub use frames::{Frames, ReturnSlot};
pub use functions::{FuncId, Function};
pub use moves::Moves;
pub use stable_name::stable_name;
pub use unwind::InputPlace;
