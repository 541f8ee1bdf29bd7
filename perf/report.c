/* Collecting results and printing them. */
#include "perf/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

const char *side_name(int side) { return side == SYNC ? "sync" : side == ASYNC ? "async" : "openmp"; }

void result_add_round(result *result, int side, double seconds, int steps, tw_stats before, tw_stats after) {
  series_add(&result->seconds[side], seconds / steps);
  result->launches = (double)(after.launches - before.launches) / steps;
  result->tasks[side] = (double)(after.tasks_run - before.tasks_run) / steps;
  uint64_t compiles = after.compiles - before.compiles;
  if (compiles > result->compiles[side]) result->compiles[side] = compiles;
}

void result_add_target(result *result, const char *figure, spread measured, bound bound, double limit) {
  if (result->target_count == MOST_TARGETS) stop("%s has more than %d targets", result->name, MOST_TARGETS);
  result->targets[result->target_count++] = (target){figure, measured, bound, limit};
}

void result_require(result *result, bool holds, const char *format, ...) {
  if (holds) return;
  result->wrong = true;
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "perf: %s: ", result->name);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

static const char *verdict(const settings *settings, const target *target) {
  double median = target->measured.median;
  if (isnan(median)) return "not measured";
  if (settings->small) return "not judged";
  return (target->bound == AT_MOST ? median <= target->limit : median >= target->limit) ? "met" : "missed";
}

/* ---- Tables ---- */

static void print_time(double seconds) {
  if (isnan(seconds))
    printf(" %10s", "-");
  else if (seconds >= 1e-3)
    printf(" %7.2f ms", seconds * 1e3);
  else
    printf(" %7.2f us", seconds * 1e6);
}

static void print_spread(spread spread) {
  char text[64] = "-";
  if (!isnan(spread.median)) {
    int decimals = spread.median < 1 ? 3 : spread.median < 10 ? 2 : 1;
    snprintf(text, sizeof text, "%.*f (%.*f-%.*f)", decimals, spread.median, decimals, spread.low, decimals,
             spread.high);
  }
  printf("  %-21s", text);
}

void report_heading(const settings *settings) {
  printf("Threads: %d. Rounds: %d. Times and tasks are for one step.\n", settings->threads, settings->rounds);
  printf("A ratio is the median of the rounds' own ratios, with their quartiles.\n\n");
  printf("%-13s %10s %10s %10s  %-21s  %-21s %10s %11s  %s\n", "case", "openmp", "sync", "async", "sync / openmp",
         "sync / async", "sync tasks", "async tasks", "results");
  fflush(stdout);
}

void report_row(const result *result) {
  printf("%-13s", result->name);
  print_time(spread_of(&result->seconds[OPENMP]).median);
  print_time(spread_of(&result->seconds[SYNC]).median);
  print_time(spread_of(&result->seconds[ASYNC]).median);
  print_spread(spread_of_ratios(&result->seconds[SYNC], &result->seconds[OPENMP]));
  print_spread(spread_of_ratios(&result->seconds[SYNC], &result->seconds[ASYNC]));
  for (int side = SYNC; side <= ASYNC; side++) {
    int width = side == SYNC ? 10 : 11;
    if (result->seconds[side].count)
      printf(" %*.0f", width, result->tasks[side]);
    else
      printf(" %*s", width, "-");
  }
  printf("  %s\n", result->wrong ? "WRONG" : "agree");
  fflush(stdout);
}

void report_targets(const settings *settings, const result *results, int count) {
  printf("\n%-13s %-32s  %-21s  %-14s %s\n", "case", "figure", "measured", "target", "verdict");
  for (const result *result = results; result < results + count; result++)
    for (const target *target = result->targets; target < result->targets + result->target_count; target++) {
      printf("%-13s %-32s", result->name, target->figure);
      print_spread(target->measured);
      printf("  %-8s %-5g %s\n", target->bound == AT_MOST ? "at most" : "at least", target->limit,
             verdict(settings, target));
    }
}

/* ---- JSON ---- */

static void json_string(FILE *file, const char *text) {
  fputc('"', file);
  for (; *text; text++) {
    if (*text == '\n')
      fputs("\\n", file);
    else if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
      fprintf(file, "\\u%04x", (unsigned)*text);
    else
      fputc(*text, file);
  }
  fputc('"', file);
}

static void json_spread(FILE *file, spread spread) {
  if (isfinite(spread.low) && isfinite(spread.high))
    fprintf(file, "{\"median\": %.6g, \"quartiles\": [%.6g, %.6g]}", spread.median, spread.low, spread.high);
  else
    fputs("null", file);
}

static void json_side(FILE *file, const result *result, int side) {
  const series *seconds = &result->seconds[side];
  if (!seconds->count) return;
  fprintf(file, "      \"%s\": {", side_name(side));
  if (side != OPENMP)
    fprintf(file, "\"tasks\": %.10g, \"compiles\": %" PRIu64 ", ", result->tasks[side], result->compiles[side]);
  fputs("\"seconds\": ", file);
  json_spread(file, spread_of(seconds));
  fputs(", \"rounds\": [", file);
  for (int round = 0; round < seconds->count; round++)
    fprintf(file, "%s%.6g", round ? ", " : "", seconds->values[round]);
  fputs("]},\n", file);
}

static void json_result(FILE *file, const settings *settings, const result *result) {
  fprintf(file, "    {\n      \"name\": \"%s\",\n      \"correct\": %s,\n      \"launches\": %.10g,\n", result->name,
          result->wrong ? "false" : "true", result->launches);
  for (int side = 0; side < SIDES; side++) json_side(file, result, side);
  fputs("      \"sync_over_openmp\": ", file);
  json_spread(file, spread_of_ratios(&result->seconds[SYNC], &result->seconds[OPENMP]));
  fputs(",\n      \"sync_over_async\": ", file);
  json_spread(file, spread_of_ratios(&result->seconds[SYNC], &result->seconds[ASYNC]));
  fputs(",\n      \"targets\": [", file);
  for (int index = 0; index < result->target_count; index++) {
    const target *target = &result->targets[index];
    fprintf(file, "%s\n        {\"figure\": \"%s\", \"measured\": ", index ? "," : "", target->figure);
    json_spread(file, target->measured);
    fprintf(file, ", \"%s\": %g, \"verdict\": \"%s\"}", target->bound == AT_MOST ? "at_most" : "at_least",
            target->limit, verdict(settings, target));
  }
  fputs(result->target_count ? "\n      ]\n    }" : "]\n    }", file);
}

void report_json(FILE *file, const settings *settings, const char *machine, const result *results, int count) {
  fprintf(file, "{\n  \"version\": \"%s\",\n  \"machine\": ", tw_version());
  json_string(file, machine);
  fprintf(file, ",\n  \"threads\": %d,\n  \"rounds\": %d,\n  \"small\": %s,\n  \"cases\": [\n", settings->threads,
          settings->rounds, settings->small ? "true" : "false");
  for (int index = 0; index < count; index++) {
    json_result(file, settings, &results[index]);
    fputs(index + 1 < count ? ",\n" : "\n", file);
  }
  fputs("  ]\n}\n", file);
}
