// Many kinds of arithmetic, each folded into a sum. After every round it shows the sum in
// registers, at an instruction that ends a look ahead, and prints it.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline)) static uint64_t
#define INTEGERS(name, T, U) APART name(uint64_t x, uint64_t y) { \
    T a = x, b = y; U c = x, d = y; unsigned n = y % (8 * sizeof(T)), bits = 8 * sizeof(T); \
    T product, total; U carried; \
    uint64_t sum = __builtin_mul_overflow(a, b, &product) + 2 * __builtin_add_overflow(a, b, &total); \
    sum += 4 * __builtin_sub_overflow(c, d, &carried) + (uint64_t)product * 3 + (uint64_t)total * 5 + carried; \
    sum = sum * 31 + (a >> n) + (U)(c << n) + (c >> n) + (U)(c << n | c >> (bits - n) % bits); \
    sum = sum * 31 + (b > 0 ? (uint64_t)(a / b) + a % b : 7) + (d ? c / d * 3 + c % d : 9); \
    sum = sum * 31 + (a < b) + 2 * (c <= d) + 4 * (a == 0) + (a > b ? a : b) + (c & ~d) + (c & (c - 1)); \
    return sum * 31 + (c >> n & 1) + (c | (U)1 << n) + (c & (((U)1 << n) - 1)) + (U)-c; }
INTEGERS(bytes, int8_t, uint8_t)
INTEGERS(shorts, int16_t, uint16_t)
INTEGERS(ints, int32_t, uint32_t)
INTEGERS(longs, int64_t, uint64_t)

APART wide(uint64_t x, uint64_t y) {
    unsigned __int128 product = (unsigned __int128)x * y + ((unsigned __int128)y << 64 | x);
    __int128 other = (__int128)(int64_t)x * (int64_t)y - product;
    return (product >> y % 128) + (uint64_t)(other << x % 128 >> 64) + (product < (unsigned __int128)other);
}

APART bits(uint64_t x, uint64_t y) {
    return __builtin_ctzll(x | 1ull << 63) + 64 * __builtin_clz(y | 1) + __builtin_popcountll(x) + __builtin_bswap64(y) +
           __builtin_bswap32(x) + __builtin_parity(y) + __builtin_ffs(x & 0xf0);
}

APART reals(uint64_t x, uint64_t y) {
    double a = (int32_t)x / 7.0, b = (int64_t)y * 1e-9, nothing = x % 8 ? a : __builtin_nan("");
    float c = (float)a * 0.3f - (int16_t)y;
    return (int64_t)(a * 3 - b) + (int64_t)c + (a < b) + 2 * (nothing >= b) + 4 * (nothing == a) + 8 * (c > 0) +
           (int64_t)(a > b ? a : b) + (int64_t)__builtin_sqrt(__builtin_fabs(a));
}

APART memory(uint64_t x, uint64_t y) {
    static struct { uint64_t words[40]; } first, second;
    static _Thread_local uint64_t own;
    static uint64_t shared;
    first.words[x % 40] = y;
    second = first;
    __asm__("" : : "r"(&second) : "memory");
    uint64_t expected = x % 2 ? shared : y;
    own += __atomic_fetch_add(&shared, x % 2 * y % 2, __ATOMIC_SEQ_CST);
    own += __atomic_compare_exchange_n(&shared, &expected, y, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return second.words[y % 40] + own + expected;
}

APART strings(uint64_t x, uint64_t y) {
    static char a[100], b[100];
    memset(a, 'a' + x % 3, y % 90);
    a[y % 90] = 0;
    memmove(b + 1, a, x % 90);
    char *found = strchr(b + 1, 'b'), *byte = memchr(b, 'c', y % 90);
    return strlen(a) + 100 * (strcmp(a, b + 1) > 0) + 200 * (memcmp(a, b + 1, x % 50) < 0) +
           400 * !strncmp(a, b + 1, y % 9) + 1000 * (found ? found - b : 0) + (byte ? byte - b : 0);
}

APART choice(uint64_t x, uint64_t y) {
    switch (x % 7) {
    case 0: return bytes(y, x);
    case 1: return y * 9;
    case 2: return wide(y, y);
    case 3: return x ^ y;
    case 4: return bits(y, x);
    default: return 1;
    }
}

uint64_t (*kinds[])(uint64_t, uint64_t) = {bytes, shorts, ints, longs, wide, bits, reals, memory, strings, choice};

int main(void) {
    enum { ROUNDS = 20000 };
    static uint64_t sums[ROUNDS];
    uint64_t sum = 1, random = 1;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < 100; step++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            // Small operands reach the cases that random ones never do.
            sum = sum * 33 + kinds[step % 10](random >> random % 64, (int64_t)sum >> (random >> 58));
        }
        __asm__ volatile("movl $0x5eed, %%r8d; rdtsc" : : "D"(sum), "S"(round) : "rax", "rdx", "r8");
        sums[round] = sum;
    }
    for (int round = 0; round < ROUNDS; round++) printf("%lu\n", sums[round]);
}
