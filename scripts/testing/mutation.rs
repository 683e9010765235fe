//! Damaged input, for the property tests of every reader.

/// Damages a file in one of the ways that disks, editors and pipes do.
pub(crate) fn mutated(bytes: &[u8], random: &mut impl rand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = random.random_range(0..bytes.len());
    let end = (at + random.random_range(1..20)).min(bytes.len());
    match random.random_range(0..5) {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.random(),
        2 => bytes[at] = b"0123456789-+*(), \n"[random.random_range(0..18)],
        3 => drop(bytes.drain(at..end)),
        _ => drop(bytes.splice(at..at + 1, *b"18446744073709551615")),
    }
    bytes
}
