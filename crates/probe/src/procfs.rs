//! The parts of `/proc/PID/status`, `maps` and `smaps` that we use, as proc(5) describes them.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{fs, io};

use address::{FileOffset, RunAddress};
use nix::unistd::Pid;

/// Names of threads and files in these texts need not be UTF-8.
fn read(thread: Pid, file: &str) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(format!("/proc/{thread}/{file}"))?).into_owned())
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// One thread's state. Signals are sets of [`signal_bit`](crate::ptrace::signal_bit).
#[derive(Debug, Default)]
pub(crate) struct Status {
    pub process: i32,
    pub parent: i32,
    /// 0 for none.
    pub tracer: i32,
    pub seccomp: bool,
    /// For this thread in particular.
    pub pending: u64,
    pub blocked: u64,
    pub ignored: u64,
    pub caught: u64,
}

impl Status {
    pub(crate) fn of(thread: Pid) -> io::Result<Self> {
        let mut status = Self::default();
        for (key, value) in read(thread, "status")?
            .lines()
            .filter_map(|l| l.split_once(":\t"))
        {
            match key {
                "Tgid" => status.process = value.parse().unwrap_or(0),
                "PPid" => status.parent = value.parse().unwrap_or(0),
                "TracerPid" => status.tracer = value.parse().unwrap_or(0),
                "Seccomp" => status.seccomp = value != "0",
                "SigPnd" => status.pending = hex(value).unwrap_or(0),
                "SigBlk" => status.blocked = hex(value).unwrap_or(0),
                "SigIgn" => status.ignored = hex(value).unwrap_or(0),
                "SigCgt" => status.caught = hex(value).unwrap_or(0),
                _ => {}
            }
        }
        Ok(status)
    }
}

/// A file, as `maps` identifies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileId {
    device: (u64, u64),
    inode: u64,
}

#[derive(Debug)]
pub(crate) struct Mapping {
    pub addresses: Range<RunAddress>,
    pub executable: bool,
    /// Writes stay in this process, rather than reaching the file.
    pub private: bool,
    pub file_offset: FileOffset,
    pub file: FileId,
    /// A path, a name such as `[heap]`, or nothing.
    pub name: PathBuf,
    /// 0 unless read from `smaps`.
    pub resident_bytes: u64,
}

impl Mapping {
    fn parse(line: &[u8]) -> Option<Self> {
        let fields = || line.splitn(6, |&byte| byte == b' ');
        let name = OsStr::from_bytes(fields().nth(5).unwrap_or_default().trim_ascii_start());
        let mut fields = fields().map_while(|field| str::from_utf8(field).ok());
        let (start, end) = fields.next()?.split_once('-')?;
        let permissions = fields.next()?;
        let file_offset = FileOffset(hex(fields.next()?)?);
        let (major, minor) = fields.next()?.split_once(':')?;
        let inode = fields.next()?.parse().ok()?;
        Some(Self {
            addresses: RunAddress(hex(start)?)..RunAddress(hex(end)?),
            executable: permissions.contains('x'),
            private: permissions.contains('p'),
            file_offset,
            file: FileId {
                device: (hex(major)?, hex(minor)?),
                inode,
            },
            name: name.into(),
            resident_bytes: 0,
        })
    }
}

pub(crate) fn maps(thread: Pid) -> io::Result<Vec<Mapping>> {
    let text = fs::read(format!("/proc/{thread}/maps"))?;
    let lines = text.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(Mapping::parse).collect())
}

/// Like [`maps`], with resident sizes, for which the kernel walks the page tables.
fn smaps(thread: Pid) -> io::Result<Vec<Mapping>> {
    let mut mappings: Vec<Mapping> = Vec::new();
    for line in fs::read(format!("/proc/{thread}/smaps"))?.split(|&byte| byte == b'\n') {
        if let (Some(size), Some(mapping)) = (line.strip_prefix(b"Rss:"), mappings.last_mut()) {
            let size = String::from_utf8_lossy(size);
            let kibibytes = size.trim_end_matches("kB").trim().parse::<u64>();
            mapping.resident_bytes = kibibytes.map_err(io::Error::other)? << 10;
        } else {
            mappings.extend(Mapping::parse(line));
        }
    }
    Ok(mappings)
}

/// None for a process that has gone, or that we may run but not read.
pub(crate) fn smaps_if_readable(thread: Pid) -> io::Result<Vec<Mapping>> {
    match smaps(thread) {
        Err(e) if crate::ptrace::vanished(&e) || e.kind() == io::ErrorKind::PermissionDenied => {
            Ok(Vec::new())
        }
        read => read,
    }
}
