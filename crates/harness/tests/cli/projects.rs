//! `eval` on each build system, and the lines that it prints for adopting an order.

use crate::support::{Sandbox, app_source, assert_contains, mean, values};

/// It is relative, and has a space, a comma and a hash sign, each of which means something to some build system.
const OUT: &str = "my out,#x";

struct Project<'a> {
    sandbox: &'a Sandbox,
    build: &'a str,
    binary: &'a str,
}

impl Project<'_> {
    /// Returns the answer, after showing that an order gains on the program without one.
    fn eval(&self) -> String {
        let Self {
            sandbox,
            build,
            binary,
        } = self;
        let answer = sandbox.run(&format!(
            "layoutlab eval --build '{build}' --binary {binary} --run 16 --run 32 --test 48 \
             --only joint --no-valgrind --calls none --runs 1 --out '{OUT}'"
        ));
        assert!(answer.lines().count() <= 10, "{answer}");
        let rows = sandbox.rows(&format!("{OUT}/results.csv"));
        let area = |strategy| mean(&values(&rows, strategy, "startup_area"));
        assert!(area("joint") < area("input"));
        answer
    }

    /// `follow` gets the indented lines of the answer, and returns the command that builds with them.
    fn adopts_the_order(&self, follow: impl FnOnce(&str) -> String) -> String {
        let Self {
            sandbox, binary, ..
        } = self;
        let answer = self.eval();
        let order = answer
            .lines()
            .find_map(|line| line.strip_prefix("Order file: "))
            .unwrap();
        let verify = format!("layoutlab verify --binary {binary} '{order}'");
        let output = sandbox.run(&format!("./{binary} 48; ! {verify} >&2"));
        let lines = answer.lines().filter_map(|line| line.strip_prefix("    "));
        sandbox.run(&follow(&Vec::from_iter(lines).join("\n")));
        assert_contains(sandbox.run(&verify).lines().last().unwrap(), &["Passed"]);
        assert_eq!(sandbox.run(&format!("./{binary} 48")), output);
        answer
    }

    fn adopts_the_order_in(&self, file: &str) -> String {
        let before = self.sandbox.read(file);
        self.adopts_the_order(|lines| {
            assert_eq!(self.sandbox.read(file), before);
            self.sandbox.write(file, &format!("{before}{lines}\n"));
            self.build.to_owned()
        })
    }
}

#[test]
fn make_with_each_linker() {
    let sandbox = &Sandbox::new();
    sandbox.write("app.c", &app_source());
    sandbox.write("tool.c", "int main(void) { return 0; }");
    for flags in [
        "-fuse-ld=bfd",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
        "-flto",
    ] {
        let sections = if flags == "-flto" {
            ""
        } else {
            "-ffunction-sections"
        };
        let rules = format!(
            "all: tool\napp: app.c Makefile\n\t$(CC) -O1 {sections} $(LDFLAGS) -o $@ app.c\n\
             tool: app\n\t$(CC) $(LDFLAGS) -o $@ tool.c\n"
        );
        sandbox.write("Makefile", &rules);
        let project = Project {
            sandbox,
            build: &format!("make -j2 LDFLAGS={flags}"),
            binary: "app",
        };
        project.adopts_the_order_in("Makefile");
        // With the order adopted, `input` is still the program without one.
        project.eval();
        assert_contains(&sandbox.read(&format!("{OUT}/results.csv")), &["as-built"]);
    }
}

#[test]
fn a_build_with_an_order_is_told_to_replace_it() {
    let sandbox = &Sandbox::with_app();
    sandbox.write("old.order", "f7\nf200\n");
    let build = "clang-22 -fuse-ld=lld -Wl,--symbol-ordering-file=old.order -o app app.o";
    let project = Project {
        sandbox,
        build,
        binary: "app",
    };
    project.adopts_the_order(|command| format!("{command} && {build}"));
}

#[test]
fn cmake_names_the_real_target() {
    let sandbox = &Sandbox::new();
    sandbox.write("src/app.cpp", &app_source());
    sandbox.write("src/part.cpp", "int part() { return 1; }");
    sandbox.write(
        "src/CMakeLists.txt",
        "add_library(part OBJECT part.cpp)\nadd_executable(front_end $<TARGET_OBJECTS:part> app.cpp)\n\
         set_target_properties(front_end PROPERTIES OUTPUT_NAME app)\n",
    );
    for (generator, folder) in [("Ninja", "ninja"), ("\"Unix Makefiles\"", "make")] {
        sandbox.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.13)\nproject(app CXX)\nadd_compile_options(-ffunction-sections)\n\
             add_subdirectory(src)\n",
        );
        let project = Project {
            sandbox,
            build: &format!("cmake -G {generator} -B {folder} && cmake --build {folder}"),
            binary: &format!("{folder}/src/app"),
        };
        assert_contains(
            &project.adopts_the_order_in("CMakeLists.txt"),
            &["\"front_end\""],
        );
    }
}

#[test]
fn cargo_keeps_its_own_rustflags_wherever_they_are() {
    let sandbox = &Sandbox::with_cargo_workspace();
    let (build, binary) = ("cargo build --release", "target/release/my-app");
    let project = Project {
        sandbox,
        build,
        binary,
    };
    sandbox.run("printf '[profile.release]\\nstrip = true\\n' >> Cargo.toml");
    assert_contains(
        &project.adopts_the_order_in(".cargo/config.toml"),
        &["strip the file afterwards"],
    );

    sandbox.write(
        ".cargo/config.toml",
        "[build]\nrustflags = '--cfg own_flag'\n",
    );
    project.adopts_the_order_in(".cargo/config.toml");

    sandbox.write(".cargo/config.toml", "");
    let project = Project {
        build: &format!("RUSTFLAGS=\"--cfg own_flag\" {build}"),
        ..project
    };
    project.adopts_the_order(|setting| format!("{setting} {build}"));

    // Run from elsewhere, Cargo reads that folder's settings, and prefers their older name.
    sandbox.write("../tools/.cargo/config", "");
    let project = Project {
        build: "cd ../tools && CARGO_BUILD_RUSTFLAGS=--cfg=other cargo build --release --manifest-path ../project/Cargo.toml \
            --config \"build.rustflags=[\\\"--cfg\\\", \\\"own_flag\\\"]\"",
        ..project
    };
    let answer = project.adopts_the_order_in("../tools/.cargo/config");
    assert_contains(&answer, &["tools/.cargo/config ", "--cfg=other"]);
}

#[test]
fn a_static_program_and_a_shared_library() {
    let sandbox = Sandbox::with_app();
    let quickly = "--quick --no-valgrind --calls none --runs 1";
    sandbox.write(
        "tiny.c",
        "#include <stdio.h>\nint main(void) { printf(\"%f\", 1.5); }",
    );
    sandbox.run(&format!("layoutlab eval {quickly} --build 'cc -fuse-ld=lld -static -o app tiny.c' --binary app --run 8"));
    assert!(
        !values(
            &sandbox.rows("layoutlab-out/app-quick/results.csv"),
            "first-touch",
            "wall_warm"
        )
        .is_empty()
    );

    sandbox.write(
        "host.c",
        "int enter(int, char **);\nint main(int argc, char **argv) { return enter(argc, argv); }",
    );
    sandbox.write(
        "layoutlab.toml",
        r#"[build]
command = "cc -O1 -ffunction-sections -fPIC -shared -fuse-ld=lld -Dmain=enter -o libapp.so.1 app.c && ln -sf libapp.so.1 libapp.so && cc -o host host.c -L. -lapp"
binary = "libapp.so"
[[train]]
name = "host"
driver = 'LD_LIBRARY_PATH=$(dirname "$LAYOUTLAB_BINARY") exec ./host "$@"'
args = "16"
"#,
    );
    sandbox.run(&format!(
        "layoutlab eval layoutlab.toml {quickly} --out out"
    ));
    let rows = sandbox.rows("out/results.csv");
    assert!(
        mean(&values(&rows, "first-touch", "resident_code"))
            < mean(&values(&rows, "input", "resident_code"))
    );
}

#[test]
fn a_program_with_its_own_versioned_library() {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", &app_source());
    sandbox.write(
        "host.c",
        "int enter(int, char **);\nint main(int argc, char **argv) { return enter(argc, argv); }",
    );
    sandbox.run(
        "mkdir -p lib a/b/c && cc -O1 -fPIC -shared -Dmain=enter -Wl,-soname,libapp.so.1 -o lib/libapp.so.1.2 app.c \
         && ln -s libapp.so.1.2 lib/libapp.so.1",
    );
    let eval = |rpath| {
        format!(
            "layoutlab eval --quick --no-valgrind --calls none --runs 1 --binary a/b/c/host --run 8 \
             --build 'cc -fuse-ld=lld -o a/b/c/host host.c lib/libapp.so.1 -Wl,-rpath,{rpath}'"
        )
    };
    sandbox.run(&eval("\\$ORIGIN/../../../lib"));
    sandbox.run(&eval("$PWD/lib"));
    sandbox.run("echo 'int enter(void) { return 9; }' | cc -shared -xc - -o lib/libapp.so.1.2");
    sandbox.refuses(&eval("$PWD/lib"), &["exit status: 9"]);
}

#[test]
fn of_two_links_with_one_name_the_right_one_is_measured() {
    let sandbox = Sandbox::new();
    sandbox.write("app.c", "int main(void) { return STATUS; }");
    let build = "for n in 3 4; do mkdir -p $n; cc -DSTATUS=$n -fuse-ld=lld -o $n/app app.c; done";
    for n in [3, 4] {
        sandbox.run(&format!("layoutlab eval --quick --no-valgrind --calls none --runs 1 --build '{build}' --binary {n}/app --run '' --status {n}"));
    }
}
