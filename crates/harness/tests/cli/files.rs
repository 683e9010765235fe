//! The user's files and folders.

use crate::support::{LINK, Sandbox, assert_contains};

#[test]
fn any_legal_path_works_for_the_project_the_cache_and_the_results() {
    let sandbox = Sandbox::with_app();
    let prelude = r#"odd="$PWD/$(printf 'a%%2F b,"c'"'"'$d\\e;*\377')"; mkdir -p "$odd/tmp"; cp app.o "$odd"; cd "$odd"
                     export LAYOUTLAB_CACHE="$odd/cache" TMPDIR="$odd/tmp""#;
    for (linker, command) in [
        ("lld", "eval --quick --runs 1"),
        ("bfd", "optimize --runs 1"),
        ("gold", "optimize --no-measure"),
    ] {
        let build = format!("clang-22 -fuse-ld={linker} app.o -o a%b");
        let (_, notes) = sandbox.expect(0, &format!(
            "{prelude}; layoutlab {command} --build '{build}' --binary a%b --run 8 --out \"$odd/{linker}\""
        ));
        assert!(
            !notes.contains("since") && !notes.contains("no simulation"),
            "{notes}"
        );
    }
}

#[test]
fn an_output_replaces_only_its_own_kind_unless_forced() {
    let sandbox = Sandbox::with_app();
    sandbox.write("Makefile", "app: app.o\n\tcc -o app app.o\n");
    let record = |to: &str| format!("layoutlab record --calls none -o {to} -- ./app");
    let order = |to: &str| format!("layoutlab order --binary app -o {to} b.profile");
    for script in [
        record("a.profile"),
        record("b.profile"),
        record("b.profile"),
        order("order"),
    ] {
        sandbox.run(&script);
    }
    for format in ["gold", "gnu-ld", "bolt", "lld"] {
        sandbox.run(&format!("{} --format {format}", order("order")));
    }
    let before = sandbox.run("cksum *");
    for target in ["a.profile", "app.c", "app.o", "Makefile"] {
        sandbox.refuses(&order(target), &[target, "not an order", "--force"]);
    }
    sandbox.refuses(&record("order"), &["not a profile"]);
    sandbox.refuses(
        "layoutlab import --from trace --binary app -o app.c order",
        &["not a profile"],
    );
    assert_eq!(sandbox.run("cksum *"), before);
    sandbox.run(&format!("{} --force && cmp order app.c", order("app.c")));
}

#[test]
fn an_output_folder_has_one_writer_and_the_next_tidies_after_a_killed_one() {
    let sandbox = Sandbox::with_app();
    let eval = format!(
        "layoutlab eval --quick --only joint --runs 1 --out out --build '{LINK} -o app app.o' --binary app"
    );
    sandbox.refuses(
        &format!("mkdir out tmp && flock out {eval} --run 8"),
        &["another layoutlab is writing in out"],
    );

    // The workload kills its own layoutlab, once that has a folder for valgrind.
    sandbox.write(
        "layoutlab.toml",
        &format!(
            "[build]\ncommand = '{LINK} -o app app.o'\nbinary = 'app'\n[[train]]\nname = 'a'\n\
         setup = '[ -z \"$VICTIM\" ] || [ -z \"$(ls -A tmp)\" ] || kill -KILL $VICTIM'\n"
        ),
    );
    let eval = "TMPDIR=$PWD/tmp layoutlab eval layoutlab.toml --only joint --runs 1 --out out";
    sandbox.expect(137, &format!("sh -c 'VICTIM=$$ exec env {eval}'; exit $?"));
    let left = sandbox.run("ls -A tmp");
    assert_contains(&left, &[".layoutlab-scratch-"]);
    sandbox.run(&format!(
        "touch out/{0} && {eval} && ! test -e out/{0}",
        left.trim()
    ));
    assert_eq!(sandbox.run("ls -A tmp"), "");
}
