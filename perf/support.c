/* Stopping, allocating, seeded numbers and the distance between two results. */
#include "perf/support.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void stop(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("perf: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(1);
}

void *allocate(int64_t count, size_t size) {
  void *memory = calloc((size_t)count, size);
  if (!memory) stop("out of memory");
  return memory;
}

/* The top 24 bits of a linear congruential generator, which a float holds exactly. */
float next_random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (float)(*state >> 40) * 0x1p-24f;
}

double relative_error(const float *values, const float *expected, int64_t count) {
  double error = 0, norm = 0;
  for (int64_t index = 0; index < count; index++) {
    double wanted = expected[index], difference = values[index] - wanted;
    error += difference * difference;
    norm += wanted * wanted;
  }
  return error == 0 ? 0 : sqrt(error / norm);
}

void check(tw_status status) {
  if (status != TW_OK) stop("%s", tw_last_error());
}

void show_progress(int number, int count, const char *name) {
  fprintf(stderr, "[%d/%d] %s ...%s", number, count, name, isatty(STDERR_FILENO) ? "" : "\n");
}

void end_progress(void) {
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

char *describe_machine(void) {
  tw_context *context;
  char *text = NULL;
  check(tw_context_create(NULL, &context));
  check(tw_context_describe(context, &text));
  check(tw_context_destroy(context));
  return text;
}

/* The number after a label in the machine's description, or 0. */
static int described(const char *machine, const char *label) {
  const char *line = strstr(machine, label);
  return line ? (int)strtol(line + strlen(label), NULL, 10) : 0;
}

int choose_threads(const char *machine) {
  int cores = described(machine, "usable cores: "), quota = described(machine, "cores in the CPU quota: ");
  if (!cores) stop("this back end runs no CPU threads, so there is nothing to compare");
  const char *setting = getenv("THALWEG_THREADS");
  int asked = setting ? (int)strtol(setting, NULL, 10) : 0;
  return asked > 0 ? asked : quota && quota < cores ? quota : cores;
}
