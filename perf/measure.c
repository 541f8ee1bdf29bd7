/* Taking measurements, and summing them up. */
#include "perf/measure.h"

#include "perf/support.h"

#include <dirent.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SETTLE_SECONDS = 5 };

void series_add(series *series, double value) {
  if (series->count == MOST_ROUNDS) stop("a series holds at most %d values", MOST_ROUNDS);
  series->values[series->count++] = value;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double quantile(const series *sorted, double share) {
  double place = share * (sorted->count - 1), below = sorted->values[(int)floor(place)];
  return below + (place - floor(place)) * (sorted->values[(int)ceil(place)] - below);
}

spread spread_of(const series *measured) {
  if (!measured->count) return (spread){NAN, NAN, NAN};
  series sorted = *measured;
  qsort(sorted.values, (size_t)sorted.count, sizeof *sorted.values, ascending);
  return (spread){quantile(&sorted, 0.25), quantile(&sorted, 0.5), quantile(&sorted, 0.75)};
}

spread spread_of_ratios(const series *above, const series *below) {
  series ratios = {0};
  for (int round = 0; round < above->count && round < below->count; round++)
    series_add(&ratios, above->values[round] / below->values[round]);
  return spread_of(&ratios);
}

int side_in_turn(int round, int turn, int sides) {
  bool backward = sides > 2 && round / sides % 2;
  return (round + (backward ? sides - turn : turn)) % sides;
}

double seconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool is_running(const char *thread) {
  char path[320], line[128];
  snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread);
  FILE *file = fopen(path, "re");
  if (!file) return false;
  /* id (name) state ... */
  const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
  fclose(file);
  return name_end && strncmp(name_end, ") R", 3) == 0;
}

static int running_threads(void) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) stop("/proc/self/task cannot be read, so there is no telling when idle threads sleep");
  int count = 0;
  for (struct dirent *item; (item = readdir(threads));) count += item->d_name[0] != '.' && is_running(item->d_name);
  closedir(threads);
  return count;
}

void settle(void) {
  double deadline = seconds_now() + SETTLE_SECONDS;
  do {
    if (seconds_now() > deadline) stop("idle threads keep spinning; unset OMP_WAIT_POLICY and GOMP_SPINCOUNT");
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  } while (running_threads() > 1);
}

bool peak_memory_reset(void) {
  malloc_trim(0); /* growth could hide in free pages that are still resident */
  FILE *file = fopen("/proc/self/clear_refs", "we");
  if (!file) return false;
  fputs("5", file);
  return fclose(file) == 0;
}

double peak_memory_mib(void) {
  static const char label[] = "VmHWM:";
  FILE *file = fopen("/proc/self/status", "re");
  if (!file) return NAN;
  double mib = NAN;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strncmp(line, label, strlen(label)) == 0) mib = strtod(line + strlen(label), NULL) / 1024;
  fclose(file);
  return mib;
}
