/* Which steps of the submitted runs are ready. The caller holds one lock around all of this.
 *
 * Inside a run, a step counts its predecessors. Between runs, each buffer has a queue of the runs that still use it,
 * and a step also waits until no earlier run conflicts with it there. */
#ifndef BACKENDS_CPU_JOBS_H
#define BACKENDS_CPU_JOBS_H

#include "backends/cpu/execution.h"

#include <stdatomic.h>

typedef struct job {
  struct progress *progress;
  int step;
  int waits, gates; /* predecessors in its run; buffers on which it waits for earlier runs */
  weight weight;    /* once it is ready */
  bool is_long;     /* likewise: an impatient host leaves it to others */
  bool is_wanted;   /* the host's wait needs it */
  struct job *next; /* that is ready */
} job;

typedef struct progress {
  const run *run;
  struct progress *older, *newer;
  int jobs_left;
  atomic_bool has_finished; /* may be read without the lock; after it, nothing touches the run */
  job *jobs;
  struct use *uses;
} progress;

typedef struct board {
  listener *listener;
  bool host_is_impatient;
  job *first_ready, *last_ready;
  int heavy_ready;      /* ready jobs that are not tiny */
  uint64_t heavy_total; /* ever */
  progress *newest;
  atomic_int run_count; /* may be read without the lock */
} board;

size_t progress_size(const itinerary *itinerary);
progress *progress_of(const run *run);

/* Whether no run on the board conflicts with an access to the buffer, or with any of the run's. */
bool is_free(const buffer *buffer, bool writes);
bool is_clear(const run *run);

/* Adds a run whose steps before `first` have been done already. */
void board_add(board *board, const run *run, int first);
void board_take(board *board, job *job);
void board_finish(board *board, job *job);
/* Marks the jobs that a goal needs. */
void board_want(board *board, goal goal);

#endif
