//! Turns two ordered halves so that their best ends meet.
//!
//! Reversing a half changes no gap inside it. It changes one gap for each utility that has
//! members in both halves, so the four ways to join them can be priced exactly in one pass.

use crate::part::Part;

/// Concatenates the halves in the way that has the least log-gap cost.
pub(crate) fn join(part: &Part, [mut left, mut right]: [Vec<u32>; 2]) -> Vec<u32> {
    let [left_spans, right_spans] = part.for_both([&left, &right], |half| spans(part, half));
    let [left_size, right_size] = [&left, &right].map(|half| {
        half.iter()
            .map(|&item| part.sizes[item as usize])
            .sum::<u64>() as f32
            * 2.0
    });
    // Indexed by whether the left half is reversed, then by whether the right one is.
    let mut costs = [[0.0_f64; 2]; 2];
    for ((in_left, in_right), &weight) in left_spans.iter().zip(&right_spans).zip(&part.weights) {
        if in_left.last == 0.0 || in_right.last == 0.0 {
            continue;
        }
        let to_seam = [left_size - in_left.last, in_left.first];
        let from_seam = [in_right.first, right_size - in_right.last];
        for (row, before) in costs.iter_mut().zip(to_seam) {
            for (cost, after) in row.iter_mut().zip(from_seam) {
                *cost += f64::from(weight * crate::logs::rough_log2(before + after));
            }
        }
    }
    let costs = costs.as_flattened();
    let best = (1..4).fold(
        0,
        |best, way| if costs[way] < costs[best] { way } else { best },
    );
    if best & 2 != 0 {
        left.reverse();
    }
    if best & 1 != 0 {
        right.reverse();
    }
    left.extend(right);
    left
}

/// The middles of a utility's first and last member, doubled. `last` is 0 without members.
#[derive(Clone, Copy)]
struct Span {
    first: f32,
    last: f32,
}

fn spans(part: &Part, order: &[u32]) -> Vec<Span> {
    let mut spans = vec![
        Span {
            first: f32::MAX,
            last: 0.0
        };
        part.weights.len()
    ];
    let mut middles = vec![None; part.len()];
    let mut start = 0;
    for &item in order {
        let end = start + part.sizes[item as usize];
        middles[item as usize] = Some(start as f32 + end as f32);
        start = end;
    }
    // In the lists' own order, which the processor can fetch ahead.
    let placed = part.utilities.iter().zip(middles);
    for (utilities, middle) in placed.filter_map(|(list, middle)| Some((list, middle?))) {
        for &utility in utilities {
            let span = &mut spans[utility as usize];
            let Span { first, last } = *span;
            // `min` and `max` would spend most of the loop on minding NaN.
            *span = Span {
                first: if first < middle { first } else { middle },
                last: if last > middle { last } else { middle },
            };
        }
    }
    spans
}
