extern volatile int sink;

__attribute__((noinline)) static void helper(void) { sink *= 11; }

void other(void) {
    helper();
    helper();
    sink++;
}
