/* A table from keys to ints: open addressing, at most half full. */
#include "sfg/base/map.h"

typedef struct map_slot {
  digest key;
  int value;
  bool is_taken;
} map_slot;

static map_slot *find_slot(const int_map *map, digest key) {
  for (size_t probe = hash_step(hash_step(0, key.low), key.high);; probe++) {
    map_slot *slot = &map->slots[probe & (map->capacity - 1)];
    if (!slot->is_taken || digest_equal(slot->key, key)) return slot;
  }
}

static void grow(arena *arena, int_map *map) {
  int_map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 8;
  map->slots = NEW_ARRAY(arena, map_slot, map->capacity);
  for (size_t k = 0; k < old.capacity; k++)
    if (old.slots[k].is_taken) *find_slot(map, old.slots[k].key) = old.slots[k];
}

int *map_at(arena *arena, int_map *map, digest key) {
  if (2 * map->count >= map->capacity) grow(arena, map);
  map_slot *slot = find_slot(map, key);
  map->count += !slot->is_taken;
  slot->key = key;
  slot->is_taken = true;
  return &slot->value;
}
