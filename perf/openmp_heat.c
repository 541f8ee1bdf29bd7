/* The heat workload, by hand: each row is split into its two ends and an interior with no clamps. */
#include "perf/openmp.h"

static float diffused(float centre, float up, float down, float left, float right, float rate) {
  return centre + rate * (up + down + left + right - 4 * centre);
}

static void diffuse(const baseline *baseline, float *new, const float *old, float rate) {
  int64_t n = baseline->size, last = n - 1;
#pragma omp parallel for schedule(static) num_threads(baseline->threads)
  for (int64_t i = 0; i < n; i++) {
    const float *row = old + i * n, *up = i > 0 ? row - n : row, *down = i < last ? row + n : row;
    float *out = new + i *n;
    out[0] = diffused(row[0], up[0], down[0], row[0], row[1], rate);
#pragma omp simd
    for (int64_t j = 1; j < last; j++) out[j] = diffused(row[j], up[j], down[j], row[j - 1], row[j + 1], rate);
    out[last] = diffused(row[last], up[last], down[last], row[last - 1], row[last], rate);
  }
}

void openmp_heat(const baseline *baseline, int step) {
  (void)step;
  float *a = baseline->arrays[0], *b = baseline->arrays[1];
  for (int pair = 0; pair < 16; pair++) {
    diffuse(baseline, b, a, 0.05f);
    diffuse(baseline, a, b, 0.05f);
  }
}
