/* 6 MiB of code, and data of each kind, of which a run uses a scattered part.
   `spread N` runs 48 functions, and then N of the others. `spread hints` prints its marked mappings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PART(n) \
  const char constant##n[2048] = {1}; \
  char variable##n[2048] = {2}; \
  char zero##n[2048]; \
  __attribute__((noinline)) int rare##n(int x) { return constant##n[x] + variable##n[x]++ + zero##n[x]++; } \
  __attribute__((noinline)) int code##n(int x) { \
    __asm__("jmp 1f; .fill 8192, 1, 0x90; 1:"); \
    return x + 0##n % 7; \
  }
#define EIGHT(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7)
#define SIXTY_FOUR(m, n) EIGHT(m, n##0) EIGHT(m, n##1) EIGHT(m, n##2) EIGHT(m, n##3) \
  EIGHT(m, n##4) EIGHT(m, n##5) EIGHT(m, n##6) EIGHT(m, n##7)
#define ALL(m) SIXTY_FOUR(m, 00) SIXTY_FOUR(m, 01) SIXTY_FOUR(m, 02) SIXTY_FOUR(m, 03) \
  SIXTY_FOUR(m, 04) SIXTY_FOUR(m, 05) SIXTY_FOUR(m, 06) SIXTY_FOUR(m, 07) \
  SIXTY_FOUR(m, 10) SIXTY_FOUR(m, 11) SIXTY_FOUR(m, 12) SIXTY_FOUR(m, 13)
#define CODE(n) code##n,
#define RARE(n) rare##n,

ALL(PART)
int (*const code[])(int) = {ALL(CODE)};
int (*const rare[])(int) = {ALL(RARE)};

int main(int argc, char **argv) {
  int sum = 0, more = atoi(argv[argc - 1]);
  for (int n = 0; n < 768; n += 16) sum += code[n](n) + rare[n](n % 2);
  for (int n = 0; n < more; n++) sum += code[n * 37 % 768](n);
  printf("%d\n", sum);
  if (getenv("DISTANCE")) printf("%d\n", labs(constant0020 - constant0000) > 4096);
  if (!strcmp(argv[argc - 1], "hints")) {
    char line[999];
    for (FILE *maps = fopen("/proc/self/smaps", "r"); fgets(line, sizeof line, maps);)
      if (strstr(line, "VmFlags:") && strstr(line, " ex") && strstr(line, " hg")) puts("marked");
  }
  return 0;
}
