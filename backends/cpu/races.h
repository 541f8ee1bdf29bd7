/* Finding a race among the probes of one run of a task. */
#ifndef BACKENDS_CPU_RACES_H
#define BACKENDS_CPU_RACES_H

#include "backends/backend.h"

/* Start from zeros, with the listener. */
typedef struct race_finder {
  listener *listener;
  struct history *cells;
  size_t count, capacity;
  bool is_done; /* it has told the listener of a race, or that it has no memory */
} race_finder;

void race_finder_note(race_finder *finder, const site *probe, const ir_word *values);
void race_finder_free(race_finder *finder);

#endif
