//! Numbers and names as a reader sees them.

use crate::analysis::change::{Change, Scale, Verdict};
use crate::{Role, Source, metric};

/// A metric's label, which always admits to a value that was not measured.
pub(crate) fn name_of(metric: &str, source: Source) -> String {
    let mut label = metric::label(metric).to_owned();
    label.extend(
        catalog::Metric::split_image(metric)
            .1
            .map(|image| format!(" of {image}")),
    );
    if source.is_deterministic() {
        format!("{label} ({})", source.name())
    } else {
        label
    }
}

pub(crate) fn role(role: Role) -> &'static str {
    match role {
        Role::Train => "training",
        Role::Test => "test",
    }
}

/// Three significant digits, in a multiple of `unit` that suits the value.
pub(crate) fn amount(value: f64, unit: &str) -> String {
    let steps: &[(f64, &str)] = match unit {
        "ms" => &[(1.0, " ms"), (1e3, " s")],
        "bytes" => &[
            (1.0, " B"),
            (1024.0, " KiB"),
            (1_048_576.0, " MiB"),
            (1_073_741_824.0, " GiB"),
        ],
        "count" | "" => &[(1.0, ""), (1e3, "k"), (1e6, "M"), (1e9, "G")],
        "ratio" => &[(1.0, "×")],
        other => return format!("{} {other}", significant(value)),
    };
    let (size, suffix) = steps
        .iter()
        .rfind(|(size, _)| value.abs() >= *size)
        .unwrap_or(&steps[0]);
    significant(value / size) + suffix
}

fn significant(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 99.95 || (value - value.round()).abs() < 1e-9 => 0,
        size if size >= 9.995 => 1,
        size if size >= 0.1 => 2,
        _ => 4,
    };
    format!("{value:.decimals$}")
}

/// A ratio as a signed percentage, without the percent sign.
fn percent(ratio: f64, decimals: usize) -> String {
    let text = format!("{:+.decimals$}", (ratio - 1.0) * 100.0);
    if text[1..].chars().all(|c| c == '0' || c == '.') {
        text[1..].into()
    } else {
        text
    }
}

fn signed_amount(value: f64, unit: &str) -> String {
    format!(
        "{}{}",
        if value > 0.0 { "+" } else { "" },
        amount(value, unit)
    )
}

/// `-42.1%`, and its interval as `-45.0, -39.2`.
pub(crate) fn change_and_interval(
    change: &Change,
    unit: &str,
) -> (String, Option<(String, String)>) {
    let point = |value| match change.scale {
        Scale::Ratio => percent(value, 1),
        Scale::Difference => signed_amount(value, unit),
    };
    let sign = if change.scale == Scale::Ratio {
        "%"
    } else {
        ""
    };
    (
        point(change.value) + sign,
        change.interval.map(|(low, high)| (point(low), point(high))),
    )
}

/// `0.579 [0.550, 0.608]`, or the same for a difference.
pub(crate) fn ratio_and_interval(change: &Change, unit: &str) -> String {
    let point = |value| match change.scale {
        Scale::Ratio => format!("{value:.3}"),
        Scale::Difference => signed_amount(value, unit),
    };
    let interval = change
        .interval
        .map(|(low, high)| format!(" [{}, {}]", point(low), point(high)));
    let kind = if change.scale == Scale::Difference {
        "difference "
    } else {
        ""
    };
    format!(
        "{kind}{}{}",
        point(change.value),
        interval.unwrap_or_default()
    )
}

/// `-42±3%`, with no more digits than the interval supports.
pub(crate) fn compact_change(change: &Change, unit: &str) -> String {
    let Some((low, high)) = change.interval else {
        return change_and_interval(change, unit).0;
    };
    let reach = (high - change.value).max(change.value - low);
    // Rounded up, so that the interval is never shown narrower than it is.
    let up = |value: f64| (value - 1e-9).ceil().abs();
    match change.scale {
        Scale::Difference => format!(
            "{}±{}",
            signed_amount(change.value, unit),
            amount(reach, unit)
        ),
        Scale::Ratio if reach > 0.009 || (change.value - 1.0).abs() >= 0.1 => {
            format!("{}±{}%", percent(change.value, 0), up(reach * 100.0))
        }
        Scale::Ratio => format!(
            "{}±{:.1}%",
            percent(change.value, 1),
            up(reach * 1000.0) / 10.0
        ),
    }
}

/// Carries the verdict where there is no colour.
pub(crate) fn mark(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Better | Verdict::Worse => "",
        Verdict::NoDetectableDifference => "~",
        Verdict::TooFewRuns => "?",
    }
}

/// Spells out the characters that would move the cursor, break a row or reverse the text.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
