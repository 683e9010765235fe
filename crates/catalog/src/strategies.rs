//! Every strategy that an evaluation may try, in the order of a report's rows.
//!
//! No palette keeps so many colours apart, so one of lld's orders has the colour of our
//! implementation of the same algorithm, and is drawn dashed.

use crate::{Colour, Contest, Lever, Maker, Metric, Reads, Strategy, TradeOffPoint};

const STARTUP: &[Metric] = &[
    Metric::FAULTS_MAJOR,
    Metric::RESIDENT_CODE,
    Metric::WALL_COLD,
];

const WHOLE_IMAGE: &[Metric] = &[
    Metric::WALL_COLD,
    Metric::FAULTS_MAJOR,
    Metric::RESIDENT_IMAGE,
    Metric::WALL_WARM,
];

const ITLB: &[Metric] = &[Metric::ITLB_SIMULATED, Metric::ITLB_WALKS];

catalogue! { Strategy:
    /// The baseline: the build's link with no order.
    INPUT = Strategy {
        name: "input",
        maker: Maker::Input,
        reads: Reads::Nothing,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::BLACK),
        trade_off_point: TradeOffPoint::FarOff,
        contests: &[],
    };

    /// The baseline's bytes in another file: whatever it gains or loses is luck.
    INPUT_COPY = Strategy {
        name: "input-copy",
        maker: Maker::Copy,
        reads: Reads::Nothing,
        in_quick: true,
        is_control: true,
        colour: Some(Colour::BLACK),
        trade_off_point: TradeOffPoint::FarOff,
        contests: &[],
    };

    /// Every function, shuffled.
    RANDOM = Strategy {
        name: "random",
        maker: Maker::Ours,
        reads: Reads::Nothing,
        in_quick: false,
        is_control: true,
        colour: Some(Colour::GREY),
        trade_off_point: TradeOffPoint::FarOff,
        contests: &[],
    };

    /// The order that the build itself asks for, so that `compare` sees it go stale or missing.
    AS_BUILT = Strategy {
        name: "as-built",
        maker: Maker::AsBuilt,
        reads: Reads::Nothing,
        in_quick: true,
        is_control: false,
        colour: None,
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// Functions in the order in which the traces first enter them.
    FIRST_TOUCH = Strategy {
        name: "first-touch",
        maker: Maker::Ours,
        reads: Reads::Traces,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::VERMILION),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// Pettis and Hansen's joining of the chains that call each other most.
    PH = Strategy {
        name: "ph",
        maker: Maker::Ours,
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::ORANGE),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// Call-chain clustering.
    C3 = Strategy {
        name: "c3",
        maker: Maker::Ours,
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::SKY_BLUE),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// Cache-directed sort.
    CDSORT = Strategy {
        name: "cdsort",
        maker: Maker::Ours,
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::BLUE),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// Balanced partitioning by when each trace first needs a function.
    BP_STARTUP = Strategy {
        name: "bp-startup",
        maker: Maker::Ours,
        reads: Reads::Traces,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::GREEN),
        trade_off_point: TradeOffPoint::Near,
        contests: &[Contest {
            rival: &Strategy::LLD_BP_STARTUP,
            metrics: &[Metric::STARTUP_AREA],
        }],
    };

    /// Balanced partitioning by each function's bytes. It aims at size, not at speed.
    BP_COMPRESS = Strategy {
        name: "bp-compress",
        maker: Maker::Ours,
        reads: Reads::Nothing,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::PINK),
        trade_off_point: TradeOffPoint::FarOff,
        contests: &[Contest {
            rival: &Strategy::LLD_BP_COMPRESS,
            metrics: &[Metric::TEXT_GZIP, Metric::TEXT_ZSTD, Metric::ORDER_TIME],
        }],
    };

    /// Functions that run at the same time share pages.
    HOT = Strategy {
        name: "hot",
        maker: Maker::Ours,
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::WINE),
        trade_off_point: TradeOffPoint::Near,
        contests: &[Contest {
            rival: &Strategy::LLD_CDSORT,
            metrics: ITLB,
        }],
    };

    /// Few page faults and few i-TLB misses at once: the one order for every aim.
    JOINT = Strategy {
        name: "joint",
        maker: Maker::Ours,
        reads: Reads::TracesAndAnyCalls,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::INDIGO),
        trade_off_point: TradeOffPoint::OnLine(2),
        contests: &[
            Contest { rival: &Strategy::FIRST_TOUCH, metrics: STARTUP },
            Contest { rival: &Strategy::LLD_BP_STARTUP, metrics: STARTUP },
            Contest { rival: &Strategy::LLD_CDSORT, metrics: ITLB },
        ],
    };

    /// `joint` with no weight on start-up. Without calls, every weight gives the same order.
    JOINT_0 = Strategy {
        name: "joint@0",
        maker: Maker::Joint { startup_weight: 0.0 },
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::INDIGO),
        trade_off_point: TradeOffPoint::OnLine(1),
        contests: &[],
    };

    /// `joint` with all weight on start-up.
    JOINT_1 = Strategy {
        name: "joint@1",
        maker: Maker::Joint { startup_weight: 1.0 },
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::INDIGO),
        trade_off_point: TradeOffPoint::OnLine(3),
        contests: &[],
    };

    /// All that `optimize` does.
    OPTIMIZED = Strategy {
        name: "optimized",
        maker: Maker::Plan { levers: Lever::ALL },
        reads: Reads::TracesAndAnyCalls,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::TEAL),
        trade_off_point: TradeOffPoint::Near,
        contests: &[
            Contest { rival: &Strategy::JOINT, metrics: WHOLE_IMAGE },
            Contest { rival: &Strategy::LLD_BP_STARTUP, metrics: STARTUP },
        ],
    };

    /// All that `optimize --blocks` does.
    BLOCKS = Strategy {
        name: "blocks",
        maker: Maker::Blocks,
        colour: None,
        trade_off_point: TradeOffPoint::FarOff,
        ..Strategy::OPTIMIZED
    };
    /// `optimize` without its levers, which is `joint` for no particular machine. It shows what each lever starts from.
    NO_LEVERS = Strategy {
        name: "no-levers",
        maker: Maker::Plan { levers: &[] },
        in_quick: false,
        colour: None,
        contests: &[],
        ..Strategy::OPTIMIZED
    };

    /// `optimize` with the order of data as its one lever.
    DATA_ONLY = Strategy {
        name: "data-only",
        maker: Maker::Plan { levers: &[Lever::Data] },
        contests: &[Contest { rival: &Strategy::JOINT, metrics: WHOLE_IMAGE }],
        ..Strategy::NO_LEVERS
    };

    /// The same with paging hints.
    HINTS_ONLY = Strategy {
        name: "hints-only",
        maker: Maker::Plan { levers: &[Lever::Hints] },
        ..Strategy::DATA_ONLY
    };

    /// The same with packed relocations.
    PACKING_ONLY = Strategy {
        name: "packing-only",
        maker: Maker::Plan { levers: &[Lever::Packing] },
        ..Strategy::DATA_ONLY
    };

    /// lld's call-chain clustering.
    LLD_HFSORT = Strategy {
        name: "lld-hfsort",
        maker: Maker::Lld { option: "--call-graph-profile-sort=hfsort" },
        reads: Reads::Calls,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::SKY_BLUE),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// lld's cache-directed sort.
    LLD_CDSORT = Strategy {
        name: "lld-cdsort",
        maker: Maker::Lld { option: "--call-graph-profile-sort=cdsort" },
        reads: Reads::Calls,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::BLUE),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// lld's balanced partitioning for start-up.
    LLD_BP_STARTUP = Strategy {
        name: "lld-bp-startup",
        maker: Maker::Lld { option: "--bp-startup-sort=function" },
        reads: Reads::Traces,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::GREEN),
        trade_off_point: TradeOffPoint::Near,
        contests: &[],
    };

    /// lld's balanced partitioning for compression.
    LLD_BP_COMPRESS = Strategy {
        name: "lld-bp-compress",
        maker: Maker::Lld { option: "--bp-compression-sort=function" },
        reads: Reads::Nothing,
        in_quick: false,
        is_control: false,
        colour: Some(Colour::PINK),
        trade_off_point: TradeOffPoint::FarOff,
        contests: &[],
    };

    /// BOLT's rewriting of the linked binary, which keeps two copies of the code.
    BOLT = Strategy {
        name: "bolt",
        maker: Maker::Bolt,
        reads: Reads::Calls,
        in_quick: true,
        is_control: false,
        colour: Some(Colour::OLIVE),
        trade_off_point: TradeOffPoint::FarOff,
        contests: &[],
    };
}
