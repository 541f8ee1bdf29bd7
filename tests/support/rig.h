/* A context with one module, driven through the public API. Any call that goes wrong ends the test. */
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "tests/support/check.h"

typedef enum mode { MODE_REFERENCE, MODE_SYNC, MODE_ASYNC, MODE_COUNT } mode;

const char *mode_name(mode mode);
/* Of the sync and async modes: THALWEG_TEST_BACKEND, or else the CPU. */
const char *tested_backend(void);
bool tests_device(void);
bool tests_cuda(void);
#define ONLY_ON_THE_CPU()                                                                                              \
  if (tests_device()) skip()
/* The strategies from this one on are all that differ: a device has no use for any. */
static inline tw_barrier_strategy first_strategy(void) {
  return tests_device() ? TW_BARRIERS_IFHOIST : TW_BARRIERS_INTERCHANGE;
}
/* With every legal pass forced, and every plan checked. */
tw_options options_of(mode mode);

/* Lists a cmocka test once for each mode. Its body starts from `mode_of(state)`. */
#define IN_MODE(test, mode, suffix) ((struct CMUnitTest){#test suffix, test, NULL, NULL, (void *)(intptr_t)(mode)})
#define IN_COMPILED_MODES(test) IN_MODE(test, MODE_SYNC, " (sync)"), IN_MODE(test, MODE_ASYNC, " (async)")
#define IN_EVERY_MODE(test) IN_MODE(test, MODE_REFERENCE, " (reference)"), IN_COMPILED_MODES(test)
static inline mode mode_of(void **state) { return (mode)(intptr_t)*state; }

typedef struct rig {
  tw_context *context;
  tw_module *module;
} rig;

/* The module is called test.tw. */
rig rig_open(tw_options options, const char *source);
/* No fault may be left to report. */
void rig_close(rig rig);

tw_kernel *kernel_named(rig rig, const char *name);
tw_field *field_named(rig rig, const char *name);
static inline tw_arg arg_named(rig rig, const char *field) { return tw_arg_field(field_named(rig, field)); }

/* The `args` and `count` of tw_launch_async. */
#define ARGS(...) (tw_arg[]){__VA_ARGS__}, sizeof((tw_arg[]){__VA_ARGS__}) / sizeof(tw_arg)
void launch(rig rig, const char *kernel, const tw_arg *args, size_t count);
tw_future *launch_for_future(rig rig, const char *kernel, const tw_arg *args, size_t count);
/* Waits for an i32, and destroys the future. */
int32_t take_i32(tw_future *future);

/* Waits for all work first. */
tw_stats stats_of(rig rig);

/* Reads the whole field. `values` are numbers with spaces between, where "7*3" stands for "7 7 7". */
void expect_values(tw_field *field, const char *values);

/* Keeps what kernels print: give `keep_printed` and a zeroed `printed` as the options' `print` and `print_user`. */
typedef struct printed {
  char text[4096];
  size_t length;
} printed;
void keep_printed(void *printed, const char *text, size_t length);

#endif
