/* Sorts the lines of standard input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) { return strcmp(a, b); }

int main(void) {
  static char lines[1000][80];
  size_t count = 0;
  while (count < 1000 && fgets(lines[count], sizeof lines[0], stdin)) count++;
  qsort(lines, count, sizeof lines[0], compare);
  for (size_t i = 0; i < count; i++) printf("%4zu %s", i + 1, lines[i]);
  return 0;
}
