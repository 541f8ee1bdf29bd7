/* Four cases that each show one pass at work: two of fusion, and two of dead stores. */
#include "perf/cases.h"

enum { SIZE = 1 << 24, SMALL_SIZE = 100 };

static void add_step(const instance *instance, int step) {
  (void)step;
  tw_arg x = instance->fields[0], y = instance->fields[1], z = instance->fields[2];
  LAUNCH(instance, 0, y, x);
  LAUNCH(instance, 1, z, y);
}

const workload add_workload = {
    .blueprint = {.source = "kernel add_one(y: f32[], x: f32[]) { parallel i in y { y[i] = x[i] + 1 } }\n"
                            "kernel add_four(z: f32[], y: f32[]) { parallel i in z { z[i] = y[i] + 4 } }\n",
                  .kernels = {"add_one", "add_four"},
                  .fields = {"x", "y", "z"},
                  .axes = 1,
                  .size = SIZE,
                  .small_size = SMALL_SIZE},
    .step = add_step,
    .openmp_step = openmp_add,
    .steps = 8,
};

static void increments_step(const instance *instance, int step) {
  (void)step;
  for (int launch = 0; launch < 10; launch++) LAUNCH(instance, 0, instance->fields[0]);
}

const workload increments_workload = {
    .blueprint = {.source = "kernel increment(x: f32[]) { parallel i in x { x[i] += 1 } }\n",
                  .kernels = {"increment"},
                  .fields = {"x"},
                  .axes = 1,
                  .size = SIZE,
                  .small_size = SMALL_SIZE},
    .step = increments_step,
    .openmp_step = openmp_increments,
    .steps = 4,
    .least_speedup = 5,
};

static void fills_step(const instance *instance, int step) {
  for (int launch = 0; launch < 10; launch++)
    LAUNCH(instance, 0, instance->fields[0], tw_arg_f32((float)(step + launch)));
}

const workload fills_workload = {
    .blueprint = {.source = "kernel fill(x: f32[], value: f32) { parallel i in x { x[i] = value } }\n",
                  .kernels = {"fill"},
                  .fields = {"x"},
                  .axes = 1,
                  .size = SIZE,
                  .small_size = SMALL_SIZE},
    .step = fills_step,
    .openmp_step = openmp_fills,
    .steps = 4,
};

static void stores_step(const instance *instance, int step) {
  for (int launch = 0; launch < 1000; launch++)
    LAUNCH(instance, 0, instance->fields[0], tw_arg_f32((float)(step + launch)));
}

const workload stores_workload = {
    .blueprint = {.source = "kernel store(x: &f32, value: f32) { x = value }\n", .kernels = {"store"}, .fields = {"x"}},
    .step = stores_step,
    .openmp_step = openmp_stores,
    .steps = 200,
    .no_loops = true,
};
