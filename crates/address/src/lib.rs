//! The three numbers that say where a byte of a program is, as types that cannot be mixed up.
//!
//! | type | counts from | `main` might be at |
//! |---|---|--:|
//! | [`FileOffset`] | the start of the file | `0x740` |
//! | [`LinkAddress`] | the zero that the linker assumed | `0x1740` |
//! | [`RunAddress`] | the zero of one process | `0x55d0_c0de_1740` |
//!
//! A place plus a number of bytes is a place, and two places of one kind are a number of bytes
//! apart. To change the kind takes the file's sections or the process's mappings.
//!
//! ```
//! use address::LinkAddress;
//! let main = LinkAddress(0x1740);
//! assert_eq!((main + 16) - main, 16);
//! assert_eq!(main.bytes_after(main + 16), None);
//! ```
//!
//! ```compile_fail
//! address::LinkAddress(0x1740) - address::FileOffset(0x740);
//! ```

use std::fmt;
use std::ops::{Add, Sub};

macro_rules! place {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl $name {
            /// How far this lies after `start`. `None` if it lies before.
            #[inline]
            pub fn bytes_after(self, start: Self) -> Option<u64> {
                self.0.checked_sub(start.0)
            }

            /// For a length that comes from outside, and may be absurd.
            #[inline]
            #[must_use]
            pub fn saturating_add(self, bytes: u64) -> Self {
                Self(self.0.saturating_add(bytes))
            }
        }

        impl Add<u64> for $name {
            type Output = Self;
            #[inline]
            fn add(self, bytes: u64) -> Self {
                Self(self.0 + bytes)
            }
        }

        impl Sub<u64> for $name {
            type Output = Self;
            #[inline]
            fn sub(self, bytes: u64) -> Self {
                Self(self.0 - bytes)
            }
        }

        impl Sub for $name {
            type Output = u64;
            #[inline]
            fn sub(self, start: Self) -> u64 {
                self.0 - start.0
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                write!(formatter, "{}({:#x})", stringify!($name), self.0)
            }
        }

        impl fmt::LowerHex for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

place! {
    /// The address that the linker assigned, before the loader moves the image.
    LinkAddress
}

place! {
    /// A number of bytes from the start of a file.
    FileOffset
}

place! {
    /// An address in one running process.
    RunAddress
}
