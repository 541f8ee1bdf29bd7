/* Memory that is freed all at once, and the growable vectors that live in it. */
#ifndef SFG_BASE_ARENA_H
#define SFG_BASE_ARENA_H

#include "sfg/base/failure.h"

/* Start from `arena memory = {.failure = &failure};`. Running out of memory fails the attempt on `failure`. */
typedef struct arena {
  failure *failure;
  struct arena_chunk *chunks;
  char *next, *end;
  size_t taken, limit; /* the bytes of its chunks, and the most that they may come to; 0 for no limit */
  const char *refusal; /* past that, it fails with TW_ERROR_SOURCE and this */
} arena;

/* Zeroed memory for `count` items, aligned for any scalar. Never NULL. */
void *arena_allocate(arena *arena, size_t count, size_t size);
void *arena_copy(arena *arena, const void *items, size_t count, size_t size);
char *arena_string(arena *arena, const char *string);
/* Frees everything but the newest chunk, which is used again. */
void arena_reset(arena *arena);
void arena_free(arena *arena);

#define NEW(arena, type) ((type *)arena_allocate(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_allocate(arena, (size_t)(count), sizeof(type)))
#define COPY_ARRAY(arena, type, items, count) ((type *)arena_copy(arena, items, (size_t)(count), sizeof(type)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define VECTOR(type)                                                                                                   \
  struct {                                                                                                             \
    type *items;                                                                                                       \
    int count, capacity;                                                                                               \
  }
typedef VECTOR(int) int_vector;

void *vector_grow(arena *arena, const void *items, int *capacity, size_t size);

/* Appends a value. Pointers into the vector go stale. */
#define PUSH(arena, vector, ...)                                                                                       \
  do {                                                                                                                 \
    __typeof__(*(vector).items) pushed_ = __VA_ARGS__;                                                                 \
    if ((vector).count == (vector).capacity)                                                                           \
      (vector).items = vector_grow(arena, (vector).items, &(vector).capacity, sizeof pushed_);                         \
    (vector).items[(vector).count++] = pushed_;                                                                        \
  } while (0)

/* For a vector that malloc holds: makes room for `more` items, or returns false. */
bool vector_reserve(void *items, int count, int *capacity, int more, size_t size);
#define RESERVE(vector, more)                                                                                          \
  vector_reserve(&(vector).items, (vector).count, &(vector).capacity, more, sizeof *(vector).items)

/* Points `item` at each element in turn. The body must not push to the vector. */
#define EACH(item, vector)                                                                                             \
  for (__auto_type item = (vector).items; item && item < (vector).items + (vector).count; item++)

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t round_up64(int64_t size, int64_t step) { return (size + step - 1) / step * step; }

#endif
