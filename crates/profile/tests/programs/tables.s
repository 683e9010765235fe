# Each way in which code with fixed addresses can mention a table. It is never run.
# The numbered functions are one family, so a profile stores where `main` uses them.
.text
.globl main
.type main,@function
main:
  push $by_immediate
  movabs $by_immediate, %rax
  movq $0, by_index(,%rax,8)
  mov $by_immediate, %esi
  call *by_index(,%rax,8)
  movq $by_nesting, by_rip(%rip)
  lea nest(%rip), %rax
  ret
.size main,.-main

.macro table name, number
.text
.type method.\number,@function
method.\number: mov $\number, %eax; ret
.size method.\number,.-method.\number
.data
.type \name,@object
\name: .quad 0, method.\number
.size \name,.-\name
.endm
table by_immediate, 1
table by_index, 2
table by_rip, 3
table by_nesting, 4
.type nest,@object
nest: .quad by_nesting
.size nest,.-nest
