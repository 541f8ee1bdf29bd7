/* 128-bit digests, which stand for their contents wherever identity matters. */
#ifndef SFG_BASE_HASH_H
#define SFG_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct digest {
  uint64_t low, high;
} digest;

enum { DIGEST_TEXT_SIZE = 33 };

digest digest_of(const void *bytes, size_t length);
/* 32 hexadecimal digits and a NUL. */
void digest_spell(digest digest, char text[DIGEST_TEXT_SIZE]);
static inline bool digest_equal(digest a, digest b) { return a.low == b.low && a.high == b.high; }

/* One step of a quick hash, for tables that compare their keys. */
static inline uint64_t hash_step(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 32);
}

#endif
