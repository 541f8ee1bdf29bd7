/* What the benchmarks found, as tables and as JSON. */
#ifndef PERF_REPORT_H
#define PERF_REPORT_H

#include "perf/instance.h"
#include "perf/measure.h"

#include <stdio.h>

enum { SYNC, ASYNC, OPENMP, SIDES };
enum { MOST_TARGETS = 4 };

typedef enum bound { AT_MOST, AT_LEAST } bound;

typedef struct target {
  const char *figure; /* what was measured */
  spread measured;
  bound bound;
  double limit;
} target;

/* Times and counts are for one step, which is whatever the case repeats and then waits for. */
typedef struct result {
  const char *name;
  series seconds[SIDES]; /* empty for a side that the case lacks */
  double launches, tasks[OPENMP];
  uint64_t compiles[OPENMP]; /* while the clock ran, in the round with the most */
  target targets[MOST_TARGETS];
  int target_count;
  bool wrong;
} result;

const char *side_name(int side);

/* Records one round of a Thalweg side, from the statistics before and after its `steps`. */
void result_add_round(result *result, int side, double seconds, int steps, tw_stats before, tw_stats after);

void result_add_target(result *result, const char *figure, spread measured, bound bound, double limit);

/* Unless `holds`, marks the result as wrong and prints why. */
__attribute__((format(printf, 3, 4))) void result_require(result *result, bool holds, const char *format, ...);

/* The table is printed a row at a time, as the cases finish. */
void report_heading(const settings *settings);
void report_row(const result *result);
void report_targets(const settings *settings, const result *results, int count);

/* `machine` is a description in any number of lines. */
void report_json(FILE *file, const settings *settings, const char *machine, const result *results, int count);

#endif
