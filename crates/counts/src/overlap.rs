//! How alike two sets of counts are.

/// The sum, over all items, of the lesser of an item's shares of the two totals: 1 if the counts
/// are in proportion, and 0 if no item has both.
///
/// ```
/// assert_eq!(counts::overlap(&[3.0, 1.0, 0.0], &[10.0, 20.0, 10.0]), 0.5);
/// ```
pub fn overlap(a: &[f64], b: &[f64]) -> f64 {
    let [total_a, total_b] = [a, b].map(|counts| counts.iter().sum::<f64>().max(f64::MIN_POSITIVE));
    (a.iter().zip(b).map(|(a, b)| (a / total_a).min(b / total_b))).sum()
}
