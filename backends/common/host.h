/* What the back ends that compute on the host share: its memory, and whether it fuses products and sums. */
#ifndef BACKENDS_COMMON_HOST_H
#define BACKENDS_COMMON_HOST_H

#include "backends/backend.h"

/* Start with the limit alone. */
typedef struct host_memory {
  int64_t limit, used;
  unsigned large_blocks, staggered_blocks;
} host_memory;

/* Zeroed, and aligned to a cache line. The system would promise more than it has and kill the process later, so what
 * passes the limit is refused here. */
void *host_allocate(host_memory *memory, int64_t bytes, char message[MESSAGE_SIZE]);
void host_deallocate(host_memory *memory, void *base, int64_t bytes);

/* As the back end's functions. A page is committed when it is first written, so the limit cannot be checked. */
void *host_allocate_tree(backend *unused, const ir_structure *tree, char message[MESSAGE_SIZE]);
void host_deallocate_tree(backend *unused, void *base, const ir_structure *tree);

bool host_has_fma(void);

/* Does a step that has no task: a write from the host, or a copy. */
void host_transfer(listener *listener, const run *run, const step *step);

/* Writes the words of one cell's components. `cell` is as in a step that has no task. */
void host_store(listener *listener, const buffer *field, int64_t cell, const ir_word *words);

#endif
