/* Sets of small integers, and square matrices of them. */
#ifndef SFG_BASE_BITS_H
#define SFG_BASE_BITS_H

#include "sfg/base/arena.h"

typedef struct bit_rows {
  uint64_t *bits;
  int words; /* in a row */
} bit_rows;

static inline bit_rows bit_rows_create(arena *arena, int rows, int columns) {
  int words = (columns + 63) / 64;
  return (bit_rows){NEW_ARRAY(arena, uint64_t, (size_t)rows * (size_t)words), words};
}

static inline uint64_t *bit_row(bit_rows rows, int row) { return rows.bits + (size_t)row * (size_t)rows.words; }
static inline bool bit_test(const uint64_t *set, int bit) { return set[bit / 64] >> (bit % 64) & 1; }
static inline void bit_set(uint64_t *set, int bit) { set[bit / 64] |= (uint64_t)1 << (bit % 64); }
static inline void bit_clear(uint64_t *set, int bit) { set[bit / 64] &= ~((uint64_t)1 << (bit % 64)); }

static inline void bits_unite(uint64_t *into, const uint64_t *from, int words) {
  for (int word = 0; word < words; word++) into[word] |= from[word];
}

static inline bool bits_within(const uint64_t *part, const uint64_t *whole, int words) {
  for (int word = 0; word < words; word++)
    if (part[word] & ~whole[word]) return false;
  return true;
}

/* The least member that is at least `from`, or -1. */
static inline int bit_next(const uint64_t *set, int words, int from) {
  for (int word = from / 64; word < words; word++) {
    uint64_t rest = word == from / 64 ? set[word] & UINT64_MAX << (from % 64) : set[word];
    if (rest) return 64 * word + __builtin_ctzll(rest);
  }
  return -1;
}

#endif
