//! The functions of an ELF file, their aliases and their identities.
