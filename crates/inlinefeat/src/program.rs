//! What all walks over one module share: its constants, and each function's lowered body.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::body::{self, Body, Numbering};
use crate::callees::Callees;
use crate::constants::Constants;
use crate::llvm::{Attribute, Class, Context, Function, Position, Type, Value};
use crate::x86::{Addressing, Cpus};

pub(crate) struct Program<'m> {
    pub(crate) context: &'m Context,
    pub(crate) constants: Constants<'m>,
    pub(crate) addressing: Addressing<'m>,
    pub(crate) cpus: Cpus<'m>,
    pub(crate) numbering: Numbering<'m>,
    pub(crate) make_implicit_kind: u32,
    pub(crate) range_kind: u32,
    pub(crate) callees: Callees<'m>,
    bodies: FxHashMap<Function<'m>, Rc<Body<'m>>>,
    sizes: FxHashMap<Type<'m>, u64>,
    are_recursive: FxHashMap<Function<'m>, bool>,
    /// Calls are usually asked about caller by caller.
    last_caller: Option<Caller<'m>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Caller<'m> {
    pub(crate) function: Function<'m>,
    pub(crate) is_minsize: bool,
    pub(crate) stack_limit: Option<u64>,
}

impl<'m> Program<'m> {
    pub(crate) fn new(context: &'m Context, is_position_independent: bool) -> Self {
        Self {
            context,
            constants: Constants::new(context),
            addressing: Addressing::new(is_position_independent),
            cpus: Cpus::default(),
            numbering: Numbering::default(),
            last_caller: None,
            sizes: FxHashMap::default(),
            make_implicit_kind: context.metadata_kind("make.implicit"),
            range_kind: context.metadata_kind("range"),
            callees: Callees::new(context),
            bodies: FxHashMap::default(),
            are_recursive: FxHashMap::default(),
        }
    }

    pub(crate) fn caller(&mut self, function: Function<'m>) -> Caller<'m> {
        self.last_caller.take_if(|last| last.function != function);
        *self.last_caller.get_or_insert_with(|| {
            let attributes = function.attributes(Position::Function);
            Caller {
                function,
                is_minsize: attributes.has(Attribute::MinSize),
                stack_limit: attributes
                    .text("inline-max-stacksize")
                    .and_then(|bytes| bytes.parse().ok()),
            }
        })
    }

    /// 0 if it is not fixed.
    pub(crate) fn size_of(&mut self, ty: Type<'m>) -> u64 {
        *self
            .sizes
            .entry(ty)
            .or_insert_with(|| self.context.size_of(ty).unwrap_or(0))
    }

    /// A declaration has a body without blocks.
    pub(crate) fn body(&mut self, function: Function<'m>) -> Rc<Body<'m>> {
        if let Some(body) = self.bodies.get(&function) {
            return Rc::clone(body);
        }
        let body = body::lower(self, function);
        // Its memory, still in the processor's cache, serves the next one better.
        if !body.is_used_once {
            self.bodies.insert(function, Rc::clone(&body));
        }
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
