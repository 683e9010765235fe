//! Recursive balanced partitioning of items that share utilities.
