//! Tests of the `layoutlab` binary, as a user runs it.

mod bad_input;
mod clang;
mod commands;
mod eval;
mod projects;
mod record;
mod support;
