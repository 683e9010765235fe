#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned rare(unsigned x) { return x / 3 + 1; }
__attribute__((noinline)) unsigned usual(unsigned x) { return x * 5 + 3; }
__attribute__((noinline)) unsigned once(unsigned x) { return x ^ 77; }
unsigned (*table[])(unsigned) = {usual, usual, usual, rare};

__attribute__((noinline)) unsigned step(unsigned x, unsigned round) {
    if (round == 0xffffffff) {
        __asm__ volatile(".fill 3000, 1, 0xfc");
        printf("never %u\n", x);
    }
    if (round == 12345)
        x = once(x);
    // No guess from the code would have it this way round.
    if ((round & 15) != 0)
        x = table[round >> 4 & 3](x);
    else
        x = rare(x + round);
    return x + 1;
}

int main(int argc, char **argv) {
    unsigned x = 1;
    for (unsigned round = 0, rounds = atoi(argv[1]); round < rounds; round++)
        x = step(x, round);
    printf("%u\n", argc > 2 ? step(x, 0xffffffff) : x);
}
