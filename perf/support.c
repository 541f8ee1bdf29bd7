/* Stopping, allocating, seeded numbers and the distance between two results. */
#include "perf/support.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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
