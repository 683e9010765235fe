#!/usr/bin/env bash
# Times the recording of clang-shared's three images beside that of one executable with the same code.
# Usage: scripts/recording-cost.sh [ROUNDS]
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..
layoutlab=${LAYOUTLAB:-$root/target/release/layoutlab}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LAYOUTLAB_CACHE=$work/cache LC_ALL=C

for shape in shared whole; do
    cp -r "$root/datasets/clang-bootstrap" "$work/$shape"
    sed "s/build-shared.sh/& $shape/" "$work/$shape/clang-shared.toml" >"$work/$shape/layoutlab.toml"
done

# The seconds from the line that begins the recording to the one that begins the next phase.
recording_time() {
    local line start=
    while read -r line; do
        if [[ $line == '==> Recording traces'* ]]; then
            start=$EPOCHREALTIME
        elif [[ $line == '==> '* && -n $start ]]; then
            awk "BEGIN { printf \"%.1f s\n\", $EPOCHREALTIME - $start }"
            start=
        fi
    done
}

for _ in $(seq "${1:-3}"); do
    for shape in shared whole; do
        printf '%s: ' $shape
        "$layoutlab" optimize "$work/$shape" --fresh --order-only --no-measure --out "$work/out" 2>&1 | recording_time
    done
done
