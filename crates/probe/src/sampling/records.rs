//! The kernel's records, whether from a buffer or a file, reduced to what the tally needs.

use std::ops::Range;

use address::{FileOffset, RunAddress};
use perf_event::data::{Mmap2, Record, Sample};
use perf_event_open_sys::bindings::{PERF_CONTEXT_USER, PERF_RECORD_MISC_COMM_EXEC};

pub(super) enum Happening {
    Sample(Hit),
    /// `offset` is `None` for any code but the image's.
    Mapped {
        process: u32,
        addresses: Range<RunAddress>,
        offset: Option<FileOffset>,
    },
    Exec {
        process: u32,
    },
    /// A thread of `parent` itself, or the first of a new process.
    Spawned {
        parent: u32,
        process: u32,
        thread: u32,
    },
    Exited {
        process: u32,
        thread: u32,
    },
    Lost(u64),
    Throttled,
}

pub(super) struct Hit {
    pub process: u32,
    pub address: RunAddress,
    /// The events since the last sample, where that varies.
    pub period: Option<u64>,
    pub stack: Vec<u8>,
    pub chain: Vec<RunAddress>,
    /// Sources and targets, the oldest first.
    pub branches: Vec<[RunAddress; 2]>,
}

impl Hit {
    fn of(sample: &Sample) -> Option<Self> {
        let chain = sample.callchain().unwrap_or_default().iter().copied();
        Some(Self {
            process: sample.pid()?,
            address: RunAddress(sample.ip()?),
            period: sample.period(),
            stack: sample.stack_user().unwrap_or_default().to_vec(),
            // After the mark comes the sampled address itself.
            chain: chain
                .skip_while(|&entry| entry != PERF_CONTEXT_USER)
                .skip(2)
                .map(RunAddress)
                .collect(),
            branches: (sample.lbr().unwrap_or_default().iter().rev())
                .map(|branch| [branch.from(), branch.to()].map(RunAddress))
                .collect(),
        })
    }
}

impl Happening {
    pub(super) fn of(
        record: &Record,
        misc: u16,
        start_of_image: impl FnOnce(&Mmap2) -> Option<u64>,
    ) -> Option<Self> {
        Some(match record {
            Record::Sample(sample) => Self::Sample(Hit::of(sample)?),
            Record::Mmap2(mapping) => Self::Mapped {
                process: mapping.pid,
                addresses: RunAddress(mapping.addr)
                    ..RunAddress(mapping.addr).saturating_add(mapping.len),
                offset: start_of_image(mapping).map(|start| FileOffset(start + mapping.pgoff)),
            },
            Record::Comm(name) if u32::from(misc) & PERF_RECORD_MISC_COMM_EXEC != 0 => {
                Self::Exec { process: name.pid }
            }
            Record::Fork(task) => Self::Spawned {
                parent: task.ppid,
                process: task.pid,
                thread: task.tid,
            },
            Record::Exit(task) => Self::Exited {
                process: task.pid,
                thread: task.tid,
            },
            Record::Lost(lost) => Self::Lost(lost.lost),
            Record::Throttle(_) => Self::Throttled,
            _ => return None,
        })
    }
}
