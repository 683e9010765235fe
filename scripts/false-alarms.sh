#!/usr/bin/env bash
# Evaluates one program 21 times from nothing, and compares each evaluation with the one before.
# The program never changes, so every regression is a false alarm.
# Usage: [LAYOUTLAB=PATH] false-alarms.sh OUT [EVAL_ARGS...]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=${1:?usage: false-alarms.sh OUT [EVAL_ARGS...]}
shift
(($#)) || set -- lua --quick
comparisons=20
layoutlab=(cargo run --quiet --release --locked --features llvm --manifest-path "$root/Cargo.toml" --)
if [[ -n ${LAYOUTLAB:-} ]]; then layoutlab=("$LAYOUTLAB"); fi

alarms=0
for ((at = 0; at <= comparisons; at++)); do
    "${layoutlab[@]}" eval "$@" --fresh --out "$out/$at" >/dev/null
    ((at > 0)) || continue
    status=0
    "${layoutlab[@]}" compare "$out/$((at - 1))" "$out/$at" >"$out/$at/comparison.md" || status=$?
    case $status in
        0) ;;
        1)
            alarms=$((alarms + 1))
            cat "$out/$at/comparison.md"
            ;;
        *) exit "$status" ;;
    esac
done
echo "$alarms false alarms in $comparisons comparisons"
((alarms == 0))
