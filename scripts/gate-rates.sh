#!/usr/bin/env bash
# Evaluates one unchanged program again and again from nothing, each time against the time before.
# Then counts the gate's verdicts on those results, as they are and slowed down.
# Usage: [LAYOUTLAB=PATH] [COMPARISONS=100] gate-rates.sh OUT [EVAL_ARGS...]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=${1:?usage: gate-rates.sh OUT [EVAL_ARGS...]}
shift
(($#)) || set -- lua --quick --only first-touch --calls none --no-valgrind
cargo_run=(cargo run --quiet --release --locked --manifest-path "$root/Cargo.toml")
layoutlab=("${cargo_run[@]}" --features llvm --)
if [[ -n ${LAYOUTLAB:-} ]]; then layoutlab=("$LAYOUTLAB"); fi

chain=()
for ((at = 0; at <= ${COMPARISONS:-100}; at++)); do
    against=()
    if ((at > 0)); then against=(--against "${chain[-1]}"); fi
    "${layoutlab[@]}" eval "$@" --fresh --seed "$at" --out "$out/$at" "${against[@]}" >/dev/null
    chain+=("$out/$at")
done
"${cargo_run[@]}" -p report --example gate_rates -- "${chain[@]}"
