/* What a launch of a tiny kernel costs in a steady loop, and whether that changes as the loop gets longer. */
#include "perf/cases.h"

#include <math.h>

enum { CELLS = 16, LAUNCHES = 500000, SMALL_LAUNCHES = 2000, WARM_UP_STEPS = 4 };

static const double microseconds_limit = 0.25;
/* "Ten times the time and no more memory", with room for noise. */
static const double time_ratio_limit = 11, growth_mib_limit = 1;

/* Each launch reads what the last one wrote, so none is dead. */
static const blueprint tiny = {.source = "kernel bump(x: f32[], by: f32) { parallel i in x { x[i] += by } }\n",
                               .kernels = {"bump"},
                               .fields = {"x"},
                               .axes = 1,
                               .size = CELLS,
                               .small_size = CELLS};

static int launches_of(const settings *settings) { return settings->small ? SMALL_LAUNCHES : LAUNCHES; }

/* Launches with a changing scalar and waits once, at the end. Totals stay below 2^24, so the sum is exact. */
static double take_step(const instance *instance, int launches, result *result) {
  float cells[CELLS] = {0};
  instance_write(instance, 0, cells);
  settle();
  double start = seconds_now();
  for (int launch = 0; launch < launches; launch++)
    LAUNCH(instance, 0, instance->fields[0], tw_arg_f32((float)(1 + launch % 2)));
  check(tw_sync(instance->context));
  double seconds = seconds_now() - start;

  int expected = launches + launches / 2, wrong = 0;
  instance_read(instance, 0, cells);
  for (int cell = 0; cell < CELLS; cell++) wrong += cells[cell] != (float)expected;
  result_require(result, !wrong, "%d cells are not %d after %d launches", wrong, expected, launches);
  return seconds;
}

static instance open_warm(const settings *settings, int side, result *result) {
  instance opened = instance_open(&tiny, settings, side == SYNC);
  for (int step = 0; step < WARM_UP_STEPS; step++) take_step(&opened, launches_of(settings), result);
  return opened;
}

static void take_turn(const instance *instance, int side, int launches, result *result) {
  tw_stats before = instance_stats(instance);
  double seconds = take_step(instance, launches, result);
  result_add_round(result, side, seconds, 1, before, instance_stats(instance));
}

void measure_launch(const settings *settings, result *result) {
  instance instances[] = {[SYNC] = open_warm(settings, SYNC, result), [ASYNC] = open_warm(settings, ASYNC, result)};
  int launches = launches_of(settings);
  series microseconds = {0};
  for (int round = 0; round < settings->rounds; round++) {
    for (int turn = 0; turn < COUNT_OF(instances); turn++) {
      int side = side_in_turn(round, turn, COUNT_OF(instances));
      take_turn(&instances[side], side, launches, result);
    }
    series_add(&microseconds, 1e6 * result->seconds[ASYNC].values[round] / launches);
  }
  for (int side = 0; side < COUNT_OF(instances); side++) instance_close(&instances[side]);
  result_add_target(result, "microseconds an async launch", spread_of(&microseconds), AT_MOST, microseconds_limit);
}

void measure_scaling(const settings *settings, result *result) {
  instance instance = open_warm(settings, ASYNC, result);
  int launches = launches_of(settings);
  series short_seconds = {0}, growth = {0};

  /* The peak after one short loop is set against the peak after all the rounds, so even a slow leak shows. */
  bool gauged = peak_memory_reset();
  take_step(&instance, launches, result);
  double first_peak = peak_memory_mib();
  for (int round = 0; round < settings->rounds; round++)
    for (int turn = 0; turn < 2; turn++) {
      if (side_in_turn(round, turn, 2) == 0)
        series_add(&short_seconds, take_step(&instance, launches, result));
      else
        take_turn(&instance, ASYNC, 10 * launches, result);
    }
  if (gauged && !isnan(first_peak)) series_add(&growth, peak_memory_mib() - first_peak);
  instance_close(&instance);

  result_add_target(result, "time of 10x launches / 1x", spread_of_ratios(&result->seconds[ASYNC], &short_seconds),
                    AT_MOST, time_ratio_limit);
  result_add_target(result, "MiB more at the peak with 10x", spread_of(&growth), AT_MOST, growth_mib_limit);
}
