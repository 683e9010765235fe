use crate::{Folder, only};

const ASSEMBLY: &str = r#"
.macro function name
.p2align 4
.type \name,@function
\name:
.endm
.macro end name
.size \name, .-\name
.endm
.text
.globl main
function main
    xor %eax, %eax
    ret
end main
function loops
1:  dec %edi
    jnz 1b
    ret
end loops
function with_own_table
    .cfi_startproc
    ret
    .cfi_endproc
.type own_table,@object
own_table: .long 0, 1
end own_table
end with_own_table
function outer
    mov $0xc3c3c3c3, %eax
.type second_entry,@function
second_entry:
    ret
end outer
.type mid_instruction,@function
.set mid_instruction, outer + 1
.size mid_instruction, 1
function unsized
    ret
untyped_table: .long 0, 0x0606
function numbers
    .long 1, 2, 3, 4
end numbers
function starts_like_code
    .byte 0xc3, 1, 2, 3, 4, 5, 6, 7
end starts_like_code
function letters
    .ascii "PQRSTUVW"
end letters
function unsized_numbers
    .quad 0x0102030405060708, 0
function undecodable
    .cfi_startproc
    .byte 6, 0xc3
    .cfi_endproc
end undecodable
function also_an_object
.type the_object,@object
the_object:
    ret
end the_object
end also_an_object
function traps
    .cfi_startproc
    int3
    ret
    .cfi_endproc
end traps
.section .note.GNU-stack,"",@progbits
"#;

#[test]
fn only_true_function_starts_are_breakable() {
    let binary = Folder::with(&[("a.s", ASSEMBLY)]).link("gcc a.s");
    for name in [
        "main",
        "loops",
        "with_own_table",
        "outer",
        "second_entry",
        "unsized",
    ] {
        assert!(binary.is_breakable(only(&binary, name)), "{name}");
    }
    for name in [
        "mid_instruction",
        "numbers",
        "starts_like_code",
        "letters",
        "unsized_numbers",
        "undecodable",
        "also_an_object",
        "traps",
    ] {
        assert!(!binary.is_breakable(only(&binary, name)), "{name}");
    }
    for name in ["own_table", "untyped_table", "the_object"] {
        assert_eq!(binary.named(name), []);
    }
    let outer = only(&binary, "outer");
    assert_eq!(
        binary.containing(binary.function(outer).address + 3),
        Some(outer)
    );
}

#[test]
fn compiled_code_needs_no_unwind_information() {
    let source = r#"
        #include <stdlib.h>
        volatile int v;
        void dies(void) { v = 1; abort(); }
        void spins(void) { for (;;) v++; }
        void nothing(void) {}
        int main(int n, char **words) {
            switch (n) { case 1: return v; case 2: dies(); case 3: v = 9; case 4: v++; case 5: return atoi(*words); }
            if (v) __builtin_trap();
        }"#;
    let folder = Folder::with(&[("a.c", source)]);
    for compiler in ["gcc -O0", "gcc -O2", "clang-22 -O2 -fuse-ld=lld"] {
        let binary = folder.link(&format!("{compiler} -fno-asynchronous-unwind-tables a.c"));
        assert_eq!(binary.input_place(only(&binary, "main")), None);
        for id in binary.ids() {
            assert!(
                binary.is_breakable(id),
                "{compiler}: {:?}",
                binary.function(id)
            );
        }
    }
}
