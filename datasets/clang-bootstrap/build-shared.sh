#!/bin/sh
# Links clang as distributions do: all of LLVM in one shared library, and all of clang in another.
# With the argument `whole`, the same code goes into one executable instead.
# shellcheck disable=SC2046,SC2086 # These are lists of words.
set -eu
sh compile-driver.sh clang-22 driver.o
mkdir -p bin lib

# Those that are left out serve only tools, or need further libraries.
llvm=$(llvm-config-22 --link-static --libs | tr ' ' '\n' | grep -vE 'TableGen|Fuzz|LineEditor|Interpreter')
clang=$(sh clang-parts.sh)
link() {
    clang++-22 -fuse-ld=lld -Wl,--gc-sections,--as-needed,-z,defs -L"$(llvm-config-22 --libdir)" "$@" \
        $(llvm-config-22 --link-static --system-libs)
}
library() {
    name=$1
    shift
    link -shared -o "lib/$name" -Wl,-soname,"$name",-Bsymbolic-functions,-rpath,\$ORIGIN "$@"
}

if [ "${1:-}" = whole ]; then
    link -o bin/clang driver.o -rdynamic -Wl,--whole-archive $clang $llvm -Wl,--no-whole-archive
else
    library libLLVM.so -Wl,--whole-archive $llvm -Wl,--no-whole-archive
    library libclang-cpp.so -Wl,--whole-archive $clang -Wl,--no-whole-archive lib/libLLVM.so
    link -o bin/clang driver.o lib/libclang-cpp.so lib/libLLVM.so -Wl,-rpath,\$ORIGIN/../lib
fi
