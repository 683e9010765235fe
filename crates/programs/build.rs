//! Rebuilds the crate when a built-in data set changes, as `include_dir!` cannot say so itself.

fn main() {
    println!("cargo::rerun-if-changed=datasets");
}
