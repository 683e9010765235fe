//! Hides DWARF from tools that would spend minutes reading it, or fail to.

use crate::Binary;
use crate::elf::{SECTION_HEADER_BYTES, Section};

impl Binary {
    /// The file's bytes with the headers of DWARF sections, and of links to them, blanked. Every
    /// address and file offset stays, and so does the symbol table.
    pub fn without_debug_info(&self) -> Vec<u8> {
        let mut data = self.data.clone();
        let headers = data[self.section_headers_offset..].chunks_exact_mut(SECTION_HEADER_BYTES);
        for (header, section) in headers.zip(&self.sections) {
            if is_debug_info(section) {
                // All zeros is `SHT_NULL`, which readers skip.
                header.fill(0);
            }
        }
        data
    }
}

fn is_debug_info(section: &Section) -> bool {
    !section.loaded
        && [".debug_", ".zdebug_", ".gnu_debug"]
            .iter()
            .any(|prefix| section.name.starts_with(prefix))
}
