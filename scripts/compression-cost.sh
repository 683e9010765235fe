#!/usr/bin/env bash
# Time and peak memory of ordering clang for compression: ours, and lld's beside its plain link.
# Needs GNU time, which `scripts/setup --tests` installs.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cargo build --release --locked --features llvm --manifest-path "$root/Cargo.toml" -p harness
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/datasets/clang-bootstrap/." "$work"
cd "$work"
LLD_REPRODUCE=$work/link.tar sh build.sh
tar -xf link.tar
cd link

timed() { env time -f "$1: %e s, %M KiB" "${@:2}"; }
timed "layoutlab order" "${CARGO_TARGET_DIR:-$root/target}/release/layoutlab" \
    order --binary ../clang --strategy bp-compress -o order
timed "lld, with our order" ld.lld-22 @response.txt --symbol-ordering-file=order --no-warn-symbol-ordering
timed "lld, with no order" ld.lld-22 @response.txt
timed "lld, with its own" ld.lld-22 @response.txt --bp-compression-sort=function
