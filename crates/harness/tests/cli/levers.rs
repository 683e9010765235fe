//! What `optimize` does beyond ordering functions: each lever works, is safe, and can be left out.

use binary::{Anatomy, Binary, FuncId, Hint, Reading};
use measure::paging::{Kernel, Paging};
use serde_json::Value;

use crate::support::{Sandbox, assert_contains, mean, values};

const SPREAD: &str = include_str!("../programs/spread.c");
const LLD: &str = "clang-22 -fuse-ld=lld";
const RUNS: &str = "--run 0 --run 600 --test 500";

/// With `spread.o`.
pub(crate) fn with_spread() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("spread.c", SPREAD);
    sandbox.run("cc -O1 -fcf-protection -ffunction-sections -fdata-sections -c spread.c");
    sandbox
}

/// Writes `out/app`. Returns the answer, and the levers in the plan.
fn optimize(sandbox: &Sandbox, link: &str, options: &str) -> (String, Value) {
    let answer = sandbox.run(&format!(
        "layoutlab optimize --build '{link} -o app spread.o' --binary app {RUNS} --calls none --out out {options}"
    ));
    assert!(answer.lines().count() <= 10, "{answer}");
    let plan: Value = serde_json::from_str(&sandbox.read("out/plan.json")).unwrap();
    (answer, plan["levers"].clone())
}

fn anatomy(sandbox: &Sandbox, file: &str) -> Anatomy {
    Anatomy::read(&sandbox.path(file)).unwrap()
}

fn address_of(sandbox: &Sandbox, symbol: &str) -> u64 {
    let line = sandbox.run(&format!("nm out/app | grep -w {symbol}"));
    u64::from_str_radix(&line[..16], 16).unwrap()
}

#[test]
fn under_every_linker_used_data_is_gathered_and_the_kernel_gets_its_hints() {
    let sandbox = with_spread();
    for link in [LLD, "gcc", "gcc -fuse-ld=gold"] {
        let (answer, levers) = optimize(&sandbox, &format!("{link} -u _end"), "--no-measure");
        assert_contains(
            &answer,
            &[
                ".rodata, .data, .bss",
                "256 bytes of start-up code, .layoutlab.hints",
            ],
        );
        assert_eq!(levers["has_failed"], false, "{link}");
        let early = levers["hints"]["early_bytes"].as_u64().unwrap();
        assert!((48 * 8192..60 * 8192).contains(&early), "{link}: {early}");
        for kind in ["constant", "variable", "zero"] {
            // Of 768, every 16th is used.
            let [first, last] =
                ["0000", "1360"].map(|it| address_of(&sandbox, &format!("{kind}{it}")));
            assert_eq!(first.abs_diff(last), 47 * 2048, "{link}: {kind}");
        }
        // A conservative garbage collector scans from the one to the other.
        let scanned = address_of(&sandbox, "__data_start")..address_of(&sandbox, "_end");
        for used in ["variable0000", "zero0000"] {
            assert!(
                scanned.contains(&address_of(&sandbox, used)),
                "{link}: {used}"
            );
        }
        assert_eq!(
            sandbox.run("out/app hints | grep -c marked; ./app hints | grep -c marked; true"),
            "1\n0\n"
        );

        let (binary, hints) = (
            Binary::open(&sandbox.path("out/app")).unwrap(),
            Hint::read_all(&sandbox.path("out/app")),
        );
        let reading = |name: &str| {
            let start = binary.function(binary.named(name)[0]).start();
            Some(
                hints
                    .iter()
                    .find(|it| it.addresses.contains(&start))?
                    .reading,
            )
        };
        assert_eq!(reading("code0200"), Some(Reading::Early), "{link}");
        assert_eq!(reading("code1164"), Some(Reading::InLargePieces), "{link}");
    }
}

#[test]
fn relocations_are_packed_only_where_the_file_may_need_a_newer_glibc() {
    let sandbox = with_spread();
    for link in [LLD, "gcc"] {
        let (_, levers) = optimize(&sandbox, link, "--no-measure --min-glibc 2.35");
        assert_contains(
            levers["left"]["packing"].as_str().unwrap(),
            &["--min-glibc 2.36"],
        );
        assert_eq!(
            anatomy(&sandbox, "out/app").glibc,
            anatomy(&sandbox, "app").glibc
        );
        let (answer, _) = optimize(&sandbox, link, "--no-measure --min-glibc 2.36");
        assert_contains(&answer, &["packed 36", "KiB of relocations"]);
        let packed = anatomy(&sandbox, "out/app");
        assert!(packed.is_packed && packed.is_movable && packed.relative_relocations == 0);
    }
    sandbox.write(
        "new.c",
        "#include <stdlib.h>\nunsigned draw(void) { return arc4random(); }",
    );
    optimize(&sandbox, "gcc new.c", "--no-measure");
    assert!(anatomy(&sandbox, "out/app").is_packed);
    let (_, levers) = optimize(&sandbox, "gcc -fuse-ld=gold new.c", "--no-measure");
    assert_eq!(levers["left"]["packing"], "this gold cannot pack them");
    let (_, error) = sandbox.expect(2, "layoutlab optimize lua --min-glibc new");
    assert_contains(&error, &["such as 2.36"]);
}

#[test]
fn each_lever_can_be_left_out_and_order_only_has_none() {
    let sandbox = with_spread();
    for (options, pulled) in [
        ("--without data", [false, true, true]),
        ("--without Hints,packing", [true, false, false]),
        ("--order-only", [false; 3]),
    ] {
        let (_, levers) = optimize(
            &sandbox,
            LLD,
            &format!("--no-measure --min-glibc 2.36 {options}"),
        );
        let file = anatomy(&sandbox, "out/app");
        let is_gathered = address_of(&sandbox, "constant0020")
            .abs_diff(address_of(&sandbox, "constant0000"))
            == 2048;
        assert_eq!(
            [
                is_gathered,
                file.section(Hint::SECTION).is_some(),
                file.is_packed
            ],
            pulled,
            "{options}"
        );
        assert_eq!(
            ["data", "hints", "packing"].map(|it| !levers[it].is_null()),
            pulled
        );
    }
    sandbox.run(&format!(
        "layoutlab order --binary app -o joint.order out/profiles/train/* && \
         {LLD} -o joint spread.o -Wl,--symbol-ordering-file=joint.order && cmp joint out/app"
    ));
}

#[test]
fn the_hints_outlast_stripping_and_bolt_and_no_error_of_theirs_shows() {
    let sandbox = with_spread();
    sandbox.write(
        "deny.c",
        "#include <errno.h>\n#include <linux/filter.h>\n#include <linux/seccomp.h>\n#include <sys/prctl.h>\n#include <unistd.h>\n\
         int main(int argc, char **argv) {\n\
           struct sock_filter madvise_fails[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, 28, 0, 1),\n\
             BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EINVAL), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};\n\
           struct sock_fprog filter = {4, madvise_fails};\n\
           return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter) || execv(argv[1], argv + 1);\n}",
    );
    sandbox.run("cc deny.c -o deny");
    // BOLT would drop the filler, as it does all that no branch leads to.
    sandbox.write(
        "spread.c",
        &SPREAD.replace("jmp 1f; .fill 8192, 1, 0x90; 1:", ".fill 8192, 1, 0xf8"),
    );
    // BOLT drops that padding, and so finds room to move all the code, ours too.
    sandbox.run("cc -O1 -falign-functions=512 -ffunction-sections -fdata-sections -c spread.c");
    for (link, options) in [
        ("gcc -s", ""),
        ("musl-gcc -pie", ""),
        (LLD, "--blocks --min-glibc 2.36"),
    ] {
        let (answer, levers) = optimize(&sandbox, link, &format!("--no-measure {options}"));
        assert!(!answer.contains("also holds the old code"), "{answer}");
        assert!(
            levers["data"].is_object() && levers["packing"].is_null(),
            "{link}: {levers}"
        );
        assert_contains(&sandbox.run("strip out/app && out/app hints"), &["marked"]);
        assert_eq!(
            sandbox.run("./deny out/app hints"),
            sandbox.run("./app hints"),
            "{link}"
        );
    }
}

#[test]
fn a_librarys_exported_data_is_gathered_too() {
    let sandbox = with_spread();
    sandbox.run("cc -O1 -fPIC -ffunction-sections -fdata-sections -c spread.c && cc -shared -o libspread.so spread.o && cc -o host -L. -lspread");
    let driver = "driver = 'LD_LIBRARY_PATH=$(dirname $LAYOUTLAB_BINARY) exec ./host 0'";
    sandbox.write("layoutlab.toml", &format!("[build]\ncommand = 'cc -shared -o libspread.so spread.o'\nbinary = 'libspread.so'\n[[train]]\nname = 'a'\n{driver}"));
    let answer = sandbox.run("layoutlab optimize layoutlab.toml --calls none --no-measure");
    assert_contains(&answer, &["gathered 288 KiB of .rodata, .data, .bss"]);
}

#[test]
fn bolt_gets_no_packed_relocations() {
    let sandbox = with_spread();
    let command = format!(
        "layoutlab optimize --blocks --build '{LLD} -Wl,-z,pack-relative-relocs -o app spread.o' --binary app --run 0"
    );
    sandbox.refuses(&command, &["link without -z pack-relative-relocs"]);
}

#[test]
fn a_file_that_would_get_huge_pages_is_only_read_early() {
    let sandbox = with_spread();
    let (answer, levers) = optimize(&sandbox, "gcc -no-pie", "--no-measure");
    assert_contains(&answer, &["Some paging hints are left out"]);
    assert_eq!(levers["hints"]["bytes_in_large_pieces"], 0);
    assert!(levers["hints"]["early_bytes"].as_u64() > Some(256 << 10));
}

#[test]
fn a_program_that_depends_on_the_order_of_its_data_still_gets_its_functions_ordered() {
    let sandbox = with_spread();
    let answer = sandbox.run(&format!(
        "DISTANCE=1 layoutlab optimize --build '{LLD} -o app spread.o' --binary app {RUNS} --calls none --no-measure --out out"
    ));
    assert_contains(&answer, &["Ordered", "The plan has no levers"]);
    assert_contains(
        &sandbox.read("out/plan.json"),
        &["changes the standard output"],
    );
    assert_eq!(
        sandbox.run("DISTANCE=1 out/app 5"),
        sandbox.run("DISTANCE=1 ./app 5")
    );
}

#[test]
fn eval_measures_each_lever_alone_and_all_together_but_advises_an_order() {
    let sandbox = with_spread();
    let (answer, notes) = sandbox.expect(0, &format!(
        "layoutlab eval --build '{LLD} -o app spread.o' --binary app {RUNS} --calls none --no-valgrind --runs 5 \
         --only joint,optimized,data-only,hints-only,packing-only --out out"
    ));
    assert_contains(&notes, &["packing-only", "would need glibc 2.36"]);
    assert_contains(&answer, &["joint.order", "layoutlab optimize does more"]);
    let rows = sandbox.rows("out/results.csv");
    let memory = |layout| mean(&values(&rows, layout, "resident_image"));
    assert!(memory("joint") > mean(&values(&rows, "joint", "resident_code")));
    for layout in ["data-only", "optimized"] {
        assert!(memory(layout) < memory("joint") - 1e6, "{layout}");
    }
    assert!(memory("hints-only") > memory("data-only") + 1e6);
    assert!(mean(&values(&rows, "joint", "bytes_read")) > 4e6);
}

#[test]
fn the_model_of_paging_agrees_with_this_kernel() {
    let sandbox = with_spread();
    optimize(&sandbox, LLD, "--no-measure");
    let mut faults = Vec::new();
    for file in ["app", "out/app"].map(|it| sandbox.path(it)) {
        let binary = Binary::open(&file).unwrap();
        let id = |number: u32| binary.named(&format!("code{number:04o}"))[0];
        let trace: Vec<FuncId> = (0..768)
            .step_by(16)
            .chain((0..500).map(|it| it * 37 % 768))
            .rev()
            .map(id)
            .collect();
        let paging = Paging::new(&binary, &trace).unwrap();
        for kernel in Kernel::at_hand(&file) {
            let (modelled, replayed) = (paging.modelled(kernel), paging.replayed(kernel).unwrap());
            // A busy disk adds waits for reads that are under way.
            assert!(
                (modelled * 3 / 4..=2 * modelled + 8).contains(&replayed),
                "{kernel:?}: {modelled} and {replayed}"
            );
        }
        faults.push(paging.modelled(Kernel {
            reads_forwards: true,
            read_ahead_bytes: 128 << 10,
        }));
    }
    assert!(faults[1] * 4 < faults[0], "{faults:?}");
}

#[test]
fn the_table_paging_holds_the_levers_the_kernels_and_the_estimates() {
    let sandbox = with_spread();
    let workloads = "[[train]]\nname = 'short'\nargs = '0'\n[[train]]\nname = 'long'\nargs = '200'\n[[test]]\nname = 'other'\nargs = '100'\n";
    sandbox.write(
        "layoutlab.toml",
        &format!("[build]\ncommand = '{LLD} -o app spread.o'\nbinary = 'app'\n{workloads}"),
    );
    let page = sandbox.run("layoutlab table paging --quick --program layoutlab.toml --out out");
    assert_contains(
        &page,
        &[
            "forwards",
            "hints-only",
            "There is no packing-only",
            "short, the shortest",
        ],
    );
    let rows = sandbox.rows("out/paging/results.csv");
    let faults = |layout| mean(&values(&rows, layout, "forwards_128_KiB"));
    assert!(faults("optimized") < faults("first-touch") && faults("first-touch") < faults("input"));
    let saved = mean(&values(&rows, "input", "foreseen_memory"));
    assert!((3e6..8e6).contains(&saved), "{saved}");
}
