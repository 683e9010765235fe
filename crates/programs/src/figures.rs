//! The figures that a workload's own script reports, as lines of `NAME VALUE UNIT`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use catalog::Metric;
use host::text::printable;
use serde::Deserialize;
use textfile::Limit;

pub(crate) const VARIABLE: &str = "LAYOUTLAB_METRICS";
const LIMIT: Limit = Limit::new(1, "write one line for each figure");
const MOST_FIGURES: usize = 100;
const MOST_QUOTED: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub name: String,
    pub value: f64,
    pub unit: String,
}

/// What a manifest says of the figures.
#[derive(Debug, Default)]
pub struct Metrics {
    pub declared: BTreeMap<String, Declared>,
    /// One of those, or of the catalog's.
    pub decide_by: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    pub better: Better,
    /// Whether it is taken from the cold run, and not from the warm one.
    #[serde(default)]
    pub cold: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Better {
    #[default]
    Lower,
    Higher,
}

impl TryFrom<String> for Better {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        match &*word.to_lowercase() {
            "lower" => Ok(Self::Lower),
            "higher" => Ok(Self::Higher),
            _ => Err("expected \"lower\" or \"higher\""),
        }
    }
}

impl Metrics {
    pub(crate) fn new(
        declared: BTreeMap<String, Declared>,
        decide_by: Option<String>,
    ) -> Result<Self> {
        let mut metrics = Self {
            declared,
            decide_by: None,
        };
        for name in metrics.declared.keys() {
            check_name(name).with_context(|| format!("cannot declare `{name}` under [metrics]"))?;
            let first = metrics.spelling(name);
            ensure!(
                first == name,
                "[metrics] has both `{first}` and `{name}`; keep one"
            );
        }
        if let Some(typed) = decide_by {
            let own = built_in(&typed).filter(|it| it.has_baseline);
            let name = own.map_or(metrics.spelling(&typed), |it| it.name);
            ensure!(
                own.is_some() || metrics.declared.contains_key(name),
                "`decide_by` names `{typed}`; declare that under [metrics], or name a metric of results.csv, such as time_to_ready"
            );
            metrics.decide_by = Some(name.to_owned());
        }
        Ok(metrics)
    }

    /// As the manifest has it, whatever the letter case.
    fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        let known = self
            .declared
            .keys()
            .find(|it| it.eq_ignore_ascii_case(name));
        known.map_or(name, String::as_str)
    }

    pub(crate) fn read(&self, file: &Path) -> Result<Vec<Figure>> {
        self.parse(&String::from_utf8_lossy(&textfile::read(file, LIMIT)?))
    }

    fn parse(&self, text: &str) -> Result<Vec<Figure>> {
        let mut figures = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if !line.is_empty() && !line.starts_with('#') {
                let figure = self.figure(line, &figures).with_context(|| {
                    let start = String::from_iter(line.chars().take(MOST_QUOTED));
                    format!("line {number}, `{}`", printable(&start.replace('\t', " ")))
                });
                figures.push(figure?);
            }
        }
        Ok(figures)
    }

    fn figure(&self, line: &str, earlier: &[Figure]) -> Result<Figure> {
        let [name, value, unit] = Vec::from_iter(line.split_whitespace())[..] else {
            bail!("write three words, NAME VALUE UNIT, such as `first_reply 12.5 ms`");
        };
        check_name(name)?;
        let value = value
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let value = value.context(
            "the value must be a number that is not negative, such as 1250.5, without commas",
        )?;
        ensure!(
            !earlier.iter().any(|it| it.name.eq_ignore_ascii_case(name)),
            "an earlier line has the same name; write each figure once in a run"
        );
        ensure!(
            earlier.len() < MOST_FIGURES,
            "a run may report at most {MOST_FIGURES} figures"
        );
        Ok(Figure {
            name: self.spelling(name).into(),
            value,
            unit: unit.into(),
        })
    }
}

fn built_in(name: &str) -> Option<&'static Metric> {
    Metric::ALL
        .iter()
        .find(|it| it.name.eq_ignore_ascii_case(name))
}

fn check_name(name: &str) -> Result<()> {
    ensure!(
        built_in(name).is_none(),
        "layoutlab measures a metric of that name itself; choose another"
    );
    ensure!(
        !name.is_empty()
            && !name.contains(|c: char| c == '@' || c.is_whitespace() || c.is_control()),
        "a name must be one word, without `@`"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use host::text::describe;

    use super::*;

    fn metrics() -> Metrics {
        Metrics::new(
            [("p99".into(), Declared::default())].into(),
            Some("P99".into()),
        )
        .unwrap()
    }

    #[test]
    fn lines_as_people_write_them_give_the_same_figures() {
        let clean = metrics().parse("p99 1.5 ms\nrequests 2000 1/s\n").unwrap();
        assert_eq!((clean[0].value, &*clean[1].unit), (1.5, "1/s"));
        let typed = "# latency\r\n\r\n  P99\t1.50  ms \r\nrequests 2e3 1/s";
        assert_eq!(metrics().parse(typed).unwrap(), clean);
        assert_eq!(metrics().decide_by.unwrap(), "p99");
    }

    #[test]
    fn a_malformed_line_is_named() {
        for (line, cause) in [
            ("p50 1.5", "three words"),
            ("p50 1.5 ms too", "three words"),
            ("p50 1,5 ms", "without commas"),
            ("p50 -1 ms", "not negative"),
            ("p50 NaN ms", "a number"),
            ("P99 2 ms", "the same name"),
            ("Wall_Warm 2 ms", "itself"),
            ("a@b 2 ms", "`@`"),
        ] {
            let error = describe(
                &metrics()
                    .parse(&format!("p99 1 ms\n\n{line}\n"))
                    .unwrap_err(),
            );
            assert!(
                error.contains(&format!("line 3, `{line}`")) && error.contains(cause),
                "{error}"
            );
        }
    }
}
