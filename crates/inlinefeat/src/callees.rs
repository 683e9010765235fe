//! What a call of a function means to the walk, judged from its name and attributes alone.

use rustc_hash::FxHashMap;

use crate::llvm::{Attribute, Attributes, Call, Context, Function, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Stays a call in machine code.
    Real,
    /// A library function that is expected to become a few instructions.
    Cheap,
    Assume,
    /// Counted nowhere.
    Probe,
    LoadRelative,
    MemoryTransfer,
    InvariantGroup,
    IsConstant,
    ObjectSize,
    VaStart,
    BoundToFrame,
    /// Free, and no clobber whatever its attributes say.
    Marker,
    FreeIntrinsic,
    Intrinsic,
}

/// By their names less `llvm.` and any suffix of types. The first match counts.
const INTRINSICS: [(Role, &[&str]); 12] = [
    (
        Role::Marker,
        &[
            "lifetime",
            "invariant",
            "sideeffect",
            "experimental.noalias.scope.decl",
            "ptr.annotation",
            "var.annotation",
        ],
    ),
    (
        Role::Intrinsic,
        &[
            "memcpy.inline",
            "memset.inline",
            "memcpy.element",
            "memmove.element",
            "memset.element",
            "coro.begin.custom",
            "coro.end.async",
            "coro.end.results",
            "coro.suspend.async",
            "coro.suspend.retcon",
        ],
    ),
    (Role::MemoryTransfer, &["memcpy", "memmove", "memset"]),
    (Role::Assume, &["assume"]),
    (Role::Probe, &["pseudoprobe"]),
    (Role::LoadRelative, &["load.relative"]),
    (
        Role::InvariantGroup,
        &["launder.invariant.group", "strip.invariant.group"],
    ),
    (Role::IsConstant, &["is.constant"]),
    (Role::ObjectSize, &["objectsize"]),
    (Role::VaStart, &["va_start"]),
    (Role::BoundToFrame, &["localescape", "icall.branch.funnel"]),
    (
        Role::FreeIntrinsic,
        &[
            "annotation",
            "arithmetic.fence",
            "ssa.copy",
            "threadlocal.address",
            "allow.runtime.check",
            "allow.ubsan.check",
            "experimental.widenable.condition",
            "experimental.gc.result",
            "experimental.gc.relocate",
            "coro.alloc",
            "coro.begin",
            "coro.free",
            "coro.end",
            "coro.frame",
            "coro.size",
            "coro.align",
            "coro.suspend",
            "coro.subfn.addr",
        ],
    ),
];

/// Also with the suffix `f` or `l`.
const CHEAP_IN_ALL_PRECISIONS: [&str; 18] = [
    "copysign", "fabs", "fmin", "fmax", "sin", "cos", "tan", "asin", "acos", "atan", "atan2",
    "sinh", "cosh", "tanh", "sqrt", "exp10", "exp2", "pow",
];
const CHEAP: [&str; 9] = [
    "floor", "floorf", "ceil", "round", "ffs", "ffsl", "abs", "labs", "llabs",
];

/// Operand bundles that leave a callee's promise about memory standing.
const HARMLESS_BUNDLES: [&[u8]; 5] = [
    b"deopt",
    b"funclet",
    b"ptrauth",
    b"kcfi",
    b"convergencectrl",
];

impl Role {
    fn of_intrinsic(function: Function) -> Self {
        let name = function.name().strip_prefix(b"llvm.").unwrap_or_default();
        let is_named =
            |stem: &&str| matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
        let known = INTRINSICS
            .iter()
            .find(|(_, stems)| stems.iter().any(is_named));
        known.map_or(Self::Intrinsic, |&(role, _)| role)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effects {
    pub(crate) only_reads: bool,
    pub(crate) returns_twice: bool,
    pub(crate) is_noduplicate: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Callee<'m> {
    pub(crate) function: Function<'m>,
    pub(crate) role: Role,
    pub(crate) effects: Effects,
}

impl Effects {
    fn of(attributes: Attributes) -> Self {
        if attributes.is_empty() {
            return Self::default();
        }
        Self {
            only_reads: attributes.only_reads(),
            returns_twice: attributes.has(Attribute::ReturnsTwice),
            is_noduplicate: attributes.has(Attribute::NoDuplicate),
        }
    }

    /// What the call says, and what the function that it names says.
    pub(crate) fn of_call(call: Call, callee: Option<Callee>) -> Self {
        let own = Self::of(call.attributes(Position::Function));
        let named = callee.map(|callee| callee.effects).unwrap_or_default();
        let has_harmless_bundles = || {
            call.bundle_tags()
                .all(|tag| HARMLESS_BUNDLES.contains(&&tag[..]))
        };
        Self {
            only_reads: own.only_reads || (named.only_reads && has_harmless_bundles()),
            returns_twice: own.returns_twice || named.returns_twice,
            is_noduplicate: own.is_noduplicate || named.is_noduplicate,
        }
    }
}

pub(crate) struct Callees<'m>(FxHashMap<Function<'m>, Callee<'m>>);

impl<'m> Callees<'m> {
    /// Looking the cheap names up is quicker than reading every function's name.
    pub(crate) fn new(context: &'m Context) -> Self {
        let suffixed = CHEAP_IN_ALL_PRECISIONS
            .iter()
            .flat_map(|stem| ["", "f", "l"].map(|suffix| [stem, suffix].concat()));
        let present = suffixed
            .chain(CHEAP.map(String::from))
            .filter_map(|name| context.function(&name));
        let cheap = present.filter(|function| !function.global().is_local());
        Self(
            cheap
                .map(|function| (function, Callee::new(function, Role::Cheap)))
                .collect(),
        )
    }

    pub(crate) fn get(&mut self, function: Function<'m>) -> Callee<'m> {
        *self.0.entry(function).or_insert_with(|| {
            Callee::new(
                function,
                if function.is_intrinsic() {
                    Role::of_intrinsic(function)
                } else if function.has_reserved_name() {
                    Role::Intrinsic
                } else {
                    Role::Real
                },
            )
        })
    }
}

impl<'m> Callee<'m> {
    fn new(function: Function<'m>, role: Role) -> Self {
        Self {
            function,
            role,
            effects: Effects::of(function.attributes(Position::Function)),
        }
    }
}

/// Whether the call, or the function that it names, has the attribute.
pub(crate) fn has_attribute(call: Call, position: Position, attribute: Attribute) -> bool {
    call.attributes(position).has(attribute)
        || call
            .callee()
            .is_some_and(|callee| callee.attributes(position).has(attribute))
}
