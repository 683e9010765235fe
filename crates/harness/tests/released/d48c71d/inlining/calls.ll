source_filename = "calls.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define dso_local i32 @sum(ptr noundef %0, i32 noundef %1) #0 {
  br label %3

3:
  %.04 = phi i32 [ %1, %2 ], [ %4, %6 ]
  %.0 = phi i32 [ 0, %2 ], [ %11, %6 ]
  %4 = add nsw i32 %.04, -1
  %5 = icmp ne i32 %.04, 0
  br i1 %5, label %6, label %12

6:
  %7 = sext i32 %4 to i64
  %8 = getelementptr inbounds i32, ptr %0, i64 %7
  %9 = load i32, ptr %8, align 4
  %10 = call i32 @outside(i32 noundef %9) #3
  %11 = add nsw i32 %.0, %10
  br label %3, !llvm.loop !4

12:
  ret i32 %.0
}

declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

declare i32 @outside(i32 noundef) #2

declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

define dso_local i32 @pick(i32 noundef %0) #0 {
  switch i32 %0, label %11 [
    i32 1, label %2
    i32 2, label %12
    i32 3, label %4
    i32 4, label %7
    i32 5, label %8
  ]

2:
  %3 = call i32 @outside(i32 noundef 4) #3
  br label %12

4:
  %5 = call i32 @outside(i32 noundef %0) #3
  %6 = mul nsw i32 %0, %5
  br label %12

7:
  br label %12

8:
  %9 = call i32 @outside(i32 noundef 8) #3
  %10 = add nsw i32 %9, 1
  br label %12

11:
  br label %12

12:
  %.0 = phi i32 [ 0, %11 ], [ %3, %2 ], [ %10, %8 ], [ %6, %4 ], [ 1, %7 ], [ 9, %1 ]
  ret i32 %.0
}

define dso_local i32 @down(i32 noundef %0) #0 {
  %2 = icmp ne i32 %0, 0
  br i1 %2, label %3, label %7

3:
  %4 = sub nsw i32 %0, 1
  %5 = call i32 @down(i32 noundef %4) #3
  %6 = call i32 @outside(i32 noundef %5) #3
  br label %7

7:
  %8 = phi i32 [ %6, %3 ], [ 0, %1 ]
  ret i32 %8
}

define dso_local i32 @top(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %2) #4
  store i32 %0, ptr %2, align 4
  %3 = call i32 @scale(ptr noundef %2, i32 noundef 1) #3
  %4 = call i32 @sum(ptr noundef %2, i32 noundef %0) #3
  %5 = add nsw i32 %3, %4
  %6 = call i32 @pick(i32 noundef %0) #3
  %7 = add nsw i32 %5, %6
  %8 = call i32 @pick(i32 noundef 2) #3
  %9 = add nsw i32 %7, %8
  %10 = call i32 @down(i32 noundef %0) #3
  %11 = add nsw i32 %9, %10
  call void @llvm.lifetime.end.p0(ptr %2) #4
  ret i32 %11
}

define internal i32 @scale(ptr noundef %0, i32 noundef %1) #0 {
  %3 = icmp ne i32 %1, 0
  br i1 %3, label %4, label %8

4:
  %5 = load i32, ptr %0, align 4
  %6 = load i32, ptr %0, align 4
  %7 = add nsw i32 %5, %6
  br label %10

8:
  %9 = load i32, ptr %0, align 4
  br label %10

10:
  %11 = phi i32 [ %7, %4 ], [ %9, %8 ]
  ret i32 %11
}

attributes #0 = { minsize nounwind optsize uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { minsize optsize "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { minsize optsize }
attributes #4 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.mustprogress"}
