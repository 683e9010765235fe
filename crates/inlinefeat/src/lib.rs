//! LLVM's inline cost features of a call site.
