//! What one run of a program did, and the file formats for it.
