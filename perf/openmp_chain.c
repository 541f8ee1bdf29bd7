/* The chain workload, by hand. */
#include "perf/openmp.h"

static void axpby(const baseline *baseline, float *out, float a, const float *u, float b, const float *v) {
  int64_t n = baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) out[i] = a * u[i] + b * v[i];
}

static void shift(const baseline *baseline, float *out, const float *u, float by) {
  int64_t n = baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) out[i] = 0.5f * u[i] + by;
}

static void square(const baseline *baseline, float *out, const float *u) {
  int64_t n = baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) out[i] = u[i] * u[i];
}

void openmp_chain(const baseline *baseline, int step) {
  float *x = baseline->arrays[0], *y = baseline->arrays[1], *z = baseline->arrays[2], *w = baseline->arrays[3];
  shift(baseline, y, x, (float)(1 + 1.0 / step));
  axpby(baseline, z, 0.25f, y, 1, x);
  axpby(baseline, w, 1, z, -1, y);
  square(baseline, y, w);
  axpby(baseline, z, 1, z, 0.1f, y);
  axpby(baseline, x, 0.5f, x, 0.01f, z);
}
