//! Rare rules on written IR, and the checker on false answers.

use inlinefeat::{Analysis, Config, Cost, Feature, Module, Refusal, Violation, check};

use crate::support::Ir;

const DECLARATIONS: &str = r#"
target triple = "x86_64-unknown-linux-gnu"
declare i32 @setjmp(ptr) returns_twice
declare void @barrier() noduplicate
declare void @sink(ptr)
declare ptr @malloc(i64) allocsize(0)
declare i32 @personality(...)
"#;

/// The answer for the first call of `@f`, once all calls are found equal to LLVM's.
#[track_caller]
fn first_call(text: &str) -> Result<Cost, Refusal> {
    let ir = Ir::new(format!("{DECLARATIONS}{text}"));
    ir.assert_equal_to_llvm();
    let module = ir.parse();
    let site = module
        .call_sites()
        .find(|site| site.callee() == "f")
        .unwrap();
    Analysis::new(&module, &Config::default()).cost(&site)
}

/// `@f(ptr %p, i32 %n)` has this body, and is given a stack slot and 100.
#[track_caller]
fn with_body(body: &str, caller_attributes: &str, caller_rest: &str) -> Result<Cost, Refusal> {
    first_call(&format!(
        "define void @g() {caller_attributes} {{\n%a = alloca i64\ncall void (ptr, i32, ...) @f(ptr %a, i32 100)\n{caller_rest}\nret void\n}}\n\
         define void @f(ptr %p, i32 %n, ...) personality ptr @personality {{\n{body}\nret void\n}}"
    ))
}

#[test]
fn an_intrinsic_of_a_newer_llvm_is_no_real_call() {
    let cost = first_call(
        "declare i32 @llvm.newer(i32) memory(none)
        define i32 @f(i32 %x) { %y = call i32 @llvm.newer(i32 %x) ret i32 %y }
        define i32 @g() { %y = call i32 @f(i32 1) ret i32 %y }",
    );
    assert_eq!(cost.unwrap().features[Feature::CallPenalty], 0);
}

#[test]
fn a_globals_name_is_not_read_as_its_keywords() {
    let cost = first_call(
        r#"@"a = b c d" = dso_local global [8 x i8] zeroinitializer
        @"a = dso_local b" = global [8 x i8] zeroinitializer
        define ptr @f(i64 %i) { %p = getelementptr i8, ptr @"a = b c d", i64 %i ret ptr %p }
        define ptr @h(i64 %i) { %p = getelementptr i8, ptr @"a = dso_local b", i64 %i ret ptr %p }
        define void @g(i64 %i) { call ptr @f(i64 %i) call ptr @h(i64 %i) ret void }"#,
    );
    assert_eq!(cost.unwrap().features[Feature::SimplifiedInstructions], 2);
}

#[test]
fn each_refusal() {
    for (body, refusal) in [
        (
            "call void (ptr, i32, ...) @f(ptr %p, i32 0)",
            Refusal::Recursion,
        ),
        ("call i32 @setjmp(ptr %p)", Refusal::ReturnsTwice),
        (
            "store ptr blockaddress(@f, %b), ptr %p\nbr label %b\nb:",
            Refusal::BlockAddress,
        ),
        ("indirectbr ptr %p, [label %b]\nb:", Refusal::IndirectBranch),
        ("call void @llvm.va_start(ptr %p)", Refusal::VarArgs),
        (
            "%a = alloca i8\ncall void (...) @llvm.localescape(ptr %a)",
            Refusal::FrameIntrinsic,
        ),
        ("br label %b\nb:\nalloca i8", Refusal::DynamicAlloca),
        ("alloca [656 x i8], i32 %n", Refusal::DynamicAlloca),
        ("call void @barrier()", Refusal::NoDuplicate),
    ] {
        assert_eq!(with_body(body, "", ""), Err(refusal), "{body}");
    }
    let limit = r#""inline-max-stacksize"="100""#;
    assert_eq!(
        with_body("alloca [101 x i8]", limit, ""),
        Err(Refusal::StackLimit)
    );
    assert_eq!(
        with_body("alloca [1025 x i8]", "", "call void @g()"),
        Err(Refusal::RecursiveCallerStack)
    );
}

#[test]
fn what_only_nearly_refuses() {
    assert!(with_body("alloca [655 x i8], i32 %n", "", "").is_ok());
    assert!(with_body("alloca [1024 x i8]", "", "call void @g()").is_ok());
    assert!(with_body("alloca i8, i32 2000", "", "call void @g()").is_ok());
    let unvisited = "%c = icmp eq i32 %n, 0\nbr i1 %c, label %a, label %b\na:\ncall i32 @setjmp(ptr %p)\nret void\nb:";
    assert_eq!(
        with_body(unvisited, "", "").unwrap().features[Feature::DeadBlocks],
        1
    );
}

#[test]
fn a_recursive_call_that_cannot_recur_again() {
    let recursive = |ty: &str, test: &str, argument: &str| {
        first_call(&format!(
            "define void @f({ty} %x) {{\n%c = {test}\nbr i1 %c, label %again, label %done\n\
             again:\n%y = {argument}\ncall void @f({ty} %y)\nbr label %done\ndone:\nret void\n}}"
        ))
    };
    assert!(recursive("i32", "icmp slt i32 %x, 0", "sub nsw i32 0, %x").is_ok());
    assert!(recursive("i32", "icmp slt i32 %x, 0", "xor i32 %x, -1").is_ok());
    assert!(recursive("i32", "icmp ugt i32 %x, 255", "and i32 %x, 255").is_ok());
    assert!(recursive("i32", "icmp eq i32 %x, 0", "or i32 %x, 4").is_ok());
    assert!(recursive("double", "fcmp olt double %x, 0.0", "fneg double %x").is_ok());
    assert_eq!(
        recursive("i32", "icmp slt i32 %x, 0", "sub i32 0, %x"),
        Err(Refusal::Recursion)
    );
    assert_eq!(
        recursive("i32", "icmp sgt i32 %x, 0", "add nsw i32 %x, -1"),
        Err(Refusal::Recursion)
    );
}

#[test]
fn object_sizes_are_seen_from_the_callee() {
    for (object, size) in [
        ("alloca [24 x i8]", 20),
        ("call ptr @malloc(i64 64)", 60),
        ("getelementptr i8, ptr %p, i64 0", -1),
    ] {
        let body = format!(
            "%o = {object}\n%q = getelementptr inbounds i8, ptr %o, i64 4\n\
             %s = call i64 @llvm.objectsize.i64.p0(ptr %q, i1 false, i1 true, i1 false)\n\
             %c = icmp eq i64 %s, {size}\nbr i1 %c, label %a, label %b\nb:\ncall void @sink(ptr null)\nret void\na:"
        );
        let features = with_body(&body, "", "").unwrap().features;
        assert_eq!(
            (
                features[Feature::DeadBlocks],
                features[Feature::LoweredCallArgSetup] > 0
            ),
            (1, size == 60)
        );
    }
}

#[test]
fn a_stated_range_decides_a_division() {
    let cost = first_call(
        "define i8 @f(i8 range(i8 0, 5) %x, i8 %by) {\n%q = udiv i8 %x, %by\nret i8 %q\n}\n\
         define void @g(i8 %x) {\ncall i8 @f(i8 %x, i8 5)\ncall i8 @f(i8 %x, i8 4)\nret void\n}",
    );
    assert_eq!(
        cost.unwrap().features[Feature::UnsimplifiedCommonInstructions],
        0
    );
}

#[test]
fn unwinding_and_implicit_null_checks() {
    let body = "%q = load ptr, ptr %p\n%c = icmp eq ptr %q, null\nbr i1 %c, label %a, label %b, !make.implicit !{}\n\
                a:\ninvoke void @sink(ptr %p) to label %b unwind label %pad\n\
                pad:\n%e = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %e\nb:";
    let features = with_body(body, "", "").unwrap().features;
    assert_eq!(
        (
            features[Feature::SroaLosses],
            features[Feature::UnsimplifiedCommonInstructions]
        ),
        (5, 15)
    );
}

#[test]
fn the_last_call_of_a_cold_function_found_in_a_cycle() {
    let cost = first_call(
        "define internal coldcc void @f() {\ncall void @barrier()\nret void\n}\n\
         define void @g() {\ncall coldcc void @f() \"function-inline-cost-multiplier\"=\"2\"\nret void\n}",
    );
    assert_eq!(cost.unwrap().estimate, 2 * (2000 - 15_000));
}

#[test]
fn the_checker_notices_a_wrong_feature() {
    let right = with_body("store i32 %n, ptr %p\ncall void @sink(ptr %p)", "", "").unwrap();
    for (feature, change) in [
        (Feature::SroaSavings, 50),
        (Feature::SroaLosses, 5),
        (Feature::LoadElimination, -1),
        (Feature::CallPenalty, 25),
        (Feature::UnsimplifiedCommonInstructions, 5),
        (Feature::ConstantOffsetPtrArgs, -1),
        (Feature::NestedInlineCostEstimate, 5),
        (Feature::SwitchDefaultDestPenalty, 10),
        (Feature::Threshold, -100),
    ] {
        let mut wrong = right;
        wrong.features[feature] += change;
        assert!(
            matches!(check(&wrong), Err(Violation::Relation(_))),
            "{feature:?}"
        );
    }
    let mut wrong = right;
    wrong.features[Feature::CallPenalty] = 30;
    assert_eq!(
        check(&wrong),
        Err(Violation::Value {
            feature: Feature::CallPenalty,
            value: 30
        })
    );
}

#[test]
fn a_long_callee_needs_no_deep_stack() {
    const BLOCKS: i32 = 30_000;
    let mut text = "define void @g() minsize {\ncall void @f(i1 false, i1 undef)\nret void\n}\n\
                    define void @f(i1 %known, i1 %unknown) {\nbr i1 %known, label %dead0, label %live0\n"
        .to_owned();
    for (block, next) in (0..BLOCKS).zip(1..) {
        text += &format!(
            "dead{block}:\nbr label %dead{next}\nlive{block}:\nbr i1 %unknown, label %live{block}, label %live{next}\n"
        );
    }
    text += &format!("dead{BLOCKS}:\nret void\nlive{BLOCKS}:\nret void\n}}");
    let module = Module::parse(text.as_bytes()).unwrap();
    let cost = Analysis::new(&module, &Config::default())
        .cost(&module.call_sites().next().unwrap())
        .unwrap();
    assert_eq!(
        (
            cost.features[Feature::DeadBlocks],
            cost.features[Feature::NumLoops]
        ),
        (BLOCKS + 1, 25 * BLOCKS)
    );
}
