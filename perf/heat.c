/* Heat diffusion: 32 five-point sweeps between two buffers, with indices clamped at the walls. */
#include "perf/cases.h"

enum { DIFFUSE };

static const char source[] =
    "func at(f: f32[,], i: i32, j: i32) -> f32 {\n"
    "  return f[max(0, min(N - 1, i)), max(0, min(N - 1, j))]\n"
    "}\n"
    "kernel diffuse(new: f32[,], old: f32[,], rate: f32) {\n"
    "  parallel i, j in new {\n"
    "    let around = at(old, i - 1, j) + at(old, i + 1, j) + at(old, i, j - 1) + at(old, i, j + 1)\n"
    "    new[i, j] = old[i, j] + rate * (around - 4 * old[i, j])\n"
    "  }\n"
    "}\n";

static void heat_step(const instance *instance, int step) {
  (void)step;
  tw_arg a = instance->fields[0], b = instance->fields[1];
  for (int pair = 0; pair < 16; pair++) {
    LAUNCH(instance, DIFFUSE, b, a, tw_arg_f32(0.05f));
    LAUNCH(instance, DIFFUSE, a, b, tw_arg_f32(0.05f));
  }
}

const workload heat_workload = {
    .blueprint =
        {.source = source, .kernels = {"diffuse"}, .fields = {"a", "b"}, .axes = 2, .size = 4096, .small_size = 13},
    .step = heat_step,
    .openmp_step = openmp_heat,
    .steps = 1,
};
