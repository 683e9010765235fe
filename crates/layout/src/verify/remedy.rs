//! What to do about a miss, given what the binary shows to have been done already.

use binary::Binary;

use super::reason::Reason;

/// The output sections that lld makes under `-z keep-text-section-prefix`.
const KEPT_PREFIXES: [&str; 6] = ["hot", "unlikely", "startup", "exit", "split", "unknown"];

/// `is_followed` says that the link was evidently given this order.
pub(super) fn for_miss(
    binary: &Binary,
    symbol: &str,
    reason: Reason,
    is_followed: bool,
) -> &'static str {
    match (reason, binary.named(symbol)) {
        (Reason::OtherSection, &[id, ..]) => for_section(binary.section_name(id)),
        (Reason::Ambiguous, _) if symbol.contains(".__uniq.") => {
            "their source files were compiled under one path; compile them under different ones"
        }
        (Reason::NotMoved, []) if is_followed => {
            "the link has the order, but moves only whole sections; data needs -fdata-sections"
        }
        (Reason::NotMoved, []) => {
            "pass this order file to the link; if the link has it, compile with -fdata-sections"
        }
        (Reason::NotMoved, _) if is_followed => {
            "the link has the order, so a linker script places this, or its section is not named after it"
        }
        _ => reason.remedy(),
    }
}

/// How functions come to be in the main code section instead of the one of this name.
pub fn for_section(name: &str) -> &'static str {
    match name.strip_prefix(".text.") {
        Some(prefix) if KEPT_PREFIXES.contains(&prefix) => {
            "link without -z keep-text-section-prefix"
        }
        _ if name.starts_with(".ltext") => "compile without -mcmodel=large",
        _ if name.starts_with(".bolt.") || name == ".text.cold" => {
            "BOLT has not moved it; make the order from the very file that BOLT is given"
        }
        _ => "drop its section attribute, or the linker script's rule for it",
    }
}
