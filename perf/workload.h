/* A case that runs three ways: in sync mode, in async mode, and as hand-written OpenMP C. */
#ifndef PERF_WORKLOAD_H
#define PERF_WORKLOAD_H

#include "perf/openmp.h"
#include "perf/report.h"

typedef struct workload {
  blueprint blueprint;
  /* Field 0 starts as random numbers in [0, 1), and the others as zeros. This may then change field 0. */
  void (*prepare)(float *input, int64_t size);
  /* `step` counts from 1. */
  void (*step)(const instance *instance, int step);
  void (*openmp_step)(const baseline *baseline, int step);
  int steps; /* timed in each round */
  /* Only for a workload with reductions, whose sides may round differently: computes in double precision what
   * `exact_field` holds after any step. Otherwise sync and async must agree bit for bit. */
  void (*exact)(const float *input, int64_t size, float *expected);
  int exact_field;
  double least_speedup; /* the target for async against sync; 0 for none */
  bool no_loops;        /* a step is all launches and no loops, so sync is not held to the hand-written time */
} workload;

void workload_run(const workload *workload, const settings *settings, result *result);

#endif
