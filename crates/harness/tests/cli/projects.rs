//! Follows `docs/guide/getting-started.md` for each build system, and adds the lines that layoutlab prints.

use crate::support::{Sandbox, app_source, assert_contains, mean, values};

/// Has a space, a comma and a hash sign, each of which means something to some build system.
const OUT: &str = "my out,#x";

struct Project {
    sandbox: Sandbox,
    build: &'static str,
    binary: &'static str,
}

impl Project {
    fn eval(&self) -> String {
        let Self { build, binary, .. } = self;
        format!(
            "layoutlab eval --build '{build}' --binary {binary} --run 16 --run 32 --test 48 \
             --quick --no-valgrind --calls none --runs 3 --out '{OUT}'"
        )
    }

    /// Adds the indented line of some advice to a file of the project.
    fn follow(&self, advice: &str, file: &str) {
        let line = advice
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("    "))
            .expect(advice);
        self.sandbox
            .write(file, &format!("{}{line}\n", self.sandbox.read(file)));
    }

    fn gains_and_adopts_the_order(&self, build_file: &str) {
        let Self {
            sandbox,
            build,
            binary,
        } = self;
        let before = sandbox.read(build_file);
        let printed = sandbox.run(&self.eval());
        assert_eq!(sandbox.read(build_file), before);
        let rows = sandbox.rows(&format!("{OUT}/results.csv"));
        assert!(
            mean(&values(&rows, "first-touch", "startup_area"))
                < mean(&values(&rows, "input", "startup_area"))
        );

        let order = printed
            .lines()
            .find_map(|line| line.strip_prefix("Order file: "))
            .unwrap();
        let verify = format!("layoutlab verify --binary {binary} '{order}'");
        let output = sandbox.run(&format!("./{binary} 48"));
        sandbox.expect(1, &verify);
        self.follow(&printed, build_file);
        sandbox.run(build);
        sandbox.run(&verify);
        assert_eq!(sandbox.run(&format!("./{binary} 48")), output);

        // With the order adopted, `input` is still the program without one.
        sandbox.run(&self.eval());
        let again = sandbox.rows(&format!("{OUT}/results.csv"));
        assert!(
            mean(&values(&again, "first-touch", "startup_area"))
                < mean(&values(&again, "input", "startup_area"))
        );
    }
}

#[test]
fn make() {
    let project = Project {
        sandbox: Sandbox::new(),
        build: "make -j2",
        binary: "app",
    };
    let sandbox = &project.sandbox;
    sandbox.write("app.c", &app_source());
    sandbox.write("tool.c", "int main(void) { return 0; }");
    let rules = "CFLAGS = -O1\nall: tool\napp: app.c Makefile\n\t$(CC) $(CFLAGS) $(LDFLAGS) -o $@ app.c\n\
                 tool: app\n\t$(CC) $(LDFLAGS) -o $@ tool.c\n";
    sandbox.write("Makefile", rules);
    project.follow(
        &sandbox.refuses(&project.eval(), &["not linked by lld"]),
        "Makefile",
    );
    sandbox.refuses(
        &project.eval(),
        &["without function sections", "-ffunction-sections"],
    );
    sandbox.run("echo 'CFLAGS += -ffunction-sections' >> Makefile");
    sandbox.refuses(
        &format!("LDFLAGS=-s {}", project.eval()),
        &["is stripped", "`-s`"],
    );
    project.gains_and_adopts_the_order("Makefile");
}

#[test]
fn cmake() {
    let build = "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build";
    let project = Project {
        sandbox: Sandbox::new(),
        build,
        binary: "build/app",
    };
    project.sandbox.write("app.cpp", &app_source());
    project.sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(app CXX)\nadd_compile_options(-ffunction-sections)\n\
         add_executable(app app.cpp)\n",
    );
    project.follow(
        &project
            .sandbox
            .refuses(&project.eval(), &["not linked by lld"]),
        "CMakeLists.txt",
    );
    project.gains_and_adopts_the_order("CMakeLists.txt");
}

#[test]
fn cargo() {
    let project = Project {
        sandbox: Sandbox::new(),
        build: "cargo build --release",
        binary: "target/release/my-app",
    };
    let sandbox = &project.sandbox;
    sandbox.write(
        "Cargo.toml",
        "[workspace]\n[package]\nname = 'my-app'\nedition = '2024'\n",
    );
    sandbox.write(".cargo/config.toml", "[build]\n");
    sandbox.write("build.rs", "fn main() {}");
    sandbox.write(
        "src/main.rs",
        r#"use std::collections::BTreeMap;
fn main() {
    let count: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let roots: BTreeMap<_, _> = (0..count).map(|n| (n.to_string(), f64::from(n).sqrt())).collect();
    println!("{roots:#?}");
}"#,
    );
    let stripped = format!("CARGO_PROFILE_RELEASE_STRIP=true {}", project.eval());
    assert_contains(
        &sandbox.refuses(&stripped, &["is stripped"]),
        &["Cargo.toml"],
    );
    // An up-to-date build links nothing unless layoutlab makes it.
    sandbox.run(project.build);
    project.gains_and_adopts_the_order(".cargo/config.toml");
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
