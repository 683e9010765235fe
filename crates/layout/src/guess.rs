//! Where input sections began, as far as a linked binary lets one guess.
//!
//! We take each function for one section, except in the C runtime's start files, which every
//! program has and none builds with `-ffunction-sections`: `crtbegin.o` is a run of unsized
//! functions, and `crt1.o` is `_start` with, in a position-dependent program, one stub after it.

use binary::Function;

const CRT1_ENTRY: &str = "_start";
const CRT1_STUB: &str = "_dl_relocate_static_pie";

/// Whether a function is taken to lie in a plain `.text` section, with no name of its own.
pub(crate) fn lacks_own_section(function: &Function) -> bool {
    !function.sized || function.name == CRT1_ENTRY || function.name == CRT1_STUB
}

/// Whether two neighbours are taken to lie in one section.
pub(crate) fn share_a_section(first: &Function, second: &Function) -> bool {
    (!first.sized && !second.sized)
        || (first.name == CRT1_ENTRY && second.name == CRT1_STUB)
        // KCFI puts the hash of a function's type just before it.
        || first.name.strip_prefix("__cfi_") == Some(&second.name)
}
