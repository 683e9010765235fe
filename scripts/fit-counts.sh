#!/usr/bin/env bash
# Fits the constants of crates/counts/src/blocks/model.rs, on four programs that
# `layoutlab table inference` does not score. The last line printed is the model.
# Usage: fit-counts.sh OUT
# Needs perf, valgrind, libpython3.11-dev, tcl8.6-dev, and the data sets lld and ripgrep, built.
# shellcheck disable=SC2016 # The workloads are scripts, and $X is expanded when they run.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mkdir -p "${1:?usage: fit-counts.sh OUT}"
out=$(realpath "$1")
programs=${LAYOUTLAB_CACHE:-$HOME/.cache/layoutlab}/programs
own=$root/scripts/fit-counts
export PYTHONHASHSEED=1

# collect NAME FOLDER BINARY REPEATS COMMANDS, in which $X runs the binary.
collect() (
  local data=$out/$1.data
  rm -rf "$data" && mkdir "$data" && cd "$2" && echo "$3" > "$data/binary"
  X=$3 setarch -R perf record -q -e cpu-clock:u -F 20000 -o "$data/perf.data" -- \
    bash -ec "for _ in \$(seq $4); do $5; done > /dev/null"
  perf script -i "$data/perf.data" -F ip,dso | grep -F "($3)" | awk '{print $1}' > "$data/ips"
  X="valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --skip-plt=no
     --callgrind-out-file=$data/out.%p $3" bash -ec "$5" > /dev/null
)

objcopy --strip-debug "$programs/lld/lld" "$out/lld"
gcc "$own/python.c" -no-pie -o "$out/python" -l:libpython3.11.a -lm -lz -lexpat -Wl,-E,-S
gcc "$own/tcl.c" -o "$out/tcl" -l:libtcl8.6.a -lm -lz -Wl,-S

# Nothing here uses link-time optimisation, which would run the code of clang's back end.
collect lld "$programs/lld" "$out/lld" 150 '
  $X --threads=1 --gc-sections --icf=all -static in/crt1.o in/crti.o in/crtbeginT.o in/lines.o \
    -Lin -lc -lgcc -lgcc_eh in/crtend.o in/crtn.o -o -
  $X --threads=1 -shared -soname libgreet.so -z now in/greet.o -Lin -lstdc++ in/libgcc_s.so.1 -lc -o -'
collect ripgrep "$programs/ripgrep" "$programs/ripgrep/target/release/rg" 100 '
  $X -j1 -n Searcher sources/ripgrep
  $X -j1 -i -C1 "fn\s+\w+_(path|file)" sources/ripgrep --type rust
  $X -j1 -c -w -e glob -e ignore -e matcher sources/ripgrep
  $X -j1 -o "pub struct ([A-Z][a-z]+)" --replace "\$1" sources/ripgrep
  $X -j1 -U --vimgrep "\[dependencies\.\w+\]\nversion" sources/ripgrep/Cargo.toml'
collect python "$own" "$out/python" 30 '$X -S workload.py'
collect tcl "$own" "$out/tcl" 80 '$X workload.tcl'

cargo run --quiet --release --locked --manifest-path "$root/Cargo.toml" \
  -p counts --features fit --example fit -- "$out"/*.data
