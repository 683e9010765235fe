//! Rebuilds the crate when an oracle changes, as `include_dir!` cannot say so itself.

fn main() {
    println!("cargo::rerun-if-changed=oracles");
}
