#!/usr/bin/env bash
# Measures what the profiles of older releases still gain on today's ripgrep and Lua.
# Usage: decay.sh OUT
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=${1:?usage: decay.sh OUT}
old=$out/old-releases
layoutlab() { cargo run --quiet --release --locked --features llvm --manifest-path "$root/Cargo.toml" -- "$@"; }

# record_old DATASET RELEASE PACKAGE_VERSION: the data set's own workloads, on an older release.
record_old() {
    local copy=$old/manifests/$1-$2
    mkdir -p "$copy"
    cp -R "$root/datasets/$1/." "$copy"
    sed -i -E -e "/^sources/s/\"[^\"]+\"/\"$3\"/" \
        -e "s/^command = \"make\"/command = \"make RELEASE=$2\"/" "$copy/layoutlab.toml"
    layoutlab eval "$copy" --quick --no-valgrind --calls none --runs 1 --out "$old/$1/$2" >/dev/null
    stale+=(--stale "$old/$1/$2")
}

stale=()
for release in 13.0.0 14.1.1 15.1.0; do record_old ripgrep "$release" "$release"; done
layoutlab eval ripgrep --quick --no-valgrind --calls none --runs 15 "${stale[@]}" --out "$out/decay-ripgrep"

stale=()
for release in 5.1.5 5.2.4 5.3.6; do record_old lua "$release" 551.1.1; done
record_old lua 5.4.4 544.0.1
record_old lua 5.4.7 547.0.0
layoutlab eval lua --quick --no-valgrind --calls none --runs 15 "${stale[@]}" --out "$out/decay-lua"
