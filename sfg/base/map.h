/* A table from keys of 128 bits, which are digests or pairs of numbers, to ints. */
#ifndef SFG_BASE_MAP_H
#define SFG_BASE_MAP_H

#include "sfg/base/arena.h"
#include "sfg/base/hash.h"

/* Start from zeros. */
typedef struct int_map {
  struct map_slot *slots;
  size_t count, capacity;
} int_map;

/* The key's value, which is 0 at first. The pointer goes stale with the next call. */
int *map_at(arena *arena, int_map *map, digest key);

static inline digest pair_key(int64_t a, int64_t b) { return (digest){(uint64_t)a, (uint64_t)b}; }

#endif
