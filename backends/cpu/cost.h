/* A rough time for generated code, with its data in cache. It chooses between scalar and vector code, and decides
 * which tasks are worth sharing between threads. */
#ifndef BACKENDS_CPU_COST_H
#define BACKENDS_CPU_COST_H

#include "backends/cpu/shapes.h"
#include "sfg/lower/lower.h"

typedef struct cost {
  double nanoseconds; /* for one iteration, with a guess at the trips that the arguments give */
  double by_trips[3]; /* the same as a polynomial in those trips */
  double scatters;    /* additions into scattered fields, in one iteration with that guess */
  bool is_unbounded;  /* it holds a loop whose length is not known before it runs */
} cost;

/* Of one iteration of a sweep's interior. `shapes` is NULL for scalar code. */
cost cost_of_sweep(const facts *facts, const ir_inst *sweep, const shapes *shapes);
/* Of a serial task, or of one thread of a task in blocks. `shapes` says which sweeps run in lanes. */
cost cost_of_whole(const facts *facts, const task_interface *interface, const shapes *shapes);

static inline double time_for_trips(const cost *cost, double trips) {
  return cost->by_trips[0] + trips * (cost->by_trips[1] + trips * cost->by_trips[2]);
}

#endif
