/* Clocks, memory gauges, and the statistics of paired rounds. */
#ifndef PERF_MEASURE_H
#define PERF_MEASURE_H

#include <stdbool.h>

enum { MOST_ROUNDS = 600 };

/* One value for each round. */
typedef struct series {
  double values[MOST_ROUNDS];
  int count;
} series;

/* The lower quartile, the median and the upper quartile. All are NaN where nothing was measured. */
typedef struct spread {
  double low, median, high;
} spread;

void series_add(series *series, double value);
spread spread_of(const series *series);

/* Of each round's own ratio, so that a drift in the machine's speed cancels. */
spread spread_of_ratios(const series *above, const series *below);

/* Which of two or three sides goes at `turn` of `round`. Six rounds hold every order equally often. */
int side_in_turn(int round, int turn, int sides);

double seconds_now(void);

/* Waits until the process's other threads sleep, so that one side's idle spinning is not charged to the next. */
void settle(void);

/* Starts the peak of resident memory again from what is in use now. Returns whether the system allows that. */
bool peak_memory_reset(void);
double peak_memory_mib(void);

#endif
