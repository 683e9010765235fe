//! What a module says about its functions.

use inlinefeat::{Linkage, Module};

#[test]
fn each_body_is_described() {
    let ir = b"
        @table = global ptr @pointed_to
        declare void @outside(ptr)
        define internal void @pointed_to() { ret void }
        define linkonce_odr void @template() { ret void }
        define available_externally void @borrowed() { ret void }
        define weak void @replaceable() { ret void }
        define i32 @main(i32 %argc, ptr %argv) {
          %scalar = alloca i32
          %buffer = alloca [10 x i64]
          store i32 %argc, ptr %scalar
          call void @llvm.lifetime.start.p0(ptr %buffer)
          call void @template()
          call void @template()
          call void @pointed_to()
          call void @outside(ptr @replaceable)
          ret i32 0
        }";
    let module = Module::parse(ir).unwrap();
    let all: Vec<_> = module.definitions().collect();
    let uses = all
        .iter()
        .map(|it| (&*it.name, it.linkage, it.calls, it.is_address_taken));
    assert_eq!(
        uses.collect::<Vec<_>>(),
        [
            ("pointed_to", Linkage::Local, 1, true),
            ("template", Linkage::Shared, 2, false),
            ("borrowed", Linkage::Borrowed, 0, false),
            ("replaceable", Linkage::Exported, 0, true),
            ("main", Linkage::Exported, 0, false),
        ]
    );
    let main = &all[4];
    assert_eq!(
        (main.parameters, main.instructions, main.stack_bytes),
        (2, 5, 80)
    );
}
