#!/bin/sh
# Links stage one: our driver with the static libraries of Debian's clang.
set -eu
sh compile-driver.sh clang-22 driver.o

# shellcheck disable=SC2046 # These commands print lists of words.
clang++-22 -fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed -o clang driver.o \
    -L"$(llvm-config-22 --libdir)" $(sh clang-parts.sh) $(llvm-config-22 --link-static --libs --system-libs)
