//! Writing `results.csv`, and reading it as people and spreadsheets save it.

use std::fs;
use std::path::Path;

use report::{Error, Report, Row, RowWriter, read_rows};

use crate::made_up::{info, row, save};

const HEADER: &str = "program,workload,role,strategy,run,metric,value,unit,source\n";
const BODY: &str =
    "cc,w,test,input,0,wall_cold,154.125,ms,clock\ncc,w,test,c3,0,wall_cold,,ms,clock\n";

fn expected() -> Vec<Row> {
    vec![
        row("w", "input", 0, "wall_cold", 154.125),
        Row {
            value: None,
            ..row("w", "c3", 0, "wall_cold", 0.0)
        },
    ]
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Row>, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    read_rows(file.path())
}

fn written(rows: &[Row]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::read_to_string(save(folder.path(), rows, &info("a")).join("results.csv")).unwrap()
}

#[test]
fn the_written_form() {
    assert_eq!(written(&expected()), format!("{HEADER}{BODY}"));
}

#[test]
fn saved_again_it_reads_the_same() {
    let clean = format!("{HEADER}{BODY}");
    let each_line = |change: &dyn Fn(&str) -> String| {
        clean
            .lines()
            .map(|line| change(line) + "\n")
            .collect::<String>()
    };
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t"),
        clean.replace(',', ", "),
        clean.replace(',', " ,"),
        clean.replace('\n', "\n\n,,,,,,,,\n"),
        clean.replace("154.125", "1.54125E+02"),
        clean.replace("test", "Test"),
        clean.replacen("wall_cold", "Wall_Cold ", 1),
        clean.trim_end().into(),
        format!("Results, March\n\n{clean}"),
        format!("sep=;\n{}", clean.replace(',', ";").replace('.', ",")),
        format!("{}{BODY}", HEADER.to_uppercase()),
        format!("{HEADER}{clean}"),
        each_line(&|line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(&|line| format!("remark,{line},")),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))),
    ];
    for variant in variants {
        assert_eq!(read(&variant).unwrap(), expected(), "{variant:?}");
    }
    // A spreadsheet's "Unicode text".
    let unicode = format!("\u{feff}{}", clean.replace(',', "\t"));
    let unicode: Vec<_> = unicode.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(unicode).unwrap(), expected());
}

#[test]
fn a_wrong_line_is_named_with_its_cause() {
    let cases = [
        ("cc,w,test,ph,0,wall_cold,NaN,ms,clock", "finite"),
        ("cc,w,test,ph,0,wall_cold,inf,ms,clock", "finite"),
        ("cc,w,test,ph,0,wall_cold,-1,ms,clock", "not negative"),
        ("cc,w,test,ph,0,wall_cold,3 ms,ms,clock", "not a number"),
        ("cc,w,test,ph,0,wall_cold,\"1,234.5\",ms,clock", "thousands"),
        (
            "cc,w,test,ph,0,wall_cold,\"1,234\",ms,clock",
            "different marks",
        ),
        ("cc,w,test,ph,0,wall_cold,1,5,ms,clock", "10 fields"),
        ("cc,w,test,ph,0", "5 fields"),
        ("cc,\"w,test,ph,0,wall_cold,1,ms,clock", "2 fields"),
        ("cc,w,exam,ph,0,wall_cold,1,ms,clock", "none of train, test"),
        ("cc,w,test,ph,-1,wall_cold,1,ms,clock", "whole number"),
        ("cc,w,test,,0,wall_cold,1,ms,clock", "is empty"),
        (
            "cc,w,test,input,0,wall_cold,1,ms,clock",
            "measurement of line 2",
        ),
    ];
    for ((line, cause), ending) in cases
        .into_iter()
        .flat_map(|case| [(case, "\n"), (case, "\r\n")])
    {
        let message = read(format!("{HEADER}{BODY}\n{line}\n").replace('\n', ending))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("line 5: ") && message.contains(cause),
            "{line}: {message}"
        );
    }
}

#[test]
fn a_wrong_or_ambiguous_file_is_named_with_its_cause() {
    let clean = format!("{HEADER}{BODY}");
    let cases: [(Vec<u8>, &str); 7] = [
        (vec![], "is empty"),
        (BODY.into(), "no header"),
        (
            clean.replace("unit", "value,unit").into(),
            "two columns called value",
        ),
        (clean.replace("unit", "units").into(), "lacks unit"),
        (clean.replace(',', ";").into(), "decimals or thousands"),
        (
            clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-8",
        ),
        (
            [HEADER.as_bytes(), b"\xe9", BODY.as_bytes()].concat(),
            "line 2: the text is not UTF-8",
        ),
    ];
    for (bytes, cause) in cases {
        let message = read(bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{cause}: {message}");
    }
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(1 << 30).unwrap();
    assert!(
        read_rows(huge.path())
            .unwrap_err()
            .to_string()
            .contains("limit of 256 MiB")
    );
}

#[test]
fn names_are_no_formulas_and_read_back_unchanged() {
    let names = [
        "=1+1",
        "--version",
        "+x",
        "@x",
        "\t=x",
        " x ",
        "x ",
        "'=x",
        "''-x",
        "'plain",
        "'",
        "a,\"b\";\nc",
        "größe",
    ];
    let named = |name: &str| Row {
        program: name.into(),
        unit: name.into(),
        ..row(name, name, 0, name, 1e-9)
    };
    let rows = names.map(named);
    let text = written(&rows);
    assert_eq!(read(&text).unwrap(), rows);
    for record in csv::Reader::from_reader(text.as_bytes()).records() {
        assert!(
            record
                .unwrap()
                .iter()
                .all(|field| !field.starts_with(['=', '+', '-', '@', '\t', ' ']))
        );
    }
}

#[test]
fn a_last_line_cut_anywhere_is_dropped_and_the_file_continues() {
    let mut rows = expected();
    rows.push(row("é, too", "ph", 0, "wall_cold", 123.0));
    let (whole, folder) = (written(&rows), tempfile::tempdir().unwrap());
    let path = save(folder.path(), &[], &info("a")).join("results.csv");
    for length in HEADER.len() + BODY.len() + 2..whole.len() - 1 {
        fs::write(&path, &whole.as_bytes()[..length]).unwrap();
        assert_eq!(read_rows(&path).unwrap(), expected(), "cut at {length}");
        assert!(
            Report::load(&[folder.path().into()])
                .unwrap()
                .markdown()
                .contains("Line 4 of")
        );
        RowWriter::append_to(&path)
            .unwrap()
            .write(&rows[2])
            .unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), whole);
    }
    fs::write(&path, format!("{HEADER}{}", BODY.trim_end())).unwrap();
    RowWriter::append_to(&path)
        .unwrap()
        .write(&rows[2])
        .unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), whole);
}

#[test]
fn the_writer_refuses_foreign_files_bad_values_and_a_full_disk() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let refused =
        RowWriter::append_to(file.path())
            .unwrap()
            .write(&row("w", "c3", 0, "wall_cold", f64::NAN));
    assert!(refused.is_err() && read_rows(file.path()).unwrap().is_empty());
    for text in [
        "my notes".into(),
        HEADER.replace(',', ";"),
        format!("\u{feff}{HEADER}"),
    ] {
        fs::write(&file, &text).unwrap();
        assert!(
            RowWriter::append_to(file.path())
                .unwrap_err()
                .to_string()
                .contains("nothing is appended")
        );
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    assert!(
        RowWriter::append_to(Path::new("/dev/full"))
            .unwrap_err()
            .to_string()
            .contains("No space left")
    );
}

/// Runs itself again under a file size limit, which cuts a write short as a full disk does.
#[test]
fn a_row_that_does_not_fit_leaves_no_trace() {
    const FILE: &str = "REPORT_TEST_LIMITED_FILE";
    if let Some(path) = std::env::var_os(FILE) {
        let mut writer = RowWriter::append_to(Path::new(&path)).unwrap();
        assert!((0..100).any(|run| {
            writer
                .write(&row("w", "c3", run, "wall_cold", 1.5))
                .is_err()
        }));
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let child = std::process::Command::new("sh")
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 1; exec \"$0\" a_row_that_does_not_fit",
        ])
        .arg(std::env::current_exe().unwrap())
        .env(FILE, file.path())
        .output()
        .unwrap();
    assert!(child.status.success(), "{child:?}");
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.ends_with("clock\n") && !text.len().is_multiple_of(512),
        "{text}"
    );
}
