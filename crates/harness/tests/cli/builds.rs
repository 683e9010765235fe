//! `optimize` on real builds of every kind.

use binary::Outline;

use crate::support::{Sandbox, app_source, assert_contains, expected_calls, own_functions};

const TRAIN: &str = "--run 16 --test 48 --calls none --no-measure";

/// Returns the answer, after showing that the finished file works and follows its order.
#[track_caller]
fn optimize(sandbox: &Sandbox, build: &str, binary: &str) -> String {
    let build = shell_words::quote(build);
    let answer = sandbox.run(&format!(
        "layoutlab optimize --build {build} --binary {binary} {TRAIN} --out out"
    ));
    assert!(answer.lines().count() <= 10, "{answer}");
    assert_contains(&answer, &["Wrote out/", "same output on 2 of 2"]);
    answer
}

/// Asks only for the functions of `app.c`, whatever the C runtime's do.
#[track_caller]
fn assert_packed(sandbox: &Sandbox, binary: &str) {
    let functions = sandbox.functions(binary);
    let mut first = own_functions(functions.iter().map(String::as_str));
    let mut expected = expected_calls(16);
    first.truncate(expected.len());
    first.sort_unstable();
    expected.sort();
    assert_eq!(first, expected);
}

fn with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", &app_source());
    sandbox
}

#[test]
fn each_compiler_and_linker_with_and_without_lto() {
    let sandbox = with_source();
    for (compile, linker) in [
        ("gcc -ffunction-sections", "GNU ld"),
        ("gcc -ffunction-sections -fuse-ld=gold", "gold"),
        ("gcc -ffunction-sections -fuse-ld=lld", "lld"),
        ("gcc -flto", "GNU ld"),
        ("gcc -flto -ffat-lto-objects -fuse-ld=gold", "gold"),
        ("clang-22 -ffunction-sections -fuse-ld=bfd", "GNU ld"),
        ("clang-22 -flto=thin -fuse-ld=lld", "lld"),
        ("clang-22 -flto -fuse-ld=gold", "gold"),
        ("clang-22 -flto -fuse-ld=bfd", "GNU ld"),
        ("musl-gcc -static -ffunction-sections", "GNU ld"),
        (
            "gcc -ffunction-sections -fuse-ld=mold",
            "lld, since mold cannot",
        ),
        (
            "gcc -flto -ffat-lto-objects -fuse-ld=mold",
            "GNU ld, since mold cannot",
        ),
    ] {
        let answer = optimize(&sandbox, &format!("{compile} -O1 -o app app.c"), "app");
        assert_contains(&answer, &[&format!("relinked with {linker}")]);
        assert_packed(&sandbox, "out/app");
    }
}

/// Like wild 0.10, which takes minutes to build, it binds at load time whatever it is told.
const WILD: &str = r#"
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
  if (!strcmp(words[1], "--version")) return puts("Wild 0.10.0 (compatible with GNU linkers)") < 0;
  char *all[count + 2];
  memcpy(all, words, count * sizeof *all);
  all[0] = "ld.bfd", all[count] = "-znow", all[count + 1] = 0;
  if (!fork()) execvp(*all, all);
  int status;
  return wait(&status) < 0 || status;
}"#;

#[test]
fn wilds_stand_in_binds_at_load_time_too() {
    let sandbox = with_source();
    sandbox.write("wild.c", WILD);
    sandbox.run("cc wild.c -o wild");
    let build = "clang-22 -O1 -ffunction-sections --ld-path=./wild -o app app.c";
    let answer = optimize(&sandbox, build, "app");
    assert_contains(&answer, &["lld, since wild cannot"]);
    assert!(!answer.contains("hardening"), "{answer}");
    assert_contains(&sandbox.run("readelf -d out/app"), &["BIND_NOW"]);
    assert_packed(&sandbox, "out/app");
}

#[test]
fn a_lost_mark_for_shadow_stacks_is_lost_hardening() {
    let sandbox = with_source();
    sandbox.run("cc -Wl,-z,shstk app.c -o marked && cc app.c -o plain");
    let [marked, plain] = ["marked", "plain"].map(|it| Outline::read(&sandbox.path(it)).unwrap());
    assert_eq!(marked.differences(&plain), ["hardening"]);
}

#[test]
fn gccs_lto_stays_on() {
    let sandbox = with_source();
    sandbox.write("other.c", "int never_called(void) { return 1; }");
    optimize(
        &sandbox,
        "gcc -O1 -flto -ffat-lto-objects -o app app.c other.c",
        "app",
    );
    assert!(
        !sandbox
            .functions("out/app")
            .contains(&"never_called".into())
    );
}

#[test]
fn all_but_the_layout_is_kept() {
    let sandbox = with_source();
    sandbox.write("versions", "APP_1 { global: f1; f2; local: *; };");
    let facts = "readelf -W -d -V --dyn-syms -l -n $f | grep -E 'APP_1|Name:|PATH|NEEDED|FLAGS|GNU_' \
        | sed -E 's/0x[0-9a-f]+|[0-9a-f]{16}|^ *[0-9]+://g' | grep -v 'Build ID' | sort; stat -c %a $f; \
        addr2line -s -e $f $(nm $f | awk '$3 == \"f32\" { print $1 }')";
    for linker in ["bfd", "gold", "lld"] {
        let build = format!(
            "mkdir -p bin && gcc -g -O1 -ffunction-sections -fuse-ld={linker} -rdynamic -o bin/app app.c \
             -Wl,--version-script=versions,-z,now,-z,relro,-rpath,'$ORIGIN/../lib:/opt/my lib' && chmod 750 bin/app"
        );
        optimize(&sandbox, &build, "bin/app");
        assert_packed(&sandbox, "out/app");
        let [built, ours] =
            ["bin/app", "out/app"].map(|it| sandbox.run(&format!("f={it}; {facts}")));
        assert_contains(
            &built,
            &[
                "f1@@APP_1",
                "/opt/my lib",
                "NOW",
                "GNU_RELRO",
                "750",
                "app.c:37",
            ],
        );
        assert_eq!(ours, built);
    }
}

#[test]
fn what_the_build_does_after_linking_is_repeated() {
    let sandbox = with_source();
    sandbox.run("gcc -g -O1 -ffunction-sections -c app.c && cp /bin/true other");
    let build = "gcc -o linked app.o && objcopy --only-keep-debug linked app.debug && strip linked other \
        && objcopy --add-gnu-debuglink=app.debug linked && patchelf --set-rpath /opt/x linked && mv linked app";
    let answer = optimize(&sandbox, build, "app");
    assert_contains(
        &answer,
        &["out/app.debug", "objcopy and strip and patchelf"],
    );
    assert_contains(&sandbox.run("readelf -d out/app"), &["/opt/x"]);
    assert_contains(&sandbox.expect(0, "nm out/app").1, &["no symbols"]);
    // The debug link's checksum must be that of the new debug file.
    let line_of_f32 = |folder: &str| {
        sandbox.run(&format!("cd {folder} && addr2line -s -e app $(nm app.debug | awk '$3 == \"f32\" {{ print $1 }}')"))
    };
    assert_eq!(line_of_f32("out"), "app.c:37\n");
    sandbox.run(&format!(
        "layoutlab optimize --build '{build}' --binary app {TRAIN} --out out --in-place"
    ));
    sandbox.run("cmp app out/app && cmp app.debug out/app.debug");
    assert_eq!(line_of_f32("."), "app.c:37\n");
}

#[test]
fn a_change_that_cannot_be_repeated_is_said_and_replaces_nothing() {
    let sandbox = with_source();
    sandbox.run("gcc -O1 -ffunction-sections -c app.c");
    for change in [
        "echo signed >> app",
        "sleep 0.05; cksum app > sum; objcopy --add-section .sum=sum app",
    ] {
        let build = format!("gcc -o app app.o && {change} && cp app kept");
        assert_contains(&optimize(&sandbox, &build, "app"), &["Still to be done"]);
        sandbox.expect(
            1,
            &format!("layoutlab optimize --build '{build}' --binary app {TRAIN} --in-place"),
        );
        sandbox.run("cmp app kept");
    }
}

#[test]
fn inputs_that_the_build_deletes_are_kept() {
    let sandbox = with_source();
    sandbox.write(
        "host.c",
        "int enter(int, char **);\nint main(int c, char **v) { return enter(c, v); }",
    );
    let build = "mkdir -p 'tmp 5%/lib' && cd 'tmp 5%' && gcc -O1 -ffunction-sections -Dmain=enter -c ../app.c \
        && ar rc lib/libapp.a app.o && gcc -c ../host.c && echo host.o -Llib -lapp > 'my args' \
        && gcc '@my args' -o made && cp made ../app && cd .. && rm -r 'tmp 5%'";
    optimize(&sandbox, build, "app");
    sandbox.run("layoutlab verify --min-applied 0.7 --binary out/app out/app.order");
}

#[test]
fn without_function_sections_whole_files_move_and_the_flag_is_named() {
    let sandbox = with_source();
    sandbox.write(
        "unused.c",
        "int unused(void) { return 1; }\nint unused_too(void) { return 2; }",
    );
    for linker in ["bfd", "lld"] {
        let answer = optimize(
            &sandbox,
            &format!(
                "gcc -O1 -fuse-ld={linker} -c unused.c app.c && gcc -fuse-ld={linker} -o app unused.o app.o"
            ),
            "app",
        );
        assert_contains(
            &answer,
            &[
                "Only 0% of the executed code",
                "app.o",
                "-ffunction-sections",
            ],
        );
        let functions = sandbox.functions("out/app");
        let place = |name: &str| functions.iter().position(|it| it == name).unwrap();
        assert!(place("main") < place("unused"));
    }
    assert_contains(
        &optimize(&sandbox, "gcc -O1 -fuse-ld=gold -o app app.c", "app"),
        &["Only 0%"],
    );
}

#[test]
fn cmake_with_ninja_and_meson() {
    let sandbox = with_source();
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_compile_options(-ffunction-sections)\nadd_executable(app app.c)\n",
    );
    sandbox.write(
        "meson.build",
        "project('app', 'c')\nexecutable('app', 'app.c', c_args: '-ffunction-sections')\n",
    );
    sandbox.run("cmake -G Ninja -B c && ninja -C c");
    for (build, binary) in [
        ("ninja -C c", "c/app"),
        ("meson setup m && meson compile -C m", "m/app"),
    ] {
        optimize(&sandbox, build, binary);
        assert_packed(&sandbox, "out/app");
    }
}

#[test]
fn libtool_with_a_library_that_is_not_installed() {
    let sandbox = with_source();
    sandbox.write(
        "lib.c",
        "#include <stdio.h>\n__attribute__((constructor)) void greet(void) { puts(\"hello\"); }",
    );
    sandbox.write(
        "Makefile",
        "app: app.o libgreet.la\n\tlibtool --tag=CC --mode=link gcc -o app app.o -Wl,--no-as-needed libgreet.la\n\
         libgreet.la:\n\tlibtool --tag=CC --mode=compile gcc -c lib.c\n\tlibtool --tag=CC --mode=link gcc -o $@ lib.lo -rpath /opt/lib\n\
         CFLAGS = -O1 -ffunction-sections\n",
    );
    let before = sandbox.run("make -s >&2 && ./app 48");
    for binary in ["app", ".libs/app"] {
        optimize(&sandbox, "make", binary);
        assert_packed(&sandbox, "out/app");
    }
    sandbox.run(&format!(
        "layoutlab optimize --build make --binary app {TRAIN} --in-place"
    ));
    assert_packed(&sandbox, ".libs/app");
    assert_eq!(sandbox.run("./app 48"), before);
}

#[test]
fn cargo_with_strip_lto_rustflags_and_a_workspace() {
    let sandbox = Sandbox::with_cargo_workspace();
    let (build, binary) = ("cargo build --release", "target/release/my-app");
    // An up-to-date build links nothing unless layoutlab makes it.
    sandbox.run(build);
    optimize(&sandbox, build, binary);
    sandbox.run("layoutlab verify --binary out/my-app out/my-app.order");

    let static_gnu = "RUSTFLAGS='--cfg own_flag -Ctarget-feature=+crt-static -Clinker-features=-lld' \
        cargo build --release --target x86_64-unknown-linux-gnu";
    let answer = optimize(
        &sandbox,
        static_gnu,
        "target/x86_64-unknown-linux-gnu/release/my-app",
    );
    assert_contains(&answer, &["GNU ld"]);

    optimize(
        &sandbox,
        "RUSTFLAGS='--cfg own_flag' cargo build --release --target x86_64-unknown-linux-musl",
        "target/x86_64-unknown-linux-musl/release/my-app",
    );
    sandbox.run("layoutlab verify --binary out/my-app out/my-app.order");

    for lto in ["thin", "fat"] {
        let build =
            format!("CARGO_PROFILE_RELEASE_STRIP=true CARGO_PROFILE_RELEASE_LTO={lto} {build}");
        optimize(&sandbox, &build, binary);
        assert_contains(&sandbox.expect(0, "nm out/my-app").1, &["no symbols"]);
        sandbox.expect(1, &format!("cmp out/my-app {binary}"));
        // Cargo puts its file back from `deps`, unless that was replaced too.
        sandbox.run(&format!(
            "layoutlab optimize --build '{build}' --binary {binary} {TRAIN} --in-place && {build} && cmp out/my-app {binary}"
        ));
    }
}
