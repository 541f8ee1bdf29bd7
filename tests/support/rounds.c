/* A short program for drivers that fail. */
#include "tests/support/rounds.h"

#include "tests/support/rig.h"

static const char source[] =
    "field x: i32[8]\nfield y: i32[9]\nfield z: i32[10]\n"
    "kernel spread(to: i32[], by: i32) { parallel i in to { to[i] += x[i % 8] * by } }\n"
    "kernel total() -> i32 { var sum = 0; parallel i in y { sum += y[i] + z[i] }; return sum }\n";

#define TRY(call)                                                                                                      \
  if (status == TW_OK) status = (call)

tw_status run_rounds(const tw_options *options, tw_context **context) {
  tw_module *module;
  tw_kernel *spread, *total;
  tw_field *x, *y, *z;
  tw_status status = tw_context_create(options, context);
  TRY(tw_module_load(*context, "test.tw", source, &module));
  TRY(tw_module_kernel(module, "spread", &spread));
  TRY(tw_module_kernel(module, "total", &total));
  TRY(tw_module_field(module, "x", &x));
  TRY(tw_module_field(module, "y", &y));
  TRY(tw_module_field(module, "z", &z));
  for (int round = 1; round <= 3 && status == TW_OK; round++) {
    tw_future *future;
    int32_t sum;
    TRY(tw_field_write(x, (int32_t[]){1, 1, 1, 1, 1, 1, 1, 1}, 32));
    TRY(tw_launch_async(spread, ARGS(tw_arg_field(y), tw_arg_i32(1)), NULL));
    TRY(tw_launch_async(spread, ARGS(tw_arg_field(z), tw_arg_i32(2)), NULL));
    TRY(tw_launch_async(total, NULL, 0, &future));
    TRY(tw_future_get(future, &sum, sizeof sum));
    if (status == TW_OK) assert_int_equal(sum, 27 * round);
  }
  return status;
}
