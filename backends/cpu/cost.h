/* A rough time for generated code, with its data in cache. It chooses between scalar and vector code, and decides
 * which tasks are worth sharing between threads. */
#ifndef BACKENDS_CPU_COST_H
#define BACKENDS_CPU_COST_H

#include "backends/cpu/shapes.h"

typedef struct cost {
  double nanoseconds; /* for one iteration */
  bool is_unbounded;  /* it holds a loop of unknown length, for which a guess was made */
} cost;

/* `shapes` is NULL for scalar code. */
cost cost_of(arena *arena, const ir_function *function, const ir_block *block, const shapes *shapes);

#endif
