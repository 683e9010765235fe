//! Owns one module, and reads it without letting LLVM end the process.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Once;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;
use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMPointerSize, LLVMTargetDataRef};

use super::{Constant, Function, Value, chain, take_message};

pub(crate) struct Context {
    pub(super) raw: LLVMContextRef,
    pub(super) module: LLVMModuleRef,
    /// Never given a position: it only folds.
    pub(super) builder: LLVMBuilderRef,
}

/// LLVM's own handler exits on an error. Each error also reaches us as a return value.
extern "C" fn ignore_diagnostic(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}

/// Unless told not to, the readers verify a module that has debug information, and abort if
/// it is invalid.
fn leave_verifying_to_us() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let words = [c"inlinefeat", c"-disable-auto-upgrade-debug-info"].map(CStr::as_ptr);
        ffi!(LLVMParseCommandLineOptions(2, words.as_ptr(), c"".as_ptr()));
    });
}

impl Context {
    /// Reads text or bitcode. The error is LLVM's message.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        leave_verifying_to_us();
        // SAFETY: the buffer copies the bytes, and the module keeps no reference to it.
        // Dropping `context` frees all that it owns, with or without a module.
        unsafe {
            let raw = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(raw, Some(ignore_diagnostic), ptr::null_mut());
            let mut context = Self {
                raw,
                module: ptr::null_mut(),
                builder: LLVMCreateBuilderInContext(raw),
            };
            let (start, name) = (bytes.as_ptr().cast(), c"input".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), name);
            let mut message = ptr::null_mut();
            let failed = LLVMParseIRInContext2(raw, buffer, &mut context.module, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed == 0 {
                Ok(context)
            } else {
                Err(take_message(message))
            }
        }
    }

    /// The error is the verifier's report. As in LLVM's tools, broken debug information is
    /// dropped rather than refused.
    pub(crate) fn verify(&mut self) -> Result<(), String> {
        let verify = || {
            let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
            let mut message = ptr::null_mut();
            let failed = ffi!(LLVMVerifyModule(self.module, action, &mut message));
            let report = take_message(message);
            if failed == 0 { Ok(()) } else { Err(report) }
        };
        verify().or_else(|_| {
            ffi!(LLVMStripModuleDebugInfo(self.module));
            verify()
        })
    }

    /// Names each by its number, which LLVM gives out to all other kinds of global first.
    pub(crate) fn number_unnamed_functions(&mut self) {
        let module = self.module;
        let globals = chain(ffi!(LLVMGetFirstGlobal(module)), LLVMGetNextGlobal)
            .chain(chain(
                ffi!(LLVMGetFirstGlobalAlias(module)),
                LLVMGetNextGlobalAlias,
            ))
            .chain(chain(
                ffi!(LLVMGetFirstGlobalIFunc(module)),
                LLVMGetNextGlobalIFunc,
            ))
            .map(Value::new)
            .chain(self.functions().map(|function| *function));
        for (number, global) in globals.filter(|it| it.name().is_empty()).enumerate() {
            if global.as_function().is_some() {
                let name = number.to_string();
                ffi!(LLVMSetValueName2(
                    global.raw(),
                    name.as_ptr().cast(),
                    name.len()
                ));
            }
        }
    }

    pub(crate) fn triple(&self) -> String {
        let triple = ffi!(CStr::from_ptr(LLVMGetTarget(self.module)));
        triple.to_string_lossy().into_owned()
    }

    /// Gives the module this data layout, which must be well formed, if it has none.
    pub(crate) fn default_layout_to(&mut self, layout: &'static CStr) {
        if ffi!(CStr::from_ptr(LLVMGetDataLayoutStr(self.module))).is_empty() {
            ffi!(LLVMSetDataLayout(self.module, layout.as_ptr()));
        }
    }

    pub(super) fn layout(&self) -> LLVMTargetDataRef {
        ffi!(LLVMGetModuleDataLayout(self.module))
    }

    pub(crate) fn pointer_bytes(&self) -> u32 {
        ffi!(LLVMPointerSize(self.layout()))
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        chain(ffi!(LLVMGetFirstFunction(self.module)), LLVMGetNextFunction)
            .map(|raw| Function(Value::new(raw)))
    }

    pub(crate) fn function(&self, name: &str) -> Option<Function<'_>> {
        let found = ffi!(LLVMGetNamedFunctionWithLength(
            self.module,
            name.as_ptr().cast(),
            name.len()
        ));
        (!found.is_null()).then(|| Function(Value::new(found)))
    }

    pub(crate) fn has_variables(&self) -> bool {
        !ffi!(LLVMGetFirstGlobal(self.module)).is_null()
    }

    /// The value of a module flag, such as "PIC Level".
    pub(crate) fn flag(&self, name: &str) -> Option<Constant<'_>> {
        let mut flag = ffi!(LLVMGetModuleFlag(
            self.module,
            name.as_ptr().cast(),
            name.len()
        ));
        if flag.is_null() {
            return None;
        }
        let node = ffi!(LLVMMetadataAsValue(
            self.raw,
            LLVMMDNodeInContext2(self.raw, &mut flag, 1)
        ));
        Value::new(ffi!(LLVMGetOperand(node, 0))).as_constant()
    }

    pub(crate) fn metadata_kind(&self, name: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(
            self.raw,
            name.as_ptr().cast(),
            name.len() as u32
        ))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: no handle outlives the context, which frees its module too.
        unsafe {
            LLVMDisposeBuilder(self.builder);
            LLVMContextDispose(self.raw);
        }
    }
}
