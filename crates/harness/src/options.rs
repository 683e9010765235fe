//! Options that several commands take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use pipeline::record;

/// Where call counts come from.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Calls {
    /// Estimated from samples of the same run, at nearly full speed
    Sampled,
    /// Counted by callgrind, about 50 times slower
    Exact,
    /// The trace alone
    None,
}

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Rate {
    /// Samples for each second of CPU time, where calls are sampled [default: 20000, falling to 1000]
    #[arg(long = "rate", value_name = "HZ", value_parser = value_parser!(u32).range(1..))]
    hertz: Option<u32>,
}

impl From<Calls> for record::Calls {
    fn from(calls: Calls) -> Self {
        match calls {
            Calls::Sampled => Self::Sampled,
            Calls::Exact => Self::Exact,
            Calls::None => Self::None,
        }
    }
}

impl From<Rate> for record::Rate {
    fn from(Rate { hertz }: Rate) -> Self {
        Self { hertz }
    }
}

/// Parses one of a library's named values, and lists them all in help and completions.
pub(crate) fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&value| name(value))).try_map(move |word| {
        let named = all
            .iter()
            .find(|&&value| name(value).eq_ignore_ascii_case(&word));
        named.copied().ok_or("no such value")
    })
}

pub(crate) fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1, such as 0.95")
}
