//! One call: what it hands to the walk, and what it adds to the walk's result.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::address::Stripped;
use crate::body::Body;
use crate::callees::has_attribute;
use crate::constants::ConstId;
use crate::llvm::{Attribute, Call, Function, Opcode, Position, Value};
use crate::program::{Caller, Program};
use crate::simplify::{self, Guard};
use crate::walk::{Outcome, Place};
use crate::weights::*;
use crate::x86::POINTER_BITS;
use crate::{Cost, Feature, Features, Refusal};

/// What the walk may know of one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Argument<'m> {
    pub(crate) constant: Option<ConstId>,
    /// The caller's chain of `insertvalue`s.
    pub(crate) aggregate: Option<Value<'m>>,
    /// A base is named by the first parameter that has it.
    pub(crate) place: Option<Place>,
    /// The base is a stack slot of the caller.
    pub(crate) is_tied: bool,
    pub(crate) is_nonnull: bool,
}

/// All that a walk depends on. Calls with equal patterns share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern<'m> {
    pub(crate) callee: Function<'m>,
    pub(crate) arguments: SmallVec<[Argument<'m>; 4]>,
    pub(crate) guard: Option<Guard>,
    pub(crate) starting_cost: i32,
    pub(crate) is_caller_minsize: bool,
    /// The call is an indirect one inside another callee.
    pub(crate) is_nested: bool,
}

pub(crate) struct Site<'m> {
    pub(crate) call: Call<'m>,
    caller: Caller<'m>,
    pub(crate) body: Rc<Body<'m>>,
    pub(crate) pattern: Pattern<'m>,
    /// Those that need no walk.
    pub(crate) features: Features,
}

impl<'m> Site<'m> {
    pub(crate) fn new(
        program: &mut Program<'m>,
        caller: Function<'m>,
        call: Call<'m>,
        callee: Function<'m>,
    ) -> Self {
        let (caller, body, named) = (program.caller(caller), program.body(callee), call.callee());
        let is_nested = named.is_none();
        let mut features = Features::default();
        features[Feature::CallsiteCost] = -call_cost(program, call, named);
        features[Feature::ColdCcPenalty] = callee.is_coldcc().into();
        let is_last_call = !is_nested && body.is_used_once && callee.global().is_local();
        features[Feature::LastCallToStaticBonus] = is_last_call.into();
        let bonus = if is_last_call && may_grow(call) {
            LAST_CALL_TO_STATIC_BONUS
        } else {
            0
        };

        let pattern = Pattern {
            callee,
            arguments: if body.blocks.is_empty() {
                SmallVec::new()
            } else {
                bind(program, &body, call, &mut features)
            },
            guard: (caller.function == callee)
                .then(|| simplify::recursion_guard(program, &body, call))
                .flatten(),
            starting_cost: features[Feature::CallsiteCost]
                + COLD_CC_PENALTY * features[Feature::ColdCcPenalty]
                - bonus,
            is_caller_minsize: caller.is_minsize,
            is_nested,
        };
        Self {
            call,
            caller,
            body,
            pattern,
            features,
        }
    }

    /// Joins the walk's result with what is particular to this call.
    pub(crate) fn conclude(
        &self,
        program: &mut Program<'m>,
        walked: &Outcome,
    ) -> Result<Cost, Refusal> {
        if walked.stack_bytes > RECURSIVE_CALLER_STACK_BYTES
            && program.is_recursive(self.caller.function)
        {
            return Err(Refusal::RecursiveCallerStack);
        }
        if walked.has_noduplicate_call && self.features[Feature::LastCallToStaticBonus] == 0 {
            return Err(Refusal::NoDuplicate);
        }
        if self
            .caller
            .stack_limit
            .is_some_and(|limit| walked.stack_bytes > limit)
        {
            return Err(Refusal::StackLimit);
        }
        let stated = self
            .call
            .attributes(Position::Function)
            .text("function-inline-cost-multiplier");
        let multiplier = stated
            .filter(|_| !self.body.blocks.is_empty())
            .and_then(|text| text.parse().ok())
            .unwrap_or(1);
        Ok(Cost {
            features: self.with_own(&walked.features),
            estimate: walked.cost.wrapping_mul(multiplier),
            multiplier,
        })
    }

    pub(crate) fn with_own(&self, walked: &Features) -> Features {
        Features(std::array::from_fn(|index| {
            self.features.0[index] + walked.0[index]
        }))
    }

    /// The threshold under which a resolved indirect call would itself be inlined.
    pub(crate) fn nested_threshold(&self, walked: &Outcome) -> i32 {
        match (may_grow(self.call), self.pattern.is_caller_minsize) {
            (false, _) => 0,
            (true, true) => INDIRECT_CALL_THRESHOLD,
            (true, false) => walked.threshold(
                INDIRECT_CALL_THRESHOLD,
                walked.features[Feature::IsMultipleBlocks],
            ),
        }
    }
}

fn bind<'m>(
    program: &mut Program<'m>,
    body: &Body<'m>,
    call: Call<'m>,
    features: &mut Features,
) -> SmallVec<[Argument<'m>; 4]> {
    let mut bases = SmallVec::<[Option<Value>; 8]>::new();
    let mut arguments = SmallVec::new();
    for (index, (parameter, actual)) in body.parameters.iter().zip(call.arguments()).enumerate() {
        let constant = actual.as_constant();
        let is_pointer = parameter.is_pointer;
        let stripped = is_pointer.then(|| Stripped::through_aliases(program.context, actual));
        let stripped =
            stripped.filter(|pointer| pointer.is_inbounds && pointer.base.as_gep().is_none());
        features[Feature::ConstantArgs] += i32::from(constant.is_some());
        features[Feature::ConstantOffsetPtrArgs] += i32::from(stripped.is_some());

        let is_tied =
            stripped.is_some_and(|pointer| pointer.base.opcode() == Some(Opcode::LLVMAlloca));
        let stripped = stripped.filter(|_| is_tied || parameter.is_inspected);
        let place = stripped.map(|pointer| Place {
            base: bases
                .iter()
                .position(|&base| base == Some(pointer.base))
                .unwrap_or(index) as u32,
            offset: if parameter.is_inspected {
                pointer.offset
            } else {
                0
            },
        });
        bases.push(stripped.map(|pointer| pointer.base));
        arguments.push(Argument {
            constant: constant
                .filter(|_| parameter.is_inspected)
                .map(|constant| program.constants.intern(constant)),
            aggregate: Some(actual)
                .filter(|actual| !is_pointer && actual.opcode() == Some(Opcode::LLVMInsertValue)),
            place,
            is_tied,
            is_nonnull: is_pointer
                && parameter.is_compared
                && has_attribute(call, Position::Parameter(index), Attribute::NonNull),
        });
    }
    arguments
}

fn call_cost(program: &Program, call: Call, callee: Option<Function>) -> i32 {
    let argument_cost = |(index, argument): (usize, Value)| {
        let position = Position::Parameter(index);
        let byval = argument.ty().is_pointer().then(|| {
            call.attributes(position)
                .byval_type()
                .or_else(|| callee?.attributes(position).byval_type())
        });
        match byval.flatten().and_then(|ty| program.context.size_of(ty)) {
            Some(bytes) => {
                BYVAL_WORD
                    * bytes
                        .div_ceil((POINTER_BITS / 8).into())
                        .min(MAX_BYVAL_WORDS) as i32
            }
            None => INSTRUCTION,
        }
    };
    INSTRUCTION + CALL_PENALTY + call.arguments().enumerate().map(argument_cost).sum::<i32>()
}

/// Code that leads only to `unreachable` earns no bonus.
fn may_grow(call: Call) -> bool {
    let call = call.instruction();
    let normal_target = call
        .block()
        .successors()
        .next()
        .filter(|_| call.opcode() == Opcode::LLVMInvoke);
    normal_target.unwrap_or(call.block()).terminator().opcode() != Opcode::LLVMUnreachable
}
