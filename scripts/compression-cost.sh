#!/usr/bin/env bash
# Time and peak memory of ordering a program for compression: ours, and lld's beside its plain link.
#
#     scripts/compression-cost.sh [DATA_SET]
#
# The data set is clang-bootstrap by default; lld works too. ROUNDS is how often each command is
# timed (3), and LAYOUTLAB names a layoutlab to time in place of a fresh release build.
# Needs GNU time, which `scripts/setup --tests` installs.
set -euo pipefail
export LC_ALL=C

fail() { echo "compression-cost: $1" >&2 && exit 2; }

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
name=${1:-clang-bootstrap}
rounds=${ROUNDS:-3}
manifest=$root/datasets/$name/layoutlab.toml
[[ -f $manifest ]] || fail "there is no data set $name; try clang-bootstrap or lld"
[[ $rounds =~ ^[1-9][0-9]*$ ]] || fail "ROUNDS is $rounds; give a whole number above 0"
if grep -q '^sources *=' "$manifest"; then
    fail "$name has sources that only layoutlab can fetch; try clang-bootstrap or lld"
fi
build_setting() { sed -n "/^\[build\]/,/^\[/s/^$1 = \"\(.*\)\"\$/\1/p" "$manifest"; }

if [[ -z ${LAYOUTLAB:-} ]]; then
    cargo build --release --locked --features llvm --manifest-path "$root/Cargo.toml" -p harness
fi
layoutlab=$(realpath -e "${LAYOUTLAB:-${CARGO_TARGET_DIR:-$root/target}/release/layoutlab}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/datasets/$name/." "$work"
cd "$work"
LLD_REPRODUCE=$work/link.tar sh -c "$(build_setting command)" >&2
tar -xf link.tar
cd link

timed() { env time -f '%e %M' -a -o "$work/$1.times" "${@:2}"; }
# In turns, so that a busy spell of the machine slows all four alike.
for ((round = 1; round <= rounds; round++)); do
    echo "Round $round of $rounds" >&2
    timed order "$layoutlab" order --binary "../$(build_setting binary)" --strategy bp-compress -o order
    timed ordered ld.lld-22 @response.txt --symbol-ordering-file=order --no-warn-symbol-ordering
    timed plain ld.lld-22 @response.txt
    timed own ld.lld-22 @response.txt --bp-compression-sort=function
done

median() { cut -d ' ' -f "$2" "$work/$1.times" | sort -n | sed -n "$(((rounds + 1) / 2))p"; }
show() { echo "$2: $(median "$1" 1) s, $(($(median "$1" 2) / 1024)) MiB"; }
echo "$name, medians of $rounds:"
show order "layoutlab order"
show ordered "lld, with our order"
show plain "lld, with no order"
show own "lld, with its own"
awk -v ours="$(median order 1)" -v llds="$(median own 1)" \
    'BEGIN { printf "layoutlab order is %.1f times as fast as lld with its own\n", llds / ours }'
