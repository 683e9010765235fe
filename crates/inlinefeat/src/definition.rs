//! What a module says about each function that it defines, beyond LLVM's inputs.

use std::borrow::Cow;

use crate::llvm::{Block, Context, Function, Opcode, Shape};
use crate::program::live_users;

/// Who can see a function, which says whether inlining every call removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// `static`: only this module.
    Local,
    /// An inline function or a template. Each module that still calls it emits a copy, and the
    /// linker keeps one.
    Shared,
    /// The body is only here to be inlined, and is never emitted.
    Borrowed,
    /// It is emitted whether or not anything calls it.
    Exported,
}

/// A function with a body, from [`Module::definitions`](crate::Module::definitions).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Definition<'m> {
    /// As [`CallSite::callee`](crate::CallSite::callee) spells it.
    pub name: Cow<'m, str>,
    /// Who can see it.
    pub linkage: Linkage,
    /// The direct calls to it.
    pub calls: usize,
    /// Whether anything but those calls uses it.
    pub is_address_taken: bool,
    /// How many parameters it has.
    pub parameters: usize,
    /// Its instructions, less the `alloca`s, loads, stores and intrinsics that fill unoptimised IR.
    pub instructions: usize,
    /// The bytes of the arrays and structures on its stack.
    pub stack_bytes: u64,
}

impl<'m> Definition<'m> {
    pub(crate) fn of(function: Function<'m>, context: &'m Context) -> Self {
        let global = function.global();
        let users = live_users(*function).map(|user| {
            let call = user.as_instruction().and_then(|it| it.as_call());
            call.is_some_and(|call| call.callee() == Some(function))
        });
        let are_calls: Vec<_> = users.collect();
        let (mut instructions, mut stack_bytes) = (0, 0_u64);
        for instruction in function.blocks().flat_map(Block::instructions) {
            let callee = instruction.as_call().and_then(|call| call.callee());
            if let Some(ty) = instruction.allocated_type() {
                if matches!(ty.shape(), Shape::Array(_) | Shape::Struct) {
                    stack_bytes = stack_bytes.saturating_add(context.size_of(ty).unwrap_or(0));
                }
            } else if !matches!(instruction.opcode(), Opcode::LLVMLoad | Opcode::LLVMStore) {
                instructions += usize::from(!callee.is_some_and(Function::is_intrinsic));
            }
        }
        Self {
            name: String::from_utf8_lossy(function.name()),
            linkage: if global.is_local() {
                Linkage::Local
            } else if global.is_available_externally() {
                Linkage::Borrowed
            } else if global.is_link_once() {
                Linkage::Shared
            } else {
                Linkage::Exported
            },
            calls: are_calls.iter().filter(|&&is_call| is_call).count(),
            is_address_taken: are_calls.contains(&false),
            parameters: function.parameters().count(),
            instructions,
            stack_bytes,
        }
    }
}
