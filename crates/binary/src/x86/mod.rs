//! All that this crate knows of x86-64: its instructions, registers and relocations.

mod fields;
pub(crate) mod hint_code;
pub(crate) mod machine;
mod steps;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};
use object::{LittleEndian as LE, elf};

pub(crate) use fields::{LinkedField, Use, for_each_linked_field};
pub(crate) use steps::{REGISTERS, controls, steps, stub_slot};

const TRAP: u8 = 0xcc;
/// As unwind tables number it.
pub(crate) const STACK_POINTER: gimli::Register = gimli::X86_64::RSP;
/// What a call pushes.
pub(crate) const RETURN_BYTES: i64 = 8;
pub(crate) const POINTER_BYTES: usize = 8;
pub(crate) const HUGE_PAGE_BYTES: u64 = 2 << 20;
pub(crate) const MACHINE: elf::Machine = elf::EM_X86_64;

/// Whether the loader fills the slot with an address in the same image.
pub(crate) fn is_relative(relocation: &elf::Rela64<LE>) -> bool {
    relocation.r_type(LE, false) == elf::R_X86_64_RELATIVE
}

/// Whether the loader fills the slot, one of the global offset table, by looking a name up.
pub(crate) fn is_bound_by_name(relocation: &elf::Rela64<LE>) -> bool {
    matches!(
        relocation.r_type(LE, false),
        elf::R_X86_64_JUMP_SLOT | elf::R_X86_64_GLOB_DAT
    )
}

fn decoder(code: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(64, code, address, DecoderOptions::NONE)
}

/// The bytes that `code` pushes and reserves on the stack before its first jump or call.
pub(crate) fn stack_growth(code: &[u8]) -> u32 {
    let straight = decoder(code, 0).into_iter();
    let straight = straight.take_while(|step| step.flow_control() == FlowControl::Next);
    let growth = |step: Instruction| match step.mnemonic() {
        Mnemonic::Sub if step.op0_register() == Register::RSP => {
            u32::try_from(step.try_immediate(1).ok()?).ok()
        }
        Mnemonic::Push => Some(step.stack_pointer_increment().unsigned_abs()),
        _ => None,
    };
    straight.filter_map(growth).fold(0, u32::saturating_add)
}

/// The address that `code` puts into the first argument before its first call, as `_start` does `main`.
pub(crate) fn first_argument_of_call(code: &[u8], address: u64) -> Option<u64> {
    let straight = decoder(code, address).into_iter();
    let straight = straight.take_while(|step| step.flow_control() == FlowControl::Next);
    let set = straight.filter(|step| matches!(step.op0_register(), Register::RDI | Register::EDI));
    set.last().and_then(|step| match step.mnemonic() {
        Mnemonic::Lea if step.is_ip_rel_memory_operand() => Some(step.ip_rel_memory_address()),
        Mnemonic::Mov => step.try_immediate(1).ok(),
        _ => None,
    })
}

fn branch_target(instruction: &Instruction) -> Option<u64> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch64())
}

fn is_padding(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Nop | Mnemonic::Int3)
}

/// Where the last instruction that is not a linker's filler ends.
pub(crate) fn length_without_padding(code: &[u8]) -> usize {
    let real = decoder(code, 0)
        .into_iter()
        .filter(|instruction| !is_padding(instruction));
    real.last()
        .map_or(0, |instruction| instruction.next_ip() as usize)
}

/// The instructions' addresses, as far as they decode.
pub(crate) fn instruction_starts(code: &[u8], address: u64) -> Vec<u64> {
    let valid = decoder(code, address)
        .into_iter()
        .take_while(|instruction| !instruction.is_invalid());
    valid.map(|instruction| instruction.ip()).collect()
}

/// A trap that the program put there itself could not be told from ours.
pub(crate) fn can_replace_first_byte(code: &[u8]) -> bool {
    code.first() != Some(&TRAP) && !decoder(code, 0).decode().is_invalid()
}

/// Whether bytes are a plausible function: ordinary instructions, branches that land on
/// instructions, and no way to run off the end.
///
/// If not `sized`, the function ends at the first exit that no branch has jumped past.
pub(crate) fn reads_as_code(
    code: &[u8],
    address: u64,
    sized: bool,
    is_code: impl Fn(u64) -> bool,
) -> bool {
    let extent = address..address + code.len() as u64;
    let (mut starts, mut targets) = (Vec::new(), Vec::new());
    let (mut furthest_target, mut closed) = (address, false);
    for instruction in decoder(code, address) {
        if !is_ordinary(&instruction, &code[(instruction.ip() - address) as usize..]) {
            return false;
        }
        starts.push(instruction.ip());
        match branch_target(&instruction) {
            Some(target) if extent.contains(&target) => {
                targets.push(target);
                furthest_target = furthest_target.max(target);
            }
            Some(target) if !is_code(target) => return false,
            _ => {}
        }
        let exits = never_continues(&instruction);
        if !is_padding(&instruction) {
            // A final call is to a function that does not return.
            closed = exits || instruction.mnemonic() == Mnemonic::Call;
        }
        if !sized && exits && furthest_target < instruction.next_ip() {
            break;
        }
    }
    closed
        && targets
            .iter()
            .all(|target| starts.binary_search(target).is_ok())
}

fn never_continues(instruction: &Instruction) -> bool {
    use FlowControl::{Exception, IndirectBranch, Return, UnconditionalBranch};
    matches!(
        instruction.flow_control(),
        Return | UnconditionalBranch | IndirectBranch | Exception
    ) || instruction.mnemonic() == Mnemonic::Hlt
}

/// False for what tables and text often decode to and programs never run.
fn is_ordinary(instruction: &Instruction, bytes: &[u8]) -> bool {
    use Mnemonic::{Hlt, Int1, Iret, Iretd, Iretq, Retf};
    !instruction.is_invalid()
        && !bytes.starts_with(&[0, 0])
        && (!instruction.is_privileged() || instruction.mnemonic() == Hlt)
        && !matches!(instruction.mnemonic(), Retf | Iret | Iretd | Iretq | Int1)
}
