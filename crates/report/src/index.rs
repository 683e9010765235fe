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
    machines: Vec<String>,
}

impl Index {
    /// Whether `text` is an index, and not somebody's own `README.md`.
    pub fn is_one(text: &str) -> bool {
        text.contains(MARK)
    }

    /// Lists the subfolder `folder`, with what it is about and what it found.
    pub fn add(&mut self, folder: &str, run: &RunInfo, subject: &str, finding: &str) {
        let address = folder.bytes().fold(String::new(), |mut address, byte| {
            let _ = match byte {
                b'-' | b'_' | b'.' => address.write_char(byte.into()),
                _ if byte.is_ascii_alphanumeric() => address.write_char(byte.into()),
                _ => write!(address, "%{byte:02X}"),
            };
            address
        });
        let [name, subject, finding] = [folder, subject, finding].map(escape_markdown);
        let list = match run.table.is_empty() {
            true => &mut self.evaluations,
            false => &mut self.tables,
        };
        list.push(format!(
            "| [{name}]({address}/report.md) | {subject} | {finding} | [csv]({address}/results.csv) |\n"
        ));
        let machine = format!("- {}\n", escape_markdown(&machine(run)));
        if !self.machines.contains(&machine) {
            self.machines.push(machine);
        }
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
                     NAME` makes one.\n\n| table | experiment | verdict | rows |\n{rule}"
                ),
                &self.tables,
            ),
            (
                format!(
                    "Evaluations\n\nEvery order on one program, by `layoutlab eval`.\n\n\
                     | evaluation | program | best cold start | rows |\n{rule}"
                ),
                &self.evaluations,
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
