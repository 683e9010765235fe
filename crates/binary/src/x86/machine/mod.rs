//! Works out where a paused thread will go next, by running its instructions on a copy of its state.
//!
//! It knows the instructions that compilers commonly emit, and stops at a system call or at any
//! other. A vector instruction that it does not know only makes its result *unknown*, and the
//! machine goes on until something would have to be decided by that.
//!
//! | file | job |
//! |---|---|
//! | this one | fetches instructions, reads their operands, and follows jumps |
//! | `memory` | the thread's memory, with our own writes laid over it |
//! | `integers`, `flags`, `vectors` | what instructions do |
//! | `routines` | the C library's string functions, whose own code differs with the processor |

mod flags;
mod integers;
mod memory;
mod routines;
mod vectors;

use iced_x86::{FlowControl, Instruction, OpKind, Register};

use flags::Flags;
use memory::Memory;
pub use routines::Routines;

const LONGEST_INSTRUCTION: usize = 15;
const RAX: usize = 0;
const RCX: usize = 1;
const RDX: usize = 2;
const RSP: usize = 4;
const RBP: usize = 5;
const RSI: usize = 6;
const RDI: usize = 7;

/// The registers of a thread. Addresses here are those of the running process.
#[derive(Clone, Debug, Default)]
pub struct ThreadState {
    /// In the order of their encoding: `rax`, `rcx`, `rdx`, `rbx`, `rsp`, `rbp`, `rsi`, `rdi`, `r8` and on.
    pub integers: [u64; 16],
    /// `xmm0` to `xmm15`.
    pub vectors: [u128; 16],
    /// `rflags`.
    pub flags: u64,
    /// The base of the segment `fs`.
    pub thread_pointer: u64,
    /// Of the next instruction.
    pub address: u64,
}

/// Instructions that ran one after another, and then jumped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stretch {
    /// The address of the first.
    pub first: u64,
    /// That of the jump, call or return.
    pub last: u64,
    /// Its target.
    pub next: u64,
}

/// What [`look_ahead`] foresaw.
#[derive(Debug)]
pub struct Foreseen {
    /// In order.
    pub stretches: Vec<Stretch>,
    /// How many instructions it followed.
    pub instructions: usize,
    /// The registers after those. Unknown vectors are 0.
    pub state: ThreadState,
}

enum Step {
    FallsTo(u64),
    JumpsTo(u64),
}

struct Machine<'a> {
    integers: [u64; 16],
    /// The low and the high 16 bytes of each.
    vectors: [[Option<u128>; 2]; 16],
    flags: Flags,
    thread_pointer: u64,
    memory: Memory<'a>,
}

/// Follows up to `most` instructions. `read` fills a buffer from the thread's memory if it can,
/// and `moved_by` is how far the loader has moved the image of `routines`.
pub fn look_ahead(
    state: &ThreadState,
    read: &mut dyn FnMut(u64, &mut [u8]) -> bool,
    (routines, moved_by): (&Routines, u64),
    most: usize,
) -> Foreseen {
    let mut machine = Machine {
        integers: state.integers,
        vectors: state.vectors.map(|low| [Some(low), None]),
        flags: Flags::from_bits(state.flags),
        thread_pointer: state.thread_pointer,
        memory: Memory::new(read),
    };
    let routines = routines.bound_in(&mut machine.memory, moved_by);
    let (mut first, mut address) = (state.address, state.address);
    let (mut stretches, mut instructions) = (Vec::new(), 0);
    while instructions < most {
        let step = match routines
            .iter()
            .find(|&&(start, _)| first == address && start == address)
        {
            Some(&(_, routine)) => machine
                .call_routine(routine)
                .and_then(|()| machine.pop())
                .map(Step::JumpsTo),
            None => machine.step(address),
        };
        match step {
            None => break,
            Some(Step::FallsTo(next)) => address = next,
            Some(Step::JumpsTo(next)) => {
                stretches.push(Stretch {
                    first,
                    last: address,
                    next,
                });
                (first, address) = (next, next);
            }
        }
        instructions += 1;
    }
    let state = ThreadState {
        integers: machine.integers,
        vectors: machine.vectors.map(|[low, _]| low.unwrap_or(0)),
        flags: machine.flags.to_bits(),
        thread_pointer: machine.thread_pointer,
        address,
    };
    Foreseen {
        stretches,
        instructions,
        state,
    }
}

/// Each method gives `None` if the machine cannot go on.
impl Machine<'_> {
    fn fetch(&mut self, address: u64) -> Option<Instruction> {
        let mut bytes = [0; LONGEST_INSTRUCTION];
        self.memory.read(address, &mut bytes)?;
        Some(super::decoder(&bytes, address).decode())
    }

    fn step(&mut self, address: u64) -> Option<Step> {
        let it = &self.fetch(address)?;
        let target = match it.flow_control() {
            FlowControl::Next => return self.compute(it).map(|()| Step::FallsTo(it.next_ip())),
            FlowControl::ConditionalBranch if it.is_jcc_short_or_near() => {
                match self.flags.holds(it.condition_code()) {
                    true => it.near_branch64(),
                    false => return Some(Step::FallsTo(it.next_ip())),
                }
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => self.get(it, 0)?,
            FlowControl::Call | FlowControl::IndirectCall if it.op_count() == 1 => {
                let target = self.get(it, 0)?;
                self.push(it.next_ip())?;
                target
            }
            FlowControl::Return if it.op_count() == 0 => self.pop()?,
            _ => return None,
        };
        Some(Step::JumpsTo(target))
    }

    fn push(&mut self, value: u64) -> Option<()> {
        self.integers[RSP] = self.integers[RSP].wrapping_sub(8);
        self.memory.store(self.integers[RSP], 8, value.into())
    }

    fn pop(&mut self) -> Option<u64> {
        let value = self.memory.load(self.integers[RSP], 8)?;
        self.integers[RSP] = self.integers[RSP].wrapping_add(8);
        Some(value as u64)
    }

    /// Of the operand in memory.
    fn address(&self, it: &Instruction, operand: u32) -> Option<u64> {
        it.virtual_address(operand, 0, |register, _, _| match register {
            Register::FS => Some(self.thread_pointer),
            Register::GS => None,
            _ if register.is_segment_register() => Some(0),
            _ => self.register(register),
        })
    }

    fn register(&self, register: Register) -> Option<u64> {
        let (index, shift) = place(register)?;
        Some(self.integers[index] >> shift & mask(register.size()))
    }

    /// An integer operand. An immediate one is extended to 64 bits.
    fn get(&mut self, it: &Instruction, operand: u32) -> Option<u64> {
        match it.op_kind(operand) {
            OpKind::Register => self.register(it.op_register(operand)),
            OpKind::Memory => {
                let address = self.address(it, operand)?;
                Some(self.memory.load(address, it.memory_size().size())? as u64)
            }
            OpKind::NearBranch64 => Some(it.near_branch64()),
            _ => it.try_immediate(operand).ok(),
        }
    }

    fn set(&mut self, it: &Instruction, operand: u32, value: u64) -> Option<()> {
        if it.op_kind(operand) == OpKind::Memory {
            let address = self.address(it, operand)?;
            return self
                .memory
                .store(address, it.memory_size().size(), value.into());
        }
        let register = it.op_register(operand);
        let (index, shift) = place(register)?;
        self.set_part(index, shift, register.size(), value);
        Some(())
    }

    /// Writing four bytes of a register clears the other four, and writing fewer does not.
    fn set_part(&mut self, index: usize, shift: u32, bytes: usize, value: u64) {
        let kept = if bytes < 4 {
            !(mask(bytes) << shift)
        } else {
            0
        };
        self.integers[index] = self.integers[index] & kept | (value & mask(bytes)) << shift;
    }
}

/// The index of an integer register, and its lowest bit there.
fn place(register: Register) -> Option<(usize, u32)> {
    let is_high = matches!(
        register,
        Register::AH | Register::CH | Register::DH | Register::BH
    );
    let index = register
        .is_gpr()
        .then(|| register.full_register().number())?;
    (index < 16).then_some((index, if is_high { 8 } else { 0 }))
}

fn bytes_of(it: &Instruction, operand: u32) -> usize {
    match it.op_kind(operand) {
        OpKind::Register => it.op_register(operand).size(),
        _ => it.memory_size().size(),
    }
}

/// `bytes` is from 1 to 8.
fn mask(bytes: usize) -> u64 {
    u64::MAX >> (64 - 8 * bytes.clamp(1, 8))
}

fn signed(value: u64, bytes: usize) -> i64 {
    let spare = 64 - 8 * bytes.clamp(1, 8);
    (value << spare).cast_signed() >> spare
}
