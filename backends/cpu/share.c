/* A wide job's chunks, dealt out to threads. */
#include "backends/cpu/share.h"

#include <stdlib.h>
#include <string.h>

enum { MERGES_A_THREAD = 4 };

static void deal(share *self, int chunks) {
  for (int thread = 0; thread < self->threads; thread++) {
    atomic_init(&self->parts[thread].next, (int)((int64_t)chunks * thread / self->threads));
    self->parts[thread].end = (int)((int64_t)chunks * (thread + 1) / self->threads);
  }
}

share *share_create(const execution *execution, job *job, int threads, spare_memory *spare) {
  size_t arguments = (size_t)argument_words(execution->step);
  size_t words = arguments + (size_t)execution->chunk_count * (size_t)output_words(execution->step);
  share *self = aligned_alloc(64, sizeof *self + (size_t)threads * sizeof(struct part) + (words + 7) / 8 * 64);
  if (!self) return NULL;
  ir_word *args = memcpy(&self->parts[threads], execution->args, (arguments - 1) * sizeof *args);
  *self = (share){job,
                  .execution = *execution,
                  execution_clock(execution),
                  args + arguments,
                  threads,
                  copies_take(spare, execution, threads) ? spare : NULL};
  self->execution.args = args;
  self->execution.host.is_alone = self->copies != NULL;
  for (int thread = 0; thread < threads; thread++) self->parts[thread].has_scattered = false;
  deal(self, execution->chunk_count);
  return self;
}

/* Returns -1 once all have been taken. `turn` starts at 0. */
static int take_chunk(share *self, int thread, int *turn) {
  for (; *turn < self->threads; ++*turn) {
    struct part *part = &self->parts[(thread + *turn) % self->threads];
    if (atomic_load_explicit(&part->next, memory_order_relaxed) >= part->end) continue;
    int chunk = atomic_fetch_add_explicit(&part->next, 1, memory_order_relaxed);
    if (chunk < part->end) return chunk;
  }
  return -1;
}

static void merge(share *self, int thread) {
  for (int turn = 0, chunk; (chunk = take_chunk(self, thread, &turn)) >= 0;)
    for (int other = 1; other < self->threads; other++)
      if (self->parts[other].has_scattered)
        copies_merge(self->copies, &self->execution, other, chunk, MERGES_A_THREAD * self->threads);
}

static void compute(share *self, int thread) {
  execution own = self->execution;
  size_t words = (size_t)output_words(own.step);
  ir_word args[argument_words(own.step)];
  if (self->copies && thread) {
    own.args = memcpy(args, own.args, sizeof args - sizeof *args);
    copies_bind(self->copies, &own, thread, args);
  }
  for (int turn = 0, chunk; (chunk = take_chunk(self, thread, &turn)) >= 0;) {
    if (self->copies && thread) self->parts[thread].has_scattered = true;
    execution_run_chunk(&own, chunk, self->outputs + (size_t)chunk * words);
  }
}

void share_work(share *self, int thread) {
  int64_t begin = execution_clock(&self->execution);
  (self->is_merging ? merge : compute)(self, thread);
  execution_tell_time(&self->execution, begin, STINT_OF_ONE_THREAD);
}

bool share_goes_on(share *self) {
  if (!self->copies || self->is_merging) return false;
  deal(self, MERGES_A_THREAD * self->threads);
  return self->is_merging = true;
}

void share_finish(share *self) {
  if (self->copies) self->copies->is_taken = false;
  execution_finish(&self->execution, self->outputs);
  execution_tell_time(&self->execution, self->begin, STINT_OF_ALL_THREADS);
  free(self);
}
