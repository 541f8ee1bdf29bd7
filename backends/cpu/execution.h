/* One step of a run being executed: its arguments, its range cut into chunks, and its reductions.
 *
 * The chunks depend on the task and its range alone, and their sums are combined in order. So a task's result is the
 * same from run to run, on any number of threads. */
#ifndef BACKENDS_CPU_EXECUTION_H
#define BACKENDS_CPU_EXECUTION_H

#include "backends/cpu/totals.h"

typedef enum weight {
  WEIGHT_TINY,  /* not worth waking a thread for */
  WEIGHT_HEAVY, /* worth a thread of its own */
  WEIGHT_WIDE   /* worth sharing: it has several chunks */
} weight;

typedef struct execution {
  task_host host;
  listener *listener;
  const run *run;
  const step *step;
  const cpu_task *task; /* NULL for a write from the host, and for a chain */
  const ir_word *args;
  struct race_finder *races; /* while a task that prints is running */
  weight weight;
  bool may_be_long; /* a thread that took it might not be back for a human's moment */
  double iterations;
  int chunk_count;
  int64_t range[2 * TW_MAX_AXES + 1];                    /* as the task's `range` outputs it */
  uint64_t chunk_size[TW_MAX_AXES], pieces[TW_MAX_AXES]; /* of a wide one, on each axis */
} execution;

/* At least 1, as they size arrays. */
static inline int argument_words(const step *step) {
  return 1 + (step->task ? ((const cpu_task *)step->task)->word_count : 0);
}
int output_words(const step *step);

/* Its predecessors must have finished. The run's temporaries are at the start of its state. */
void execution_start(execution *execution, listener *listener, const run *run, int step, ir_word *args);

/* Only the arguments and the range, for a member of a chain; and then any parts of that range. */
void execution_bind(execution *execution, listener *listener, const run *run, const step *step, ir_word *args);
void execution_run_box(const execution *execution, const int64_t *box, ir_word *totals);

/* Either all at once: */
void execution_run(const execution *execution);
/* or each chunk, on any thread, and then the end, with the chunks' outputs side by side. */
void execution_run_chunk(const execution *execution, int chunk, ir_word *outputs);
void execution_finish(const execution *execution, const ir_word *outputs);

/* The first gives 0 unless the step is timed, and the second then does nothing. `extent` is a stint's. */
int64_t execution_clock(const execution *execution);
void execution_tell_time(const execution *execution, int64_t begin, int extent);

#endif
