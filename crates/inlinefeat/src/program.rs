//! What all walks over one module share: its constants, and each function's lowered body.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::body::{self, Body};
use crate::callees::Callee;
use crate::constants::Constants;
use crate::llvm::{Attribute, Class, Context, Function, Position, Value};
use crate::x86::{Addressing, Cpus};

pub(crate) struct Program<'m> {
    pub(crate) context: &'m Context,
    pub(crate) constants: Constants<'m>,
    pub(crate) addressing: Addressing<'m>,
    pub(crate) cpus: Cpus<'m>,
    pub(crate) make_implicit_kind: u32,
    pub(crate) range_kind: u32,
    callees: FxHashMap<Function<'m>, Callee<'m>>,
    bodies: FxHashMap<Function<'m>, Rc<Body<'m>>>,
    are_recursive: FxHashMap<Function<'m>, bool>,
}

impl<'m> Program<'m> {
    pub(crate) fn new(context: &'m Context, is_position_independent: bool) -> Self {
        Self {
            context,
            constants: Constants::new(context),
            addressing: Addressing::new(context, is_position_independent),
            cpus: Cpus::default(),
            make_implicit_kind: context.metadata_kind("make.implicit"),
            range_kind: context.metadata_kind("range"),
            callees: FxHashMap::default(),
            bodies: FxHashMap::default(),
            are_recursive: FxHashMap::default(),
        }
    }

    pub(crate) fn callee(&mut self, function: Function<'m>) -> Callee<'m> {
        *self
            .callees
            .entry(function)
            .or_insert_with(|| Callee::of(function))
    }

    /// A declaration has a body without blocks.
    pub(crate) fn body(&mut self, function: Function<'m>) -> Rc<Body<'m>> {
        if let Some(body) = self.bodies.get(&function) {
            return Rc::clone(body);
        }
        let body = Rc::new(body::lower(self, function));
        self.bodies.insert(function, Rc::clone(&body));
        body
    }

    /// Whether a call inside the function has the function as an operand.
    pub(crate) fn is_recursive(&mut self, function: Function<'m>) -> bool {
        *self.are_recursive.entry(function).or_insert_with(|| {
            let mut users = function.users().filter_map(Value::as_instruction);
            users.any(|user| user.as_call().is_some() && user.block().function() == function)
        })
    }
}

pub(crate) fn is_minsize(function: Function) -> bool {
    function
        .attributes(Position::Function)
        .has(Attribute::MinSize)
}

/// Leaves out constants that nothing uses, which folding leaves behind.
pub(crate) fn live_users(value: Value) -> impl Iterator<Item = Value> {
    let is_anchor = |user: Value| user.class() == Class::Instruction || user.as_global().is_some();
    value.users().filter(move |&user| {
        is_anchor(user) || {
            let mut open = vec![user];
            let mut above = std::iter::from_fn(|| {
                open.pop()
                    .inspect(|&next| open.extend(next.users().filter(|_| !is_anchor(next))))
            });
            above.any(is_anchor)
        }
    })
}
