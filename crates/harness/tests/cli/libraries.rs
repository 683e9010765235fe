//! Programs of several images: finding them, swapping them in, and handing them back.

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Sandbox, assert_contains, mean, values};

const MAKEFILE: &str = "CFLAGS = -O1 -fPIC -ffunction-sections
all: bin/app bin/helper plugins/extra.so plugins/idle.so
bin/app: app.o lib/libcore.so.1.2
	$(CC) -o $@ $^ $(RPATH) -ldl
app.o: app.c
	$(CC) $(CFLAGS) -DROOT='\"$(CURDIR)\"' -c $<
lib/libcore.so.1.2: core.o
	$(CC) -shared -Wl,-soname,libcore.so.1 -o $@ $< && ln -sf libcore.so.1.2 lib/libcore.so.1
plugins/%.so: extra.o
	$(CC) -shared -o $@ $<
bin/helper: helper.o extra.o
	$(CC) -o $@ $^
";
const ABSOLUTE: &str = "-Wl,--disable-new-dtags,-rpath,$(CURDIR)/lib";
const RELATIVE: &str = "-Wl,-rpath,'$$ORIGIN/../lib'";
const APP: &str = "--build make --binary bin/app --calls none --out out";
const EVAL: &str = "layoutlab eval --only first-touch --no-valgrind --runs 3";

/// 128 functions of 8 KiB. `run_NAME(STEP)` calls every STEPth, from the last to the first.
fn library(name: &str) -> String {
    let (mut source, mut table) = (String::new(), String::new());
    for n in 0..128 {
        let body = format!(r#"__asm__("jmp 1f; .fill 8192, 1, 0x90; 1:"); return x * 3 + {n};"#);
        writeln!(source, "static unsigned f{n}(unsigned x) {{ {body} }}").unwrap();
        write!(table, "f{n},").unwrap();
    }
    format!(
        "{source} static unsigned (*volatile table[])(unsigned) = {{{table}}};
        unsigned span_{name}(void) {{ return (char *)table[127] - (char *)table[0]; }}
        unsigned run_{name}(int step) {{
            unsigned x = 1;
            for (int n = 127; n >= 0; n -= step) x = table[n](x);
            return x;
        }}"
    )
}

/// Built already, so that the build has nothing to do.
fn project(rpath: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", &format!("RPATH = {rpath}\n{MAKEFILE}"));
    sandbox.write("app.c", include_str!("../programs/loader.c"));
    sandbox.write("core.c", &library("core"));
    sandbox.write("extra.c", &library("extra"));
    sandbox.write("helper.c", "int atoi(const char *), run_extra(int);\nint main(int n, char **v) { return !run_extra(atoi(v[1])); }");
    sandbox.run("mkdir bin lib plugins && make");
    sandbox
}

#[track_caller]
fn is_ordered(sandbox: &Sandbox, file: &str) -> bool {
    let functions = sandbox.functions(file);
    let place = |name| functions.iter().position(|it| it == name).unwrap();
    place("f127").abs_diff(place("f15")) < 20
}

fn built_files(sandbox: &Sandbox) -> String {
    sandbox.run("find bin lib plugins ! -type d -printf '%p %y\n' -exec sha1sum {} + | sort")
}

#[test]
fn an_up_to_date_build_gives_its_library_its_plugin_and_its_helper() {
    let sandbox = project(ABSOLUTE);
    let before = built_files(&sandbox);
    let runs = "--run '16 plugin' --run '16 helper' --test '32 plugin'";
    let answer = sandbox.run(&format!("layoutlab optimize {APP} {runs} --runs 3"));
    assert_contains(
        &answer,
        &[
            "in 4 images",
            "its own 4 files were loaded",
            "resident code",
        ],
    );
    assert!(answer.lines().count() <= 10, "{answer}");
    assert_eq!(built_files(&sandbox), before);
    for file in ["out/libcore.so.1", "out/extra.so", "out/helper"] {
        assert!(is_ordered(&sandbox, file), "{file}");
    }
    assert!(!sandbox.path("out/idle.so").exists());
    let rows = sandbox.rows("out/results.csv");
    let [built, ours] =
        ["input", "joint"].map(|it| mean(&values(&rows, it, "resident_code@libcore.so.1.2")));
    assert!(ours < 0.6 * built, "{ours} of {built}");
    assert_contains(
        &sandbox.run("layoutlab report out"),
        &["By image", "libcore.so.1.2"],
    );

    // A release pipeline runs nothing, and its library has a new version.
    sandbox.run("cp -r out/profiles . && rm -r out lib/* && sed -i s/so.1.2/so.1.3/g Makefile && ln -s libcore.so.1 lib/libcore.so");
    let saved = "layoutlab optimize --build make --binary bin/app --profiles profiles --no-measure --out out";
    assert_contains(
        &sandbox.run(&format!("{saved} --in-place")),
        &["in 4 images", "replaced bin/app"],
    );
    assert!(is_ordered(&sandbox, "lib/libcore.so.1.3") && is_ordered(&sandbox, "plugins/extra.so"));
    sandbox
        .run("bin/app 16 plugin && rm plugins/extra.so && sed -i 's, plugins/extra.so,,' Makefile");
    assert_contains(
        &sandbox.expect(1, saved).1,
        &["plugins/extra.so", "--only-named"],
    );
    assert!(
        !sandbox
            .run(&format!("{saved} --only-named"))
            .contains("images")
    );
    assert!(!sandbox.run("ls out").contains("libcore"));
    assert!(sandbox.path("out/earlier/1/libcore.so.1.3").exists());
    sandbox.run(&format!("layoutlab optimize {APP} --run 16 --no-measure"));
    assert!(!sandbox.run("ls out/profiles/train").contains("helper"));
}

#[test]
fn a_build_that_installs_is_told_to_do_that_afterwards() {
    let sandbox = Sandbox::new();
    sandbox.write("core.c", &library("core"));
    sandbox.write(
        "app.c",
        "int run_core(int);\nint main(void) { return !run_core(16); }",
    );
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nset(CMAKE_INSTALL_RPATH $ORIGIN/../lib)\n\
         add_compile_options(-O1 -ffunction-sections)\nadd_library(core SHARED core.c)\nadd_executable(app app.c)\n\
         target_link_libraries(app core)\ninstall(TARGETS app core LIBRARY DESTINATION lib)\n",
    );
    let (build, install) = (
        "cmake -B build && cmake --build build",
        "cmake --install build --prefix stage",
    );
    let optimize = "layoutlab optimize --run x --calls none --no-measure --out out";
    sandbox.refuses(
        &format!("{optimize} --build '{build} && {install}' --binary stage/bin/app"),
        &["run paths of", "install afterwards"],
    );
    sandbox.run(&format!(
        "{optimize} --build '{build}' --binary build/app --in-place && {install} && stage/bin/app"
    ));
    assert!(is_ordered(&sandbox, "stage/lib/libcore.so"));
}

#[test]
fn every_kind_of_run_path_leads_to_the_layout_under_test() {
    for (rpath, is_swapped) in [
        (ABSOLUTE, true),
        ("-Wl,--enable-new-dtags,-rpath,lib", true),
        (RELATIVE, false),
    ] {
        let sandbox = project(rpath);
        let (answer, notes) = sandbox.expect(0, &format!("{EVAL} {APP} --run 16 --test 32"));
        assert_eq!(notes.contains("stands in its place"), is_swapped, "{notes}");
        let rows = sandbox.rows("out/results.csv");
        let figure = |layout, metric| mean(&values(&rows, layout, metric));
        for metric in [
            "resident_code",
            "resident_code@libcore.so.1.2",
            "startup_area",
        ] {
            assert!(
                figure("first-touch", metric) < 0.7 * figure("input", metric),
                "{metric}: {answer}"
            );
        }
        assert!(
            figure("input", "bytes_read") > 300e3
                && figure("input", "bytes_read@libcore.so.1.2") > 300e3
        );
        // The library's own layout shows in its output.
        let (_, error) = sandbox.expect(
            1,
            &format!("layoutlab optimize {APP} --run '16 span' --no-measure"),
        );
        assert_contains(&error, &["changes the standard output"]);
    }
}

#[test]
fn the_advice_for_each_link_can_be_followed() {
    let sandbox = project(RELATIVE);
    let answer = sandbox.run(&format!("{EVAL} {APP} --run 16").replace("first-touch", "joint"));
    assert_contains(&answer, &["Each of 2 images", "orders/joint.txt"]);
    let advice = sandbox.read("out/orders/joint.txt");
    let flags = advice
        .split_once("For libcore.so.1.2")
        .unwrap()
        .1
        .lines()
        .nth(1)
        .unwrap();
    sandbox.run(&format!("cc -shared -o ordered.so core.o {flags}"));
    sandbox.run("layoutlab verify --binary ordered.so out/orders/libcore.so.1.2/joint.order");
}

#[test]
fn a_kill_during_a_run_leaves_the_builds_files_in_place() {
    let sandbox = project(ABSOLUTE);
    let before = built_files(&sandbox);
    let mut child = sandbox
        .shell(&format!(
            "exec layoutlab optimize {APP} --run '16 hang' 2>log"
        ))
        .spawn()
        .unwrap();
    let wait_until = |is_link: bool| {
        let start = Instant::now();
        while sandbox.path("lib/libcore.so.1.2").is_symlink() != is_link {
            assert!(
                start.elapsed() < Duration::from_secs(120),
                "{}",
                sandbox.read("log")
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    wait_until(true);
    child.kill().and_then(|()| child.wait()).unwrap();
    wait_until(false);
    assert_eq!(built_files(&sandbox), before);
}

#[test]
fn a_library_is_optimized_under_a_host_that_is_not_ours() {
    let sandbox = project(RELATIVE);
    sandbox.write(
        "host.c",
        "#include <dlfcn.h>\nint main(int n, char **v) { return !((int (*)(int))dlsym(dlopen(v[1], RTLD_NOW), \"run_extra\"))(16); }",
    );
    sandbox.run("cc -o ../host host.c -ldl");
    let optimize = "layoutlab optimize --build make --binary plugins/extra.so --calls none --no-measure --out out";
    sandbox.refuses(
        &format!("{optimize} --run 16"),
        &["is a shared library", "whole command"],
    );
    sandbox.refuses(
        &format!("{optimize} --run true"),
        &["no run loads", "extra.so"],
    );
    let answer = sandbox.run(&format!("{optimize} --run '../host plugins/extra.so'"));
    assert_contains(&answer, &["its own file was loaded"]);
    assert!(is_ordered(&sandbox, "out/extra.so") && !is_ordered(&sandbox, "plugins/extra.so"));

    // Named first, it still leaves the runs to the executable. No run loads the third.
    let answer = sandbox.run(&format!(
        "{optimize} --binary bin/app --binary plugins/idle.so --only-named --run '16 plugin'"
    ));
    assert_contains(
        &answer,
        &["in 2 images", "Left as built: idle.so", "libcore.so.1.2"],
    );
}

#[test]
fn a_library_that_the_build_does_not_make_is_named_and_left_alone() {
    let sandbox = project(ABSOLUTE);
    sandbox.run("sed -i '/^lib.libcore/,+1d' Makefile");
    let stamp = || sandbox.run("stat -c '%i %y' lib/libcore.so.1.2");
    let (before, optimize) = (
        stamp(),
        format!("layoutlab optimize {APP} --run 16 --no-measure --in-place"),
    );
    let (answer, notes) = sandbox.expect(0, &optimize);
    assert_contains(
        &answer,
        &["in files that the build did not make", "libcore.so.1.2 ("],
    );
    assert_contains(
        &notes,
        &["the build runs again", "libcore.so.1.2 is left out"],
    );
    assert_eq!(stamp(), before);
    assert!(
        !sandbox
            .expect(0, &optimize)
            .1
            .contains("the build runs again")
    );
}

#[test]
fn a_plan_for_blocks_covers_each_image_that_ran() {
    let sandbox = project(RELATIVE);
    sandbox.run("sed -i 's/__asm__(\"[^)]*);/if (x == 77) __builtin_abort();/' core.c");
    let json = sandbox.run(&format!(
        "layoutlab optimize --blocks {APP} --run 16 --test '16 plugin' --no-measure --json"
    ));
    let plan = &serde_json::from_str::<Value>(&json).unwrap()["plan"];
    let [library, plugin] = [0, 1].map(|it| &plan["further_images"][it]);
    assert!(plan["blocks"]["functions"].as_u64() > Some(0), "{plan}");
    assert!(library["blocks"]["functions"].as_u64() > Some(8), "{plan}");
    assert_contains(plugin["left_since"].as_str().unwrap(), &["no profile"]);
    sandbox.run("cmp plugins/extra.so out/extra.so");
    assert!(
        sandbox
            .functions("out/libcore.so.1.2")
            .iter()
            .any(|it| it.starts_with("f127.cold"))
    );
}

#[test]
fn cmake_meson_and_libtool_link_their_libraries_again() {
    let builds = [
        (
            "cmake -B c -G Ninja -DCMAKE_C_FLAGS=-ffunction-sections && cmake --build c",
            "c/app",
            "libcore.so",
        ),
        (
            "([ -d m ] || meson setup m -Dc_args=-ffunction-sections) && ninja -C m",
            "m/app",
            "libcore.so",
        ),
        ("make -f libtool.mk", "app", "libcore.so.0"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("core.c", &library("core"));
    sandbox.write(
        "app.c",
        "int run_core(int);\nint main(void) { return !run_core(16); }",
    );
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_library(core SHARED core.c)\nadd_executable(app app.c)\ntarget_link_libraries(app core)\n",
    );
    sandbox.write("meson.build", "project('app', 'c')\nexecutable('app', 'app.c', link_with: shared_library('core', 'core.c'))\n");
    sandbox.write(
        "libtool.mk",
        "app: app.c libcore.la\n\tlibtool --mode=link --tag=CC cc -o $@ $^\n\
         libcore.la: core.lo\n\tlibtool --mode=link --tag=CC cc -rpath /nowhere -o $@ $<\n\
         core.lo: core.c\n\tlibtool --mode=compile --tag=CC cc -ffunction-sections -c $<\n",
    );
    for (index, (build, binary, library)) in builds.into_iter().enumerate() {
        sandbox.run(build);
        let optimize = format!(
            "layoutlab optimize --build '{build}' --binary {binary} --run '' --calls none --no-measure --out out{index}"
        );
        assert_contains(&sandbox.run(&optimize), &["its own 2 files were loaded"]);
        assert!(is_ordered(&sandbox, &format!("out{index}/{library}")));
        if binary == "m/app" {
            sandbox.run("sed -i 's/x \\* 3/x * 5/' core.c");
            assert_contains(&sandbox.run(&optimize), &["in 2 images"]);
        }
    }
}
