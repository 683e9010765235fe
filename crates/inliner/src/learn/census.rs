//! The inline functions and templates that a module shares with the rest of its program.

use std::collections::HashMap;

use crate::Module;

#[derive(Clone, Copy, Default)]
struct Count {
    holders: i64,
    calls: i64,
    /// The modules that take its address, and so keep it.
    keepers: i64,
}

/// For each shared function of one module, its counts in the other modules.
pub(super) struct Census(HashMap<String, Count>);

impl Census {
    /// One for each module of a program.
    pub(super) fn of(program: &[Module]) -> Vec<Self> {
        let mut totals = HashMap::<&str, Count>::new();
        for (name, count) in program.iter().flat_map(shared_in) {
            let total = totals.entry(name).or_default();
            *total = total.plus(count, 1);
        }
        let elsewhere = |(name, count): (&str, _)| (name.into(), totals[name].plus(count, -1));
        let of_module = |module| Self(shared_in(module).map(elsewhere).collect());
        program.iter().map(of_module).collect()
    }

    fn elsewhere(&self, function: &str) -> Count {
        self.0.get(function).copied().unwrap_or_default()
    }

    /// The part of a function's bytes that this module answers for.
    pub(super) fn part(&self, function: &str) -> f64 {
        1.0 / (self.elsewhere(function).holders + 1) as f64
    }

    /// `None` if the program keeps the function whatever is inlined.
    pub(super) fn calls_elsewhere(&self, function: &str) -> Option<i64> {
        let count = self.elsewhere(function);
        (count.keepers == 0).then_some(count.calls)
    }
}

impl Count {
    fn plus(self, other: Self, times: i64) -> Self {
        Self {
            holders: self.holders + times * other.holders,
            calls: self.calls + times * other.calls,
            keepers: self.keepers + times * other.keepers,
        }
    }
}

fn shared_in(module: &Module) -> impl Iterator<Item = (&str, Count)> {
    let functions = module.facts().into_iter().flat_map(|it| &it.functions);
    functions.filter(|(_, it)| it.is_shared).map(|(name, it)| {
        let count = Count {
            holders: 1,
            calls: it.calls,
            keepers: i64::from(!it.can_go),
        };
        (name.as_str(), count)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Job, Workshop};

    #[test]
    fn a_module_learns_what_the_others_hold_call_and_keep() {
        let folder = tempfile::tempdir().unwrap();
        let header = "extern \"C\" { inline void called() {} inline void kept() {} }";
        for (name, body) in [
            ("a.cc", "void a() { called(); kept(); }"),
            ("b.cc", "void b() { called(); called(); }"),
            ("c.cc", "auto c() { called(); return &kept; }"),
        ] {
            std::fs::write(folder.path().join(name), [header, body].concat()).unwrap();
        }
        let args = [
            "--target=x86_64-linux-gnu",
            "-Oz",
            "-c",
            "a.cc",
            "b.cc",
            "c.cc",
        ];
        let jobs = Job::list("clang-22".as_ref(), &args, folder.path()).unwrap();
        let workshop = Workshop::open(folder.path(), &()).unwrap();
        let a = &Census::of(&workshop.prepare(&jobs).unwrap())[0];
        assert_eq!((a.part("called"), a.part("_Z1av")), (1.0 / 3.0, 1.0));
        assert_eq!(a.calls_elsewhere("called"), Some(3));
        assert_eq!(a.calls_elsewhere("kept"), None);
    }
}
