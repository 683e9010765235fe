//! Inlining for size with a stock clang 22: learn a policy, apply it, or tune one module.
//!
//! LLVM can put each inlining decision to another process, through two named pipes. This crate
//! is that process.
//!
//! ```
//! use inliner::{Decisions, Model};
//!
//! let folder = tempfile::tempdir()?;
//! let (source, object) = (folder.path().join("a.c"), folder.path().join("a.o"));
//! std::fs::write(&source, "static int twice(int x) { return 2 * x; } int f(int y) { return twice(y); }")?;
//!
//! let args = ["-Oz".into(), "-c".into(), source.into(), "-o".into(), object.clone().into()];
//! let compiled = inliner::compile("clang-22".as_ref(), &args, &Model::shipped(), &Decisions::default())?;
//! assert!(compiled.status.success());
//! assert!(inliner::linked_code_bytes(&[object])? < 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | call |
//! |---|---|
//! | run any clang command with a [`Model`] or saved [`Decisions`] | [`compile`] |
//! | get the [`Module`]s of a command | [`Job::list`], [`Workshop::prepare`] |
//! | learn a model from modules | [`measure_decisions`], [`Measurements::fit`] |
//! | search the decisions of modules | [`tune`] |
//! | compare [`Rule`]s | [`Workshop::build`], [`linked_code_bytes`] |
//!
//! | module | job |
//! |---|---|
//! | `clang` | the channel and its protocol; jobs, modules, private compiles and object files |
//! | `question`, `facts` | what LLVM sends about a call, and what the module adds |
//! | `model`, `guess`, `judge`, `columns`, `tree` | a policy: a linear guess, and trees that correct it |
//! | `outcome`, `sharing`, `search` | many experiments in one compile, and the tuner |
//! | `learn` | measuring single decisions, and fitting a model to them |
//! | `wrapper`, `decisions`, `rule` | compiling with a model, saved decisions or a rival |
//! | `workshop`, `json`, `error` | resumable steps, files and failures |

mod clang;
mod columns;
mod decisions;
mod error;
mod facts;
mod guess;
mod json;
mod judge;
mod learn;
mod model;
mod outcome;
mod question;
mod rule;
mod search;
mod sharing;
mod tree;
mod workshop;
mod wrapper;

pub use clang::job::Job;
pub use clang::module::Module;
pub use columns::Inputs;
pub use decisions::Decisions;
pub use error::Error;
pub use learn::train::{Measurements, Training, measure_decisions};
pub use model::Model;
pub use rule::{Rule, linked_code_bytes};
pub use search::tune::{Tuned, Tuning, tune};
pub use workshop::{Watcher, Workshop};
pub use wrapper::{Compiled, compile};
