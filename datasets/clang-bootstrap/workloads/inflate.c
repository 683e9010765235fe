/* Test workload: bit reading, table building and a checksum. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

typedef struct { const uint8_t *next, *end; uint64_t bits; int held; } Reader;
typedef struct { uint16_t count[16], symbol[288]; } Code;

static int take(Reader *reader, int wanted) {
  assert(wanted < 32);
  while (reader->held < wanted) {
    if (reader->next == reader->end) return -1;
    reader->bits |= (uint64_t)*reader->next++ << reader->held;
    reader->held += 8;
  }
  int value = (int)(reader->bits & ((1u << wanted) - 1));
  reader->bits >>= wanted;
  reader->held -= wanted;
  return value;
}

void build_code(Code *code, const uint8_t *lengths, int symbols) {
  uint16_t start[17] = {0};
  memset(code, 0, sizeof *code);
  for (int s = 0; s < symbols; s++) code->count[lengths[s] & 15]++;
  for (int length = 1; length < 16; length++) start[length + 1] = start[length] + code->count[length];
  for (int s = 0; s < symbols; s++)
    if (lengths[s]) code->symbol[start[lengths[s] & 15]++] = (uint16_t)s;
}

int next_symbol(Reader *reader, const Code *code) {
  int rank = 0, passed = 0;
  for (int length = 1; length < 16; length++) {
    int bit = take(reader, 1);
    if (bit < 0) break;
    rank = rank * 2 + bit;
    if (rank < code->count[length]) return code->symbol[passed + rank];
    rank -= code->count[length];
    passed += code->count[length];
  }
  return -1;
}

uint32_t checksum(const uint8_t *bytes, size_t size) {
  uint32_t low = 1, high = 0;
  while (size--) {
    low = (low + *bytes++) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}
