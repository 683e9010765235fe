//! Values with a decimal point or a decimal comma, refusing to guess at `1,234`.

/// Reads the `value` column of one file, which must keep to one decimal mark.
pub(super) struct Numbers {
    /// The mark that goes with the file's separator, and so needs no proof.
    usual: char,
    first_marked: Option<(char, usize, String)>,
    /// Some value's mark cannot be a thousands separator.
    proven: bool,
}

impl Numbers {
    pub(super) fn new(separator: u8) -> Self {
        Self {
            usual: if separator == b';' { ',' } else { '.' },
            first_marked: None,
            proven: false,
        }
    }

    pub(super) fn parse(&mut self, text: &str, line: usize) -> Result<Option<f64>, String> {
        if text.is_empty() {
            return Ok(None);
        }
        let value = text.replace(',', ".").parse().map_err(|_| {
            format!("the value {text:?} is not a number; write it without unit or thousands separators, or leave it empty")
        })?;
        if let Some(mark) = text.chars().find(|c| matches!(c, '.' | ',')) {
            let (first_mark, first_line, first) = self
                .first_marked
                .get_or_insert_with(|| (mark, line, text.to_owned()));
            if mark != *first_mark {
                return Err(format!(
                    "the value {text:?} and line {first_line}'s {first:?} use different marks; save with one decimal mark and no thousands separators"
                ));
            }
            self.proven |= mark == self.usual || !could_be_thousands(text, mark);
        }
        Ok(Some(value))
    }

    /// The line and the problem, if the whole file leaves its mark in doubt.
    pub(super) fn doubt(self) -> Option<(usize, String)> {
        let (mark, line, text) = self.first_marked.filter(|_| !self.proven)?;
        let usual = self.usual;
        Some((
            line,
            format!(
                "in the value {text:?}, '{mark}' may mark decimals or thousands; save without thousands separators and with '{usual}' for decimals"
            ),
        ))
    }
}

fn could_be_thousands(text: &str, mark: char) -> bool {
    text.split_once(mark).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    })
}
