/* A program's kernels on Thalweg. */
#include "perf/blocks/runners.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct on_thalweg {
  runner runner;
  tw_context *context;
  tw_module *module;
  tw_field *fields[MOST_ARRAYS];
} on_thalweg;

static void write_field(runner *runner, int array, const void *values, size_t bytes) {
  check(tw_field_write(((on_thalweg *)runner)->fields[array], values, bytes));
}

static void read_field(runner *runner, int array, void *values, size_t bytes) {
  check(tw_field_read(((on_thalweg *)runner)->fields[array], values, bytes));
}

static void launch_kernel(runner *runner, call call) {
  const on_thalweg *self = (on_thalweg *)runner;
  tw_kernel *kernel;
  tw_arg args[MOST_ARRAYS + MOST_NUMBERS];
  size_t count = 0;
  for (int k = 0; k < call.array_count; k++) args[count++] = tw_arg_field(self->fields[call.arrays[k]]);
  for (int k = 0; k < call.number_count; k++) args[count++] = tw_arg_i32(call.numbers[k]);
  check(tw_module_kernel(self->module, call.kernel, &kernel));
  check(tw_launch_async(kernel, args, count, NULL));
}

static void wait_for_all(runner *runner) { check(tw_sync(((on_thalweg *)runner)->context)); }

static void close_context(runner *runner) {
  check(tw_context_destroy(((on_thalweg *)runner)->context));
  free(runner);
}

runner *open_thalweg(const program *program, int n, tw_context *context) {
  on_thalweg *self = allocate(1, sizeof *self);
  *self = (on_thalweg){{write_field, launch_kernel, wait_for_all, read_field, close_context}, context};
  char size[32];
  snprintf(size, sizeof size, "const N = %d\n", n);
  char *source = program_source(program, "tw", size);
  check(tw_module_load(context, program->name, source, &self->module));
  free(source);
  for (int k = 0; k < MOST_ARRAYS && program->fields[k]; k++)
    check(tw_module_field(self->module, program->fields[k], &self->fields[k]));
  return &self->runner;
}
