/* A string-keyed hash table with open addressing, and a word counter on top. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct slot { char *key; unsigned count; };
struct table { struct slot *slots; size_t capacity, used; };

static uint64_t hash(const char *text) {
  uint64_t state = 14695981039346656037u;
  while (*text) state = (state ^ (unsigned char)*text++) * 1099511628211u;
  return state;
}

static struct slot *find(struct table *table, const char *key) {
  size_t at = hash(key) & (table->capacity - 1);
  while (table->slots[at].key && strcmp(table->slots[at].key, key) != 0)
    at = (at + 1) & (table->capacity - 1);
  return &table->slots[at];
}

static void grow(struct table *table) {
  struct table old = *table;
  table->capacity = old.capacity ? old.capacity * 2 : 16;
  table->slots = calloc(table->capacity, sizeof *table->slots);
  if (!table->slots) abort();
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].key) *find(table, old.slots[i].key) = old.slots[i];
  free(old.slots);
}

static int by_count(const void *left, const void *right) {
  const struct slot *a = left, *b = right;
  return (a->count < b->count) - (a->count > b->count);
}

int main(void) {
  struct table table = {0};
  char word[64];
  while (scanf("%63s", word) == 1) {
    for (char *c = word; *c; c++) *c = (char)tolower(*c);
    if (table.used * 4 >= table.capacity * 3) grow(&table);
    struct slot *slot = find(&table, word);
    if (!slot->key) { slot->key = strdup(word); table.used++; }
    slot->count++;
  }
  qsort(table.slots, table.capacity, sizeof *table.slots, by_count);
  for (size_t i = 0; i < table.used && i < 10; i++)
    printf("%6u %s\n", table.slots[i].count, table.slots[i].key);
  return 0;
}
