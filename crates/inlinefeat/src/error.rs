//! Why a module cannot be read, and why a call has no features.

/// A module that cannot be analysed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing but space and comments.
    #[error("it holds no IR; make some with `clang-22 -emit-llvm -c` or `rustc --emit=llvm-bc`")]
    Empty,
    /// An ELF file or an archive.
    #[error("it is machine code, not LLVM IR; compile with `-emit-llvm`")]
    MachineCode,
    /// LLVM's parser refused the text.
    #[error(
        "it is not IR that LLVM 22 can read: {0}\nit may be cut short, not IR at all, or from a newer LLVM; compile it with clang-22"
    )]
    Syntax(String),
    /// LLVM's reader refused the bitcode.
    #[error(
        "it is not bitcode that LLVM 22 can read: {0}\nit may be cut short, damaged, or from a newer LLVM; compile it with clang-22"
    )]
    Bitcode(String),
    /// LLVM's verifier refused the module.
    #[error("it is invalid IR: {0}\n`opt-22 -passes=verify` lists all that is wrong")]
    Invalid(String),
    /// The module is for another target, whose costs are different.
    #[error("it is for {0}, and only x86-64 is modelled; compile with `--target=x86_64-linux-gnu`")]
    Target(String),
}

/// Why LLVM would not analyse a call: what it meets in a visited block of the callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message says it.
pub enum Refusal {
    #[error("the callee calls itself")]
    Recursion,
    #[error("the callee calls a function that returns twice")]
    ReturnsTwice,
    #[error("a block of the callee has its address taken")]
    BlockAddress,
    #[error("the callee has an indirect branch")]
    IndirectBranch,
    #[error("the callee reads variadic arguments")]
    VarArgs,
    #[error("the callee uses an intrinsic that is bound to its frame")]
    FrameIntrinsic,
    #[error("the callee has a dynamic alloca")]
    DynamicAlloca,
    #[error("the caller is recursive, and the callee needs too much stack")]
    RecursiveCallerStack,
    #[error("the callee needs more stack than the caller's \"inline-max-stacksize\"")]
    StackLimit,
    #[error("the callee makes a `noduplicate` call, and has other uses")]
    NoDuplicate,
}
