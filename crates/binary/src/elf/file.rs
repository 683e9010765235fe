//! Reads a file from the disk, or says what it is if it is not a linked program.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::read::elf::FileHeader;
use object::{LittleEndian as LE, ReadCache, elf};

use super::Header;
use crate::{Error, x86};

/// The whole file is held in memory. A browser with full debug information fits.
const MAX_FILE_BYTES: u64 = 8 << 30;
const HEADER_BYTES: u64 = size_of::<Header>() as u64;

/// Whether a file is a linked executable or shared library, stripped or not, that was written to
/// its end.
///
/// Only the headers are read. The table of sections ends the file, so a cut one lacks it.
pub fn is_whole_image(path: &Path) -> bool {
    let check = || {
        // Opening a pipe would block.
        let file = &ReadCache::new(path.is_file().then(|| File::open(path))?.ok()?);
        let header = Header::parse(file).ok()?;
        header.section_headers(LE, file).ok()?;
        Some(matches!(header.e_type(LE), elf::ET_EXEC | elf::ET_DYN))
    };
    check().unwrap_or(false)
}

/// Looks at the first bytes before it reads the rest, so a wrong file is refused at once.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let unreadable = |cause| Error::Read {
        path: path.into(),
        cause,
    };
    // Opening a pipe would block.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Error::NotAFile { path: path.into() });
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let mut data = Vec::new();
    (&mut file)
        .take(HEADER_BYTES)
        .read_to_end(&mut data)
        .map_err(unreadable)?;
    check_header(path, &data)?;
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Error::TooLarge {
            path: path.into(),
            bytes: metadata.len(),
            limit: MAX_FILE_BYTES,
        });
    }
    file.read_to_end(&mut data).map_err(unreadable)?;
    Ok(data)
}

fn check_header(path: &Path, start: &[u8]) -> Result<(), Error> {
    let path = path.to_owned();
    match start {
        [] => return Err(Error::Empty { path }),
        [b'#', b'!', ..] => return Err(Error::Script { path }),
        _ if start.starts_with(b"!<arch>\n") => {
            return Err(Error::NotLinked {
                path,
                kind: "a static library",
            });
        }
        _ if !start.starts_with(&elf::ELFMAG) => return Err(Error::NotElf { path }),
        _ => {}
    }
    let Ok((header, _)) = object::pod::from_bytes::<Header>(start) else {
        return Err(Error::Truncated {
            path,
            bytes: start.len() as u64,
            needed: HEADER_BYTES,
        });
    };
    let machine = match header.e_machine(LE) {
        _ if header.is_big_endian() => "a big-endian processor".to_owned(),
        _ if header.is_class_32() => "a 32-bit processor or ABI".to_owned(),
        elf::EM_AARCH64 => "AArch64".to_owned(),
        elf::EM_RISCV => "RISC-V".to_owned(),
        x86::MACHINE => {
            let kind = match header.e_type(LE) {
                elf::ET_EXEC | elf::ET_DYN => return Ok(()),
                elf::ET_REL => "a relocatable object file",
                elf::ET_CORE => "a core dump",
                _ => "an ELF file of an unknown type",
            };
            return Err(Error::NotLinked { path, kind });
        }
        other => format!("ELF machine {}", other.0),
    };
    Err(Error::WrongMachine { path, machine })
}
