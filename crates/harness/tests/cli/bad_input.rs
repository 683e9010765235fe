//! Each kind of bad input gets one message and exit status 2.

use crate::support::{LINK, Sandbox};

#[test]
fn bad_binaries() {
    let sandbox = Sandbox::with_app();
    sandbox.run("layoutlab record -o p -- ./app; echo main > order; strip -o bare app; head -c 9000 app > cut; cp app.c text; chmod +x cut text");
    for (file, cause) in [
        ("bare", "stripped"),
        ("cut", "truncated"),
        ("text", "ELF"),
        ("absent", "No such file"),
    ] {
        for command in [
            format!("record -o q -- ./{file}"),
            format!("order --binary {file} -o q p"),
            format!("verify --binary {file} order"),
            format!("score --binary {file} p"),
            format!("import --from trace --binary {file} -o q order"),
        ] {
            sandbox.refuses(&format!("layoutlab {command}"), &[file, cause]);
        }
    }
    sandbox.refuses("layoutlab measure app cut", &["cut", "truncated"]);
    assert!(!sandbox.path("q").exists());
}

#[test]
fn bad_profiles_leave_the_old_order_alone() {
    let sandbox = Sandbox::with_app();
    sandbox.run(
        "layoutlab record --calls none -o p -- ./app; : > empty; head -c 300 p > damaged; echo kept > order",
    );
    for file in ["empty", "damaged", "app.c", "app.o", "absent"] {
        sandbox.refuses(
            &format!("layoutlab order --binary app -o order {file}"),
            &[file],
        );
        sandbox.refuses(&format!("layoutlab export --to trace {file}"), &[file]);
    }
    sandbox.refuses(
        "layoutlab order --binary app --strategy c3 -o order p",
        &["--calls exact"],
    );
    sandbox.refuses("layoutlab order --binary app -o app p", &["also an input"]);
    assert_eq!(sandbox.read("order"), "kept\n");
}

/// Each reader of text, with a file that it reads and a command that prints what it read.
const READERS: [(&str, &str); 8] = [
    ("p", "layoutlab export --to trace $f"),
    ("order", "layoutlab verify --min-applied 0 --binary app $f"),
    (
        "order",
        "layoutlab import --from trace --binary app -o q $f && cat q",
    ),
    ("runs.csv", "layoutlab report $f"),
    ("cfg.json", "layoutlab infer $f"),
    ("cfg.json", "layoutlab freq - < $f"),
    (
        "layoutlab.toml",
        "layoutlab eval $f 2>&1 | grep 'needs no-such-tool'",
    ),
    ("m.ll", "layoutlab inline features --explain g:0 $f"),
];

#[test]
fn every_text_reads_the_same_as_windows_saves_it() {
    let sandbox = Sandbox::with_app();
    sandbox.run(
        "layoutlab record --calls none -o p -- ./app && layoutlab order --binary app -o order p &&
         layoutlab measure --runs 1 --no-valgrind --csv runs.csv app",
    );
    sandbox.write(
        "cfg.json",
        "{\"blocks\": [{\"samples\": 7}],\n\"edges\": []}\n",
    );
    let build = "[build]\ncommand = ''\nbinary = 'app'\nrequires = ['no-such-tool']\n";
    sandbox.write("layoutlab.toml", &format!("{build}[[train]]\nname = 'w'\n"));
    let module = "declare void @f()\ndefine void @g() {\ncall void @f()\nret void\n}\n";
    sandbox.write("m.ll", module);
    for (file, command) in READERS {
        if command.contains("inline") && !cfg!(feature = "llvm") {
            continue;
        }
        let clean = sandbox.read(file);
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let printed = [clean.into_bytes(), marked.into_bytes(), utf16].map(|bytes| {
            std::fs::write(sandbox.path("saved"), bytes).unwrap();
            sandbox.run(&format!("f=saved; {command}"))
        });
        assert!(!printed[0].is_empty() && printed.iter().all(|text| *text == printed[0]));
        if !command.contains(['|', '<']) {
            sandbox.refuses(
                &format!("f=huge; truncate -s 17G $f; {command}"),
                &["huge", "limit"],
            );
        }
    }
}

#[test]
fn an_awkward_path_stays_one_word_in_the_advice() {
    let sandbox = Sandbox::with_app();
    let order = "layoutlab order --binary app --strategy random";
    let (_, advice) = sandbox.expect(0, &format!("{order} -o 'a $(b) c'"));
    let flag = advice.split_once("Use: ").unwrap().1.trim_end();
    sandbox.run(&format!(
        "{LINK} {flag} -o ordered app.o && layoutlab verify --binary ordered a?\\$*"
    ));
    let message = sandbox.refuses(&format!("{order} -o q '\x1b[2Jp'"), &["[2Jp"]);
    assert!(!message.contains('\x1b'));
}

#[test]
fn workloads_that_fail_or_hang() {
    let sandbox = Sandbox::with_app();
    sandbox.refuses(
        "layoutlab measure app -- fail",
        &["`fail`", "exit status: 7", "no such luck"],
    );
    sandbox.refuses(
        "layoutlab measure --timeout 1 app -- hang",
        &["`hang`", "timed out"],
    );
    let eval = format!("layoutlab eval --build '{LINK} -o app app.o' --binary app");
    sandbox.refuses(
        &format!("{eval} --run 8 --test fail"),
        &["fail`", "no such luck"],
    );
    sandbox.refuses(
        &format!("{eval} --timeout 1 --run hang"),
        &["hang`", "timed out"],
    );
}

#[test]
fn builds_that_fail_or_make_nothing_leave_the_binary_there() {
    let sandbox = Sandbox::with_app();
    sandbox.refuses(
        "layoutlab eval --build 'echo oops; exit 3' --binary app --run 8",
        &["exit status: 3", "oops\n"],
    );
    sandbox.refuses(
        "layoutlab eval --build true --binary app --run 8",
        &["did not make", "--binary"],
    );
    sandbox.refuses(
        "layoutlab eval --build 'echo > app; false' --binary app --run 8",
        &["exit status: 1"],
    );
    sandbox.refuses(
        "layoutlab eval --build true --binary app --run '< app.c'",
        &["no shell", "`stdin`"],
    );
    assert_eq!(sandbox.run("./app 256"), "258\n");
    sandbox.refuses(
        "layoutlab eval no-such-program",
        &["no-such-program", "clang-bootstrap"],
    );
}

#[test]
fn missing_tools() {
    let sandbox = Sandbox::with_app();
    let bare = "PATH=${PATH%%:*} layoutlab";
    sandbox.refuses(
        &format!("{bare} record --calls exact -o p -- ./app"),
        &["apt-get install valgrind"],
    );
    sandbox.refuses(&format!("{bare} eval lua"), &["lua needs make"]);
    sandbox.refuses(
        &format!("LAYOUTLAB_LLD=$(command -v ld.lld-22) {bare} eval clang-bootstrap"),
        &["needs clang-22"],
    );
}

#[test]
fn a_full_disk() {
    let sandbox = Sandbox::with_app();
    sandbox.run("layoutlab record -o p -- ./app");
    for command in [
        "record -o /dev/full -- ./app",
        "order --binary app -o /dev/full p",
        "export --to trace p > /dev/full",
        "measure --csv /dev/full app",
    ] {
        sandbox.refuses(&format!("layoutlab {command}"), &["No space left"]);
    }
    // A limit on file size stops the write half-way, as a disk that fills does.
    sandbox.write("order", "kept\n");
    sandbox.refuses(
        "trap '' XFSZ; ulimit -f 1; layoutlab order --binary app --strategy random -o order",
        &["order"],
    );
    assert_eq!(sandbox.read("order"), "kept\n");
}
