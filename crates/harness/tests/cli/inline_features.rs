//! `inline features`. The crate's own tests hold the numbers against LLVM.

use std::collections::HashMap;
use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, assert_contains};

const MODULE: &str = r#"
declare void @outside()
define i32 @scale(i32 %x, i1 %twice) {
  br i1 %twice, label %double, label %same
double:
  %sum = add i32 %x, %x
  ret i32 %sum
same:
  ret i32 %x
}
define void @"=1+1, again"() {
  call void @"=1+1, again"()
  ret void
}
define i32 @main(i32 %x, ptr %f) {
  call void %f()
  %y = call i32 @scale(i32 %x, i1 false)
  call void @llvm.trap()
  call void @outside()
  ret i32 %y
}
"#;

/// Version 1 of the schema.
const HEADER: &str = "caller,callee,site,sroa_savings,sroa_losses,load_elimination,call_penalty,\
call_argument_setup,load_relative_intrinsic,lowered_call_arg_setup,indirect_call_penalty,\
jump_table_penalty,case_cluster_penalty,switch_default_dest_penalty,switch_penalty,\
unsimplified_common_instructions,num_loops,dead_blocks,simplified_instructions,constant_args,\
constant_offset_ptr_args,callsite_cost,cold_cc_penalty,last_call_to_static_bonus,is_multiple_blocks,\
nested_inlines,nested_inline_cost_estimate,threshold,callee_basic_block_count,callsite_height,\
node_count,nr_ctant_params,cost_estimate,edge_count,caller_users,\
caller_conditionally_executed_blocks,caller_basic_block_count,callee_conditionally_executed_blocks,\
callee_users,is_callee_avail_external,is_caller_avail_external,refusal,file,schema\n";

fn with_module() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("m.ll", MODULE);
    sandbox.run("opt-22 m.ll -o m.bc");
    sandbox
}

#[test]
fn each_direct_call_has_a_row() {
    let sandbox = with_module();
    let printed = sandbox.run("cat m.bc | layoutlab inline features m.ll /dev/stdin");
    assert!(printed.starts_with(HEADER), "{printed}");
    let mut reader = csv::Reader::from_reader(printed.as_bytes());
    let rows: Vec<HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    let shown = [
        "caller",
        "callee",
        "site",
        "dead_blocks",
        "cost_estimate",
        "refusal",
        "schema",
    ];
    let rows = Vec::from_iter(
        rows.iter()
            .map(|row| shown.map(|column| &*row[column]).join("|")),
    );
    let expected = [
        "'=1+1, again|'=1+1, again|0|||the callee calls itself|1",
        "main|scale|1|1|-40||1",
        "main|outside|3|0|-30||1",
    ];
    assert_eq!(rows, [expected, expected].concat());

    let json: Value =
        serde_json::from_str(&sandbox.run("layoutlab inline features --json m.ll")).unwrap();
    assert_eq!(
        (&json[0]["caller"], &json[0]["threshold"]),
        (&"=1+1, again".into(), &Value::Null)
    );
    assert_eq!(json[1]["cost_estimate"], -40);
}

#[test]
fn explain_names_the_instruction_behind_a_feature() {
    let sandbox = with_module();
    let printed = sandbox.run("layoutlab inline features m.bc --explain main:1");
    let branch = printed
        .lines()
        .find(|line| line.contains("br i1 %twice"))
        .unwrap();
    assert_contains(branch, &["constant condition", "dead_blocks +1"]);
    assert!(!printed.contains("%sum"), "{printed}");
    let refused = sandbox.run("layoutlab inline features m.ll --explain '=1+1, again:0'");
    assert_contains(&refused, &["no features: the callee calls itself"]);
    let as_in_the_csv = r#"layoutlab inline features m.ll --explain "'=1+1, again:0""#;
    assert_eq!(sandbox.run(as_in_the_csv), refused);
    sandbox.write("objc.ll", &MODULE.replace("@main", r#"@"-[A b:]""#));
    let method = "layoutlab inline features objc.ll --explain '-[A b:]:1'";
    assert_eq!(sandbox.run(method), printed);
    let json: Value = serde_json::from_str(
        &sandbox.run("layoutlab inline features m.ll --explain main:1 --json"),
    )
    .unwrap();
    assert_eq!(json["steps"][1]["changes"]["dead_blocks"], 1);

    sandbox.refuses(
        "layoutlab inline features m.ll --explain main:2",
        &["its sites are 1, 3"],
    );
    sandbox.refuses("layoutlab inline features m.ll --explain mian:1", &["mian"]);
}

#[test]
fn bad_files_get_a_message_and_no_rows() {
    let sandbox = with_module();
    sandbox.write("empty.ll", "");
    sandbox.write("new.ll", &MODULE.replace("add i32", "add shiny i32"));
    sandbox.write(
        "arm.ll",
        &format!("target triple = \"aarch64-linux-gnu\"{MODULE}"),
    );
    sandbox.run("head -c 400 m.bc > cut.bc");
    for (file, words) in [
        ("missing.ll", "cannot read"),
        ("empty.ll", "no IR"),
        ("new.ll", "newer LLVM"),
        ("arm.ll", "only x86-64"),
        ("cut.bc", "cut short"),
        ("/bin/sh", "machine code"),
    ] {
        sandbox.refuses(
            &format!("layoutlab inline features m.ll {file} > rows.csv"),
            &[file, words],
        );
        assert_eq!(sandbox.read("rows.csv"), "");
    }
}

#[test]
fn a_crash_of_llvms_reader_is_an_error_like_any_other() {
    let sandbox = with_module();
    // Its parser recurses, and this overflows the stack.
    sandbox.write(
        "deep.ll",
        &format!("@x = external global {}", "{".repeat(1 << 20)),
    );
    let command = "ulimit -c 0; ulimit -s 8192; layoutlab inline features m.ll deep.ll";
    sandbox.refuses(command, &["deep.ll", "LLVM crashed"]);

    let whole = fs::read(sandbox.path("m.bc")).unwrap();
    for position in (4..whole.len()).step_by(whole.len() / 24) {
        let mut damaged = whole.clone();
        damaged[position] ^= 0x5a;
        fs::write(sandbox.path("damaged.bc"), damaged).unwrap();
        sandbox.run("ulimit -c 0; layoutlab inline features damaged.bc 2> log || grep 'error: cannot analyse damaged.bc' log");
    }
}
