//! What was done beyond the order, in words.

use binary::Glibc;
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
        let needs = if it.bytes_in_large_pieces > 0 {
            " (they gain most on Linux 5.18 or later)"
        } else {
            ""
        };
        let hinted = size(it.early_bytes + it.bytes_in_large_pieces);
        format!(
            "added {} bytes of start-up code, {}, with paging hints for {hinted}{needs}",
            it.added_bytes, it.section
        )
    });
    let done = Vec::from_iter(data.chain(packing).chain(hints));
    (!done.is_empty()).then(|| format!("Also {}.", done.join("; ")))
}

pub(super) fn caveats(pulled: &Pulled, is_checked: bool) -> Vec<String> {
    let failed =
        "The plan has no levers, since the link or a check failed with them; plan.json says how.";
    let unchecked = "Data has moved, and no run checked that; --without data leaves it.";
    let limited = pulled
        .hints
        .as_ref()
        .and_then(|it| it.limited_since.as_ref());
    let unpacked = pulled
        .bytes_for_newer_glibc
        .filter(|&bytes| bytes >= NOTABLE_BYTES);
    let all = [
        pulled.has_failed.then(|| failed.into()),
        (pulled.data.is_some() && !is_checked).then(|| unchecked.into()),
        limited.map(|why| format!("Some paging hints are left out, since {why}.")),
        unpacked.map(|bytes| {
            format!(
                "Packing would save {} of relocations, but the file would need glibc {least}, which --min-glibc {least} allows.",
                size(bytes),
                least = Glibc::PACKS_RELOCATIONS
            )
        }),
    ];
    all.into_iter().flatten().collect()
}
