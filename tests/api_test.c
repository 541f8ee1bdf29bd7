/* The C API in ordinary use: fields, futures, explanations, the environment, threads and random numbers. */
#include "tests/support/fake_compiler.h"
#include "tests/support/rig.h"
#include "tests/support/small_kernels.h"
#include <pthread.h>
#include <unistd.h>

static void fields_copy_in_row_major_order_whatever_their_layout(void **state) {
  rig rig = rig_open(options_of(mode_of(state)),
                     "layout { dense(i: 2, j: 2) { dense(j: 2) { place spacer: u8 offset(-1, 3), "
                     "blocked: i16x2 offset(-1, 3) } } }\n"
                     "kernel mark(v: i16x2[,]) { parallel i, j in v { v[i, j].y += i16(100 * i + 1000 * j) } }");
  tw_field *fields[3] = {field_named(rig, "blocked")};
  for (int apart = 0; apart < 2; apart++) {
    tw_field_info info = {sizeof info, TW_I16, 2, 2, apart, .shape = {2, 4}, .offset = {-1, 3}};
    assert_ok(tw_field_create_from(rig.context, NULL, &info, &fields[1 + apart]));
  }
  for (int k = 0; k < COUNT_OF(fields); k++) {
    tw_field_info info = {.size = sizeof info};
    assert_ok(tw_field_describe(fields[k], &info));
    assert_true(info.type == TW_I16 && info.components == 2 && info.axes == 2 && info.apart == (k == 2));
    assert_true(info.shape[0] == 2 && info.shape[1] == 4 && info.offset[0] == -1 && info.offset[1] == 3);
    expect_values(fields[k], "0*16");
    int16_t data[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, cell[2];
    assert_ok(tw_field_write(fields[k], data, sizeof data));
    launch(rig, "mark", ARGS(tw_arg_field(fields[k])));
    assert_ok(tw_field_set(fields[k], (int64_t[]){-1, 6}, (int16_t[]){-6, -7}, sizeof cell));
    assert_ok(tw_field_get(fields[k], (int64_t[]){0, 5}, cell, sizeof cell));
    assert_true(cell[0] == 12 && cell[1] == 5013);
    expect_values(fields[k], "0 2901 2 3903 4 4905 -6 -7 8 3009 10 4011 12 5013 14 6015");
  }
  expect_values(field_named(rig, "spacer"), "0*8");
  rig_close(rig);
}

static void fields_may_have_no_axes_eight_axes_or_no_cells(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS
                     "kernel weigh(t: &i32, x: i32[,,,,,,,]) {\n"
                     "  parallel a, b, c, d, e, f, g, h in x { x[a, b, c, d, e, f, g, h] = a + h; t += 1 }\n}");
  tw_field *point, *deep, *empty;
  assert_ok(tw_field_create(rig.context, "point", TW_I32, 0, NULL, &point));
  assert_ok(tw_field_create(rig.context, "deep", TW_I32, 8, (int64_t[]){2, 1, 1, 2, 1, 1, 1, 2}, &deep));
  assert_ok(tw_field_create(rig.context, "empty", TW_I32, 1, (int64_t[]){0}, &empty));
  assert_ok(tw_field_set(point, NULL, &(int32_t){100}, sizeof(int32_t)));
  launch(rig, "weigh", ARGS(tw_arg_field(point), tw_arg_field(deep)));
  launch(rig, "fill", ARGS(tw_arg_field(empty), tw_arg_i32(1)));
  assert_int_equal(take_i32(launch_for_future(rig, "total", ARGS(tw_arg_field(empty)))), 0);
  expect_values(point, "108");
  expect_values(deep, "0 1 0 1 1 2 1 2");
  expect_values(empty, "");
  rig_close(rig);
}

static void scalars_of_every_type_arrive(void **state) {
  rig rig =
      rig_open(options_of(mode_of(state)),
               "kernel echo(a: i8, b: i16, c: i32, d: i64, e: u8, f: u16, g: u32, h: u64, v: f32x2, z: f64)"
               " -> f64x11 {\n"
               "  return [f64(a), f64(b), f64(c), f64(d), f64(e), f64(f), f64(g), f64(h), f64(v.x), f64(v.y), z]\n"
               "}");
  tw_future *future =
      launch_for_future(rig, "echo",
                        ARGS(tw_arg_i8(-128), tw_arg_i16(-300), tw_arg_i32(-70000), tw_arg_i64(INT64_MIN),
                             tw_arg_u8(255), tw_arg_u16(65535), tw_arg_u32(UINT32_MAX), tw_arg_u64(UINT64_MAX),
                             tw_arg_f32(0.5F), tw_arg_f32(-2), tw_arg_f64(0.1)));
  double found[11], expected[] = {-128, -300, -70000, -0x1p63, 255, 65535, UINT32_MAX, 0x1p64, 0.5, -2, 0.1};
  assert_ok(tw_future_get(future, found, sizeof found));
  for (int k = 0; k < COUNT_OF(expected); k++) assert_true(found[k] == expected[k]);
  rig_close(rig);
}

static void each_future_keeps_its_own_launchs_result(void **state) {
  enum { LAUNCHES = 60 };
  tw_options options = options_of(mode_of(state));
  options.window = 4;
  rig rig = rig_open(options, SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x");
  tw_future *futures[LAUNCHES];
  for (int k = 0; k < LAUNCHES; k++) {
    launch(rig, "fill", ARGS(x, tw_arg_i32(k)));
    futures[k] = launch_for_future(rig, "total", ARGS(x));
  }
  for (int k = LAUNCHES - 1; k >= 0; k--) {
    int32_t first;
    assert_ok(tw_future_get(futures[k], &first, sizeof first));
    assert_int_equal(first, 8 * k);
    assert_int_equal(take_i32(futures[k]), 8 * k);
  }
  rig_close(rig);
}

static void polling_alone_brings_a_launch_to_its_end(void **state) {
  for (int threads = 1; threads <= 2; threads++) {
    tw_options options = options_of(mode_of(state));
    options.threads = threads;
    rig rig = rig_open(options, SMALL_KERNELS);
    tw_future *future = launch_for_future(rig, "fill", ARGS(arg_named(rig, "x"), tw_arg_i32(3)));
    bool ready = false;
    for (int polls = 0; !ready; polls++) {
      assert_true(polls < 60000);
      assert_ok(tw_future_poll(future, &ready));
      usleep(1000);
    }
    assert_ok(tw_future_get(future, NULL, 0));
    expect_values(field_named(rig, "x"), "3*8");
    rig_close(rig);
  }
}

static void expect_explained(rig rig, tw_format format, const char *words) {
  char *explanation;
  assert_ok(tw_explain(rig.context, format, &explanation));
  assert_contains(explanation, words);
  tw_text_free(explanation);
}

static void the_window_holds_launches_until_it_is_flushed_or_full(void **state) {
  (void)state;
  tw_options options = options_of(MODE_ASYNC);
  options.window = 4;
  rig rig = rig_open(options, SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y");
  launch(rig, "fill", ARGS(x, tw_arg_i32(1)));
  launch(rig, "add", ARGS(y, x, tw_arg_i32(1)));
  expect_explained(rig, TW_FORMAT_TEXT, "Tasks before the passes: 2");
  expect_explained(rig, TW_FORMAT_TEXT, "0 -> 1 RAW x.value");
  expect_explained(rig, TW_FORMAT_TEXT, "Tasks after the passes: 1");
  expect_explained(rig, TW_FORMAT_DOT, "before_0 -> before_1 [label=\"RAW x.value\"]");
  assert_ok(tw_flush(rig.context));
  expect_explained(rig, TW_FORMAT_TEXT, "Tasks before the passes: 0");
  for (int k = 0; k < 9; k++) launch(rig, "add", ARGS(y, y, tw_arg_i32(1)));
  expect_explained(rig, TW_FORMAT_TEXT, "Tasks before the passes: 1\n");
  expect_values(y.as.field, "11*8");
  rig_close(rig);
}

/* ---- The environment ---- */

/* Opens with one variable set, and then puts it back. */
static tw_status create_under(const char *name, const char *value, tw_options options, tw_context **context) {
  char *kept = replace_variable(name, value);
  tw_status status = tw_context_create(&options, context);
  restore_variable(name, kept);
  return status;
}

static void expect_described(const char *name, const char *value, tw_options options, const char *words) {
  tw_context *context;
  char *description;
  assert_ok(create_under(name, value, options, &context));
  assert_ok(tw_context_describe(context, &description));
  assert_contains(description, words);
  tw_text_free(description);
  assert_ok(tw_context_destroy(context));
}

static void the_environment_overrides_the_options(void **state) {
  (void)state;
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  tw_options options = options_of(MODE_ASYNC);
  options.threads = 2;
  expect_described("THALWEG_BACKEND", "reference", options, "reference");
  expect_described("THALWEG_BACKEND", "", options_of(MODE_REFERENCE), "reference");
  expect_described("THALWEG_THREADS", "3", options, "threads: 3");
  expect_described("THALWEG_THREADS", "", options, "threads: 2");
  expect_described("THALWEG_CC", compiler.path, options, compiler.path);
  expect_described("THALWEG_CACHE", compiler.folder, options, compiler.folder);
  fake_compiler_close(&compiler);

  rig rig;
  assert_error(create_under("THALWEG_BACKEND", "abacus", options, &rig.context), TW_ERROR_BACKEND, "abacus");
  assert_error(create_under("THALWEG_THREADS", "many", options, &rig.context), TW_ERROR_ARGUMENT, "THALWEG_THREADS");
  for (int is_async = 0; is_async < 2; is_async++) {
    options.sync = is_async;
    assert_ok(create_under("THALWEG_ASYNC", is_async ? "1" : "0", options, &rig.context));
    assert_ok(tw_module_load(rig.context, "test.tw", SMALL_KERNELS, &rig.module));
    for (int k = 0; k < 3; k++) launch(rig, "fill", ARGS(arg_named(rig, "x"), tw_arg_i32(k)));
    assert_int_equal(stats_of(rig).tasks_run, is_async ? 1 : 3);
    rig_close(rig);
  }
}

/* ---- Threads ---- */

enum { CALLERS = 4, ROUNDS = 150, CELLS = 50000 };

/* cmocka cannot fail a test from another thread, so a caller counts what went wrong. */
typedef struct caller {
  pthread_t thread;
  tw_context *context;
  tw_kernel *add, *total;
  tw_arg shared;
  int mistakes;
} caller;

static void *call_repeatedly(void *data) {
  caller *self = data;
  tw_field *field;
  if (tw_field_create(self->context, "own", TW_I32, 1, (int64_t[]){CELLS}, &field) != TW_OK) return self;
  tw_arg own = tw_arg_field(field), one = tw_arg_i32(1);
  for (int round = 1; round <= ROUNDS; round++) {
    self->mistakes += tw_launch_async(self->add, ARGS(self->shared, self->shared, one), NULL) != TW_OK;
    self->mistakes += tw_launch_async(self->add, ARGS(own, own, one), NULL) != TW_OK;
    int32_t value = 0;
    tw_future *future = NULL;
    if (round % 5 == 0) {
      self->mistakes += tw_field_get(field, (int64_t[]){CELLS - 1}, &value, sizeof value) != TW_OK || value != round;
    } else if (round % 7 == 0) {
      self->mistakes += tw_launch_async(self->total, ARGS(own), &future) != TW_OK ||
                        tw_future_get(future, &value, sizeof value) != TW_OK || value != round * CELLS;
      tw_future_destroy(future);
    } else if (round % 11 == 0) {
      self->mistakes += (round % 2 ? tw_sync : tw_flush)(self->context) != TW_OK;
    }
  }
  tw_field_destroy(field);
  return NULL;
}

static void several_threads_share_one_context(void **state) {
  tw_options options = options_of(mode_of(state));
  /* Their windows never repeat, so fusing each would take a compile. */
  options.disabled_passes = TW_PASS_FUSION;
  options.threads = 3;
  options.window = 16;
  rig rig = rig_open(options, SMALL_KERNELS);
  caller callers[CALLERS];
  for (int k = 0; k < CALLERS; k++) {
    callers[k] = (caller){.context = rig.context, .shared = arg_named(rig, "x")};
    callers[k].add = kernel_named(rig, "add");
    callers[k].total = kernel_named(rig, "total");
    assert_int_equal(pthread_create(&callers[k].thread, NULL, call_repeatedly, &callers[k]), 0);
  }
  int mistakes = 0;
  for (int k = 0; k < CALLERS; k++) {
    void *gave_up = NULL;
    pthread_join(callers[k].thread, &gave_up);
    mistakes += callers[k].mistakes + (gave_up != NULL);
  }
  assert_int_equal(mistakes, 0);
  expect_values(field_named(rig, "x"), "600*8");
  rig_close(rig);
}

/* ---- Random numbers ---- */

enum { DRAWS = 100000 };

/* Two launches' numbers, one after the other. The caller frees them. */
static float *draw(mode mode, int threads, uint64_t seed) {
  tw_options options = options_of(mode);
  options.threads = threads;
  options.seed = seed;
  rig rig = rig_open(options, "field a: f32[100000]; field b: f32[100000]\n"
                              "kernel draw(x: f32[]) { parallel i in x { x[i] = (random(f32) + random(f32)) / 2 } }");
  launch(rig, "draw", ARGS(arg_named(rig, "a")));
  launch(rig, "draw", ARGS(arg_named(rig, "b")));
  float *numbers = test_malloc(sizeof(float[2][DRAWS]));
  assert_ok(tw_field_read(field_named(rig, "a"), numbers, sizeof(float[DRAWS])));
  assert_ok(tw_field_read(field_named(rig, "b"), numbers + DRAWS, sizeof(float[DRAWS])));
  rig_close(rig);
  return numbers;
}

static void random_numbers_depend_on_the_seed_and_not_on_the_schedule(void **state) {
  (void)state;
  float *right = draw(MODE_REFERENCE, 1, 5), *reseeded = draw(MODE_ASYNC, 2, 6);
  for (mode mode = MODE_SYNC; mode <= MODE_ASYNC; mode++) {
    for (int threads = 1; threads <= 3; threads += 2) {
      float *found = draw(mode, threads, 5);
      assert_memory_equal(found, right, sizeof(float[2][DRAWS]));
      test_free(found);
    }
  }
  double mean = 0, variance = 0;
  int repeats = 0;
  for (int k = 0; k < DRAWS; k++) {
    assert_true(right[k] >= 0 && right[k] < 1);
    mean += right[k] / DRAWS;
    variance += (right[k] - 0.5) * (right[k] - 0.5) / DRAWS;
    repeats += right[k] == right[DRAWS + k] || right[k] == reseeded[k] || right[DRAWS + k] == reseeded[k];
  }
  /* The mean of two independent draws has the variance 1/24; of one draw taken twice, 1/12. */
  assert_float_equal(mean, 0.5, 0.005);
  assert_float_equal(variance, 1.0 / 24, 0.002);
  assert_in_range(repeats, 0, 5);
  test_free(right);
  test_free(reseeded);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_EVERY_MODE(fields_copy_in_row_major_order_whatever_their_layout),
      IN_EVERY_MODE(fields_may_have_no_axes_eight_axes_or_no_cells),
      IN_EVERY_MODE(scalars_of_every_type_arrive),
      IN_EVERY_MODE(each_future_keeps_its_own_launchs_result),
      IN_EVERY_MODE(polling_alone_brings_a_launch_to_its_end),
      cmocka_unit_test(the_window_holds_launches_until_it_is_flushed_or_full),
      cmocka_unit_test(the_environment_overrides_the_options),
      IN_COMPILED_MODES(several_threads_share_one_context),
      cmocka_unit_test(random_numbers_depend_on_the_seed_and_not_on_the_schedule),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
