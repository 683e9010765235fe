//! A module that has been read and verified, and its call sites.

use std::borrow::Cow;

use crate::llvm::{Block, Call, Context, Function};
use crate::{Definition, Error, x86};

/// Valid LLVM IR for x86-64.
pub struct Module {
    pub(crate) context: Context,
}

impl Module {
    /// Reads the contents of a `.bc` file, or of a `.ll` file in plain UTF-8. A module that names
    /// no target is taken to be for x86-64.
    ///
    /// LLVM's bitcode reader trusts its input, and can crash on a file that is damaged in the
    /// middle. To survive that, call this in a child process, as `layoutlab` does.
    ///
    /// The first call sets LLVM's process-wide flag `-disable-auto-upgrade-debug-info`, without
    /// which LLVM aborts on invalid IR that has debug information.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"!<arch>") {
            return Err(Error::MachineCode);
        }
        let mut context = Context::parse(bytes).map_err(|message| unreadable(bytes, &message))?;
        let triple = context.triple();
        if triple.is_empty() && context.functions().next().is_none() && !context.has_variables() {
            return Err(Error::Empty);
        }
        if !x86::is_our_triple(&triple) {
            return Err(Error::Target(excerpt(&triple)));
        }
        context.default_layout_to(x86::DATA_LAYOUT);
        if context.pointer_bytes() != x86::POINTER_BITS / 8 {
            return Err(Error::Target(format!(
                "a target with {}-byte pointers",
                context.pointer_bytes()
            )));
        }
        context
            .verify()
            .map_err(|report| Error::Invalid(excerpt(&report)))?;
        context.number_unnamed_functions();
        Ok(Self { context })
    }

    /// Every function that has a body, in the module's order.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        let defined = self.context.functions();
        let defined = defined.filter(|function| !function.global().is_declaration());
        defined.map(|function| Definition::of(function, &self.context))
    }

    /// Every direct call of a function that is not an intrinsic, in the module's order.
    pub fn call_sites(&self) -> impl Iterator<Item = CallSite<'_>> {
        self.context.functions().flat_map(move |caller| {
            let instructions = caller.blocks().flat_map(Block::instructions).enumerate();
            instructions.filter_map(move |(position, instruction)| {
                let call = instruction.as_call()?;
                let callee = call.callee().filter(|callee| !callee.is_intrinsic())?;
                Some(CallSite {
                    module: self,
                    caller,
                    callee,
                    call,
                    position,
                })
            })
        })
    }
}

fn unreadable(bytes: &[u8], message: &str) -> Error {
    let message = message
        .strip_prefix("input:")
        .unwrap_or(message)
        .trim_start();
    let message = excerpt(&message.replacen("error: ", "", 1));
    // The second is the wrapper that Apple's targets put round it.
    if bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b") {
        Error::Bitcode(message)
    } else {
        Error::Syntax(format!("line {message}"))
    }
}

/// LLVM quotes the input, which may be long or binary.
fn excerpt(message: &str) -> String {
    const LINES: usize = 3;
    const CHARACTERS: usize = 200;
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let lines = message.trim_end().lines().take(LINES);
    let lines: Vec<String> = lines
        .map(|line| line.chars().take(CHARACTERS).map(printable).collect())
        .collect();
    lines.join("\n")
}

/// One direct call in a [`Module`].
#[derive(Clone, Copy)]
pub struct CallSite<'m> {
    pub(crate) module: &'m Module,
    pub(crate) caller: Function<'m>,
    pub(crate) callee: Function<'m>,
    pub(crate) call: Call<'m>,
    pub(crate) position: usize,
}

impl<'m> CallSite<'m> {
    /// The name of the function that makes the call. One without a name, such as `@3`, goes by
    /// the number that LLVM prints for it.
    pub fn caller(&self) -> Cow<'m, str> {
        String::from_utf8_lossy(self.caller.name())
    }

    /// The name of the function that is called.
    pub fn callee(&self) -> Cow<'m, str> {
        String::from_utf8_lossy(self.callee.name())
    }

    /// The call's position among the caller's instructions, from 0.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Whether the module holds the callee's body, so that it could be inlined.
    pub fn is_callee_defined(&self) -> bool {
        !self.callee.global().is_declaration()
    }
}
