//! Inlining-for-size policies that drive a stock clang.
