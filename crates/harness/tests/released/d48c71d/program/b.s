	.file	"b.c"
	.section	.text.spare,"ax",@progbits
	.globl	spare
	.type	spare,@function
spare:
	movl	%edi, %eax
	imulq	$613566757, %rax, %rax
	shrq	$32, %rax
	subl	%eax, %edi
	shrl	%edi
	addl	%edi, %eax
	shrl	$2, %eax
	addl	$9, %eax
	retq
.Lfunc_end0:
	.size	spare, .Lfunc_end0-spare

	.section	.text.lex,"ax",@progbits
	.globl	lex
	.type	lex,@function
lex:
	imull	%edi, %edi
	leal	11(%rdi), %eax
	retq
.Lfunc_end1:
	.size	lex, .Lfunc_end1-lex

	.section	.text.b_pick,"ax",@progbits
	.globl	b_pick
	.type	b_pick,@function
b_pick:
	pushq	%rax
	testb	$1, %dil
	jne	.LBB2_1
	callq	lex
	addl	$3, %eax
	jmp	.LBB2_3
.LBB2_1:
	callq	step
	incl	%eax
.LBB2_3:
	popq	%rcx
	retq
.Lfunc_end2:
	.size	b_pick, .Lfunc_end2-b_pick

	.section	.text.step,"ax",@progbits
	.type	step,@function
step:
	pushq	%rax
	callq	fold
	xorl	$5, %eax
	popq	%rcx
	retq
.Lfunc_end3:
	.size	step, .Lfunc_end3-step

	.section	.text.emit,"ax",@progbits
	.globl	emit
	.type	emit,@function
emit:
	movl	%edi, %r8d
	movl	%edi, %eax
	imulq	$1321528399, %rax, %rax
	shrq	$35, %rax
	leal	(%rax,%rax,4), %ecx
	leal	(%rcx,%rcx,4), %ecx
	addl	%eax, %ecx
	movl	%edi, %eax
	subl	%ecx, %eax
	addb	$97, %al
	leaq	-2(%rsp), %rsi
	movb	%al, (%rsi)
	movb	$10, 1(%rsi)
	movl	$1, %edi
	movl	$2, %edx
	movl	$1, %eax
	#APP
	syscall
	#NO_APP
	movl	%r8d, %eax
	retq
.Lfunc_end4:
	.size	emit, .Lfunc_end4-emit

	.section	.text.fold,"ax",@progbits
	.type	fold,@function
fold:
	movl	%edi, %eax
	shrl	$3, %eax
	xorl	%edi, %eax
	retq
.Lfunc_end5:
	.size	fold, .Lfunc_end5-fold

	.section	".note.GNU-stack","",@progbits
