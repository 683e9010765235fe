//! The public face of the breakpoint tracer, on every machine.

use std::path::Path;
use std::process::Command;

use nix::unistd::Pid;

use crate::sampling::{Sampler, Trap};
use crate::{Entries, Error, Mode, Pauses, Rate, Samples};

/// Runs `command`, and records the order in which it first reaches `file_offsets` of `image`.
///
/// The image may be the program itself, one that a descendant runs, or a shared library. Each
/// offset must be the start of an instruction: its byte is replaced by a trap, in memory only,
/// until it is first reached. Recording ends with the first process.
pub fn trace_entries(
    command: Command,
    image: &Path,
    file_offsets: &[u64],
    mode: Mode,
) -> Result<Entries, Error> {
    let (entries, ..) = record(command, &[image], (file_offsets, None), mode, None, |_| ())?;
    Ok(entries)
}

/// [`trace_entries`] and [`sample`](crate::sample) in one run, without the samples that the
/// breakpoints cause. If only sampling fails, the entries are still there.
pub fn trace_and_sample(
    command: Command,
    image: &Path,
    file_offsets: &[u64],
    rate: Rate,
    mode: Mode,
) -> Result<(Entries, Result<Samples, Error>), Error> {
    let (entries, samples) = trace_with(command, &[image], file_offsets, mode, Some(rate), None)?;
    Ok((entries, samples.expect("a rate gives samples, or an error")))
}

/// [`trace_entries`], with samples if there is a rate, and with pauses. All offsets count on from
/// one image to the next, as [`IMAGE_SPAN`](crate::IMAGE_SPAN) says.
#[doc(hidden)]
pub fn trace_with(
    command: Command,
    images: &[&Path],
    file_offsets: &[u64],
    mode: Mode,
    rate: Option<Rate>,
    pauses: Option<Pauses>,
) -> Result<(Entries, Option<Result<Samples, Error>>), Error> {
    let attach = |program| rate.map(|rate| Sampler::attach(program, images, rate));
    let (entries, traps, sampler) =
        record(command, images, (file_offsets, None), mode, pauses, attach)?;
    Ok((entries, sampler.map(|sampler| sampler?.finish(&traps))))
}

/// [`trace_with`] without either. When the offset `again_from` is reached, every other breakpoint
/// is set once more, so it can be in the order twice.
#[doc(hidden)]
pub fn trace_again(
    command: Command,
    images: &[&Path],
    file_offsets: &[u64],
    again_from: Option<u64>,
    mode: Mode,
) -> Result<Entries, Error> {
    Ok(record(
        command,
        images,
        (file_offsets, again_from),
        mode,
        None,
        |_| (),
    )?
    .0)
}

/// `before_exec` is given the program while it is held.
fn record<T: Send>(
    command: Command,
    images: &[&Path],
    file_offsets: (&[u64], Option<u64>),
    mode: Mode,
    pauses: Option<Pauses>,
    before_exec: impl FnOnce(Pid) -> T + Send,
) -> Result<(Entries, Vec<Trap>, T), Error> {
    #[cfg(target_arch = "x86_64")]
    return crate::trace::record(command, images, file_offsets, mode, pauses, before_exec);
    #[cfg(not(target_arch = "x86_64"))]
    {
        let _ = (command, images, file_offsets, mode, pauses, before_exec);
        Err(Error::UnsupportedMachine)
    }
}
