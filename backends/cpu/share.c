/* A wide job's chunks, dealt out to threads. */
#include "backends/cpu/share.h"

#include <stdlib.h>
#include <string.h>

share *share_create(const execution *execution, job *job, int threads) {
  size_t arguments = (size_t)argument_words(execution->step);
  size_t words = arguments + (size_t)execution->chunk_count * (size_t)output_words(execution);
  share *self = aligned_alloc(64, sizeof *self + (size_t)threads * sizeof(struct part) + (words + 7) / 8 * 64);
  if (!self) return NULL;
  ir_word *args = memcpy(&self->parts[threads], execution->args, (arguments - 1) * sizeof *args);
  *self = (share){job, .execution = *execution, args + arguments, threads};
  self->execution.args = args;
  for (int thread = 0; thread < threads; thread++) {
    atomic_init(&self->parts[thread].next, (int)((int64_t)execution->chunk_count * thread / threads));
    self->parts[thread].end = (int)((int64_t)execution->chunk_count * (thread + 1) / threads);
  }
  return self;
}

void share_work(share *self, int thread) {
  size_t words = (size_t)output_words(&self->execution);
  for (int turn = 0; turn < self->threads; turn++) {
    struct part *part = &self->parts[(thread + turn) % self->threads];
    while (atomic_load_explicit(&part->next, memory_order_relaxed) < part->end) {
      int chunk = atomic_fetch_add_explicit(&part->next, 1, memory_order_relaxed);
      if (chunk < part->end) execution_run_chunk(&self->execution, chunk, self->outputs + (size_t)chunk * words);
    }
  }
}

void share_finish(share *self) {
  execution_finish(&self->execution, self->outputs);
  free(self);
}
