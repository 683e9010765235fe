/* Compiled many times, with UNIT set to a number. Every unit has equally named statics with the
 * same code, of which only some run. */
#define KEEP __attribute__((noinline))
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#define STEP(n) state = state * (n) + (state >> 3);
#define STEPS(n) STEP(n) STEP(n + 2) STEP(n + 4) STEP(n + 6) STEP(n + 8) STEP(n + 10)

static volatile unsigned state;

/* GCC clones this for its constant argument. */
KEEP static void scaled(unsigned factor, unsigned unused) { STEPS(factor) STEPS(31) }
KEEP static void called(void) { STEPS(3) scaled(7, state); STEPS(5) }
KEEP static void in_table(void) { STEPS(9) STEPS(11) }
KEEP static void also_in_table(void) { STEPS(13) }


static void (*const volatile table[])(void) = {in_table, also_in_table};

#ifdef AT_START
/* No code of the program leads to this one. */
KEEP static void at_start(void) { STEPS(15) }

#if UNIT % 4 == 0
__attribute__((used, section(".init_array")))
#else
__attribute__((used))
#endif
static void (*start)(void) = at_start;
#endif

void NAMED(unit_, UNIT)(int choice) {
    called();
    table[choice]();
    state++;
}
