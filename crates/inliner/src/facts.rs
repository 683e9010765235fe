//! What a policy can know beyond LLVM's inputs: the module's functions, and its own answers so far.
//!
//! Whether a call is worth inlining turns mostly on whether its callee then goes. LLVM's inputs
//! hardly say: an exported function with one call, an inline function with one call and a local
//! one with two all have two "users", and the count is not renewed as calls are inlined.

use std::collections::HashMap;

use inlinefeat::Linkage;

use crate::question::Question;

/// The names of the values that a [`Ledger`] adds to a question.
pub(crate) const FACTS: [&str; 23] = [
    "callee_can_go",
    "callee_is_shared",
    "callee_is_standard",
    "callee_name_length",
    "callee_parameters",
    "callee_stack_bytes",
    "callee_calls",
    "callee_calls_left",
    "callee_times_inlined",
    "callee_times_refused",
    "callee_absorbed",
    "callee_instructions",
    "caller_can_go",
    "caller_is_shared",
    "caller_is_standard",
    "caller_name_length",
    "caller_parameters",
    "caller_stack_bytes",
    "caller_calls",
    "caller_absorbed",
    "caller_instructions",
    "caller_call_sites",
    "calls_in_caller",
];

/// How the Itanium ABI begins the names in `std` and in libstdc++'s own namespace.
const STANDARD: [&str; 5] = ["_ZS", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    /// Whether it goes with its last call.
    pub can_go: bool,
    pub is_shared: bool,
    pub calls: i64,
    parameters: i64,
    instructions: i64,
    stack_bytes: i64,
    call_sites: i64,
    /// How often it calls each function.
    callees: HashMap<String, i64>,
}

/// The functions of one module, as the front end left them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub functions: HashMap<String, Function>,
}

impl Facts {
    /// `None` for a target other than x86-64.
    pub(crate) fn of(bitcode: &[u8]) -> Option<Self> {
        let module = inlinefeat::Module::parse(bitcode).ok()?;
        let mut functions = HashMap::new();
        for it in module.definitions() {
            let function = Function {
                can_go: matches!(it.linkage, Linkage::Local | Linkage::Shared)
                    && !it.is_address_taken,
                is_shared: it.linkage == Linkage::Shared,
                calls: it.calls as i64,
                parameters: it.parameters as i64,
                instructions: it.instructions as i64,
                stack_bytes: it.stack_bytes.min(i32::MAX as u64) as i64,
                ..Function::default()
            };
            functions.insert(it.name.into_owned(), function);
        }
        for site in module.call_sites() {
            if let Some(caller) = functions.get_mut(&*site.caller()) {
                caller.call_sites += 1;
                *caller.callees.entry(site.callee().into()).or_default() += 1;
            }
        }
        Some(Self { functions })
    }
}

/// What the answers of one compile have done to a function.
#[derive(Clone, Copy, Default)]
struct History {
    times_inlined: i64,
    times_refused: i64,
    absorbed: i64,
    added_instructions: i64,
    added_stack_bytes: i64,
}

/// Follows the answers of one compile.
pub(crate) struct Ledger<'a> {
    facts: &'a Facts,
    histories: HashMap<&'a str, History>,
    /// For a function that the optimiser made or renamed.
    unknown: Function,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(facts: &'a Facts) -> Self {
        let names = facts.functions.keys();
        Self {
            facts,
            histories: names.map(|it| (it.as_str(), History::default())).collect(),
            unknown: Function::default(),
        }
    }

    fn look_up(&self, name: &str) -> (&Function, History) {
        (
            self.facts.functions.get(name).unwrap_or(&self.unknown),
            self.histories.get(name).copied().unwrap_or_default(),
        )
    }

    /// The values of [`FACTS`].
    pub(crate) fn facts(&self, caller_name: &str, callee_name: &str) -> [i64; FACTS.len()] {
        let is_standard = |name: &str| STANDARD.iter().any(|start| name.starts_with(start));
        let length = |name: &str| {
            if name.starts_with("_Z") {
                name.len() as i64
            } else {
                0
            }
        };
        let (caller, caller_past) = self.look_up(caller_name);
        let (callee, callee_past) = self.look_up(callee_name);
        [
            callee.can_go.into(),
            callee.is_shared.into(),
            is_standard(callee_name).into(),
            length(callee_name),
            callee.parameters,
            callee.stack_bytes + callee_past.added_stack_bytes,
            callee.calls,
            (callee.calls - callee_past.times_inlined).max(1),
            callee_past.times_inlined,
            callee_past.times_refused,
            callee_past.absorbed,
            callee.instructions + callee_past.added_instructions,
            caller.can_go.into(),
            caller.is_shared.into(),
            is_standard(caller_name).into(),
            length(caller_name),
            caller.parameters,
            caller.stack_bytes + caller_past.added_stack_bytes,
            caller.calls,
            caller_past.absorbed,
            caller.instructions + caller_past.added_instructions,
            caller.call_sites,
            caller.callees.get(callee_name).copied().unwrap_or(0),
        ]
    }

    /// Takes note of the answer to a question that has its facts.
    pub(crate) fn enter(&mut self, caller: &str, callee: &str, question: &Question, inlined: bool) {
        if let Some(callee) = self.histories.get_mut(callee) {
            callee.times_inlined += i64::from(inlined);
            callee.times_refused += i64::from(!inlined);
        }
        if let Some(caller) = self.histories.get_mut(caller).filter(|_| inlined) {
            caller.absorbed += 1;
            caller.added_instructions += question.get("unsimplified_common_instructions") / 5;
            caller.added_stack_bytes += question.get("callee_stack_bytes");
        }
    }
}
