//! Wall time and event counts of one run.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;

use perf_event::Builder;

use crate::counter::{Count, EVENT_SOURCES, kinds_of_core};
use crate::launch::{self, Held, Usage};
use crate::{Counter, Error, Reading};

/// What [`measure`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// How the first process ended.
    pub status: ExitStatus,
    /// From just before its `exec` until its parent learns of its exit.
    pub wall: Duration,
    /// A reading for each of [`Counter::ALL`], from `exec` on, with threads and descendants.
    pub counters: Vec<(Counter, Reading)>,
    /// Whether faults and CPU time are those that `wait4` reports, for want of perf_event. They then
    /// include the faults that the kernel takes for the program, and only descendants that have ended.
    pub is_from_wait4: bool,
    /// What it and the descendants that have ended read from disks.
    #[doc(hidden)]
    pub bytes_read: u64,
}

/// Runs `command` supervised, and measures it. Times and faults work even where perf_event does not.
pub fn measure(command: Command, timeout: Duration) -> Result<Measurement, Error> {
    static KINDS_OF_CORE: LazyLock<Vec<u32>> =
        LazyLock::new(|| kinds_of_core(EVENT_SOURCES.as_ref()));
    // A fork copies the page tables of freed memory too, which can take longer than the run.
    release_freed_memory();
    measure_with(
        command,
        timeout,
        &KINDS_OF_CORE,
        |_, builder| builder.build(),
        Count::of,
    )
}

/// Gives the kernel back what the allocator keeps, which in one thread's arena serves no other.
pub fn release_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: malloc_trim takes no pointer, and locks each arena itself.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

/// `open` and `read` stand for the system calls, so that tests can play machines that they do not have.
fn measure_with<T: Send>(
    command: Command,
    timeout: Duration,
    kinds_of_core: &[u32],
    open: impl Fn(Counter, &Builder) -> io::Result<T> + Sync,
    read: impl Fn(T) -> io::Result<Count>,
) -> Result<Measurement, Error> {
    let open_all = |held: Held| {
        // No group: one event that the CPU cannot schedule would silence all the others.
        let open_one = |&counter: &Counter| {
            let on_program = |mut builder: Builder| {
                builder
                    .observe_pid(held.pid().as_raw())
                    .inherit(true)
                    .enable_on_exec(true);
                open(counter, &builder)
            };
            (
                counter,
                Vec::from_iter(counter.builders(kinds_of_core).into_iter().map(on_program)),
            )
        };
        let opened: Vec<_> = Counter::ALL.iter().map(open_one).collect();
        held.release().map(|()| opened)
    };
    let (status, usage, opened) = launch::supervise(command, timeout, open_all)?;
    let (mut counters, mut is_from_wait4) = (Vec::new(), false);
    for (counter, parts) in opened {
        let reading = Reading::of(parts.into_iter().map(|part| part.and_then(&read)).collect());
        let reading = reading.map_err(Error::system("use a performance counter"))?;
        counters.push(match (reading, accounted(counter, usage)) {
            (Reading::Denied | Reading::Unsupported, Some(count)) => {
                is_from_wait4 = true;
                (counter, Reading::Exact(count))
            }
            (_, Some(_)) => (counter, reading),
            // No program starts without a miss.
            (_, None) => (counter, reading.unless_zero()),
        });
    }
    Ok(Measurement {
        status,
        wall: usage.wall,
        counters,
        is_from_wait4,
        bytes_read: usage.bytes_read,
    })
}

fn accounted(counter: Counter, usage: Usage) -> Option<u64> {
    match counter {
        Counter::MinorFaults => Some(usage.minor_faults),
        Counter::MajorFaults => Some(usage.major_faults),
        Counter::TaskClock => Some(usage.cpu.as_nanos() as u64),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use nix::errno::Errno;

    use super::*;

    /// `answer` gets each event and the kind of core that it is opened for. It gives the count and
    /// the thousandths of the run in which that was taken.
    fn on_machine(
        kinds_of_core: &[u32],
        answer: impl Fn(Counter, u64) -> Result<(u64, u64), Errno> + Sync,
    ) -> Result<Vec<Reading>, Error> {
        let open = |counter, builder: &Builder| Ok(answer(counter, builder.attrs().config >> 32)?);
        let read = |(events, running_ns)| {
            Ok(Count {
                events,
                enabled_ns: 1000,
                running_ns,
            })
        };
        let run = measure_with(
            Command::new("true"),
            Duration::from_secs(60),
            kinds_of_core,
            open,
            read,
        )?;
        assert!(run.status.success() && run.wall > Duration::ZERO);
        assert_eq!(run.is_from_wait4, answer(Counter::MinorFaults, 0).is_err());
        Ok(run
            .counters
            .into_iter()
            .map(|(_, reading)| reading)
            .collect())
    }

    #[test]
    fn without_perf_event_the_kernels_accounts_stand_in_and_the_rest_says_why() {
        let readings = on_machine(&[], |counter, _| {
            Err(match counter {
                Counter::MinorFaults | Counter::ItlbMisses => Errno::EACCES,
                Counter::MajorFaults => Errno::EPERM,
                Counter::TaskClock => Errno::ENOSYS,
                Counter::L1iMisses => Errno::EINVAL,
                Counter::Instructions => Errno::ENOENT,
                Counter::Cycles => Errno::EBUSY,
            })
        })
        .unwrap();
        use Reading::{Denied, Exact, NeverScheduled, Unsupported};
        assert!(
            matches!(readings[..3], [Exact(20..200), Exact(_), Exact(1..)]),
            "{readings:?}"
        );
        assert_eq!(
            readings[3..],
            [Denied, Unsupported, Unsupported, NeverScheduled]
        );
    }

    #[test]
    fn a_lack_of_descriptors_is_not_blamed_on_the_cpu() {
        let refused = on_machine(&[], |_, _| Err(Errno::EMFILE));
        assert!(matches!(refused, Err(Error::System { .. })));
    }

    #[test]
    fn a_hardware_counter_that_never_runs_or_stands_still_is_not_zero() {
        let running = |counter| if counter == Counter::Cycles { 0 } else { 1000 };
        let readings = on_machine(&[], |counter, _| Ok((0, running(counter)))).unwrap();
        assert_eq!(readings[..3], [Reading::Exact(0); 3]);
        assert_eq!(readings[3..6], [Reading::StoodStill; 3]);
        assert_eq!(readings[6], Reading::NeverScheduled);
    }

    #[test]
    fn the_kinds_of_core_of_a_hybrid_cpu_are_added_up() {
        let sources = tempfile::tempdir().unwrap();
        for (name, number) in [
            ("cpu_core", "4\n"),
            ("cpu_atom", "10\n"),
            ("software", "1\n"),
        ] {
            std::fs::create_dir(sources.path().join(name)).unwrap();
            std::fs::write(sources.path().join(name).join("type"), number).unwrap();
        }
        let readings = on_machine(&kinds_of_core(sources.path()), |counter, kind| {
            match (counter, kind) {
                (Counter::L1iMisses, 10) => Err(Errno::ENOENT),
                (_, 4) => Ok((700, 750)),
                (_, 10) => Ok((40, 249)),
                _ => Ok((5, 1000)),
            }
        })
        .unwrap();
        let (exact, count, share) = (Reading::Exact(740), 700, 0.75);
        assert_eq!(readings[..3], [Reading::Exact(5); 3]);
        assert_eq!(
            readings[3..],
            [exact, Reading::Partial { count, share }, exact, exact]
        );
    }
}
