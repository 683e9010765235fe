//! What was done beyond the order, in words.

use catalog::Lever;
use pipeline::relink::Pulled;

/// A newer glibc is worth a word only for so much.
const NOTABLE_BYTES: u64 = 128 << 10;

fn size(bytes: u64) -> String {
    report::show(bytes as f64, "bytes")
}

/// One line, unless no lever was pulled.
pub(super) fn describe(pulled: &Pulled) -> Option<String> {
    let data = (pulled.data.iter())
        .map(|it| format!("gathered {} of {}", size(it.bytes), it.sections.join(", ")));
    let packing =
        (pulled.packing.iter()).map(|it| format!("packed {} of relocations", size(it.saved_bytes)));
    let hints = pulled.hints.iter().map(|it| {
        let hinted = size(it.early_bytes + it.bytes_in_large_pieces);
        format!(
            "added {} bytes of start-up code, {}, with paging hints for {hinted}",
            it.added_bytes, it.section
        )
    });
    let done = Vec::from_iter(data.chain(packing).chain(hints));
    (!done.is_empty()).then(|| format!("Also {}.", done.join("; ")))
}

pub(super) fn caveat(pulled: &Pulled) -> Option<String> {
    if pulled.has_failed {
        return Some("Only functions were ordered, since the link or a check failed with more; plan.json says how.".into());
    }
    let bytes = pulled
        .bytes_for_newer_glibc
        .filter(|&bytes| bytes >= NOTABLE_BYTES)?;
    Some(format!(
        "Packing would save {} of relocations, but {}.",
        size(bytes),
        pulled.left[&Lever::Packing]
    ))
}
