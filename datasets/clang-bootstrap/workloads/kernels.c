/* Numeric loops for the vectoriser, and inline assembly for the assembler. */
#include <stddef.h>
#include <stdint.h>

void scale_add(size_t n, float factor, const float *restrict x, float *restrict y) {
  for (size_t i = 0; i < n; i++) y[i] += factor * x[i];
}

void multiply(double out[8][8], const double a[8][8], const double b[8][8]) {
  for (int row = 0; row < 8; row++)
    for (int column = 0; column < 8; column++) {
      double sum = 0;
      for (int k = 0; k < 8; k++) sum += a[row][k] * b[k][column];
      out[row][column] = sum;
    }
}

uint32_t distance(const uint8_t *a, const uint8_t *b, size_t n) {
  uint32_t total = 0;
  for (size_t i = 0; i < n; i++) total += a[i] > b[i] ? a[i] - b[i] : b[i] - a[i];
  return total;
}

uint64_t ticks(void) {
  uint32_t low, high;
  __asm__ volatile("lfence\n\trdtsc" : "=a"(low), "=d"(high)::"memory");
  return (uint64_t)high << 32 | low;
}

__asm__(".text\n.globl swap_bytes\n.type swap_bytes,@function\n"
        "swap_bytes:\n  movq %rdi, %rax\n  bswapq %rax\n  retq\n"
        ".size swap_bytes, .-swap_bytes\n");
