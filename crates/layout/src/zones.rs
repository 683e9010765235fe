//! Cuts an order into zones, each of which the kernel is told to read in its own way.
//!
//! A fault in a range that is marked for huge pages reads 4 MiB at once. That spares a long run
//! most of its waits, but `--version` would wait for code that it never needs. So the code of the
//! shortest training run comes first, and stays unmarked. Other short runs are to get by with one read.
//!
//! ```text
//! | shortest run | short runs | likely in a short run | other runs | likely | the rest |
//!  \-- early --/ \--------------------- in large pieces --------------------/
//! ```

use binary::{Binary, FuncId};
use profile::Run;

use crate::error::Error;
use crate::executed::with_stand_in_traces;
use crate::map::LinkMap;
use crate::options::Options;
use crate::units::Units;
use crate::unseen;
use crate::x86_64::HUGE_PAGE_BYTES;

/// With less executed code, one large piece would be far more than all of it, so all is read early.
const LEAST_EXECUTED_BYTES: u64 = 1 << 20;
/// With less code in the file, a few faults read all of it anyway.
const LEAST_CODE_BYTES: usize = 2 << 20;
/// A run is short if it needs less than one large read, and less than this share of the longest run.
const SHORT_BYTES: u64 = 2 * HUGE_PAGE_BYTES;
const SHORT_SHARE: f64 = 0.5;
/// The zone of some runs may hold this much for each byte of theirs, so that few chains are cut.
const SLACK: f64 = 1.2;
/// The early zone ends before less than this share of it is needed by every run.
const LEAST_COMMON_SHARE: f64 = 0.75;
const LEAST_EARLY_BYTES: u64 = 256 << 10;
/// For each byte that ran, so much of the likeliest code that did not is taken along.
const LIKELY_SHARE: f64 = 0.5;

/// An order, and two zones of it.
#[derive(Clone, Debug, Default)]
pub struct Zoned {
    /// As [`order`](crate::order()) describes it.
    pub order: Vec<FuncId>,
    /// Every run needs these functions soon, or else they are few.
    pub early: Vec<FuncId>,
    /// A run that needs one of these needs many.
    pub in_large_pieces: Vec<FuncId>,
}

impl Zoned {
    /// The most that is read early. It delays whatever else the program waits for.
    pub const MOST_EARLY_BYTES: u64 = 2 << 20;

    /// `order` is that of `joint`, from the same arguments. It stays as it is for a small program.
    pub fn new(
        binary: &Binary,
        map: Option<&LinkMap>,
        runs: &[Run],
        order: Vec<FuncId>,
        options: &Options,
    ) -> Result<Self, Error> {
        let units = Units::for_plan(binary, map, runs, options)?;
        let traces = Vec::from_iter(
            with_stand_in_traces(&units, runs)
                .iter()
                .map(|run| units.distinct(run.trace.iter().copied())),
        );
        let ran = units.marks(&traces.concat());
        let executed = bytes_of(&units, &units.distinct(traces.concat()));
        if executed < LEAST_EXECUTED_BYTES {
            if executed < LEAST_EARLY_BYTES || binary.text().len() < LEAST_CODE_BYTES {
                return Ok(Self {
                    order,
                    ..Self::default()
                });
            }
            let likely = unseen::by_chance(binary, &units, ran);
            let order = units.distinct([order, likely].concat());
            let wanted = (executed as f64 * (1.0 + LIKELY_SHARE)) as u64;
            let early = order[..fitting(&units, &order, wanted)].to_vec();
            return Ok(Self {
                order,
                early,
                ..Self::default()
            });
        }
        let short = short_ones(&units, &traces);
        let (head, rest) = match short.first() {
            Some(shortest) => bring_forward(&units, &order, shortest, 0),
            // There will be short runs all the same, and they begin like the others.
            None => bring_forward(&units, &order, &[], (executed / 4).min(HUGE_PAGE_BYTES)),
        };
        let (in_short_runs, in_head) = (units.distinct(short.concat()), units.marks(&head));
        let others = Vec::from_iter(
            in_short_runs
                .iter()
                .copied()
                .filter(|&id| !units.is_among(id, &in_head)),
        );
        let (second, rest) = bring_forward(&units, &rest, &others, 0);

        let mut near = unseen::likeliest_first(binary, &units, &in_short_runs);
        near.retain(|&id| !units.is_among(id, &ran) && !units.is_among(id, &in_head));
        near.truncate(fitting(
            &units,
            &near,
            HUGE_PAGE_BYTES.min(bytes_of(&units, &in_short_runs)),
        ));
        let tail = units.distinct([second, near, rest].concat());
        let wanted = (executed as f64 * (1.0 + LIKELY_SHARE)) as u64;
        let length = fitting(
            &units,
            &tail,
            wanted.saturating_sub(bytes_of(&units, &head)),
        );
        Ok(Self {
            early: head[..common_length(&units, &head, &traces)].to_vec(),
            in_large_pieces: tail[..length].to_vec(),
            order: [head, tail].concat(),
        })
    }
}

/// Cuts an order after the room that `needed` takes, or else after `least_bytes`. Those of them that
/// lie beyond the cut are moved before it.
fn bring_forward(
    units: &Units,
    order: &[FuncId],
    needed: &[FuncId],
    least_bytes: u64,
) -> (Vec<FuncId>, Vec<FuncId>) {
    let bytes = least_bytes.max((bytes_of(units, needed) as f64 * SLACK) as u64);
    let (front, back) = order.split_at(fitting(units, order, bytes));
    let is_needed = units.marks(needed);
    let (late, rest): (Vec<_>, _) = back.iter().partition(|&&id| units.is_among(id, &is_needed));
    ([front, &late].concat(), rest)
}

fn bytes_of(units: &Units, ids: &[FuncId]) -> u64 {
    ids.iter().map(|&id| units.room(id)).sum()
}

/// How many of the first fit in so many bytes.
fn fitting(units: &Units, ids: &[FuncId], bytes: u64) -> usize {
    let rest = ids.iter().scan(bytes, |rest, &id| {
        *rest = rest.checked_sub(units.room(id))?;
        Some(())
    });
    rest.count()
}

/// The shortest first.
fn short_ones<'a>(units: &Units, traces: &'a [Vec<FuncId>]) -> Vec<&'a [FuncId]> {
    let mut sized = Vec::from_iter(
        traces
            .iter()
            .map(|trace| (bytes_of(units, trace), &trace[..])),
    );
    sized.sort_by_key(|&(bytes, _)| bytes);
    let longest = sized.last().map_or(0, |&(bytes, _)| bytes);
    let short = 1..SHORT_BYTES.min((longest as f64 * SHORT_SHARE) as u64);
    sized
        .into_iter()
        .filter(|(bytes, _)| short.contains(bytes))
        .map(|(_, trace)| trace)
        .collect()
}

/// The length of the early zone.
fn common_length(units: &Units, head: &[FuncId], traces: &[Vec<FuncId>]) -> usize {
    let entered = Vec::from_iter(
        traces
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| units.marks(it)),
    );
    let (mut all, mut common, mut length) = (0, 0, 0);
    for (index, &id) in head[..fitting(units, head, Zoned::MOST_EARLY_BYTES)]
        .iter()
        .enumerate()
    {
        all += units.room(id);
        if entered.iter().all(|marks| units.is_among(id, marks)) {
            common += units.room(id);
            if all >= LEAST_EARLY_BYTES && common as f64 >= LEAST_COMMON_SHARE * all as f64 {
                length = index + 1;
            }
        }
    }
    length
}
