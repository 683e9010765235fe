//! Finds where a link has put things that were ordered to lie together.

use std::ops::Range;

use binary::LinkAddress;

/// Padding, and whatever the linker moved along, may add so much.
const MOST_GROWTH: f64 = 1.1;

/// The stretch of about so many bytes that holds the most of `places`.
pub fn densest(mut places: Vec<Range<LinkAddress>>, bytes: u64) -> Option<Range<LinkAddress>> {
    places.sort_by_key(|place| place.start);
    let room = (bytes as f64 * MOST_GROWTH) as u64;
    let within_room = |first: usize| {
        &places[first..places.partition_point(|it| it.start <= places[first].start + room)]
    };
    let together = (0..places.len())
        .map(within_room)
        .rev()
        .max_by_key(|it| it.len())?;
    Some(together.first()?.start..together.last()?.end)
}
