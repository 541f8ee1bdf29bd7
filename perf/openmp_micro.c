/* The cases of micro.c, by hand. */
#include "perf/openmp.h"

static void add(const baseline *baseline, float *out, const float *u, float by) {
  int64_t n = baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) out[i] = u[i] + by;
}

static void increment(const baseline *baseline, float *x) {
  int64_t n = baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) x[i] += 1;
}

static void fill(const baseline *baseline, float *x, float value) {
  int64_t n = baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) x[i] = value;
}

void openmp_add(const baseline *baseline, int step) {
  (void)step;
  float *x = baseline->arrays[0], *y = baseline->arrays[1], *z = baseline->arrays[2];
  add(baseline, y, x, 1);
  add(baseline, z, y, 4);
}

void openmp_increments(const baseline *baseline, int step) {
  (void)step;
  for (int launch = 0; launch < 10; launch++) increment(baseline, baseline->arrays[0]);
}

void openmp_fills(const baseline *baseline, int step) {
  for (int launch = 0; launch < 10; launch++) fill(baseline, baseline->arrays[0], (float)(step + launch));
}

/* Without `volatile` the compiler would keep only the last store, which is async mode's job and not sync's. */
void openmp_stores(const baseline *baseline, int step) {
  volatile float *x = baseline->arrays[0];
  for (int launch = 0; launch < 1000; launch++) *x = (float)(step + launch);
}
