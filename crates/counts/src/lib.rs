//! Block and call counts of a binary from timer samples.
