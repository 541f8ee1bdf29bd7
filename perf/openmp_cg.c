/* The cg workload, by hand. */
#include "perf/openmp.h"

static void fill(const baseline *baseline, float *out, float value) {
  int64_t cells = baseline->size * baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t k = 0; k < cells; k++) out[k] = value;
}

static void copy(const baseline *baseline, float *out, const float *u) {
  int64_t cells = baseline->size * baseline->size;
#pragma omp parallel for simd schedule(simd : static) num_threads(baseline->threads)
  for (int64_t k = 0; k < cells; k++) out[k] = u[k];
}

static void laplacian(const baseline *baseline, float *out, const float *u) {
  int64_t n = baseline->size;
#pragma omp parallel for schedule(static) num_threads(baseline->threads)
  for (int64_t i = 1; i < n - 1; i++) {
#pragma omp simd
    for (int64_t k = i * n + 1; k < i * n + n - 1; k++) out[k] = 4 * u[k] - u[k - n] - u[k + n] - u[k - 1] - u[k + 1];
  }
}

/* One vector of sums would wait on its own latency, so there are several. */
static float row_dot(const float *u, const float *v, int64_t count) {
  enum { LANES = 64 };
  float lanes[LANES] = {0}, total = 0;
  int64_t whole = count - count % LANES;
  for (int64_t k = 0; k < whole; k += LANES)
    for (int lane = 0; lane < LANES; lane++) lanes[lane] += u[k + lane] * v[k + lane];
#pragma omp simd reduction(+ : total)
  for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
#pragma omp simd reduction(+ : total)
  for (int64_t k = whole; k < count; k++) total += u[k] * v[k];
  return total;
}

/* Floats within a row, for speed, and a double across rows, since one float cannot sum 16M terms. */
static float dot(const baseline *baseline, const float *u, const float *v) {
  int64_t n = baseline->size;
  double total = 0;
#pragma omp parallel for schedule(static) reduction(+ : total) num_threads(baseline->threads)
  for (int64_t i = 1; i < n - 1; i++) total += row_dot(u + i * n + 1, v + i * n + 1, n - 2);
  return (float)total;
}

static void add_scaled(const baseline *baseline, float *out, const float *u, float scale, const float *v) {
  int64_t n = baseline->size;
#pragma omp parallel for schedule(static) num_threads(baseline->threads)
  for (int64_t i = 1; i < n - 1; i++) {
#pragma omp simd
    for (int64_t k = i * n + 1; k < i * n + n - 1; k++) out[k] = u[k] + scale * v[k];
  }
}

void openmp_cg(const baseline *baseline, int step) {
  (void)step;
  float *b = baseline->arrays[0], *x = baseline->arrays[1], *r = baseline->arrays[2], *p = baseline->arrays[3],
        *q = baseline->arrays[4];
  fill(baseline, x, 0);
  copy(baseline, r, b);
  copy(baseline, p, b);
  float rr = dot(baseline, r, r);
  for (int iteration = 0; iteration < 10; iteration++) {
    laplacian(baseline, q, p);
    float alpha = rr / dot(baseline, p, q), previous = rr;
    add_scaled(baseline, x, x, alpha, p);
    add_scaled(baseline, r, r, -alpha, q);
    rr = dot(baseline, r, r);
    add_scaled(baseline, p, r, rr / previous, p);
  }
}
