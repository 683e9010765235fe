//! Wall time and event counts of one run.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use perf_event::Builder;

use crate::launch::{self, Held};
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
}

/// Runs `command` supervised, and measures it. Wall time works even where no counter does.
pub fn measure(command: Command, timeout: Duration) -> Result<Measurement, Error> {
    // A fork copies the page tables of freed memory too, which can take longer than the run.
    #[cfg(target_env = "gnu")]
    // SAFETY: malloc_trim takes no pointer, and locks each arena itself.
    unsafe {
        nix::libc::malloc_trim(0);
    }
    measure_with(command, timeout, |_, builder| builder.build())
}

/// `open` stands for perf_event_open(2), so that tests can play machines that they do not have.
fn measure_with(
    command: Command,
    timeout: Duration,
    open: impl Fn(Counter, &Builder) -> io::Result<perf_event::Counter> + Sync,
) -> Result<Measurement, Error> {
    let open_all = |held: Held| {
        // No group: one event that the CPU cannot schedule would silence all the others.
        let open_one = |&counter: &Counter| {
            let mut builder = counter.builder();
            builder
                .observe_pid(held.pid().as_raw())
                .inherit(true)
                .enable_on_exec(true);
            (counter, open(counter, &builder))
        };
        let opened: Vec<_> = Counter::ALL.iter().map(open_one).collect();
        held.release().map(|()| opened)
    };
    let (status, wall, opened) = launch::supervise(command, timeout, open_all)?;
    let mut counters = Vec::new();
    for (counter, opened) in opened {
        let reading = opened.map_or_else(Reading::from_refusal, |mut open| Reading::of(&mut open));
        counters.push((
            counter,
            reading.map_err(Error::system("use a performance counter"))?,
        ));
    }
    Ok(Measurement {
        status,
        wall,
        counters,
    })
}

#[cfg(test)]
mod tests {
    use nix::errno::Errno;

    use super::*;

    fn refusing(errno: impl Fn(Counter) -> Errno + Sync) -> Result<Measurement, Error> {
        let open = |counter, _: &Builder| Err(errno(counter).into());
        measure_with(Command::new("true"), Duration::from_secs(60), open)
    }

    #[test]
    fn absent_denied_and_busy_counters_are_told_apart() {
        let run = refusing(|counter| match counter {
            Counter::MinorFaults => Errno::EACCES,
            Counter::MajorFaults => Errno::EPERM,
            Counter::TaskClock => Errno::ENOSYS,
            Counter::ItlbMisses => Errno::ENOENT,
            Counter::L1iMisses => Errno::EINVAL,
            Counter::Instructions => Errno::EOPNOTSUPP,
            Counter::Cycles => Errno::EBUSY,
        })
        .unwrap();
        let readings: Vec<_> = run.counters.iter().map(|&(_, reading)| reading).collect();
        assert_eq!(readings[..2], [Reading::Denied; 2]);
        assert_eq!(readings[2..6], [Reading::Unsupported; 4]);
        assert_eq!(readings[6], Reading::NeverScheduled);
        assert!(run.status.success() && run.wall > Duration::ZERO);
    }

    #[test]
    fn a_lack_of_descriptors_is_not_blamed_on_the_cpu() {
        assert!(matches!(
            refusing(|_| Errno::EMFILE),
            Err(Error::System { .. })
        ));
    }

    /// A software event stands in for each hardware one: one that runs, and one that never does.
    #[test]
    fn a_counter_that_opens_but_never_runs_is_not_zero() {
        let open = |counter, builder: &Builder| {
            let mut builder = builder.clone();
            builder.event(perf_event::events::Software::PAGE_FAULTS);
            builder
                .enable_on_exec(counter != Counter::ItlbMisses)
                .build()
        };
        let run = measure_with(Command::new("true"), Duration::from_secs(60), open).unwrap();
        let here = crate::check_counter(Counter::MinorFaults);
        for (counter, reading) in run.counters {
            match (here, counter) {
                (Reading::Denied | Reading::Unsupported, _) => assert_eq!(reading, here),
                (_, Counter::ItlbMisses) => assert_eq!(reading, Reading::NeverScheduled),
                _ => assert!(
                    matches!(reading, Reading::Exact(1..)),
                    "{counter:?}: {reading}"
                ),
            }
        }
    }
}
