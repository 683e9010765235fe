#!/bin/sh
# Links stage one: our driver with the static libraries of Debian's clang.
set -eu
sh compile-driver.sh clang-22 driver.o

# Named one by one: the folder also holds clang-tidy and clangd, which a glob would drag in.
set --
for part in FrontendTool Frontend Driver Options CodeGen Serialization Parse Sema Analysis \
    AnalysisLifetimeSafety APINotes Edit AST ASTMatchers Lex Basic Support Rewrite \
    RewriteFrontend StaticAnalyzerFrontend StaticAnalyzerCheckers StaticAnalyzerCore CrossTU \
    Index Format ToolingCore ToolingInclusions ExtractAPI InstallAPI; do
    set -- "$@" "-lclang$part"
done

# shellcheck disable=SC2046 # llvm-config prints lists of words.
clang++-22 -fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed -o clang driver.o \
    -L"$(llvm-config-22 --libdir)" "$@" $(llvm-config-22 --link-static --libs --system-libs)
