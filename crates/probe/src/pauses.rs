//! Looks at running threads at regular times, during a trace.

use std::time::Duration;

/// How often to pause each running thread, and who looks at it.
pub struct Pauses<'a> {
    /// How long the threads run before the first.
    pub period: Duration,
    /// The thread goes on afterwards, for the time that this returns.
    pub look: &'a mut (dyn FnMut(Paused) -> Duration + Send),
}

/// A thread between two instructions. Its addresses are those of its process.
pub struct Paused<'a> {
    /// In the order of their encoding.
    pub integers: [u64; 16],
    /// The low 16 bytes of each vector register.
    pub vectors: [u128; 16],
    /// `rflags`.
    pub flags: u64,
    /// The base of the segment `fs`.
    pub thread_pointer: u64,
    /// Of its next instruction.
    pub address: u64,
    /// The addresses that hold the image's code, each with the file offset of the first.
    pub code: Vec<(std::ops::Range<u64>, u64)>,
    /// Fills a buffer from an address if that is possible, without our breakpoints.
    pub read: &'a mut dyn FnMut(u64, &mut [u8]) -> bool,
}
