/* The launches that are not yet flushed. Each has a ticket: its number among the context's launches and queued writes,
 * from 1. */
#ifndef RUNTIME_WINDOW_H
#define RUNTIME_WINDOW_H

#include "runtime/batch.h"

typedef struct window {
  launch *launches;
  ir_word *words;
  int count, task_count, word_count, capacity, word_capacity;
  uint64_t flushed_ticket; /* the last that is no longer here */
  uint64_t seed, draws;    /* a launch's random numbers follow from these */
  /* Room to work in: */
  int *borders;
  tw_field **fields;
} window;

static inline span window_span(const window *window) { return (span){window->launches, window->count, window->words}; }
static inline uint64_t window_last_ticket(const window *window) {
  return window->flushed_ticket + (uint64_t)window->count;
}

static inline uint64_t window_next_seed(window *window) { return hash_step(window->seed, window->draws++); }

/* A launch is added in three steps: reserve, fill in its words, push. Only the first can fail. */
tw_status window_reserve(tw_context *context, int launches, int words);
static inline ir_word *window_next_words(const window *window) { return window->words + window->word_count; }
void window_push(tw_context *context, launch launch);

/* Flushes while the window is full. What cannot be flushed stays, and the next reserve or flush says why. */
void window_flush_if_full(tw_context *context);
/* With `then_waits`, queue_drain comes next. */
tw_status window_flush(tw_context *context, bool then_waits);
/* The same for launches that were made in a finished batch, in place of the window. The queue must have room. */
void window_flush_as(tw_context *context, batch *finished, bool then_waits);

/* Forgets its launches. */
void window_drop(window *window);
void window_free(window *window);

#endif
