#!/bin/sh
# Usage: compile-driver.sh COMPILER OBJECT
set -eu
exec "$1" -x c++ -std=c++17 -O1 -fPIE -fno-rtti -fno-exceptions -ffunction-sections \
    -I"$(llvm-config-22 --includedir)" \
    -DRESOURCE_DIR="\"$(llvm-config-22 --libdir)/clang/22\"" \
    -c driver.cpp -o "$2"
