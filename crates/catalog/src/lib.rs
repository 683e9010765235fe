//! The one description of each metric and each strategy.
//!
//! This crate serves only the crates of the `layoutlab` binary, and promises nothing: any of it may
//! change in any release. [`Source`] is promised as `report::Source`.
//!
//! What is done with a metric or a strategy follows from its description, never from the spelling
//! of its name. A description has no defaults, so the compiler finds what a new one lacks.
//!
//! | module | its job |
//! |---|---|
//! | `metric`, `metrics` | what is said of a [`Metric`]; every metric |
//! | `strategy`, `strategies` | what is said of a [`Strategy`]; every strategy |
//! | `lever` | each [`Lever`] of a plan |
//! | `stored_name` | from a strategy's name in stored results back to its description |
//! | `method` | each [`Method`] that several tables compare |
//! | `source` | where a value comes from |
//! | `colour` | the colours of the charts |
//!
//! ```
//! use catalog::{Maker, Strategy};
//!
//! let peer = Strategy::find("LLD-cdsort").unwrap();
//! assert_eq!(peer, Strategy::LLD_CDSORT);
//! assert!(matches!(peer.maker, Maker::Lld { .. }));
//! ```

/// Defines constants of a type together with its `ALL`, so that none can be left out of that.
macro_rules! catalogue {
    ($kind:ident: $($(#[$doc:meta])* $constant:ident = $description:expr;)+) => {
        impl $kind {
            $($(#[$doc])* pub const $constant: Self = $description;)+

            /// Every one, in the order in which reports show them.
            pub const ALL: &'static [Self] = &[$(Self::$constant),+];
        }
    };
}

mod colour;
mod lever;
mod method;
mod metric;
mod metrics;
mod source;
mod stored_name;
mod strategies;
mod strategy;

pub use colour::Colour;
pub use lever::Lever;
pub use method::Method;
pub use metric::{Aim, Jitter, Metric, Retrained, TradeOffAxis};
pub use source::Source;
pub use stored_name::split_variant;
pub use strategy::{Contest, Maker, Reads, Strategy, TradeOffPoint};
