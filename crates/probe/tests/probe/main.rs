//! Runs small C programs of our own under `probe`. Each checks its own behaviour as it goes.
#![cfg(target_arch = "x86_64")]

mod entries;
mod eviction;
mod host;
mod measuring;
mod pauses;
mod perf_data;
mod sampling;
mod signals;
mod support;
