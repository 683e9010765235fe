//! Runs a child and observes it: breakpoints, counters and the page cache.
