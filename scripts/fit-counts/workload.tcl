proc fib n {
  if {$n < 2} {return $n}
  expr {[fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]}
}
fib 20
for {set i 0} {$i < 10000} {incr i} {
  set key [format k%d [expr {$i * 7919 % 1000}]]
  lappend keys $key
  dict incr inDict $key
  incr inArray($key)
}
set text [join [lsort $keys] " "]
regexp -all {k1\d+} [string range $text 0 9000]
string map {k1 x k2 y} $text
