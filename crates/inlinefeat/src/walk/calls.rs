//! The rules for calls and invokes inside the callee.

use super::Visit::{self, Charged, Free};
use super::object_size::object_size;
use super::{Scratch, Walk, walk};
use crate::body::{Call, Operand};
use crate::callees::{Callee, Role};
use crate::llvm::{Class, Function, Shape};
use crate::site::Site;
use crate::weights::*;
use crate::{Feature, Refusal};

impl<'m> Walk<'_, 'm> {
    pub(super) fn call(&mut self, call: Call<'m>, operands: &[Operand]) -> Result<Visit, Refusal> {
        if call.effects.returns_twice
            && !self
                .program
                .callees
                .get(self.body.function)
                .effects
                .returns_twice
        {
            return Err(Refusal::ReturnsTwice);
        }
        self.totals.has_noduplicate_call |= call.effects.is_noduplicate;
        let arguments = &operands[..call.arguments as usize];
        let setup = INSTRUCTION * call.arguments as i32;
        let Some(callee) = call
            .callee
            .or_else(|| self.resolve(call, *operands.last()?))
        else {
            self.charge(Feature::CallArgumentSetup, setup);
            self.remain(operands, call.effects.only_reads);
            return Ok(Charged("unknown target"));
        };
        if callee.function == self.body.function {
            return Err(Refusal::Recursion);
        }
        let only_reads =
            call.effects.only_reads || (call.callee.is_none() && callee.effects.only_reads);
        Ok(match callee.role {
            Role::Real => {
                self.charge(Feature::LoweredCallArgSetup, setup);
                match call.callee {
                    None if !self.pattern.is_nested => self.try_nested(call, callee.function),
                    _ => self.charge(Feature::CallPenalty, CALL_PENALTY),
                }
                self.remain(operands, only_reads);
                Charged(if call.callee.is_some() {
                    "real call"
                } else {
                    "resolved indirect call"
                })
            }
            Role::Marker | Role::Assume | Role::Probe => Free("marker"),
            Role::FreeIntrinsic => {
                if !only_reads {
                    self.clobber();
                }
                Free("free on the target")
            }
            Role::Intrinsic if self.fold_intrinsic(call, callee.function, arguments) => {
                Free("folds")
            }
            Role::Intrinsic | Role::Cheap => self.remain(operands, only_reads),
            Role::MemoryTransfer => self.remain(&[], false),
            Role::LoadRelative => {
                self.charge(Feature::LoadRelativeIntrinsic, LOAD_RELATIVE);
                Charged("remains")
            }
            Role::InvariantGroup => {
                let is_no_object = |&id: &_| {
                    matches!(
                        self.program.constants.class(id),
                        Class::Null | Class::Undef | Class::Poison
                    )
                };
                self.result().constant = self.constant(arguments[0]).filter(is_no_object);
                self.result().tie = self.live_tie(arguments[0]);
                Free("free on the target")
            }
            Role::IsConstant => {
                let answer = self.constant(arguments[0]).is_some();
                self.result().constant = self
                    .program
                    .constants
                    .of_type(call.source.ty(), answer.into());
                Free("answered at once")
            }
            Role::ObjectSize => match object_size(self.program.context, call.source) {
                Some(bytes) => {
                    self.result().constant =
                        self.program.constants.of_type(call.source.ty(), bytes);
                    Free("answered at once")
                }
                None => Charged("remains"),
            },
            Role::VaStart => return Err(Refusal::VarArgs),
            Role::BoundToFrame => return Err(Refusal::FrameIntrinsic),
        })
    }

    fn resolve(&mut self, call: Call<'m>, target: Operand) -> Option<Callee<'m>> {
        let function = self
            .program
            .constants
            .get(self.constant(target)?)
            .as_function()?;
        (function.global().value_type() == call.source.signature())
            .then(|| self.program.callees.get(function))
    }

    fn remain(&mut self, operands: &[Operand], only_reads: bool) -> Visit {
        if !only_reads {
            self.clobber();
        }
        self.default_rule(operands, false)
    }

    fn fold_intrinsic(
        &mut self,
        call: Call<'m>,
        intrinsic: Function<'m>,
        arguments: &[Operand],
    ) -> bool {
        let folded = self.constants(arguments).and_then(|arguments| {
            let constants = &mut self.program.constants;
            // Asking LLVM is slow, and these never fold.
            let is_hopeless = !call.effects.only_reads
                || call.source.ty().shape() == Shape::Void
                || intrinsic.name().starts_with(b"llvm.expect.")
                || arguments.iter().any(|&id| {
                    constants.class(id) == Class::Expression
                        || constants.get(id).as_global().is_some()
                });
            (!is_hopeless).then(|| {
                constants.fold_intrinsic(call.source.instruction(), intrinsic, &arguments)
            })?
        });
        self.result().constant = folded;
        folded.is_some()
    }

    /// Analyses a resolved indirect call, with its arguments as they are written. That walk
    /// starts no further one.
    fn try_nested(&mut self, call: Call<'m>, target: Function<'m>) {
        let site = Site::new(self.program, self.body.function, call.source, target);
        let Ok(walked) = walk(
            self.program,
            &site.body,
            &site.pattern,
            &mut Scratch::default(),
            None,
        ) else {
            return;
        };
        if let Ok(cost) = site.conclude(self.program, &walked) {
            let features = &mut self.totals.features;
            features[Feature::NestedInlines] += 1;
            features[Feature::NestedInlineCostEstimate] =
                features[Feature::NestedInlineCostEstimate].wrapping_add(cost.estimate);
            self.add_cost(
                -site
                    .nested_threshold(&walked)
                    .saturating_sub(cost.estimate)
                    .max(0),
            );
        }
    }
}
