//! The event loop: follows every thread and process, and in the end lets the survivors go.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_int;
use std::io;
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;

use super::job::Suspension;
use super::one_core::OneCore;
use super::pause;
use super::seccomp::Permitted;
use super::sigtrap::TRAP_BIT;
use super::sites::Sites;
use super::space::Space;
use super::thread::{Process, Thread, Trap};
use super::ticker::Ticker;
use super::x86_64::Action;
use crate::image::EVERYWHERE;
use crate::pauses::{Paused, Pauses};
use crate::procfs::Status;
use crate::ptrace::{self, Event, Tracee, unless_vanished};

pub(super) struct Tracer<'a, 'b> {
    first: Tracee,
    sites: &'a mut Sites,
    foreground: bool,
    threads: HashMap<Tracee, Thread>,
    suspension: Option<Suspension>,
    one_core: Option<OneCore>,
    pausing: Option<(Ticker, Pauses<'b>)>,
    /// The first process has ended, and each thread is detached as soon as that is safe.
    leaving: bool,
}

impl<'a, 'b> Tracer<'a, 'b> {
    /// `first` is stopped at the end of its `exec`.
    pub(super) fn new(first: Tracee, sites: &'a mut Sites, foreground: bool) -> Self {
        Self {
            first,
            sites,
            foreground,
            threads: HashMap::new(),
            suspension: None,
            one_core: None,
            pausing: None,
            leaving: false,
        }
    }

    pub(super) fn with_pauses(mut self, pauses: Option<Pauses<'b>>) -> io::Result<Self> {
        if let Some(pauses) = pauses {
            self.pausing = Some((Ticker::start(pauses.period)?, pauses));
        }
        Ok(self)
    }

    /// Whatever is still traced afterwards is killed by the kernel, when this thread ends.
    pub(super) fn run(mut self) -> io::Result<ExitStatus> {
        let (mut tracee, mut event) = (self.first, Event::Exec);
        loop {
            unless_vanished(self.handle(tracee, event))?;
            if let (true, Event::Ended(status)) = (tracee == self.first, event) {
                if self.foreground {
                    self.leave()?;
                }
                return Ok(status);
            }
            (tracee, event) = self.next_event()?;
        }
    }

    fn next_event(&mut self) -> io::Result<(Tracee, Event)> {
        while let Some(suspension) = &mut self.suspension {
            match ptrace::wait(-1, libc::WNOHANG)? {
                (_, Event::Nothing) => std::thread::sleep(Duration::from_millis(1)),
                news => {
                    suspension.note_event();
                    return Ok(news);
                }
            }
            if let Some(due) = self.suspension.take_if(|suspension| suspension.is_due()) {
                due.follow(self.first.id());
            }
        }
        let Some((ticker, _)) = &mut self.pausing else {
            return Ok(ptrace::wait(-1, 0)?);
        };
        ticker.note_resumption();
        loop {
            if ticker.is_due() {
                ticker.restart();
                for thread in self.threads.values_mut() {
                    self.sites.unpaused |= !thread.ask_to_pause();
                }
            }
            match ptrace::wait_once(-1, 0) {
                Err(Errno::EINTR) => {}
                news => {
                    ticker.note_stop();
                    return Ok(news?);
                }
            }
        }
    }

    fn leave(&mut self) -> io::Result<()> {
        self.leaving = true;
        for tracee in self.threads.keys() {
            unless_vanished(tracee.interrupt())?;
        }
        loop {
            match ptrace::wait(-1, 0) {
                Ok((tracee, event)) => unless_vanished(self.handle(tracee, event))?,
                Err(Errno::ECHILD) => return Ok(()),
                Err(errno) => return Err(errno.into()),
            }
        }
    }

    fn handle(&mut self, tracee: Tracee, event: Event) -> io::Result<()> {
        let is_alone = self.threads.len() == 1 && tracee == self.first;
        if !(is_alone && matches!(event, Event::Signal(libc::SIGTRAP) | Event::Paused)) {
            self.one_core = None;
        } else if self.one_core.is_none() {
            self.one_core = OneCore::share_with(tracee.id());
        }
        match event {
            Event::Ended(_) | Event::Exiting => return self.on_exit(tracee, event),
            Event::Exec => self.on_exec(tracee)?,
            // A new thread may report before the one that made it.
            _ => self.adopt(tracee, None)?,
        }
        let Some(thread) = self.threads.get_mut(&tracee) else {
            return tracee.pass(event);
        };
        if self.foreground && thread.process.borrow().id == self.first.id().as_raw() {
            self.suspension = match event {
                Event::GroupStop(signal) => Suspension::new(signal),
                _ => None,
            };
        }
        let (mut signal, was_asked) = (0, std::mem::take(&mut thread.is_asked));
        thread.is_suspended = matches!(event, Event::GroupStop(_));
        match event {
            Event::Syscall => thread.on_syscall(was_asked, self.sites)?,
            Event::Paused if was_asked && let Some((ticker, pauses)) = &mut self.pausing => {
                thread.note_mask_at_pause()?;
                let look = &mut |thread: Paused| ticker.period = (pauses.look)(thread);
                pause::show(
                    tracee,
                    &mut thread.process.borrow_mut().space,
                    self.sites,
                    look,
                )?;
                ticker.restart();
            }
            Event::Paused | Event::GroupStop(_) => thread.note_mask_at_pause()?,
            Event::Signal(libc::SIGTRAP) => match thread.on_sigtrap(self.sites)? {
                Trap::Handled(owed) => signal = owed,
                Trap::ForHandler => return self.deliver_sigtrap(tracee),
            },
            Event::Signal(other) => signal = other,
            Event::Spawned => unless_vanished(self.adopt(tracee.named_by_event()?, Some(tracee)))?,
            _ => {}
        }
        self.proceed(tracee, event, signal)
    }

    fn on_exit(&mut self, tracee: Tracee, event: Event) -> io::Result<()> {
        if let Some(thread) = self.threads.remove(&tracee)
            && event == Event::Exiting
            && Rc::strong_count(&thread.process) == 1
        {
            let process = &mut *thread.process.borrow_mut();
            self.sites.lost |= !process.cleared && process.space.has_lost_traps(tracee, self.sites);
        }
        // A leader that exits before its threads lingers, and could no longer be detached.
        if event == Event::Exiting && tracee != self.first {
            return tracee.detach(0);
        }
        tracee.pass(event)
    }

    /// Whichever thread called `exec`, it is now the leader and the only one.
    fn on_exec(&mut self, tracee: Tracee) -> io::Result<()> {
        let former = [tracee, tracee.named_by_event()?].map(|it| self.threads.remove(&it));
        let status = Status::of(tracee.id())?;
        let mut process = new_process(&status);
        if let Some(former) = former.iter().flatten().next().map(|it| it.process.borrow()) {
            process.permitted = former.permitted;
            if !former.permitted.repair {
                process.action = Action::initial(former.action.handler == Action::IGNORE);
            }
        }
        process.cleared = self.leaving;
        if !self.leaving {
            process.space.plant(tracee, self.sites, &EVERYWHERE)?;
        }
        self.threads.insert(
            tracee,
            Thread::new(tracee, Rc::new(RefCell::new(process)), &status),
        );
        Ok(())
    }

    /// Starts to keep track of `tracee`, unless we do already. Its maker is stopped until now,
    /// so what a new process has inherited is what its parent has still.
    fn adopt(&mut self, tracee: Tracee, maker: Option<Tracee>) -> io::Result<()> {
        if self.threads.contains_key(&tracee) {
            return Ok(());
        }
        let status = Status::of(tracee.id())?;
        if status.tracer == 0 {
            // It has come and gone before its maker's report.
            return Ok(());
        }
        let with_id = |id| {
            self.threads
                .values()
                .find(|thread| thread.process.borrow().id == id)
        };
        let process = if let Some(sibling) = with_id(status.process) {
            Rc::clone(&sibling.process)
        } else {
            let mut process = new_process(&status);
            let maker = maker.and_then(|maker| self.threads.get(&maker));
            if let Some(parent) = maker.or_else(|| with_id(status.parent)) {
                let parent = parent.process.borrow();
                process.space = parent.space.forked();
                (process.action, process.permitted) = (parent.action, parent.permitted);
                process.cleared = parent.cleared && !self.leaving;
            }
            Rc::new(RefCell::new(process))
        };
        self.threads
            .insert(tracee, Thread::new(tracee, process, &status));
        Ok(())
    }

    /// Hands the program its own SIGTRAP. Until the handler is entered, no other thread may run
    /// into a trap that resets the action, or the signal would kill the process.
    fn deliver_sigtrap(&mut self, tracee: Tracee) -> io::Result<()> {
        let process = &self.threads[&tracee].process;
        let is_rival = |&(&other, thread): &(&Tracee, &Thread)| {
            other != tracee && Rc::ptr_eq(&thread.process, process) && thread.may_reset_action()
        };
        let rivals: Vec<Tracee> = self
            .threads
            .iter()
            .filter(is_rival)
            .map(|(&t, _)| t)
            .collect();
        for rival in rivals {
            if rival.peek(libc::WNOHANG).is_none() && rival.interrupt().is_ok() {
                await_stop(rival);
            }
        }
        let shared = Rc::strong_count(process) > 1;
        if let Some(thread) = self.threads.get_mut(&tracee) {
            thread.prepare_handler()?;
        }
        self.proceed(tracee, Event::Signal(libc::SIGTRAP), libc::SIGTRAP)?;
        if shared && self.threads.contains_key(&tracee) {
            await_stop(tracee);
        }
        Ok(())
    }

    /// Lets a stopped thread go on, with `signal` unless that is 0.
    fn proceed(&mut self, tracee: Tracee, event: Event, signal: c_int) -> io::Result<()> {
        if self.leaving {
            return self.release(tracee, signal);
        }
        if let Event::GroupStop(_) = event {
            return tracee.pass(event);
        }
        if signal != 0 {
            // A handler runs with a mask of its own. This stops the thread as it enters one.
            tracee.interrupt()?;
        }
        tracee.resume(signal)
    }

    fn release(&mut self, tracee: Tracee, signal: c_int) -> io::Result<()> {
        let thread = &self.threads[&tracee];
        {
            let process = &mut *thread.process.borrow_mut();
            if !process.cleared {
                process.space.clear(tracee, self.sites)?;
                process.cleared = true;
            }
        }
        // It may have run into a trap just before we stopped it: that SIGTRAP is still to come.
        let status = Status::of(tracee.id())?;
        if thread.is_borrowed() || status.pending & !status.blocked & TRAP_BIT != 0 {
            if signal != 0 {
                tracee.interrupt()?;
            }
            return tracee.resume(signal);
        }
        self.threads.remove(&tracee);
        self.sites.outlived = true;
        tracee.detach(signal)
    }
}

fn new_process(status: &Status) -> Process {
    let action = Action::initial(status.ignored & TRAP_BIT != 0);
    Process {
        id: status.process,
        space: Space::default(),
        action,
        cleared: false,
        permitted: Permitted::ALL,
    }
}

/// Waits until an interrupted thread has an event, and leaves that for the main loop. The wait is
/// bounded because a leader that was killed reports nothing until we have seen to its threads.
fn await_stop(tracee: Tracee) {
    let began = Instant::now();
    while tracee.peek(libc::WNOHANG).is_none() && began.elapsed() < Duration::from_secs(2) {
        std::thread::sleep(Duration::from_micros(20));
    }
}
