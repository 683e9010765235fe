//! Names without the parts that a compiler changes from one build to the next.

use std::borrow::Cow;

/// What GCC and LLVM append, after a dot, to a copy or a renamed form of a function.
pub(super) const CLONE_WORDS: [&str; 8] = [
    "constprop",
    "isra",
    "part",
    "lto_priv",
    "localalias",
    "llvm",
    "__uniq",
    "specialized",
];

/// A symbol's name without hashes and clone suffixes. Several functions may share one.
///
/// Rust names come back demangled. A cold part stays apart from its parent, and ends in `.cold`.
///
/// ```
/// use binary::stable_name;
/// assert_eq!(stable_name("parse.constprop.0.isra.0"), "parse");
/// assert_eq!(stable_name("parse.part.0.cold"), "parse.cold");
/// assert_eq!(stable_name("_ZN3app5parse17h0123456789abcdefE.llvm.42"), "app::parse");
/// ```
pub fn stable_name(name: &str) -> Cow<'_, str> {
    let (mut base, mut cold, mut cfi) = (name, false, false);
    while let Some((rest, suffix)) = base.rsplit_once('.').filter(|(rest, _)| !rest.is_empty()) {
        if suffix == "cold" {
            cold = true;
        } else if suffix == "cfi" {
            cfi = true;
        } else if !is_serial_number(rest, suffix) && !CLONE_WORDS.contains(&suffix) {
            break;
        }
        base = rest;
    }
    let mut stable = demangled_rust(base).map_or(Cow::Borrowed(base), Cow::Owned);
    if cfi {
        stable.to_mut().push_str(".cfi");
    }
    if cold {
        stable.to_mut().push_str(".cold");
    }
    stable
}

fn is_serial_number(rest: &str, suffix: &str) -> bool {
    let radix = if rest.ends_with(".llvm") { 16 } else { 10 };
    is_module_hash(suffix) || (!suffix.is_empty() && suffix.chars().all(|it| it.is_digit(radix)))
}

/// What ThinLTO appends to a static that CFI needs to see from other modules.
pub(super) fn is_module_hash(suffix: &str) -> bool {
    suffix.len() == 32 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Rust's legacy scheme is valid C++ mangling, so only the final hash tells the two apart.
fn demangled_rust(name: &str) -> Option<String> {
    let has_legacy_hash = match name.as_bytes().last_chunk::<20>() {
        Some([b'1', b'7', b'h', hash @ .., b'E']) => hash.iter().all(u8::is_ascii_hexdigit),
        _ => false,
    };
    if !has_legacy_hash && !name.starts_with("_R") {
        return None;
    }
    Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))
}
