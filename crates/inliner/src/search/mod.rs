//! Many experiments in one compile.
//!
//! Changing a decision in `f` changes the code of `f` and of the functions that `f` is inlined
//! into, and little else. So changes that share none of these can be tried at once, and each
//! read off its own functions' sizes. [`trial`] picks and compiles them, and [`effects`] says
//! what each did. Training learns from the effects, and [`tune`] keeps the good ones.

pub(crate) mod effects;
mod prospects;
pub(crate) mod trial;
pub(crate) mod tune;
