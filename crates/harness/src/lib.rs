//! Reorders a program's functions so that it starts faster, and proves the gain.
