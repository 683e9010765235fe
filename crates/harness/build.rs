//! Rebuilds the binary when a built-in data set or an oracle changes, as `include_dir!` cannot say so itself.

fn main() {
    println!("cargo::rerun-if-changed=datasets");
    println!("cargo::rerun-if-changed=oracles");
}
