/* Each mistake gives a clear error, and the context goes on working with its data intact. */
#include "tests/support/fake_compiler.h"
#include "tests/support/rig.h"
#include "tests/support/small_kernels.h"
#include <pthread.h>

/* The small kernels take lines 1 to 5. */
static const char source[] = SMALL_KERNELS "kernel peek(into: i32[], table: i32[], at: i32) {\n"
                                           "  into[0] = table[at] + 100\n"
                                           "  into[1] = 1\n"
                                           "}\n"
                                           "kernel poke(grid: i32[,], i: i32, j: i32) {\n"
                                           "  grid[i, j] = 1\n"
                                           "}\n"
                                           "kernel divide(x: i32[], top: i32) {\n"
                                           "  parallel i in x { x[i] = top // (i - 2) }\n"
                                           "}\n"
                                           "kernel checked(x: i32[], limit: i32) {\n"
                                           "  parallel i in x {\n"
                                           "    assert i < limit, \"reached \", i\n"
                                           "    x[i] = i\n"
                                           "  }\n"
                                           "}\n"
                                           "kernel translated(x: i32[], at: i32) {\n"
                                           "  @ \"model.py\":40:4\n"
                                           "  x[at] = 1\n"
                                           "}\n"
                                           "field grid: i32[2, 2] offset(1, 1)\n";

/* With a launch queued, which no error may disturb. */
static rig start_with(tw_options options) {
  rig rig = rig_open(options, source);
  launch(rig, "fill", ARGS(arg_named(rig, "z"), tw_arg_i32(7)));
  return rig;
}

static rig start(void **state) { return start_with(options_of(mode_of(state))); }

static void finish(rig rig) {
  tw_arg z = arg_named(rig, "z");
  expect_values(z.as.field, "7*8");
  assert_int_equal(take_i32(launch_for_future(rig, "total", ARGS(z))), 56);
  rig_close(rig);
}

/* ---- Refused calls ---- */

static void bad_source_is_refused_with_its_position(void **state) {
  static const char *const rows[][2] = {
      {"kernel k(x: f32[,]) {\n  x[1] = 0\n}", "bad.tw:2:3: x has 2 axes but is indexed with 1"},
      {"field kept: f32[4]\nkernel k() {\n  missing = 1\n}", "bad.tw:3:3: "},
      {"kernel k() {", "bad.tw:1:"},
      {"\x80\xff", "bad.tw:1:1: "},
  };
  rig rig = start(state);
  tw_module *module;
  for (int row = 0; row < COUNT_OF(rows); row++)
    assert_error(tw_module_load(rig.context, "bad.tw", rows[row][0], &module), TW_ERROR_SOURCE, rows[row][1]);
  finish(rig);
}

static tw_arg field_like(rig rig, tw_field_info info) {
  tw_field *field;
  info.size = sizeof info;
  assert_ok(tw_field_create_from(rig.context, "other", &info, &field));
  return tw_arg_field(field);
}

static void wrong_arguments_are_refused_by_name(void **state) {
  rig rig = start(state), stranger = start(state);
  tw_kernel *fill = kernel_named(rig, "fill");
  tw_arg z = arg_named(rig, "z"), one = tw_arg_i32(1);
  const struct {
    tw_arg field, value;
    const char *words;
  } rows[] = {
      {z, tw_arg_f32(1), "f32"},
      {z, tw_arg_i64(1), "i64"},
      {z, z, "value"},
      {z, {0}, "value"},
      {one, one, "field"},
      {tw_arg_field(NULL), one, "x"},
      {arg_named(rig, "grid"), one, "x"},
      {field_like(rig, (tw_field_info){.type = TW_F32, .axes = 1, .shape = {8}}), one, "f32"},
      {field_like(rig, (tw_field_info){.type = TW_I32, .components = 2, .axes = 1, .shape = {8}}), one, "x"},
      {arg_named(stranger, "z"), one, "context"},
  };
  for (int row = 0; row < COUNT_OF(rows); row++) {
    tw_future *future;
    assert_error(tw_launch_async(fill, ARGS(rows[row].field, rows[row].value), &future), TW_ERROR_ARGUMENT, "fill");
    assert_contains(tw_last_error(), rows[row].words);
  }
  assert_error(tw_launch_async(fill, ARGS(z), NULL), TW_ERROR_ARGUMENT, "2 arguments");
  assert_error(tw_launch_async(fill, ARGS(z, one, one), NULL), TW_ERROR_ARGUMENT, "2 arguments");
  assert_status(tw_launch_async(fill, NULL, 2, NULL), TW_ERROR_ARGUMENT);
  assert_int_equal(stats_of(rig).launches, 1);
  finish(stranger);
  finish(rig);
}

static void wrong_host_accesses_are_refused(void **state) {
  rig rig = start(state);
  tw_field *z = field_named(rig, "z"), *field;
  int32_t data[9] = {0};
  assert_error(tw_field_read(z, data, sizeof data), TW_ERROR_ARGUMENT, "32");
  assert_error(tw_field_write(z, data, sizeof data), TW_ERROR_ARGUMENT, "32");
  assert_error(tw_field_get(z, (int64_t[]){8}, data, 4), TW_ERROR_ARGUMENT, "8");
  assert_error(tw_field_set(z, (int64_t[]){-1}, data, 4), TW_ERROR_ARGUMENT, "-1");
  assert_status(tw_field_set(z, (int64_t[]){INT64_MIN}, data, 4), TW_ERROR_ARGUMENT);
  assert_status(tw_field_set(field_named(rig, "grid"), (int64_t[]){1, 0}, data, 4), TW_ERROR_ARGUMENT);
  assert_status(tw_field_set(z, (int64_t[]){0}, data, 8), TW_ERROR_ARGUMENT);
  assert_status(tw_field_get(z, NULL, data, 4), TW_ERROR_ARGUMENT);
  assert_status(tw_field_write(z, NULL, 32), TW_ERROR_ARGUMENT);

  tw_kernel *kernel;
  assert_error(tw_module_kernel(rig.module, "absent", &kernel), TW_ERROR_ARGUMENT, "absent");
  assert_error(tw_module_field(rig.module, "absent", &field), TW_ERROR_ARGUMENT, "absent");
  tw_future *future = launch_for_future(rig, "total", ARGS(tw_arg_field(z)));
  assert_status(tw_future_get(future, data, 8), TW_ERROR_ARGUMENT);
  assert_int_equal(take_i32(future), 56);
  finish(rig);
}

static void null_handles_are_refused(void **state) {
  (void)state;
  tw_module *module;
  tw_kernel *kernel;
  tw_field *field;
  int32_t value = 0;
  char *words;
  const tw_status statuses[] = {
      tw_context_create(NULL, NULL),
      tw_context_describe(NULL, &words),
      tw_context_stats(NULL, &(tw_stats){.size = sizeof(tw_stats)}),
      tw_field_create(NULL, "x", TW_I32, 0, NULL, &field),
      tw_field_describe(NULL, &(tw_field_info){.size = sizeof(tw_field_info)}),
      tw_field_read(NULL, &value, sizeof value),
      tw_field_write(NULL, &value, sizeof value),
      tw_field_get(NULL, NULL, &value, sizeof value),
      tw_field_set(NULL, NULL, &value, sizeof value),
      tw_module_load(NULL, "a.tw", "", &module),
      tw_module_kernel(NULL, "k", &kernel),
      tw_module_field(NULL, "x", &field),
      tw_module_explain(NULL, NULL, TW_FORMAT_TEXT, &words),
      tw_launch_async(NULL, NULL, 0, NULL),
      tw_flush(NULL),
      tw_sync(NULL),
      tw_future_get(NULL, NULL, 0),
      tw_future_poll(NULL, &(bool){false}),
      tw_explain(NULL, TW_FORMAT_TEXT, &words),
  };
  for (int k = 0; k < COUNT_OF(statuses); k++)
    if (statuses[k] != TW_ERROR_ARGUMENT) FAIL("call %d gave status %d", k, statuses[k]);
  assert_ok(tw_context_destroy(NULL));
  tw_field_destroy(NULL);
  tw_module_destroy(NULL);
  tw_future_destroy(NULL);
  tw_text_free(NULL);
}

static void wrong_options_are_refused(void **state) {
  (void)state;
  tw_context *context;
  const size_t size = sizeof(tw_options);
  assert_status(tw_context_create(&(tw_options){.size = 0}, &context), TW_ERROR_ARGUMENT);
  assert_error(tw_context_create(&(tw_options){size, .backend = "abacus"}, &context), TW_ERROR_BACKEND, "abacus");
  assert_error(tw_context_create(&(tw_options){size, .threads = -1}, &context), TW_ERROR_ARGUMENT, "thread");
  assert_error(tw_context_create(&(tw_options){size, .window = 4097}, &context), TW_ERROR_ARGUMENT, "window");
}

static void a_field_that_cannot_exist_is_refused(void **state) {
  rig rig = start(state);
  tw_field *field;
  tw_module *module;
  const int64_t vast[] = {1 << 24, 1 << 24}, endless[] = {INT64_MAX, INT64_MAX};
  assert_error(tw_field_create(rig.context, "vast", TW_F64, 2, vast, &field), TW_ERROR_MEMORY, "vast");
  assert_error(tw_field_create(rig.context, "endless", TW_F64, 2, endless, &field), TW_ERROR_MEMORY, "endless");
  assert_error(tw_module_load(rig.context, "a.tw", "field small: f32[4]\nfield vast: f64[16777216, 16777216]", &module),
               TW_ERROR_MEMORY, "vast");
  assert_error(tw_field_create(rig.context, "x", TW_F32, 1, (int64_t[]){-3}, &field), TW_ERROR_ARGUMENT, "-3");
  assert_status(tw_field_create(rig.context, "x", TW_F32, 9, (int64_t[9]){0}, &field), TW_ERROR_ARGUMENT);
  assert_status(tw_field_create(rig.context, "x", TW_F32, 1, NULL, &field), TW_ERROR_ARGUMENT);
  assert_status(tw_field_create(rig.context, "x", (tw_type)99, 0, NULL, &field), TW_ERROR_ARGUMENT);
  finish(rig);
}

/* ---- Faults ---- */

static void a_read_out_of_range_gives_zero_and_says_where(void **state) {
  rig rig = start(state);
  launch(rig, "peek", ARGS(arg_named(rig, "x"), arg_named(rig, "z"), tw_arg_i32(4321)));
  assert_error(tw_sync(rig.context), TW_ERROR_RANGE, "test.tw:7:");
  assert_contains(tw_last_error(), "peek");
  assert_contains(tw_last_error(), "4321");
  assert_true(strstr(tw_last_error(), "table") || strstr(tw_last_error(), "z["));
  assert_ok(tw_sync(rig.context));
  expect_values(field_named(rig, "x"), "100 1 0*6");
  finish(rig);
}

static void a_write_out_of_range_is_dropped_and_says_where(void **state) {
  rig rig = start(state);
  tw_arg grid = arg_named(rig, "grid");
  /* Row-major arithmetic alone would put this inside the field. */
  launch(rig, "poke", ARGS(grid, tw_arg_i32(1), tw_arg_i32(3)));
  assert_error(tw_sync(rig.context), TW_ERROR_RANGE, "test.tw:11:");
  assert_contains(tw_last_error(), "poke");
  assert_contains(tw_last_error(), "grid[1, 3]");
  expect_values(grid.as.field, "0*4");
  launch(rig, "translated", ARGS(arg_named(rig, "x"), tw_arg_i32(INT32_MIN)));
  assert_error(tw_sync(rig.context), TW_ERROR_RANGE, "model.py:40:");
  assert_contains(tw_last_error(), "-2147483648");
  finish(rig);
}

static void a_fault_in_a_fused_task_names_its_own_kernel(void **state) {
  rig rig = start(state);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y");
  launch(rig, "divide", ARGS(x, tw_arg_i32(12)));
  launch(rig, "add", ARGS(y, x, tw_arg_i32(1)));
  assert_error(tw_sync(rig.context), TW_ERROR_DIVISION, "test.tw:14:");
  assert_contains(tw_last_error(), "divide");
  assert_null(strstr(tw_last_error(), "fill"));
  expect_values(y.as.field, "-5 -11 1 13 7 5 4 3");
  finish(rig);
}

static void a_failed_assert_gives_its_text_and_stops_nothing(void **state) {
  rig rig = start(state);
  launch(rig, "checked", ARGS(arg_named(rig, "x"), tw_arg_i32(7)));
  assert_error(tw_sync(rig.context), TW_ERROR_ASSERT, "reached 7");
  assert_contains(tw_last_error(), "test.tw:18:");
  expect_values(field_named(rig, "x"), "0 1 2 3 4 5 6 7");
  finish(rig);
}

static void any_wait_reports_a_fault_once_and_delivers_its_data(void **state) {
  rig rig = start(state);
  tw_arg x = arg_named(rig, "x");
  int32_t data[8] = {0};
  launch(rig, "head", ARGS(x, tw_arg_i32(9), tw_arg_i32(1)));
  assert_status(tw_field_read(x.as.field, data, sizeof data), TW_ERROR_RANGE);
  assert_int_equal(data[7], 1);
  launch(rig, "head", ARGS(x, tw_arg_i32(9), tw_arg_i32(2)));
  assert_status(tw_field_get(x.as.field, (int64_t[]){7}, data, 4), TW_ERROR_RANGE);
  assert_int_equal(data[0], 2);
  launch(rig, "head", ARGS(x, tw_arg_i32(9), tw_arg_i32(3)));
  assert_status(tw_future_get(launch_for_future(rig, "total", ARGS(x)), data, 4), TW_ERROR_RANGE);
  assert_int_equal(data[0], 24);
  launch(rig, "head", ARGS(x, tw_arg_i32(9), tw_arg_i32(4)));
  tw_status written = tw_field_write(x.as.field, data, sizeof data);
  assert_status(written == TW_OK && tests_device() ? tw_sync(rig.context) : written, TW_ERROR_RANGE);
  expect_values(x.as.field, "24 1*7");
  finish(rig);
}

static void a_missing_compiler_is_named_and_loses_no_data(void **state) {
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  tw_options options = options_of(mode_of(state));
  options.compiler = compiler.path;
  rig rig = rig_open(options, source);
  tw_arg x = arg_named(rig, "x");
  assert_ok(tw_field_write(x.as.field, (int32_t[]){1, 2, 3, 4, 5, 6, 7, 8}, 32));
  launch(rig, "fill", ARGS(x, tw_arg_i32(0)));
  assert_ok(tw_field_set(x.as.field, (int64_t[]){0}, &(int32_t){9}, 4));
  assert_error(tw_sync(rig.context), TW_ERROR_COMPILE, compiler.path);
  int32_t sum;
  assert_status(tw_future_get(launch_for_future(rig, "total", ARGS(x)), &sum, sizeof sum), TW_ERROR_COMPILE);
  expect_values(x.as.field, "9 2 3 4 5 6 7 8");

  /* Once there is one, the same kernels run. */
  fake_compiler_refuse(&compiler, "no_such_word");
  launch(rig, "fill", ARGS(arg_named(rig, "z"), tw_arg_i32(7)));
  finish(rig);
  fake_compiler_close(&compiler);
}

static void *fail_elsewhere(void *had_no_error) {
  *(bool *)had_no_error = !*tw_last_error();
  tw_context *context;
  tw_context_create(&(tw_options){sizeof(tw_options), .backend = "theirs"}, &context);
  return NULL;
}

static void each_thread_has_its_own_last_error(void **state) {
  (void)state;
  tw_context *context;
  assert_status(tw_context_create(&(tw_options){sizeof(tw_options), .backend = "mine"}, &context), TW_ERROR_BACKEND);
  pthread_t thread;
  bool had_no_error = false;
  assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &had_no_error), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_true(had_no_error);
  assert_contains(tw_last_error(), "mine");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_EVERY_MODE(bad_source_is_refused_with_its_position),
      IN_EVERY_MODE(wrong_arguments_are_refused_by_name),
      IN_EVERY_MODE(wrong_host_accesses_are_refused),
      cmocka_unit_test(null_handles_are_refused),
      cmocka_unit_test(wrong_options_are_refused),
      IN_EVERY_MODE(a_field_that_cannot_exist_is_refused),
      IN_EVERY_MODE(a_read_out_of_range_gives_zero_and_says_where),
      IN_EVERY_MODE(a_write_out_of_range_is_dropped_and_says_where),
      IN_EVERY_MODE(a_fault_in_a_fused_task_names_its_own_kernel),
      IN_EVERY_MODE(a_failed_assert_gives_its_text_and_stops_nothing),
      IN_EVERY_MODE(any_wait_reports_a_fault_once_and_delivers_its_data),
      IN_COMPILED_MODES(a_missing_compiler_is_named_and_loses_no_data),
      cmocka_unit_test(each_thread_has_its_own_last_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
