//! Every metric that an evaluation or a report knows, in the order of a report's columns.
//!
//! Results may hold others, which are shown last, under their own names.

use crate::{Aim, Jitter, Metric, Retrained, Source, TradeOffAxis};

catalogue! { Metric:
    /// The time of a run that starts with the binary out of the page cache.
    WALL_COLD = Metric {
        name: "wall_cold",
        unit: "ms",
        source: Source::Clock,
        higher_is_better: false,
        label: "cold start",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::ColdStart, 1)),
        least_gain: 0.5,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// The time of a run that finds the binary in the page cache.
    WALL_WARM = Metric {
        name: "wall_warm",
        unit: "ms",
        source: Source::Clock,
        higher_is_better: false,
        label: "warm run",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::SteadyStateSpeed, 1)),
        least_gain: 0.5,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// The time from a server's start until it is ready, with its files in the page cache.
    TIME_TO_READY = Metric {
        name: "time_to_ready",
        label: "time to ready",
        decides: None,
        ..Metric::WALL_WARM
    };
    /// The time that its load then takes.
    LOAD_TIME = Metric {
        name: "load_time",
        label: "load time",
        ..Metric::TIME_TO_READY
    };
    /// Page faults that waited for the disk.
    FAULTS_MAJOR = Metric {
        name: "faults_major",
        unit: "count",
        source: Source::Kernel,
        higher_is_better: false,
        label: "major faults",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::ColdStart, 2)),
        least_gain: 5.0,
        trade_off_axis: Some(TradeOffAxis::Startup),
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// Page faults that did not wait for the disk.
    FAULTS_MINOR = Metric {
        name: "faults_minor",
        unit: "count",
        source: Source::Kernel,
        higher_is_better: false,
        label: "minor faults",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::Memory, 2)),
        least_gain: 10.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Gated,
    };

    /// The binary's code that is in memory when the program exits.
    RESIDENT_CODE = Metric {
        name: "resident_code",
        unit: "bytes",
        source: Source::Kernel,
        higher_is_better: false,
        label: "resident code",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::Memory, 1)),
        least_gain: 131_072.0,
        trade_off_axis: Some(TradeOffAxis::Startup),
        // Where the loader puts a program decides which 64 KiB windows its faults map.
        jitter: Jitter::UpTo(131_072.0),
        when_retrained: Retrained::Exempt,
    };

    /// The same with its data: all that the binary's segments keep in memory.
    RESIDENT_IMAGE = Metric {
        name: "resident_image",
        label: "resident image",
        decides: None,
        trade_off_axis: None,
        ..Metric::RESIDENT_CODE
    };

    /// What a cold run reads from the disk.
    BYTES_READ = Metric {
        name: "bytes_read",
        label: "bytes read",
        in_headline: false,
        ..Metric::RESIDENT_IMAGE
    };

    /// Misses in a model of the first level of the instruction TLB. Most of them hit the second.
    ITLB_SIMULATED = Metric {
        name: "itlb_misses",
        unit: "count",
        source: Source::Simulated,
        higher_is_better: false,
        label: "L1 i-TLB misses",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::SteadyStateSpeed, 3)),
        least_gain: 10_000.0,
        trade_off_axis: Some(TradeOffAxis::SteadyState),
        jitter: Jitter::BetweenExecutions,
        when_retrained: Retrained::Exempt,
    };

    /// Instruction fetches that missed every level of the TLB, as the processor counts them.
    ITLB_WALKS = Metric {
        name: "itlb_walks",
        unit: "count",
        source: Source::Hardware,
        higher_is_better: false,
        label: "i-TLB walks",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::SteadyStateSpeed, 4)),
        least_gain: 2_000.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// The same walks in a simulation.
    ITLB_WALKS_SIMULATED = Metric {
        source: Source::Simulated,
        jitter: Jitter::BetweenExecutions,
        ..Metric::ITLB_WALKS
    };

    /// The area under the curve of pages touched, as a trace enters its functions.
    STARTUP_AREA = Metric {
        name: "startup_area",
        unit: "ratio",
        source: Source::Computed,
        higher_is_better: false,
        label: "start-up area",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::ColdStart, 3)),
        least_gain: 0.25,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::GatedLoosely,
    };

    /// The size of the code under gzip.
    TEXT_GZIP = Metric {
        name: "text_gzip",
        unit: "bytes",
        source: Source::Computed,
        higher_is_better: false,
        label: "gzip size",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::DownloadSize, 1)),
        least_gain: 1024.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Gated,
    };

    /// The size of the code under zstd.
    TEXT_ZSTD = Metric {
        name: "text_zstd",
        unit: "bytes",
        source: Source::Computed,
        higher_is_better: false,
        label: "zstd size",
        in_headline: true,
        has_baseline: true,
        decides: Some((Aim::DownloadSize, 2)),
        least_gain: 1024.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Gated,
    };

    /// The time that it took to find the order. `input` needs none.
    ORDER_TIME = Metric {
        name: "order_time",
        unit: "ms",
        source: Source::Clock,
        higher_is_better: false,
        label: "order time",
        in_headline: true,
        has_baseline: false,
        decides: None,
        least_gain: 0.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// The size of the code under xz.
    TEXT_XZ = Metric {
        name: "text_xz",
        unit: "bytes",
        source: Source::Computed,
        higher_is_better: false,
        label: "xz size",
        in_headline: false,
        has_baseline: true,
        decides: None,
        least_gain: 1024.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Gated,
    };

    /// The time that a run spent on a processor.
    TASK_CLOCK = Metric {
        name: "task_clock",
        unit: "ms",
        source: Source::Kernel,
        higher_is_better: false,
        label: "CPU time",
        in_headline: false,
        has_baseline: true,
        decides: None,
        least_gain: 0.5,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// Processor cycles.
    CYCLES = Metric {
        name: "cycles",
        unit: "count",
        source: Source::Hardware,
        higher_is_better: false,
        label: "cycles",
        in_headline: false,
        has_baseline: true,
        decides: Some((Aim::SteadyStateSpeed, 2)),
        least_gain: 1e6,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// Instructions retired.
    INSTRUCTIONS = Metric {
        name: "instructions",
        unit: "count",
        source: Source::Hardware,
        higher_is_better: false,
        label: "instructions",
        in_headline: false,
        has_baseline: true,
        decides: None,
        least_gain: 1e6,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// Misses of the first-level instruction cache, as the processor counts them.
    L1I_MISSES = Metric {
        name: "l1i_misses",
        unit: "count",
        source: Source::Hardware,
        higher_is_better: false,
        label: "L1i misses",
        in_headline: false,
        has_baseline: true,
        decides: None,
        least_gain: 10_000.0,
        trade_off_axis: None,
        jitter: Jitter::Rounding,
        when_retrained: Retrained::Exempt,
    };

    /// The same misses in a simulation.
    L1I_SIMULATED = Metric {
        source: Source::Simulated,
        jitter: Jitter::BetweenExecutions,
        ..Metric::L1I_MISSES
    };
}
