/* A private, bounded folder of blobs named by digests, which many processes may use at once.
 *
 * Nothing here can fail its caller: whatever goes wrong, a blob is only missing. Any thread may call any function. */
#ifndef BACKENDS_COMMON_CACHE_H
#define BACKENDS_COMMON_CACHE_H

#include "sfg/base/hash.h"
#include "sfg/base/text.h"

#include <limits.h>

enum { CACHE_DEFAULT_LIMIT = 256 << 20 };

/* It holds no resources, so there is nothing to close. */
typedef struct cache {
  char folder[PATH_MAX]; /* absolute; empty if there is none */
  int64_t limit;         /* in bytes; past it, the entries least recently used go */
} cache;

/* `folder` may be NULL, for thalweg/ in the user's cache folder. Creates nothing. */
void cache_init(cache *cache, const char *folder, int64_t limit);

/* The blob stored under `key`, checked against its checksum, or NULL. The caller frees it. */
void *cache_load(const cache *cache, digest key, size_t *size);

/* Stores one copy of a blob under each of `count` keys, in place of what they had. Returns whether it was written. */
bool cache_store(const cache *cache, const digest *keys, int count, const void *blob, size_t size);

/* Where `key`'s entry is. The file starts with the blob, and is replaced but never rewritten. Only a cache_load says
 * that it may be trusted. */
bool cache_entry_path(const cache *cache, digest key, char path[PATH_MAX]);

/* Makes an empty private folder inside the cache, which the caller removes. If the caller dies first, a later call
 * does. */
bool cache_make_scratch(const cache *cache, char path[PATH_MAX]);

/* A "name: value" line with the folder, and why it is not used if it is not. */
void cache_describe(const cache *cache, text *out);

#endif
