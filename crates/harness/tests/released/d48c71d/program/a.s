	.file	"a.c"
	.section	.text.unused,"ax",@progbits
	.globl	unused
	.type	unused,@function
unused:
	movl	%edi, %eax
	imulq	$613566757, %rax, %rax
	shrq	$32, %rax
	subl	%eax, %edi
	shrl	%edi
	addl	%edi, %eax
	shrl	$2, %eax
	incl	%eax
	retq
.Lfunc_end0:
	.size	unused, .Lfunc_end0-unused

	.section	.text.usage,"ax",@progbits
	.globl	usage
	.type	usage,@function
usage:
	pushq	%rax
	callq	emit@PLT
	addl	$2, %eax
	popq	%rcx
	retq
.Lfunc_end1:
	.size	usage, .Lfunc_end1-usage

	.section	.text.parse,"ax",@progbits
	.globl	parse
	.type	parse,@function
parse:
	pushq	%rbp
	pushq	%r14
	pushq	%rbx
	movl	%edi, %ebx
	movl	$9, %r14d
.LBB2_1:
	movl	%ebx, %edi
	callq	lex@PLT
	movl	%eax, %ebp
	movl	%ebx, %edi
	callq	step
	addl	%ebp, %ebx
	addl	%eax, %ebx
	decl	%r14d
	jne	.LBB2_1
	movl	%ebx, %eax
	popq	%rbx
	popq	%r14
	popq	%rbp
	retq
.Lfunc_end2:
	.size	parse, .Lfunc_end2-parse

	.section	.text.step,"ax",@progbits
	.type	step,@function
step:
	pushq	%rax
	callq	mix
	xorl	$5, %eax
	popq	%rcx
	retq
.Lfunc_end3:
	.size	step, .Lfunc_end3-step

	.section	.text.search,"ax",@progbits
	.globl	search
	.type	search,@function
search:
	pushq	%rbp
	pushq	%rbx
	pushq	%rax
	movl	%edi, %eax
	movl	$40, %ebp
.LBB4_1:
	movl	%eax, %ebx
	movl	%eax, %edi
	callq	b_pick@PLT
	addl	%ebx, %eax
	decl	%ebp
	jne	.LBB4_1
	addq	$8, %rsp
	popq	%rbx
	popq	%rbp
	retq
.Lfunc_end4:
	.size	search, .Lfunc_end4-search

	.section	.text.finish,"ax",@progbits
	.globl	finish
	.type	finish,@function
finish:
	pushq	%rax
	callq	emit@PLT
	addl	$-3, %eax
	popq	%rcx
	retq
.Lfunc_end5:
	.size	finish, .Lfunc_end5-finish

	.section	.text.run,"ax",@progbits
	.globl	run
	.type	run,@function
run:
	pushq	%rbx
	cmpq	$2, (%rdi)
	jl	.LBB6_3
	movq	16(%rdi), %rax
	movzbl	(%rax), %ebx
	cmpl	$112, %ebx
	je	.LBB6_6
	cmpl	$104, %ebx
	jne	.LBB6_7
.LBB6_3:
	movl	$1, %edi
	callq	usage
.LBB6_4:
	xorl	%ebx, %ebx
.LBB6_5:
	movl	%eax, %edi
	callq	finish
	movl	%ebx, %eax
	popq	%rbx
	retq
.LBB6_6:
	movl	$2, %edi
	callq	parse
	jmp	.LBB6_4
.LBB6_7:
	movl	$3, %edi
	callq	parse
	movl	%eax, %edi
	callq	search
	xorl	%ecx, %ecx
	cmpb	$120, %bl
	sete	%cl
	leal	(%rcx,%rcx,2), %ebx
	jmp	.LBB6_5
.Lfunc_end6:
	.size	run, .Lfunc_end6-run

	.section	.text.mix,"ax",@progbits
	.type	mix,@function
mix:
	movl	%edi, %eax
	shll	$5, %eax
	subl	%edi, %eax
	addl	$7, %eax
	retq
.Lfunc_end7:
	.size	mix, .Lfunc_end7-mix

	.globl	read_input
	.type	read_input,@function
read_input = parse
	.section	".note.GNU-stack","",@progbits
