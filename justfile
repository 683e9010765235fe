set positional-arguments

manifest := quote(justfile_directory() / "Cargo.toml")

[private]
default:
    @just --justfile {{ quote(justfile()) }} --list

# Order, relink and measure a program: `just eval clang-bootstrap [--quick]`
[no-cd]
eval *args:
    @cargo run --release --locked --features llvm --manifest-path {{ manifest }} -- eval "$@"

# Run any other command: `just layoutlab doctor`
[no-cd]
layoutlab *args:
    @cargo run --release --locked --features llvm --manifest-path {{ manifest }} -- "$@"

# Run every test
test *args:
    cargo test --workspace --all-features --locked "$@"

# Run rustfmt, clippy, rustdoc and shellcheck
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --all-features --locked -- -D warnings
    cargo clippy --workspace --locked -- -D warnings
    RUSTDOCFLAGS="-D warnings" cargo doc --workspace --all-features --no-deps --document-private-items --locked
    shellcheck .ci/run scripts/just scripts/setup $(find scripts datasets crates -name '*.sh')

# Benchmark the algorithms beside LLVM: over half an hour, or less with a filter such as `cdsort`
bench *args:
    cargo bench --locked -p bfi -p bp -p c3 -p flowinfer -p inlinefeat -p layout --bench '*' -- "$@"

# Check the algorithms' quality, and their speed beside LLVM, against reports/baseline
regress: (baseline-tables "layoutlab-out/baseline")
    @just --justfile {{ quote(justfile()) }} layoutlab compare reports/baseline layoutlab-out/baseline

# Make today's quality and speed the baseline
bless: (baseline-tables "reports/baseline")

[private]
baseline-tables out:
    @for name in quality speed; do \
        just --justfile {{ quote(justfile()) }} layoutlab table $name --out "$1" >/dev/null || exit; \
    done

# Make all of reports/ again, or the same in another folder: about four hours, resuming where it stopped
tables out="reports":
    #!/usr/bin/env bash
    set -euo pipefail
    layoutlab() { just --justfile {{ quote(justfile()) }} layoutlab "$@" >/dev/null; }
    layoutlab eval clang-bootstrap --out "$1/clang-bootstrap"
    layoutlab eval clang-shared --calls sampled --no-valgrind --only first-touch,joint,optimized,lld-bp-startup,lld-cdsort --out "$1/clang-shared"
    layoutlab eval redis --blocks --no-valgrind --only joint,optimized,blocks --out "$1/redis"
    layoutlab eval lld --runs 9 --out "$1/lld"
    layoutlab eval clang-bootstrap --calls sampled --only hot,joint --runs 9 --out "$1/clang-sampled"
    for name in ripgrep sqlite lua; do layoutlab eval $name --out "$1/$name"; done
    layoutlab eval ripgrep --quick --trainings 5 --out "$1/ripgrep-trainings"
    scripts/decay.sh "$1" >/dev/null
    just --justfile {{ quote(justfile()) }} baseline-tables "$1/baseline"
    # Last, since it also writes the index of all the above.
    layoutlab table all --out "$1"
