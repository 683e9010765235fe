//! What is added to a function's name after the compiler's front end has chosen it.
//!
//! | symbol | added by |
//! |---|---|
//! | `f@V1`, `f@@V2` | GNU ld, for symbol versions; lld and gold write a plain `f` |
//! | `f.llvm.123`, `f.lto_priv.0`, `f.7` | LTO, to statics |
//! | `f.cfi` | clang's CFI, to the body; `f` is then a stub that jumps there |
//! | `__cfi_f` | clang's KCFI, to the type's hash, which lies just before `f` |
//! | `f.dfsan`, `__interceptor_f` | the sanitizers |

use super::stable_name::{CLONE_WORDS, is_module_hash};

const KCFI_PREFIX: &str = "__cfi_";
const INTERCEPTOR_PREFIXES: [&str; 2] = ["___interceptor_", "__interceptor_"];

/// `f` for `f@V1` and `f@@V2`.
pub fn unversioned(name: &str) -> &str {
    let bare = name.split_once('@').map(|(bare, _)| bare);
    bare.filter(|bare| !bare.is_empty()).unwrap_or(name)
}

/// `f` for `f@plt`, which is how tools write the stub through which an image calls `f`.
pub fn plt_target(name: &str) -> Option<&str> {
    let (target, suffix) = name.rsplit_once('@')?;
    suffix
        .eq_ignore_ascii_case("plt")
        .then(|| unversioned(target))
}

/// The name as the front end chose it. Clones such as `f.part.0` are other code, and keep theirs.
pub(super) fn undecorated(name: &str) -> &str {
    let name = unversioned(name);
    let intercepted = INTERCEPTOR_PREFIXES
        .iter()
        .find_map(|it| name.strip_prefix(it));
    let mut name = intercepted.unwrap_or(name);
    while let Some((rest, suffix)) = name.rsplit_once('.').filter(|(rest, _)| !rest.is_empty()) {
        let is_number = !suffix.is_empty() && suffix.bytes().all(|byte| byte.is_ascii_digit());
        name = match rest.rsplit_once('.') {
            Some((base, "llvm" | "lto_priv")) => base,
            _ if ["cfi", "dfsan"].contains(&suffix) || is_module_hash(suffix) => rest,
            Some((_, word)) if CLONE_WORDS.contains(&word) || word == "cold" => break,
            _ if is_number => rest,
            _ => break,
        };
    }
    name
}

/// The symbols that would hold the body, if `name` were that of a stub.
pub(super) fn bodies_behind(name: &str) -> [String; 2] {
    let intercepted = name.strip_prefix("__interceptor_trampoline_");
    [
        match name.strip_prefix(KCFI_PREFIX) {
            Some(body) => body.to_owned(),
            None => format!("{}.cfi", name.strip_suffix(".cfi_jt").unwrap_or(name)),
        },
        intercepted.map_or_else(String::new, |name| format!("__interceptor_{name}")),
    ]
}

/// `parse` for `_ZL5parsePc.__uniq.123`: under `-funique-internal-linkage-names`, clang mangles
/// the statics of C too.
pub(super) fn c_identifier(name: &str) -> Option<&str> {
    let rest = name
        .strip_prefix("_ZL")
        .filter(|it| it.contains(".__uniq."))?;
    let digits = rest.find(|c: char| !c.is_ascii_digit())?;
    rest[digits..].get(..rest[..digits].parse().ok()?)
}

/// A constructor or destructor has a symbol for whole objects and one for bases. Where their code
/// is the same, a compiler may keep either. This gives the other.
pub(super) fn other_structor(name: &str) -> Option<String> {
    let demangled = |name: &str| cpp_demangle::Symbol::new(name).ok()?.demangle().ok();
    let own = name.starts_with("_ZN").then(|| demangled(name))??;
    let swapped = |(at, digit): (usize, &str)| {
        let other = if digit == "1" { '2' } else { '1' };
        let swapped = format!("{}{other}{}", &name[..at], &name[at + 1..]);
        // A class may be called `C1` too.
        (name[..at].ends_with(['C', 'D']) && demangled(&swapped)? == own).then_some(swapped)
    };
    name.match_indices(['1', '2']).find_map(swapped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decorations_go_and_clones_stay() {
        for (symbol, bare) in [
            ("f@@V2", "f"),
            ("f.llvm.123", "f"),
            ("f.lto_priv.0", "f"),
            ("f.7", "f"),
            ("f.66a12756657e09218e8858cdd2cf4c33.cfi", "f"),
            ("___interceptor_malloc", "malloc"),
            ("_ZL1fi.__uniq.20.llvm.5", "_ZL1fi.__uniq.20"),
            ("f.part.0", "f.part.0"),
            ("f.cold.1", "f.cold.1"),
        ] {
            assert_eq!(undecorated(symbol), bare);
        }
        assert_eq!(c_identifier("_ZL5parsePc.__uniq.123"), Some("parse"));
        assert_eq!(c_identifier("_ZL5parsePc"), None);
    }

    #[test]
    fn only_constructors_and_destructors_have_another_name() {
        assert_eq!(other_structor("_ZN2T1C1Ev").unwrap(), "_ZN2T1C2Ev");
        assert_eq!(other_structor("_ZN1TD2Ev").unwrap(), "_ZN1TD1Ev");
        assert_eq!(other_structor("_ZN1N2C1Ev"), None);
    }
}
