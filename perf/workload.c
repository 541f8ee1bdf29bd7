/* Timing a workload's three sides in paired rounds, and checking that they computed the same. */
#include "perf/workload.h"

#include <stdlib.h>
#include <string.h>

/* Enough for a repeated window to be fused, compiled and cached. */
enum { WARM_UP_STEPS = 4 };

static const double tolerance = 1e-4, sync_over_openmp_limit = 1.25;

typedef struct contest {
  const workload *workload;
  instance instances[OPENMP];
  baseline baseline;
  int steps_taken[SIDES];
  float *input;
} contest;

static contest contest_open(const workload *workload, const settings *settings) {
  contest opened = {.workload = workload};
  for (int side = SYNC; side <= ASYNC; side++)
    opened.instances[side] = instance_open(&workload->blueprint, settings, side == SYNC);
  const instance *first = &opened.instances[SYNC];
  opened.baseline = baseline_open(first, settings->threads);

  opened.input = allocate(first->cells, sizeof(float));
  uint64_t seed = 1;
  for (int64_t cell = 0; cell < first->cells; cell++) opened.input[cell] = next_random(&seed);
  if (workload->prepare) workload->prepare(opened.input, first->size);
  for (int side = SYNC; side <= ASYNC; side++) instance_write(&opened.instances[side], 0, opened.input);
  memcpy(opened.baseline.arrays[0], opened.input, (size_t)first->cells * sizeof(float));
  return opened;
}

static void contest_close(contest *contest) {
  for (int side = SYNC; side <= ASYNC; side++) instance_close(&contest->instances[side]);
  baseline_close(&contest->baseline);
  free(contest->input);
}

/* Waits after every step, so that no pass can work across steps. Returns the seconds that all took. */
static double take_steps(contest *contest, int side, int count) {
  double start = seconds_now();
  for (int taken = 0; taken < count; taken++) {
    int step = ++contest->steps_taken[side];
    if (side == OPENMP) {
      contest->workload->openmp_step(&contest->baseline, step);
    } else {
      contest->workload->step(&contest->instances[side], step);
      check(tw_sync(contest->instances[side].context));
    }
  }
  return seconds_now() - start;
}

/* The untimed steps wake this side's threads, and fill the caches with its data. */
static void take_turn(contest *contest, int side, int untimed_steps, int steps, result *result) {
  settle();
  if (side == OPENMP) baseline_enter(&contest->baseline);
  take_steps(contest, side, untimed_steps);
  if (side == OPENMP) {
    series_add(&result->seconds[side], take_steps(contest, side, steps) / steps);
    baseline_leave(&contest->baseline);
    return;
  }
  tw_stats before = instance_stats(&contest->instances[side]);
  double seconds = take_steps(contest, side, steps);
  result_add_round(result, side, seconds, steps, before, instance_stats(&contest->instances[side]));
}

static void check_field(const contest *contest, int field, result *result) {
  const workload *workload = contest->workload;
  const char *name = workload->blueprint.fields[field];
  int64_t cells = contest->instances[SYNC].cells;
  float *values[SIDES] = {[OPENMP] = contest->baseline.arrays[field]};
  for (int side = SYNC; side <= ASYNC; side++) {
    values[side] = allocate(cells, sizeof(float));
    instance_read(&contest->instances[side], field, values[side]);
    double error = relative_error(values[side], values[OPENMP], cells);
    result_require(result, error <= tolerance, "%s's %s is %g from openmp's", side_name(side), name, error);
  }
  if (!workload->exact) {
    bool same = memcmp(values[SYNC], values[ASYNC], (size_t)cells * sizeof(float)) == 0;
    result_require(result, same, "sync and async differ in %s", name);
  } else if (field == workload->exact_field) {
    float *expected = allocate(cells, sizeof(float));
    workload->exact(contest->input, contest->baseline.size, expected);
    for (int side = 0; side < SIDES; side++) {
      double error = relative_error(values[side], expected, cells);
      result_require(result, error <= tolerance, "%s's %s is %g from double precision", side_name(side), name, error);
    }
    free(expected);
  }
  free(values[SYNC]);
  free(values[ASYNC]);
}

void workload_run(const workload *workload, const settings *settings, result *result) {
  contest contest = contest_open(workload, settings);
  int steps = settings->small ? 1 : workload->steps;
  for (int round = 0; round < settings->rounds; round++)
    for (int turn = 0; turn < SIDES; turn++)
      take_turn(&contest, side_in_turn(round, turn, SIDES), round ? 1 : WARM_UP_STEPS, steps, result);
  for (int field = 0; field < contest.instances[SYNC].field_count; field++) check_field(&contest, field, result);
  contest_close(&contest);

  const series *seconds = result->seconds;
  if (!workload->no_loops)
    result_add_target(result, "sync / openmp", spread_of_ratios(&seconds[SYNC], &seconds[OPENMP]), AT_MOST,
                      sync_over_openmp_limit);
  if (workload->least_speedup > 0)
    result_add_target(result, "sync / async", spread_of_ratios(&seconds[SYNC], &seconds[ASYNC]), AT_LEAST,
                      workload->least_speedup);
}
