/* A program whose calls are known. other.c has a second static `helper`. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

volatile int sink;
void other(void);

KEEP void leaf(void) { sink += 2; }
KEEP void never(void) { sink = 9; }
KEEP static void helper(void) { sink += 1; }
KEEP int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
KEEP void in_child(void) { sink -= 4; }

KEEP void tail(void) {
    sink += 3;
    leaf();
}

KEEP int recurse(int depth) {
    if (depth) {
        recurse(depth - 1);
        sink++;
    }
    return sink;
}

int main(int argc, char **argv) {
    int numbers[] = {3, 1, 2};
    other();
    for (volatile int i = 0; i < 5; i++) tail();
    helper();
    recurse(argc > 1 ? 1 : 3);
    qsort(numbers, 3, sizeof(int), compare);
    if (argc == 2) {
        if (fork() == 0) {
            in_child();
            exit(0);
        }
        wait(0);
    }
    if (argc > 2) never();
    return 0;
}
