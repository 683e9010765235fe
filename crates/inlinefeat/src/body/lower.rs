//! From LLVM's linked objects to a [`Body`], in two passes: number, then translate.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Body, Call, Instruction, Kind, Operand, Parameter, ephemeral};
use crate::callees::{Effects, Role};
use crate::llvm::{self, Class, Function, Opcode, Shape, Value};
use crate::program::{Program, live_users};
use crate::x86::{self, Cpu, POINTER_BITS};
use Opcode::*;

/// Memory that one lowering leaves to the next.
#[derive(Default)]
pub(crate) struct Numbering<'m> {
    sources: Vec<llvm::Instruction<'m>>,
    numbers: FxHashMap<Value<'m>, u32>,
}

/// Clearing a table takes time by its room, so a larger one is not kept.
const MOST_NUMBERS_KEPT: usize = 512;

struct Lowering<'a, 'm> {
    program: &'a mut Program<'m>,
    body: &'a mut Body<'m>,
    /// Of the parameters, the instructions and the blocks.
    numbers: FxHashMap<Value<'m>, u32>,
    assumptions: Vec<u32>,
    /// Most functions never need it.
    cpu: Option<Cpu>,
}

pub(crate) fn lower<'m>(program: &mut Program<'m>, function: Function<'m>) -> Rc<Body<'m>> {
    let parameter = |source: Value<'m>| Parameter {
        source,
        is_inspected: false,
        is_compared: false,
        is_pointer: source.ty().is_pointer(),
    };
    let mut shared = Rc::new(Body {
        function,
        is_used_once: live_users(*function).nth(1).is_none(),
        parameters: function.parameters().map(parameter).collect(),
        blocks: SmallVec::new(),
        instructions: Vec::new(),
        calls: Vec::new(),
        incoming: Vec::new(),
        has_block_address: false,
        operands: Vec::new(),
        successors: Vec::new(),
        loop_headers: OnceCell::new(),
    });
    let body = Rc::get_mut(&mut shared).expect("it was just made");
    let Numbering {
        mut sources,
        mut numbers,
    } = std::mem::take(&mut program.numbering);
    for source in function.blocks() {
        let start = sources.len() as u32;
        sources.extend(source.instructions());
        let instructions = start..sources.len() as u32;
        body.blocks.push(Block {
            source,
            instructions,
            successors: 0..0,
            incoming_edges: 0,
        });
    }
    numbers.reserve(body.parameters.len() + sources.len() + body.blocks.len());
    let instructions = sources.iter().zip(body.parameters.len() as u32..);
    for (source, local) in
        instructions.filter(|(source, _)| !matches!(source.opcode(), LLVMStore | LLVMBr | LLVMRet))
    {
        numbers.insert(**source, local);
    }
    numbers.extend(
        body.parameters
            .iter()
            .map(|parameter| parameter.source)
            .zip(0..),
    );

    numbers.extend(
        body.blocks
            .iter()
            .map(|block| block.source.value())
            .zip(0..),
    );
    body.instructions.reserve_exact(sources.len());
    body.operands.reserve(2 * sources.len());
    body.calls
        .reserve_exact(sources.iter().filter_map(|source| source.as_call()).count());
    body.successors
        .reserve(2 * body.blocks.len().saturating_sub(1));

    let mut lowering = Lowering {
        program,
        body,
        numbers,
        assumptions: Vec::new(),
        cpu: None,
    };
    for block in 0..lowering.body.blocks.len() {
        lowering.link(block);
        for position in lowering.body.blocks[block].instructions.clone() {
            lowering.translate(block as u32, sources[position as usize]);
        }
    }
    let Lowering {
        program,
        body,
        assumptions,
        mut numbers,
        ..
    } = lowering;
    if numbers.capacity() > MOST_NUMBERS_KEPT {
        numbers = FxHashMap::default();
    }
    sources.clear();
    numbers.clear();
    program.numbering = Numbering { sources, numbers };
    body.has_block_address = body
        .blocks
        .iter()
        .skip(1)
        .any(|block| block.source.has_address_taken());
    ephemeral::skip(body, &assumptions);
    shared
}

impl<'m> Lowering<'_, 'm> {
    fn cpu(&mut self) -> Cpu {
        *self
            .cpu
            .get_or_insert_with(|| self.program.cpus.of(self.body.function))
    }

    fn link(&mut self, block: usize) {
        let body = &mut self.body;
        let start = body.successors.len() as u32;
        for successor in body.blocks[block].source.successors() {
            let successor = self.numbers[&successor.value()];
            body.successors.push(successor);
            body.blocks[successor as usize].incoming_edges += 1;
        }
        body.blocks[block].successors = start..body.successors.len() as u32;
    }

    /// The value must not be a block.
    fn local(&self, value: Value<'m>) -> Option<Operand> {
        // Most often it is the instruction just before.
        if self
            .body
            .instructions
            .last()
            .is_some_and(|last| *last.source == value)
        {
            return Some(Operand::Local(self.body.locals() as u32 - 1));
        }
        self.numbers.get(&value).map(|&local| Operand::Local(local))
    }

    fn push_operand(&mut self, value: Value<'m>, do_constants_matter: bool) {
        let operand = self.local(value).or_else(|| {
            let constant = do_constants_matter.then(|| value.as_constant())??;
            Some(Operand::Constant(self.program.constants.intern(constant)))
        });
        self.body.operands.push(operand.unwrap_or(Operand::Other));
    }

    /// Of one element: LLVM overlooks a literal count.
    fn static_bytes(&mut self, block: u32, source: llvm::Instruction<'m>) -> Option<u32> {
        let element = source.allocated_type()?;
        let is_static = block == 0 && source.operands().all(|count| count.class() == Class::Int);
        is_static.then(|| self.program.size_of(element).try_into().unwrap_or(u32::MAX))
    }

    fn translate(&mut self, block: u32, source: llvm::Instruction<'m>) {
        let start = self.body.operands.len();
        // A fifth of what a front end writes, so it takes the short way.
        if let Some(bytes) = self.static_bytes(block, source) {
            self.body.instructions.push(Instruction {
                source,
                kind: Kind::StaticAlloca { bytes },
                operands: 0..0,
                is_vector: false,
                is_skipped: false,
            });
            return;
        }
        let call = source.as_call().map(|call| self.call(call));
        let role = call.and_then(|_| Some(self.body.calls.last()?.callee?.role));
        let do_constants_matter = source.opcode() != LLVMStore
            && !matches!(
                role,
                Some(Role::Real | Role::Cheap | Role::Marker | Role::MemoryTransfer)
            );
        let operands = source.operands();
        match source.opcode() {
            LLVMBr if operands.len() == 1 => {}
            LLVMCall if role.is_some() => {
                let before_callee = operands.len() - 1;
                (operands.take(before_callee))
                    .for_each(|value| self.push_operand(value, do_constants_matter));
            }
            LLVMBr | LLVMSwitch => {
                let values = operands
                    .take(1)
                    .chain(source.case_values().map(|value| *value));
                values.for_each(|value| self.push_operand(value, true));
            }
            LLVMInvoke | LLVMCallBr | LLVMIndirectBr | LLVMCatchSwitch | LLVMCatchRet
            | LLVMCleanupRet => {
                let values = operands.filter(|value| !value.is_block());
                values.for_each(|value| self.push_operand(value, do_constants_matter));
            }
            _ => operands.for_each(|value| self.push_operand(value, do_constants_matter)),
        }
        let kind = call.unwrap_or_else(|| self.kind(block, source, start));
        self.note_parameters(kind, start);
        if role == Some(Role::Assume) {
            self.assumptions.push(self.body.instructions.len() as u32);
        }
        self.body.instructions.push(Instruction {
            source,
            kind,
            operands: start as u32..self.body.operands.len() as u32,
            is_vector: match source.opcode() {
                LLVMAlloca | LLVMStore | LLVMBr | LLVMRet => false,
                opcode => opcode == LLVMExtractElement || source.ty().is_vector(),
            },
            is_skipped: role == Some(Role::Probe),
        });
    }

    fn note_parameters(&mut self, kind: Kind, start: usize) {
        let body = &mut self.body;
        for (index, &operand) in body.operands[start..].iter().enumerate() {
            if let Operand::Local(local) = operand
                && let Some(parameter) = body.parameters.get_mut(local as usize)
            {
                parameter.is_compared |= matches!(kind, Kind::Compare);
                parameter.is_inspected |= match kind {
                    Kind::Return => false,
                    Kind::Store { .. } => index > 0,
                    Kind::Call(call) => body.calls[call as usize]
                        .callee
                        .is_none_or(|callee| callee.role != Role::Real),
                    _ => true,
                };
            }
        }
    }

    fn kind(&mut self, block: u32, source: llvm::Instruction<'m>, start: usize) -> Kind {
        let first = || source.operands().next().unwrap_or(*source);
        let is_free = |this: &mut Self| x86::is_cast_free(source, first(), || this.cpu());
        match source.opcode() {
            LLVMAlloca => Kind::Alloca,
            LLVMPHI => {
                let incoming = self.body.incoming.len() as u32;
                self.body.incoming.extend(
                    source
                        .incoming_blocks()
                        .map(|block| self.numbers[&block.value()]),
                );
                Kind::Phi { incoming }
            }
            LLVMGetElementPtr => Kind::Gep,
            LLVMBitCast => Kind::BitCast,
            LLVMPtrToInt => Kind::PointerCast {
                keeps_place: source.ty().scalar().shape() == Shape::Int(POINTER_BITS),
                is_free: is_free(self),
            },
            LLVMIntToPtr => Kind::PointerCast {
                keeps_place: true,
                is_free: is_free(self),
            },
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMAddrSpaceCast | LLVMPtrToAddr => Kind::Cast {
                is_expensive: false,
                is_free: is_free(self),
            },
            LLVMFPTrunc | LLVMFPExt | LLVMUIToFP | LLVMSIToFP | LLVMFPToUI | LLVMFPToSI => {
                Kind::Cast {
                    is_expensive: self.cpu().is_expensive(source.ty()),
                    is_free: false,
                }
            }
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem => Kind::Arithmetic {
                is_expensive: !source.ty().is_vector()
                    && self.cpu().is_expensive(source.ty())
                    && !is_negation(source),
            },
            LLVMFNeg | LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem
            | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => Kind::Arithmetic {
                is_expensive: false,
            },
            LLVMICmp | LLVMFCmp => Kind::Compare,
            LLVMLoad => Kind::Load {
                is_simple: source.is_simple_access(),
            },
            LLVMStore => Kind::Store {
                is_simple: source.is_simple_access(),
            },
            LLVMExtractValue => Kind::ExtractValue,
            LLVMInsertValue => Kind::InsertValue,
            LLVMSelect => Kind::Select,
            LLVMRet => Kind::Return,
            LLVMBr => Kind::Branch {
                is_implicit: self.body.operands.len() > start
                    && source.has_metadata(self.program.make_implicit_kind),
            },
            LLVMSwitch => self.switch(block, start),
            LLVMIndirectBr => Kind::IndirectBranch,
            LLVMResume | LLVMCleanupRet | LLVMCatchRet => Kind::Unwind,
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector => Kind::Other {
                is_free: self.cpu().is_lane_operation_free(source),
            },
            LLVMUnreachable | LLVMFreeze => Kind::Other { is_free: true },
            _ => Kind::Other { is_free: false },
        }
    }

    fn call(&mut self, source: llvm::Call<'m>) -> Kind {
        let callee = source
            .callee()
            .map(|function| self.program.callees.get(function));
        self.body.calls.push(Call {
            source,
            callee,
            arguments: source.arguments().len() as u32,
            effects: Effects::of_call(source, callee),
        });
        Kind::Call(self.body.calls.len() as u32 - 1)
    }

    fn switch(&mut self, block: u32, start: usize) -> Kind {
        let cpu = self.cpu();
        let values = self.body.operands[start + 1..]
            .iter()
            .filter_map(|&value| match value {
                Operand::Constant(id) => Some(self.program.constants.int(id)?.signed()),
                _ => None,
            });
        let successors = self.body.successors(block);
        let mut default = self.body.blocks[successors[0] as usize]
            .source
            .instructions()
            .map(llvm::Instruction::opcode);
        Kind::Switch {
            lowering: cpu.lower_switch(values, &successors[1..]),
            is_default_unreachable: default.find(|&opcode| opcode != LLVMPHI)
                == Some(LLVMUnreachable),
        }
    }
}

/// `fsub -0.0, x`, the old spelling of `fneg`.
fn is_negation(source: llvm::Instruction) -> bool {
    let minuend = source
        .operands()
        .next()
        .and_then(|value| value.as_constant()?.as_f64());
    source.opcode() == LLVMFSub
        && minuend.is_some_and(|zero| {
            zero == 0.0 && (zero.is_sign_negative() || source.fast_math().no_signed_zeros)
        })
}
