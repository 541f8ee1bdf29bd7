/* Private copies of the fields that a task scatters into, so that its threads add with no atomics. The first thread
 * adds into the fields themselves. Each other one has zeroed copies, which are added to the fields at the end. */
#ifndef BACKENDS_CPU_COPIES_H
#define BACKENDS_CPU_COPIES_H

#include "backends/cpu/execution.h"

/* One stretch of zeros, which serves one task at a time. Start from zeros. */
typedef struct spare_memory {
  char *base;
  size_t bytes;
  bool is_taken;
} spare_memory;

void spare_memory_free(spare_memory *spare);

/* Whether copies pay for this execution, and if so takes the memory for them. The caller holds a lock. */
bool copies_take(spare_memory *spare, const execution *execution, int threads);

/* Points a thread's arguments at its copies. */
void copies_bind(const spare_memory *spare, const execution *execution, int thread, ir_word *args);

/* Adds one of `parts` parts of a thread's copies to the fields, and zeroes it. */
void copies_merge(const spare_memory *spare, const execution *execution, int thread, int part, int parts);

#endif
