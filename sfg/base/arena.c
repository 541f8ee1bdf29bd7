/* Memory that is freed all at once. */
#include "sfg/base/arena.h"

#include <limits.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, FIRST_CHUNK = 2048, LARGEST_STEP = 1 << 20 };

/* Under AddressSanitizer a poisoned gap follows each allocation, so that overruns inside a chunk are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { GAP = ALIGNMENT };
#else
enum { GAP = 0 };
#endif

typedef struct arena_chunk {
  struct arena_chunk *previous;
  size_t size;
  _Alignas(ALIGNMENT) char bytes[];
} arena_chunk;

static void start_chunk(arena *arena, arena_chunk *chunk) {
  arena->chunks = chunk;
  arena->next = chunk->bytes;
  arena->end = chunk->bytes + chunk->size;
  ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
}

static void *take(arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
    fail(arena->failure, TW_ERROR_MEMORY, "out of memory");
  size_t rounded = (bytes + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (!arena->chunks || rounded > (size_t)(arena->end - arena->next)) {
    size_t room = arena->chunks ? (size_t)min64(2 * (int64_t)arena->chunks->size, LARGEST_STEP) : FIRST_CHUNK;
    if (room < rounded) room = rounded;
    if (arena->limit && arena->taken + room > arena->limit) fail(arena->failure, TW_ERROR_SOURCE, "%s", arena->refusal);
    arena_chunk *chunk = malloc(sizeof *chunk + room);
    if (!chunk) fail(arena->failure, TW_ERROR_MEMORY, "out of memory");
    chunk->previous = arena->chunks;
    chunk->size = room;
    arena->taken += room;
    start_chunk(arena, chunk);
  }
  void *memory = arena->next;
  arena->next += rounded;
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  return memory;
}

void *arena_allocate(arena *arena, size_t count, size_t size) {
  return memset(take(arena, count, size), 0, count * size);
}

void *arena_copy(arena *arena, const void *items, size_t count, size_t size) {
  void *copy = take(arena, count, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(arena *arena, const char *string) { return arena_copy(arena, string, strlen(string) + 1, 1); }

void *vector_grow(arena *arena, const void *items, int *capacity, size_t size) {
  if (*capacity > INT_MAX / 2) fail(arena->failure, TW_ERROR_MEMORY, "out of memory");
  int larger = *capacity ? 2 * *capacity : 4;
  void *grown = take(arena, (size_t)larger, size);
  if (*capacity) memcpy(grown, items, (size_t)*capacity * size);
  *capacity = larger;
  return grown;
}

static void free_chunks(arena_chunk *chunk) {
  while (chunk) {
    arena_chunk *previous = chunk->previous;
    free(chunk);
    chunk = previous;
  }
}

void arena_reset(arena *arena) {
  if (!arena->chunks) return;
  free_chunks(arena->chunks->previous);
  arena->chunks->previous = NULL;
  arena->taken = arena->chunks->size;
  arena->limit = 0;
  start_chunk(arena, arena->chunks);
}

void arena_free(arena *arena) {
  free_chunks(arena->chunks);
  *arena = (struct arena){arena->failure};
}

bool vector_reserve(void *items, int count, int *capacity, int more, size_t size) {
  if (more <= *capacity - count) return true;
  void *larger = more < INT32_MAX / 2 - count ? realloc(*(void **)items, 2 * (size_t)(count + more) * size) : NULL;
  if (!larger) return false;
  *(void **)items = larger;
  *capacity = 2 * (count + more);
  return true;
}
