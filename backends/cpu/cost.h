/* A rough time for generated code, with its data in cache. It chooses between scalar and vector code, and decides
 * which tasks are worth sharing between threads. */
#ifndef BACKENDS_CPU_COST_H
#define BACKENDS_CPU_COST_H

#include "backends/cpu/shapes.h"

typedef struct cost {
  double nanoseconds; /* for one iteration, with a guess at the trips that the arguments give */
  double by_trips[3]; /* the same as a polynomial in those trips */
  double scatters;    /* additions into scattered fields, in one iteration with that guess */
  bool is_unbounded;  /* it holds a loop whose length is not known before it runs */
} cost;

/* `shapes` is NULL for scalar code. */
cost cost_of(arena *arena, const ir_function *function, const ir_block *block, const shapes *shapes);

static inline double time_for_trips(const cost *cost, double trips) {
  return cost->by_trips[0] + trips * (cost->by_trips[1] + trips * cost->by_trips[2]);
}

#endif
