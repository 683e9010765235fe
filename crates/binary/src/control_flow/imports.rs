//! The functions that the dynamic loader binds by name.

use std::collections::HashMap;

use address::LinkAddress;

use crate::elf::relocations::{self, Binding};
use crate::{Binary, FuncId};

/// The functions of the C and C++ run-time libraries that never return, besides `std::__throw_*`.
const NEVER_RETURN: &[&str] = &[
    "_Exit",
    "_Unwind_Resume",
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
    "_ZSt21__glibcxx_assert_failPKciS0_S0_",
    "_ZSt9terminatev",
    "__assert_fail",
    "__assert_perror_fail",
    "__chk_fail",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_terminate",
    "__cxa_call_unexpected",
    "__cxa_pure_virtual",
    "__cxa_rethrow",
    "__cxa_throw",
    "__cxa_throw_bad_array_new_length",
    "__libc_start_main",
    "__longjmp_chk",
    "__stack_chk_fail",
    "_exit",
    "_longjmp",
    "abort",
    "err",
    "errx",
    "exit",
    "longjmp",
    "pthread_exit",
    "quick_exit",
    "siglongjmp",
    "thrd_exit",
    "verr",
    "verrx",
];

#[derive(Clone, Copy)]
pub(super) enum Import {
    /// A shared library reaches its own exported functions by name too.
    Own(FuncId),
    Foreign {
        may_return: bool,
    },
}

/// By slot. Damaged entries are passed over.
pub(super) fn read(binary: &Binary) -> HashMap<LinkAddress, Import> {
    let bytes = |name| binary.section_bytes(name).unwrap_or_default();
    let import = |binding: &Binding| {
        Some(match binary.starting_at(binding.own_address) {
            Some(id) => Import::Own(id),
            None => Import::Foreign {
                may_return: !never_returns(binding.name?),
            },
        })
    };
    [".rela.plt", ".rela.dyn"]
        .into_iter()
        .flat_map(|table| relocations::bindings(bytes(table), bytes(".dynsym"), bytes(".dynstr")))
        .filter_map(|binding| Some((binding.slot, import(&binding)?)))
        .collect()
}

/// `name` runs on past its terminating zero.
fn never_returns(name: &[u8]) -> bool {
    let is_named = |known: &&str| {
        name.strip_prefix(known.as_bytes())
            .is_some_and(|rest| rest.starts_with(&[0]))
    };
    // The two bytes between are the length of the mangled name.
    let throws = name.starts_with(b"_ZSt") && name.get(6..14) == Some(b"__throw_");
    throws || NEVER_RETURN.iter().any(is_named)
}
