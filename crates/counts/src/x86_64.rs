//! What this crate takes for granted of x86-64. Instructions reach it already classed by `binary`.

/// A call pushes its return address, so the caller's frame starts so many bytes above that.
pub(crate) const RETURN_ADDRESS_BYTES: u32 = 8;
