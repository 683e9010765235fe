//! Tests through real compilers, linkers and BOLT.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod cost;
mod damage;
#[path = "../../../../scripts/testing/folder.rs"]
mod folder;
mod formats;
mod joint;
mod maps;
#[path = "../../../../scripts/testing/mutation.rs"]
mod mutation;
mod plans;
mod project;
mod reading;
mod strategies;
mod verifying;
