//! What a program did when it ran, in a form that outlives a rebuild.
//!
//! A [`Run`] speaks of one binary's functions. [`Profile::new`] replaces those by identities, and
//! [`Profile::resolve`] finds them again in the same build, a relink or a later build.
//!
//! | job | entry points | where |
//! |---|---|---|
//! | what one run did | [`Run`], [`Counts`], [`merged_calls`] | `run.rs` |
//! | what it did inside functions | [`Blocks`] | `blocks.rs` |
//! | runs into a profile and out again | [`Profile`], [`Resolved`] | `profile.rs` |
//! | the versioned file | [`Profile::read`], [`Profile::to_bytes`] | `file.rs` |
//! | a function as that file names it | | `identity.rs` |
//! | the same function in another build | [`Profile::resolve`] | `matching/` |
//! | files of LLVM, lld, BOLT and callgrind | [`import`], [`import_callgrind`], [`export`] | `formats/` |
//! | a profile for compilers | [`export_llvm_sample`] | `formats/llvm_sample.rs` |
//! | exact counts of blocks and jumps | [`import_executions`] | `formats/callgrind/` |
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let binary = binary::Binary::open("target/release/app".as_ref())?;
//! let resolved = profile::Profile::read("last-week.profile".as_ref())?.resolve(&binary);
//! println!("found {} of {} bytes", resolved.matched_bytes, resolved.total_bytes);
//! for &id in &resolved.runs[0].trace {
//!     println!("{}", binary.function(id).name);
//! }
//! # Ok(())
//! # }
//! ```

mod blocks;
mod error;
mod file;
mod formats;
mod identity;
mod matching;
mod profile;
mod run;

pub use blocks::{BlockCount, Blocks, EdgeCount, Place};
pub use error::Error;
pub use formats::{
    Executions, ExportFormat, ImportFormat, Imported, LlvmSample, export, export_llvm_sample,
    import, import_callgrind, import_executions,
};
pub use profile::{Profile, Resolved};
pub use run::{Call, Counts, Evidence, Run, merged_calls};

// For the names that the `layoutlab` binary prints. Not a promise.
#[doc(hidden)]
pub use formats::demangle;
