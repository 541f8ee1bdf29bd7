/* Ten conjugate-gradient iterations on a Poisson problem; the host reads each dot product. */
#include "perf/cases.h"

#include <stdlib.h>

enum { FILL, COPY, LAPLACIAN, DOT, ADD_SCALED };
enum { ITERATIONS = 10 };

static const char source[] = "kernel fill(out: f32[,], value: f32) { parallel i, j in out { out[i, j] = value } }\n"
                             "kernel copy(out: f32[,], u: f32[,]) { parallel i, j in out { out[i, j] = u[i, j] } }\n"
                             "kernel laplacian(out: f32[,], u: f32[,]) {\n"
                             "  parallel i, j in 1..N - 1, 1..N - 1 {\n"
                             "    out[i, j] = 4 * u[i, j] - u[i - 1, j] - u[i + 1, j] - u[i, j - 1] - u[i, j + 1]\n"
                             "  }\n"
                             "}\n"
                             "kernel dot(u: f32[,], v: f32[,]) -> f32 {\n"
                             "  var total: f32 = 0\n"
                             "  parallel i, j in 1..N - 1, 1..N - 1 { total += u[i, j] * v[i, j] }\n"
                             "  return total\n"
                             "}\n"
                             "kernel add_scaled(out: f32[,], u: f32[,], scale: f32, v: f32[,]) {\n"
                             "  parallel i, j in 1..N - 1, 1..N - 1 { out[i, j] = u[i, j] + scale * v[i, j] }\n"
                             "}\n";

static bool is_inside(int64_t cell, int64_t n) {
  int64_t i = cell / n, j = cell % n;
  return i > 0 && i < n - 1 && j > 0 && j < n - 1;
}

static void cg_prepare(float *b, int64_t n) {
  for (int64_t cell = 0; cell < n * n; cell++) b[cell] = is_inside(cell, n) ? b[cell] - 0.5f : 0;
}

static float dot(const instance *instance, tw_arg u, tw_arg v) {
  tw_future *future;
  float total;
  LAUNCH_WITH_FUTURE(instance, DOT, &future, u, v);
  check(tw_future_get(future, &total, sizeof total));
  tw_future_destroy(future);
  return total;
}

static void cg_step(const instance *instance, int step) {
  (void)step;
  const tw_arg *fields = instance->fields;
  tw_arg b = fields[0], x = fields[1], r = fields[2], p = fields[3], q = fields[4];
  LAUNCH(instance, FILL, x, tw_arg_f32(0));
  LAUNCH(instance, COPY, r, b);
  LAUNCH(instance, COPY, p, b);
  float rr = dot(instance, r, r);
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    LAUNCH(instance, LAPLACIAN, q, p);
    float alpha = rr / dot(instance, p, q), previous = rr;
    LAUNCH(instance, ADD_SCALED, x, x, tw_arg_f32(alpha), p);
    LAUNCH(instance, ADD_SCALED, r, r, tw_arg_f32(-alpha), q);
    rr = dot(instance, r, r);
    LAUNCH(instance, ADD_SCALED, p, r, tw_arg_f32(rr / previous), p);
  }
}

static double exact_dot(const double *u, const double *v, int64_t cells) {
  double total = 0;
  for (int64_t cell = 0; cell < cells; cell++) total += u[cell] * v[cell];
  return total;
}

/* Every array is zero at the walls, so only the stencil has to leave them out. */
static void cg_exact(const float *b, int64_t n, float *expected) {
  int64_t cells = n * n;
  double *x = allocate(4 * cells, sizeof *x), *r = x + cells, *p = r + cells, *q = p + cells;
  for (int64_t k = 0; k < cells; k++) r[k] = p[k] = b[k];
  double rr = exact_dot(r, r, cells);
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    for (int64_t i = 1; i < n - 1; i++)
      for (int64_t k = i * n + 1; k < i * n + n - 1; k++) q[k] = 4 * p[k] - p[k - n] - p[k + n] - p[k - 1] - p[k + 1];
    double alpha = rr / exact_dot(p, q, cells), previous = rr;
    for (int64_t k = 0; k < cells; k++) {
      x[k] += alpha * p[k];
      r[k] -= alpha * q[k];
    }
    rr = exact_dot(r, r, cells);
    for (int64_t k = 0; k < cells; k++) p[k] = r[k] + rr / previous * p[k];
  }
  for (int64_t k = 0; k < cells; k++) expected[k] = (float)x[k];
  free(x);
}

const workload cg_workload = {
    .blueprint = {.source = source,
                  .kernels = {"fill", "copy", "laplacian", "dot", "add_scaled"},
                  .fields = {"b", "x", "r", "p", "q"},
                  .axes = 2,
                  .size = 4096,
                  .small_size = 75},
    .prepare = cg_prepare,
    .step = cg_step,
    .openmp_step = openmp_cg,
    .steps = 1,
    .exact = cg_exact,
    .exact_field = 1,
};
