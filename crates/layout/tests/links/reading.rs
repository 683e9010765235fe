use layout::{Error, Format, Strategy};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::mutation::mutated;
use crate::project::Project;

fn read(contents: impl AsRef<[u8]>) -> Result<Vec<String>, Error> {
    layout::read_order(&Project::with(&[]).write("order", contents))
}

#[test]
fn files_read_the_same_as_people_save_them() {
    for clean in [
        "# by hand\nmain\nsplit.isra.0\nf.cold",
        ".text.startup.main\n.text.split.isra.0\n.text.split.f\n.text.*",
        ".text : {\n*(.text.startup.main)\n/* (.text.no) */ a.o(.text.split.isra.0)\n*(\".text.f.cold\" .text.unlikely.f)\n}",
        "/* by hand */\n.text:{ *(.text.main) *(.text.split.isra.0) KEEP(*(.text.split.f)) *(.text .text.*) }",
    ] {
        let untidy = format!(
            "\u{feff}\r\n{}\r\n\r\n",
            clean.replace('\n', " \t\r\n\r\n\t")
        );
        let utf16: Vec<u8> = untidy.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for contents in [clean.as_bytes(), untidy.as_bytes(), &utf16] {
            assert_eq!(
                read(contents).unwrap(),
                ["main", "split.isra.0", "f.cold"],
                "{clean}"
            );
        }
    }
}

#[test]
fn unusable_files_say_why() {
    for (contents, expected) in [
        (&b""[..], "lists no functions"),
        (b"\n# nothing\n", "lists no functions"),
        (b".text*\n", "lists no functions"),
        (b".text : {\n}\n", "lists no functions"),
        (b"\x7fELF\0\0", "not a UTF-8 text file"),
        (b"main\rf\r", "bare carriage return"),
        (b"caf\xe9", "not a UTF-8 text file"),
        (b".text.a\n.text.*b\n", "line 2: a pattern"),
        (b".text : {\n*(\".text.a", "line 2: a quote"),
        (b".text : {\n*(.text.a)\n", "`}` is missing"),
    ] {
        let message = read(contents).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let project = Project::with(&[]);
    assert!(matches!(
        layout::read_order(&project.path("huge")),
        Err(Error::Read { .. })
    ));
    std::fs::File::create(project.path("huge"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    let refused = layout::read_order(&project.path("huge")).unwrap_err();
    assert!(refused.to_string().contains("limit of 1 GiB"), "{refused}");
}

#[test]
fn damaged_orders_are_refused_or_can_be_verified() {
    let project = Project::numbered(6);
    let binary = project.link(Format::Lld, "a.o");
    let order = layout::order(&binary, &[], Strategy::Random, &Default::default()).unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for &format in Format::ALL {
        let whole = layout::write_order(&binary, &order, format).text;
        let mut accepted = 0;
        for _ in 0..400 {
            let damaged = project.write("order", mutated(whole.as_bytes(), &mut random));
            match layout::read_order(&damaged) {
                Ok(names) => {
                    let found = layout::verify(&binary, &names);
                    assert_eq!(found.applied + found.misses.len(), found.listed);
                    accepted += 1;
                }
                Err(error) => assert!(error.to_string().contains(damaged.to_str().unwrap())),
            }
        }
        assert!((50..400).contains(&accepted), "{format:?}: {accepted}");
    }
}

#[test]
fn names_of_strategies_and_formats_parse() {
    for &strategy in Strategy::ALL {
        assert_eq!(
            strategy.name().to_uppercase().parse::<Strategy>().unwrap(),
            strategy
        );
    }
    for &format in Format::ALL {
        assert_eq!(format.name().parse::<Format>().unwrap(), format);
    }
    assert!(
        "mold"
            .parse::<Format>()
            .unwrap_err()
            .to_string()
            .contains("lld, gold, gnu-ld, bolt")
    );
}
