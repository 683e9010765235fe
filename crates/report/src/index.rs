//! The `README.md` of a folder of results folders.

use std::fmt::Write;

use crate::RunInfo;
use crate::document::circumstances::machine;
use crate::render::escape_markdown;

const MARK: &str = "<!-- Written by `layoutlab table`; edits are lost. -->";

/// A list of tables and evaluations, with a link to each.
#[derive(Debug, Default)]
pub struct Index {
    tables: Vec<String>,
    evaluations: Vec<String>,
    baselines: Vec<String>,
    machines: Vec<String>,
}

impl Index {
    /// Whether `text` is an index, and not somebody's own `README.md`.
    pub fn is_one(text: &str) -> bool {
        text.contains(MARK)
    }

    /// Lists the table or evaluation in the subfolder `folder`, with what it is about and what it found.
    pub fn add(&mut self, folder: &str, run: &RunInfo, subject: &str, finding: &str) {
        let line = self.line(folder, run, subject, finding);
        match run.table.is_empty() {
            true => self.evaluations.push(line),
            false => self.tables.push(line),
        }
    }

    /// Lists a table that is no published experiment, but a baseline for comparisons.
    pub fn add_baseline(&mut self, folder: &str, run: &RunInfo, subject: &str, finding: &str) {
        let line = self.line(folder, run, subject, finding);
        self.baselines.push(line);
    }

    fn line(&mut self, folder: &str, run: &RunInfo, subject: &str, finding: &str) -> String {
        let address = folder.bytes().fold(String::new(), |mut address, byte| {
            let _ = match byte {
                b'-' | b'_' | b'.' | b'/' => address.write_char(byte.into()),
                _ if byte.is_ascii_alphanumeric() => address.write_char(byte.into()),
                _ => write!(address, "%{byte:02X}"),
            };
            address
        });
        let [name, subject, finding] = [folder, subject, finding].map(escape_markdown);
        // Only some runs record the read-ahead, which ends a machine's description.
        let machine = format!("- {}", escape_markdown(&machine(run)));
        (self.machines).retain(|known| !machine.starts_with(known.trim_end()));
        if !(self.machines.iter()).any(|known| known.starts_with(&machine)) {
            self.machines.push(machine + "\n");
        }
        format!(
            "| [{name}]({address}/report.md) | {subject} | {finding} | [csv]({address}/results.csv), \
             [html]({address}/report.html) |\n"
        )
    }

    /// The page, in the Markdown of git hosts.
    pub fn markdown(&self) -> String {
        let mut text = format!(
            "{MARK}\n# Reports\n\nEach folder holds its raw rows, its command and machine, and its page as \
             `report.md` and `report.html`.\n"
        );
        let rule = "|:--|:--|:--|:--|\n";
        for (opening, lines) in [
            (
                format!(
                    "Tables\n\nPublished experiments, repeated on other, public programs. `layoutlab table \
                     NAME` makes one.\n\n| table | experiment | verdict | files |\n{rule}"
                ),
                &self.tables,
            ),
            (
                format!(
                    "Evaluations\n\nEvery order on one program, by `layoutlab eval`.\n\n\
                     | evaluation | program | best cold start | files |\n{rule}"
                ),
                &self.evaluations,
            ),
            (
                format!(
                    "Baselines\n\nWhat `layoutlab compare` holds the algorithms against.\n\n\
                     | table | subject | finding | files |\n{rule}"
                ),
                &self.baselines,
            ),
            ("Machines\n\n".into(), &self.machines),
        ] {
            if !lines.is_empty() {
                text += &format!("\n## {opening}{}", lines.concat());
            }
        }
        text
    }
}
