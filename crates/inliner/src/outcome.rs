//! One compile, function by function: what was decided, and how large the code became.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clang::object::Code;
use crate::question::Question;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Call {
    pub callee: String,
    pub is_inlined: bool,
    pub question: Question,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Function {
    /// `None` if the function is not in the object file.
    pub code: Option<Code>,
    /// In the order of asking, with the calls that inlining brought in.
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub functions: BTreeMap<String, Function>,
}

impl Outcome {
    pub(crate) fn add_call(&mut self, caller: String, call: Call) {
        self.functions.entry(caller).or_default().calls.push(call);
    }

    pub(crate) fn add_sizes(&mut self, sizes: BTreeMap<String, Code>) {
        for (name, code) in sizes {
            self.functions.entry(name).or_default().code = Some(code);
        }
    }

    pub(crate) fn code(&self, function: &str) -> Option<Code> {
        self.functions.get(function)?.code
    }

    pub(crate) fn bytes(&self, function: &str) -> u64 {
        self.code(function).map_or(0, |code| code.bytes)
    }

    pub(crate) fn calls_in(&self, function: &str) -> &[Call] {
        self.functions.get(function).map_or(&[], |it| &it.calls)
    }

    /// Every call, after the name of its caller.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&str, &Call)> {
        self.functions.iter().flat_map(|(caller, function)| {
            function.calls.iter().map(|call| (caller.as_str(), call))
        })
    }

    /// The functions that are in the object file.
    pub(crate) fn emitted(&self) -> impl Iterator<Item = (&str, Code)> {
        let functions = self.functions.iter();
        functions.filter_map(|(name, function)| Some((name.as_str(), function.code?)))
    }
}
