/* Six element-wise launches over four long arrays, with a changing scalar and aliased arguments. */
#include "perf/cases.h"

enum { AXPBY, SHIFT, SQUARE };

static const char source[] = "kernel axpby(out: f32[], a: f32, u: f32[], b: f32, v: f32[]) {\n"
                             "  parallel i in out { out[i] = a * u[i] + b * v[i] }\n"
                             "}\n"
                             "kernel shift(out: f32[], u: f32[], by: f32) {\n"
                             "  parallel i in 0..N { out[i] = 0.5 * u[i] + by }\n"
                             "}\n"
                             "kernel square(out: f32[], u: f32[]) {\n"
                             "  parallel i in u { out[i] = u[i] * u[i] }\n"
                             "}\n";

static void chain_step(const instance *instance, int step) {
  tw_arg x = instance->fields[0], y = instance->fields[1], z = instance->fields[2], w = instance->fields[3];
  LAUNCH(instance, SHIFT, y, x, tw_arg_f32((float)(1 + 1.0 / step)));
  LAUNCH(instance, AXPBY, z, tw_arg_f32(0.25f), y, tw_arg_f32(1), x);
  LAUNCH(instance, AXPBY, w, tw_arg_f32(1), z, tw_arg_f32(-1), y);
  LAUNCH(instance, SQUARE, y, w);
  LAUNCH(instance, AXPBY, z, tw_arg_f32(1), z, tw_arg_f32(0.1f), y);
  LAUNCH(instance, AXPBY, x, tw_arg_f32(0.5f), x, tw_arg_f32(0.01f), z);
}

const workload chain_workload = {
    .blueprint = {.source = source,
                  .kernels = {"axpby", "shift", "square"},
                  .fields = {"x", "y", "z", "w"},
                  .axes = 1,
                  .size = 1 << 24,
                  .small_size = 100},
    .step = chain_step,
    .openmp_step = openmp_chain,
    .steps = 4,
    .least_speedup = 2.5,
};
