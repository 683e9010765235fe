//! Tests through real compilers, linkers and BOLT.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod cost;
mod formats;
mod joint;
mod project;
mod reading;
mod strategies;
mod verifying;
