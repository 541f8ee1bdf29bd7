/* 128-bit digests, by xxHash. */
#include "sfg/base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

digest digest_of(const void *bytes, size_t length) {
  XXH128_hash_t hash = XXH3_128bits(bytes, length);
  return (digest){hash.low64, hash.high64};
}

void digest_spell(digest digest, char text[DIGEST_TEXT_SIZE]) {
  snprintf(text, DIGEST_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
}
