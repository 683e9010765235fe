//! The entry point: answers for the calls of one module, sharing work between them.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::inputs::CallGraph;
use crate::program::Program;
use crate::site::{Pattern, Site};
use crate::walk::{Outcome, Scratch, walk};
use crate::{CallSite, Explanation, Features, Inputs, Module, Refusal, explain};

/// A smaller callee is walked sooner than its result is stored and found.
const MIN_SHARED_INSTRUCTIONS: usize = 24;

/// How to analyse.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// Whether the code will be position-independent, which makes most indexing of a global
    /// cost an instruction. `None` follows the module's "PIC Level" flag, as compilers set it.
    pub is_position_independent: Option<bool>,
}

/// What inlining one call would cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// As `llvm::getInliningCostFeatures` gives them.
    pub features: Features,
    /// The scalar cost, as `llvm::getInliningCostEstimate` gives it.
    pub estimate: i32,
    /// A factor of the estimate, and of no feature. It is 1 unless an earlier run of LLVM's
    /// inliner found the call in a cycle, and marked it `"function-inline-cost-multiplier"`.
    pub multiplier: i32,
}

/// Analyses the calls of one module. Calls of one callee share its lowered form, and those with
/// one pattern of arguments share a walk, so keep it for as long as the module.
///
/// Its methods panic if they are given a call site of another module.
pub struct Analysis<'m> {
    module: &'m Module,
    program: Program<'m>,
    scratch: Scratch<'m>,
    walks: FxHashMap<Pattern<'m>, Result<Outcome, Refusal>>,
    call_graph: OnceCell<CallGraph<'m>>,
}

impl<'m> Analysis<'m> {
    /// Does no work until it is asked.
    pub fn new(module: &'m Module, config: &Config) -> Self {
        let is_flagged = || {
            module
                .context
                .flag("PIC Level")
                .is_some_and(|level| !level.is_zero())
        };
        Self {
            module,
            program: Program::new(
                &module.context,
                config.is_position_independent.unwrap_or_else(is_flagged),
            ),
            scratch: Scratch::default(),
            walks: FxHashMap::default(),
            call_graph: OnceCell::new(),
        }
    }

    /// The 25 features and the scalar cost.
    pub fn cost(&mut self, site: &CallSite<'m>) -> Result<Cost, Refusal> {
        let site = self.bind(site);
        let is_shared =
            site.body.instructions.len() >= MIN_SHARED_INSTRUCTIONS && !site.body.is_used_once;
        let mut walk = || {
            walk(
                &mut self.program,
                &site.body,
                &site.pattern,
                &mut self.scratch,
                None,
            )
        };
        let walked = match is_shared.then(|| self.walks.get(&site.pattern)) {
            None => walk(),
            Some(Some(&walked)) => walked,
            Some(None) => *self.walks.entry(site.pattern.clone()).or_insert(walk()),
        };
        site.conclude(&mut self.program, &walked?)
    }

    /// The 13 other inputs of LLVM's model, given the call's [`cost`](Self::cost).
    pub fn inputs(&self, site: &CallSite<'m>, cost: &Cost) -> Inputs {
        self.check_owner(site);
        self.call_graph
            .get_or_init(|| CallGraph::new(&self.module.context))
            .inputs(site, cost.estimate)
    }

    /// Which instruction moved which feature. It always walks afresh.
    pub fn explain(&mut self, site: &CallSite<'m>) -> Explanation {
        let site = self.bind(site);
        explain::explain(&mut self.program, &site, &mut self.scratch)
    }

    fn bind(&mut self, site: &CallSite<'m>) -> Site<'m> {
        self.check_owner(site);
        Site::new(&mut self.program, site.caller, site.call, site.callee)
    }

    fn check_owner(&self, site: &CallSite) {
        assert!(
            std::ptr::eq(site.module, self.module),
            "the call site is of another module"
        );
    }
}
