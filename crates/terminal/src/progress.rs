//! Progress of long steps: a bar on a terminal, an occasional line in a log.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use host::text::printable;
use host::{Phase, Watcher};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

const SECONDS_BETWEEN_LOG_LINES: u64 = 20;

/// Shows phases and notes on standard error.
pub struct Terminal;

impl Watcher for Terminal {
    fn begin(&self, title: &str, steps: usize) -> Box<dyn Phase> {
        Box::new(Progress::start(title.to_owned(), steps))
    }

    fn note(&self, text: &str) {
        output::note(text);
    }
}

struct Progress {
    title: String,
    bar: ProgressBar,
    logged_at: AtomicU64,
}

impl Progress {
    fn start(title: String, steps: usize) -> Self {
        output::message(format!("==> {title}"));
        let style = ProgressStyle::with_template("    {bar:30} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(steps as u64).with_style(style.expect("the template is valid"));
        if steps > 0 {
            // Slow enough not to disturb a measurement.
            bar.enable_steady_tick(Duration::from_secs(1));
        }
        Self {
            title,
            bar,
            logged_at: AtomicU64::new(0),
        }
    }
}

impl Phase for Progress {
    fn begin_step(&self, subject: &str) {
        self.bar.set_message(printable(subject));
    }

    fn end_step(&self) {
        self.bar.inc(1);
        let now = self.bar.elapsed().as_secs();
        let is_due = now >= self.logged_at.load(Ordering::Relaxed) + SECONDS_BETWEEN_LOG_LINES;
        if is_due && !io::stderr().is_terminal() {
            self.logged_at.store(now, Ordering::Relaxed);
            let (done, steps) = (self.bar.position(), self.bar.length().unwrap_or(0));
            output::message(format!("    {}: {done}/{steps} after {now} s", self.title));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
