//! Stored results carry only a strategy's name, and two kinds of name are made up as a run goes:
//! `NAME@VARIANT` is `NAME` with another setting, and `from-FOLDER` is `joint` from the profiles
//! of an older build. Only this file knows those spellings.

use crate::{Colour, Maker, Reads, Strategy, TradeOffPoint};

/// What all orders from older profiles share. Its name is the start of theirs.
const STALE: Strategy = Strategy {
    name: "from-",
    maker: Maker::Ours,
    reads: Reads::TracesAndAnyCalls,
    in_quick: true,
    is_control: false,
    colour: Some(Colour::OLIVE),
    trade_off_point: TradeOffPoint::Near,
    contests: &[],
};

/// `joint@0` gives `joint` and `0`.
pub fn split_variant(name: &str) -> (&str, Option<&str>) {
    name.split_once('@')
        .map_or((name, None), |(name, variant)| (name, Some(variant)))
}

impl Strategy {
    /// The name of the order from the older profiles in the folder called `folder_name`.
    pub fn stale_name(folder_name: &str) -> String {
        format!("{}{folder_name}", STALE.name)
    }

    /// The description behind a name in stored results. Letter case counts, as `measure` stores
    /// the names of a user's files.
    ///
    /// For a made-up name, the description's own `name` is only the part before the variant or
    /// the folder.
    pub fn of_stored(name: &str) -> Option<Self> {
        let exactly = |name: &str| Self::find(name).filter(|found| found.name == name);
        // A setting that we know nothing of may do anything, so it keeps no special part.
        let variant = |strategy| Self {
            is_control: false,
            trade_off_point: TradeOffPoint::Near,
            contests: &[],
            ..strategy
        };
        exactly(name)
            .or_else(|| name.starts_with(STALE.name).then_some(STALE))
            .or_else(|| exactly(split_variant(name).0).map(variant))
    }
}
