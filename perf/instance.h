/* One benchmark's kernels and fields, loaded into a context of their own. */
#ifndef PERF_INSTANCE_H
#define PERF_INSTANCE_H

#include "perf/support.h"

enum { MOST_KERNELS = 16, MOST_FIELDS = 8 };

/* What the command line and the environment chose. */
typedef struct settings {
  const char *cache; /* NULL for the user's own */
  int threads, rounds;
  bool small;
} settings;

/* All the fields are f32, with N cells on each axis. The source may use N as a constant. */
typedef struct blueprint {
  const char *source;
  const char *kernels[MOST_KERNELS], *fields[MOST_FIELDS]; /* names, up to the first NULL */
  int axes;
  int64_t size, small_size; /* N */
} blueprint;

typedef struct instance {
  tw_context *context;
  tw_kernel *kernels[MOST_KERNELS];
  tw_arg fields[MOST_FIELDS];
  int field_count;
  int64_t size, cells;
} instance;

instance instance_open(const blueprint *blueprint, const settings *settings, bool sync);
void instance_close(instance *instance);

tw_stats instance_stats(const instance *instance);

/* Each copies all `cells` of a field. */
void instance_write(const instance *instance, int field, const float *values);
void instance_read(const instance *instance, int field, float *values);

/* Launches the kernel with that index. The arguments are tw_args. */
#define LAUNCH_WITH_FUTURE(instance, kernel, future, ...)                                                              \
  check(tw_launch_async((instance)->kernels[kernel], (tw_arg[]){__VA_ARGS__},                                          \
                        sizeof((tw_arg[]){__VA_ARGS__}) / sizeof(tw_arg), future))
#define LAUNCH(instance, kernel, ...) LAUNCH_WITH_FUTURE(instance, kernel, NULL, __VA_ARGS__)

#endif
