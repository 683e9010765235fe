//! A model of the page cache of one file, under faults.
//!
//! A fault on a page that is absent reads a *window* of pages. A read on both sides also marks a
//! page near the window's end. Touching that page reads the next window, and the program does not wait.

use std::ops::Range;

use binary::{FileOffset, Reading};
use layout::{HUGE_PAGE_BYTES, PAGE_BYTES};

use super::{Kernel, Paging};

const HUGE: usize = (HUGE_PAGE_BYTES / PAGE_BYTES) as usize;

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Absent,
    Cached,
    Marked,
}

struct Cache {
    pages: Vec<Page>,
    /// The last window, and its marked page.
    window: (Range<usize>, Option<usize>),
}

fn page(offset: FileOffset) -> usize {
    (offset.0 / PAGE_BYTES) as usize
}

impl Paging {
    /// The faults that wait for the disk, if that is always done before the next touch.
    pub fn modelled(&self, kernel: Kernel) -> u64 {
        let ahead = ((kernel.read_ahead_bytes / PAGE_BYTES) as usize).max(1);
        let mut cache = Cache {
            pages: vec![Page::Absent; page(self.code.end) + 1],
            window: (0..0, None),
        };
        let hinted = |wanted| {
            self.hints
                .iter()
                .filter(move |it| it.1 == wanted)
                .map(|it| page(it.0.start)..page(it.0.end))
        };
        hinted(Reading::Early).for_each(|pages| cache.read(pages, None));
        let mut faults = 0;
        for at in self.touched.iter().copied().map(page) {
            faults += u64::from(cache.pages[at] == Page::Absent);
            match cache.pages[at] {
                Page::Cached => {}
                Page::Marked => cache.read_on(at, ahead),
                Page::Absent if hinted(Reading::InLargePieces).any(|it| it.contains(&at)) => {
                    let start = at - at % HUGE;
                    cache.read(start..start + 2 * HUGE, None);
                }
                Page::Absent if kernel.reads_forwards => cache.read(at..at + ahead, None),
                Page::Absent => {
                    let start = at.saturating_sub(ahead / 2);
                    cache.read(start..start + ahead, Some(start + ahead - ahead / 4));
                }
            }
        }
        faults
    }
}

impl Cache {
    /// Only a page that was absent gets the mark.
    fn read(&mut self, window: Range<usize>, mark: Option<usize>) {
        let pages = self
            .pages
            .iter_mut()
            .enumerate()
            .take(window.end)
            .skip(window.start);
        for (at, page) in pages.filter(|(_, page)| **page == Page::Absent) {
            *page = if Some(at) == mark {
                Page::Marked
            } else {
                Page::Cached
            };
        }
        self.window = (window, mark);
    }

    /// The next window follows the last if the mark was that one's, and otherwise starts at the next gap.
    fn read_on(&mut self, marked: usize, ahead: usize) {
        self.pages[marked] = Page::Cached;
        let start = match &self.window {
            (window, mark) if *mark == Some(marked) => Some(window.end),
            _ => {
                (marked + 1..=marked + ahead).find(|&at| self.pages.get(at) == Some(&Page::Absent))
            }
        };
        if let Some(start) = start {
            self.read(start..start + ahead, Some(start));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(touched_kib: &[u64], hints: &[(Range<u64>, Reading)], reads_forwards: bool) -> u64 {
        let at = |kib: u64| FileOffset(kib << 10);
        let paging = Paging {
            path: "".into(),
            code: at(0)..at(16 << 10),
            hints: hints
                .iter()
                .map(|(kib, reading)| (at(kib.start)..at(kib.end), *reading))
                .collect(),
            touched: touched_kib.iter().copied().map(at).collect(),
        };
        paging.modelled(Kernel {
            reads_forwards,
            read_ahead_bytes: 512 << 10,
        })
    }

    #[test]
    fn walking_backwards_costs_more_where_the_kernel_reads_forwards() {
        assert_eq!(
            [true, false].map(|it| faults(&[400, 200, 152], &[], it)),
            [3, 1]
        );
    }

    #[test]
    fn a_walk_through_the_file_waits_once_where_the_kernel_reads_on() {
        let walk = Vec::from_iter((0..2048).step_by(4));
        assert_eq!([true, false].map(|it| faults(&walk, &[], it)), [4, 1]);
    }

    #[test]
    fn each_hint_spares_its_faults() {
        let touched = [0, 3000, 2100, 6000, 6200];
        assert_eq!(faults(&touched, &[], true), 4);
        assert_eq!(faults(&touched, &[(0..256, Reading::Early)], true), 3);
        assert_eq!(
            faults(&touched, &[(2048..6144, Reading::InLargePieces)], true),
            3
        );
    }
}
