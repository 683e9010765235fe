/* Compresses generated text, and checks that it comes back. */
#include <stdio.h>
#include <string.h>

#include "lzma.h"

enum { SIZE = 300000 };
static uint8_t text[SIZE], packed[2 * SIZE], unpacked[SIZE];

int main(void) {
  static const char *const words[] = {"inline ", "call ", "the ", "function\n", "size ", "of "};
  uint32_t state = 1;
  for (size_t at = 0; at + 32 < SIZE;) {
    state = state * 1664525 + 1013904223;
    at += sprintf((char *)text + at, "%s%u", words[(state >> 24) % 6], (state >> 12) % 40);
  }
  for (uint32_t preset = 1; preset <= 4; preset += 3) {
    size_t packed_size = 0, read = 0, written = 0;
    uint64_t memory = UINT64_MAX;
    lzma_check check = preset == 1 ? LZMA_CHECK_CRC64 : LZMA_CHECK_SHA256;
    if (lzma_easy_buffer_encode(preset, check, NULL, text, SIZE, packed, &packed_size, sizeof packed) ||
        lzma_stream_buffer_decode(&memory, 0, NULL, packed, &read, packed_size, unpacked, &written, SIZE) ||
        written != SIZE || memcmp(text, unpacked, SIZE))
      return 1;
    printf("preset %u: %zu bytes, CRC %08x\n", preset, packed_size, lzma_crc32(packed, packed_size, 0));
  }
  return 0;
}
