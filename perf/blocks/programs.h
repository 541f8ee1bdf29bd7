/* Seven programs of block kernels. Each has its kernels in NAME.tw and NAME.cl, and the same computation in plain C. */
#ifndef PERF_BLOCKS_PROGRAMS_H
#define PERF_BLOCKS_PROGRAMS_H

#include "perf/support.h"

#include <stdbool.h>

enum { PROGRAM_COUNT = 7, MOST_ARRAYS = 4, MOST_NUMBERS = 3 };

/* A kernel takes some arrays, and then some i32s. Only OpenCL needs telling its blocks: across, and then down. */
typedef struct call {
  const char *kernel;
  int blocks[2], threads[2];
  int array_count, arrays[MOST_ARRAYS];
  int number_count, numbers[MOST_NUMBERS];
} call;

/* Whatever runs the kernels embeds this as its first member. */
typedef struct runner {
  void (*write)(struct runner *runner, int array, const void *values, size_t bytes);
  void (*launch)(struct runner *runner, call call);
  void (*wait)(struct runner *runner);
  void (*read)(struct runner *runner, int array, void *values, size_t bytes);
  void (*close)(struct runner *runner);
} runner;

/* Every value takes four bytes. The result is in the first array. */
typedef struct arrays {
  int count;
  int64_t lengths[MOST_ARRAYS];
  void *values[MOST_ARRAYS];
} arrays;

typedef struct program {
  const char *name;
  const char *fields[MOST_ARRAYS];
  int size, small_size; /* N */
  bool has_floats;
  arrays (*start)(int n);
  void (*launch_all)(runner *runner, int n);
  void (*compute)(const arrays *data, int n);
} program;

extern const program programs[PROGRAM_COUNT];

void arrays_free(arrays *data);
void arrays_write(runner *runner, const arrays *data);
/* Whether the runner has the result that `compute` left in `expected`: exactly, or for floats to 1e-5. */
bool has_result(runner *runner, const program *program, const arrays *expected);

/* The text of perf/blocks/NAME.`suffix`, with `ending` after it. The caller frees it. */
char *program_source(const program *program, const char *suffix, const char *ending);

#endif
