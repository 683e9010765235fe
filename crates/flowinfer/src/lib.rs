//! Consistent block and edge counts from noisy ones.
