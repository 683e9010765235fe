//! The boundary: safe handles over LLVM's C API, and the only `unsafe` in the crate.
//!
//! Every handle borrows the [`Context`] that owns its object, and only methods that borrow the
//! context mutably delete or change an object of the module, so a handle is always valid. The C
//! API casts without checking; here a value's class is checked once, when its handle is made.

#![allow(unsafe_code)]

/// Calls the C API on handles of the class that the function expects.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: handles are live and of the right class, as the module's header explains.
        unsafe { $call }
    }};
}

mod context;
mod folder;
mod functions;
mod instructions;
mod types;
mod values;

pub(crate) use context::Context;
pub(crate) use functions::{Attribute, AttributeId, Attributes, Block, Call, Function, Position};
pub(crate) use instructions::{FastMath, Instruction, Opcode, Predicate};
pub(crate) use types::{Float, Shape, Type};
pub(crate) use values::{Class, Constant, Gep, Global, Value};

use std::ffi::{CStr, c_char};

/// Copies and frees a message that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: LLVM ends its messages with a zero byte, and this one is freed only here.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}

/// Borrows a string of the context from a function that returns its start and its length.
fn borrow_bytes<'m, L>(get: impl FnOnce(&mut L) -> *const c_char) -> &'m [u8]
where
    L: Default + TryInto<usize>,
{
    let mut length = L::default();
    let start = get(&mut length);
    match length.try_into() {
        // SAFETY: LLVM gave this start and length, and keeps the bytes as long as the context.
        Ok(length @ 1..) => unsafe { std::slice::from_raw_parts(start.cast(), length) },
        _ => &[],
    }
}

/// Follows one of LLVM's linked lists.
fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |link: *mut T| (!link.is_null()).then_some(link);
    std::iter::successors(present(first), move |&link| present(ffi!(next(link))))
}
