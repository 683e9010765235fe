source_filename = "one.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define dso_local i32 @one0_0(i32 noundef %0) #0 {
  %2 = call i32 @h0(i32 noundef 0, i32 noundef %0) #2
  %3 = call i32 @mix(i32 noundef %2) #2
  %4 = add i32 %3, 1
  ret i32 %4
}

declare i32 @mix(i32 noundef) #1

define internal i32 @h0(i32 noundef %0, i32 noundef %1) #0 {
  %3 = icmp ne i32 %0, 0
  br i1 %3, label %4, label %9

4:
  %5 = lshr i32 %1, 3
  %6 = xor i32 %1, %5
  %7 = mul i32 %6, 77
  %8 = call i32 @mix(i32 noundef %7) #2
  br label %9

9:
  %.0 = phi i32 [ %8, %4 ], [ %1, %2 ]
  ret i32 %.0
}

define dso_local i32 @one0_1(i32 noundef %0) #0 {
  %2 = and i32 %0, 1
  %3 = call i32 @h0(i32 noundef %2, i32 noundef %0) #2
  %4 = call i32 @mix(i32 noundef %3) #2
  %5 = add i32 %4, 1
  ret i32 %5
}

define dso_local i32 @one1_0(i32 noundef %0) #0 {
  %2 = call i32 @h1(i32 noundef 0, i32 noundef %0) #2
  %3 = call i32 @mix(i32 noundef %2) #2
  %4 = add i32 %3, 1
  ret i32 %4
}

define internal i32 @h1(i32 noundef %0, i32 noundef %1) #0 {
  %3 = lshr i32 %1, 3
  %4 = xor i32 %1, %3
  %5 = mul i32 %4, 79
  %6 = lshr i32 %5, 4
  %7 = xor i32 %5, %6
  %8 = mul i32 %7, 79
  ret i32 %8
}

define dso_local i32 @one1_1(i32 noundef %0) #0 {
  %2 = and i32 %0, 1
  %3 = call i32 @h1(i32 noundef %2, i32 noundef %0) #2
  %4 = call i32 @mix(i32 noundef %3) #2
  %5 = add i32 %4, 1
  ret i32 %5
}

define dso_local i32 @one1_2(i32 noundef %0) #0 {
  %2 = and i32 %0, 1
  %3 = call i32 @h1(i32 noundef %2, i32 noundef %0) #2
  %4 = call i32 @mix(i32 noundef %3) #2
  %5 = add i32 %4, 1
  ret i32 %5
}

define dso_local i32 @one2_0(i32 noundef %0) #0 {
  %2 = call i32 @h2(i32 noundef 0, i32 noundef %0) #2
  %3 = call i32 @mix(i32 noundef %2) #2
  %4 = add i32 %3, 1
  ret i32 %4
}

define internal i32 @h2(i32 noundef %0, i32 noundef %1) #0 {
  %3 = lshr i32 %1, 3
  %4 = xor i32 %1, %3
  %5 = mul i32 %4, 81
  %6 = lshr i32 %5, 4
  %7 = xor i32 %5, %6
  %8 = mul i32 %7, 81
  %9 = lshr i32 %8, 5
  %10 = xor i32 %8, %9
  %11 = mul i32 %10, 81
  ret i32 %11
}

define dso_local i32 @one3_0(i32 noundef %0) #0 {
  %2 = call i32 @h3(i32 noundef 0, i32 noundef %0) #2
  %3 = call i32 @mix(i32 noundef %2) #2
  %4 = add i32 %3, 1
  ret i32 %4
}

define internal i32 @h3(i32 noundef %0, i32 noundef %1) #0 {
  %3 = icmp ne i32 %0, 0
  br i1 %3, label %4, label %9

4:
  %5 = lshr i32 %1, 3
  %6 = xor i32 %1, %5
  %7 = mul i32 %6, 83
  %8 = call i32 @mix(i32 noundef %7) #2
  br label %9

9:
  %.0 = phi i32 [ %8, %4 ], [ %1, %2 ]
  ret i32 %.0
}

define dso_local i32 @one3_1(i32 noundef %0) #0 {
  %2 = and i32 %0, 1
  %3 = call i32 @h3(i32 noundef %2, i32 noundef %0) #2
  %4 = call i32 @mix(i32 noundef %3) #2
  %5 = add i32 %4, 1
  ret i32 %5
}

define dso_local i32 @one4_0(i32 noundef %0) #0 {
  %2 = call i32 @h4(i32 noundef 0, i32 noundef %0) #2
  %3 = call i32 @mix(i32 noundef %2) #2
  %4 = add i32 %3, 1
  ret i32 %4
}

define internal i32 @h4(i32 noundef %0, i32 noundef %1) #0 {
  %3 = lshr i32 %1, 3
  %4 = xor i32 %1, %3
  %5 = mul i32 %4, 85
  %6 = lshr i32 %5, 4
  %7 = xor i32 %5, %6
  %8 = mul i32 %7, 85
  ret i32 %8
}

define dso_local i32 @one4_1(i32 noundef %0) #0 {
  %2 = and i32 %0, 1
  %3 = call i32 @h4(i32 noundef %2, i32 noundef %0) #2
  %4 = call i32 @mix(i32 noundef %3) #2
  %5 = add i32 %4, 1
  ret i32 %5
}

define dso_local i32 @one4_2(i32 noundef %0) #0 {
  %2 = and i32 %0, 1
  %3 = call i32 @h4(i32 noundef %2, i32 noundef %0) #2
  %4 = call i32 @mix(i32 noundef %3) #2
  %5 = add i32 %4, 1
  ret i32 %5
}

define dso_local i32 @one5_0(i32 noundef %0) #0 {
  %2 = call i32 @h5(i32 noundef 0, i32 noundef %0) #2
  %3 = call i32 @mix(i32 noundef %2) #2
  %4 = add i32 %3, 1
  ret i32 %4
}

define internal i32 @h5(i32 noundef %0, i32 noundef %1) #0 {
  %3 = lshr i32 %1, 3
  %4 = xor i32 %1, %3
  %5 = mul i32 %4, 87
  %6 = lshr i32 %5, 4
  %7 = xor i32 %5, %6
  %8 = mul i32 %7, 87
  %9 = lshr i32 %8, 5
  %10 = xor i32 %8, %9
  %11 = mul i32 %10, 87
  ret i32 %11
}

attributes #0 = { minsize nounwind optsize uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { minsize optsize "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { minsize optsize }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
