//! A new build id for a rewritten file. BOLT only flips a bit of the old one, so all that it makes
//! of one link would pass for each other with a debugger or a crash server.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use object::LittleEndian as LE;
use object::read::elf::SectionHeader;
use xxhash_rust::xxh3::xxh3_128;

use crate::outline::with_sections;

/// Two lengths, a type, and "GNU".
const NOTE_HEADER_BYTES: u64 = 16;

/// Makes it a digest of the file. A file without one stays as it is.
pub fn renew_build_id(path: &Path) -> io::Result<()> {
    let place = with_sections(path, |_, sections, _| {
        let (_, note) = sections.section_by_name(LE, b".note.gnu.build-id")?;
        let (offset, size) = note.file_range(LE)?;
        Some((
            offset + NOTE_HEADER_BYTES,
            size.checked_sub(NOTE_HEADER_BYTES)?,
        ))
    });
    let Some((offset, size)) = place else {
        return Ok(());
    };
    let digest = xxh3_128(&fs::read(path)?).to_le_bytes();
    let file = OpenOptions::new().write(true).open(path)?;
    file.write_all_at(&digest[..digest.len().min(size as usize)], offset)
}
