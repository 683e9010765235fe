// Each function is one thing that the recovery of control flow has to get right.
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))
volatile int sink;

KEEP int leaf(int x) { return sink += x; }
KEEP int other(int x) { return sink ^= x; }

KEEP void die(const char *why) {
  fputs(why, stderr);
  exit(1);
}

// Its two tables lie side by side.
KEEP void two_switches(int x, int y) {
  switch (x) {
  case 0: leaf(1); break;
  case 1: other(2); break;
  case 2: sink *= 3; break;
  case 3: sink -= 4; break;
  case 4: sink /= 5; break;
  case 5: sink |= 6; break;
  }
  switch (y) {
  case 0: sink <<= 1; break;
  case 1: sink >>= 2; break;
  case 2: sink %= 13; break;
  case 3: sink &= 77; break;
  case 4: sink += 19; break;
  }
  sink++;
}

KEEP int interpret(const unsigned char *code) {
  static const void *const labels[] = {&&add, &&call, &&shift, &&stop};
  int value = 0;
  goto *labels[*code++];
add:
  value += sink;
  goto *labels[*code++];
call:
  value ^= leaf(value);
  goto *labels[*code++];
shift:
  value = value << 1 & 255;
  goto *labels[*code++];
stop:
  return value;
}

int (*const handlers[])(int) = {leaf, other};
KEEP int dispatch(int x) { return handlers[x & 1](x); }
KEEP int sometimes(int x) { return x > 3 ? leaf(x) : 0; }

KEEP int checked(int x) {
  if (x == 99)
    die("99");
  if (sink == -12345)
    abort();
  return leaf(x) + 1;
}

KEEP __attribute__((cold)) void rare(void) { sink++; }

KEEP int split(int x) {
  int sum = 0;
  for (int i = 0; i < x; i++) {
    if (i == 5) {
      rare();
      sum *= sink;
    }
    sum += leaf(i);
  }
  return sum;
}

int main(int argc, char **argv) {
  static const unsigned char code[] = {0, 0, 1, 0, 2, 1, 1, 2, 2, 0, 3};
  for (int i = argc - 1; i < 42; i++) {
    two_switches(i % 7, i % 6);
    sink = (dispatch(i) ^ sometimes(i) ^ checked(i) ^ split(i)) & 1023;
  }
  sink = interpret(code + argc - 1);
}
