#!/bin/sh
# Prints the linker's options for clang's static libraries.
# Named one by one: the folder also holds clang-tidy and clangd, which a glob would drag in.
for part in FrontendTool Frontend Driver Options CodeGen Serialization Parse Sema Analysis \
    AnalysisLifetimeSafety APINotes Edit AST ASTMatchers Lex Basic Support Rewrite \
    RewriteFrontend StaticAnalyzerFrontend StaticAnalyzerCheckers StaticAnalyzerCore CrossTU \
    Index Format ToolingCore ToolingInclusions ExtractAPI InstallAPI; do
    echo "-lclang$part"
done
