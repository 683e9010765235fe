	.section	.text._start,"ax",@progbits
	.globl	_start
	.type	_start,@function
_start:
	movq	%rsp, %rdi
	callq	run
	movl	%eax, %edi
	movl	$231, %eax
	syscall
	.size	_start, .-_start
# Valgrind reads the symbols only of a file that has writable data.
	.data
	.quad	1
	.section	.note.GNU-stack,"",@progbits
