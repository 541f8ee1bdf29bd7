/* The table of interned names: open addressing, at most half full. */
#include "sfg/ir/parse/symbol.h"

#include "sfg/base/hash.h"

#include <string.h>

static symbol **find_slot(const symbol_table *table, const char *name, size_t length, uint64_t hash) {
  for (size_t probe = hash;; probe++) {
    symbol **slot = &table->slots[probe & (table->capacity - 1)];
    if (!*slot || ((*slot)->hash == hash && (*slot)->length == length && !memcmp((*slot)->name, name, length)))
      return slot;
  }
}

static void grow(symbol_table *table) {
  symbol_table old = *table;
  table->capacity = old.capacity ? 2 * old.capacity : 256;
  table->slots = NEW_ARRAY(table->arena, symbol *, table->capacity);
  for (size_t k = 0; k < old.capacity; k++) {
    symbol *moved = old.slots[k];
    if (moved) *find_slot(table, moved->name, moved->length, moved->hash) = moved;
  }
}

symbol *symbol_intern(symbol_table *table, const char *name, size_t length) {
  if (2 * table->count >= table->capacity) grow(table);
  uint64_t hash = length;
  for (size_t k = 0; k < length; k++) hash = hash_step(hash, (unsigned char)name[k]);
  symbol **slot = find_slot(table, name, length, hash);
  if (*slot) return *slot;
  char *copy = memcpy(NEW_ARRAY(table->name_arena, char, length + 1), name, length);
  *slot = NEW(table->arena, symbol);
  **slot = (symbol){.name = copy, .length = length, .hash = hash};
  table->count++;
  return *slot;
}
