//! LLVM's inline cost of a call, unpacked into the 25 features that its learned inliner sees.
//!
//! The walk over the callee is this crate's. LLVM 22's C API reads the IR and folds some
//! constants. The target is x86-64.
//!
//! ```
//! use inlinefeat::{Analysis, Config, Feature, Module};
//!
//! let module = Module::parse(b"
//!     define i32 @scale(i32 %x, i1 %twice) {
//!       br i1 %twice, label %double, label %same
//!     double:
//!       %sum = add i32 %x, %x
//!       ret i32 %sum
//!     same:
//!       ret i32 %x
//!     }
//!     define i32 @main(i32 %x) {
//!       %y = call i32 @scale(i32 %x, i1 false)
//!       ret i32 %y
//!     }")?;
//! let site = module.call_sites().next().unwrap();
//! let cost = Analysis::new(&module, &Config::default()).cost(&site)?;
//! assert_eq!(cost.features[Feature::DeadBlocks], 1);
//! assert_eq!(cost.estimate, -40);
//! inlinefeat::check(&cost)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | module | its job |
//! |---|---|
//! | `module` | reads and verifies IR, and lists the calls: [`Module`], [`CallSite`] |
//! | `definition` | the linkage, uses and rough size of each function: [`Definition`] |
//! | `analysis` | the entry point, which shares walks between calls: [`Analysis`] |
//! | `schema`, `weights` | the names of the columns, and the amounts behind them |
//! | `site` | what one call tells the walk, and adds to it |
//! | `body`, `callees`, `program` | each function in a compact form, made once |
//! | `walk` | the order of the blocks, and the rule for each instruction |
//! | `constants`, `int`, `address`, `simplify` | folding, and identities such as `x * 1` |
//! | `x86` | what is free on the target |
//! | `inputs` | the 13 other inputs of LLVM's model: [`Inputs`] |
//! | `explain` | which instruction moved which feature: [`Explanation`] |
//! | `check` | the independent checker, [`check()`] |
//! | `llvm` | safe handles over the C API, and all the `unsafe` |

mod address;
mod analysis;
mod body;
mod callees;
mod check;
mod constants;
mod definition;
mod error;
mod explain;
mod inputs;
mod int;
mod llvm;
mod module;
mod program;
mod schema;
mod simplify;
mod site;
mod walk;
mod weights;
mod x86;

pub use analysis::{Analysis, Config, Cost};
pub use check::{Violation, check};
pub use definition::{Definition, Linkage};
pub use error::{Error, Refusal};
pub use explain::{Explanation, Step};
pub use module::{CallSite, Module};
pub use schema::{Feature, Features, Input, Inputs, SCHEMA_VERSION};
