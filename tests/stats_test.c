/* What the runtime does not do, as its statistics show: compile again, plan again, or wake threads for nothing. */
#include "tests/support/fake_compiler.h"
#include "tests/support/rig.h"
#include "tests/support/small_kernels.h"

/* As a program gets them, with nothing forced. */
static tw_options usual_options(mode mode) {
  tw_options options = options_of(mode);
  options.force_passes = false;
  return options;
}

static uint64_t code_made(tw_stats stats) { return stats.compiles + stats.cache_loads; }

static tw_arg new_array(rig rig, int64_t cells) {
  tw_field_info info = {sizeof info, TW_I32, .axes = 1, .array = true, .shape = {cells}};
  tw_field *field;
  assert_ok(tw_field_create_from(rig.context, NULL, &info, &field));
  return tw_arg_field(field);
}

static void launches_tasks_and_passes_are_counted(void **state) {
  bool is_async = mode_of(state) == MODE_ASYNC;
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y"), z = arg_named(rig, "z"), one = tw_arg_i32(1);
  for (uint64_t rounds = 1; rounds <= 2; rounds++) {
    launch(rig, "fill", ARGS(x, one));
    launch(rig, "fill", ARGS(x, one));
    launch(rig, "head", ARGS(z, tw_arg_i32(3), one));
    launch(rig, "add", ARGS(y, x, one));
    tw_stats stats = stats_of(rig);
    assert_int_equal(stats.launches, 4 * rounds);
    assert_int_equal(stats.tasks_offloaded, 4 * rounds);
    assert_int_equal(stats.tasks_run, (is_async ? 2 : 4) * rounds);
    assert_int_equal(stats.stores_removed, is_async * rounds);
    assert_int_equal(stats.tasks_removed, is_async * rounds);
    assert_int_equal(stats.tasks_fused, is_async * rounds);
    assert_int_equal(stats.tasks_reordered, is_async * rounds);
  }
  rig_close(rig);
}

/* Each round has new scalars, and swaps its buffers. */
static void run_rounds(rig rig, int rounds) {
  tw_arg buffers[] = {arg_named(rig, "x"), arg_named(rig, "y")}, z = arg_named(rig, "z");
  for (int round = 0; round < rounds; round++) {
    launch(rig, "add", ARGS(z, buffers[round % 2], tw_arg_i32(round)));
    launch(rig, "add", ARGS(buffers[1 - round % 2], z, tw_arg_i32(1 - round)));
    assert_ok(tw_sync(rig.context));
  }
}

static void a_steady_loop_compiles_and_plans_nothing(void **state) {
  rig rig = rig_open(usual_options(mode_of(state)), SMALL_KERNELS);
  run_rounds(rig, 50);
  tw_stats before = stats_of(rig);
  run_rounds(rig, 200);
  tw_stats after = stats_of(rig);
  assert_in_range(code_made(before), 1, 2);
  assert_int_equal(code_made(after), code_made(before));
  assert_int_equal(after.plan_misses, before.plan_misses);
  if (mode_of(state) == MODE_ASYNC) {
    assert_int_equal(after.plan_hits - before.plan_hits, 200);
    assert_int_equal(after.tasks_run - before.tasks_run, 200);
  }
  expect_values(field_named(rig, "x"), "250*8");
  rig_close(rig);
}

static void a_loop_that_never_flushes_settles_too(void **state) {
  (void)state;
  tw_options options = usual_options(MODE_ASYNC);
  options.window = 16;
  rig rig = rig_open(options, SMALL_KERNELS);
  tw_arg fields[] = {arg_named(rig, "x"), arg_named(rig, "y"), arg_named(rig, "z")}, one = tw_arg_i32(1);
  tw_stats stats[2];
  for (int half = 0; half < 2; half++) {
    for (int round = 0; round < 5000; round++) {
      launch(rig, "add", ARGS(fields[1], fields[0], one));
      launch(rig, "head", ARGS(fields[2], tw_arg_i32(2), tw_arg_i32(round)));
      launch(rig, "add", ARGS(fields[0], fields[1], one));
    }
    stats[half] = stats_of(rig);
  }
  assert_in_range(stats[1].plan_misses - stats[0].plan_misses, 0, 2);
  assert_int_equal(code_made(stats[1]), code_made(stats[0]));
  assert_true(stats[1].tasks_run < stats[1].launches / 4);
  expect_values(fields[0].as.field, "20000*8");
  rig_close(rig);
}

static void other_extents_and_ranges_compile_nothing(void **state) {
  rig rig = rig_open(usual_options(mode_of(state)), SMALL_KERNELS);
  for (int cells = 1; cells <= 30; cells++) {
    tw_arg array = new_array(rig, cells);
    launch(rig, "head", ARGS(array, tw_arg_i32(cells), tw_arg_i32(2)));
    assert_ok(tw_sync(rig.context));
    int32_t last;
    assert_ok(tw_field_get(array.as.field, (int64_t[]){cells - 1}, &last, sizeof last));
    assert_int_equal(last, 2);
    tw_field_destroy(array.as.field);
  }
  assert_int_equal(code_made(stats_of(rig)), 1);
  rig_close(rig);
}

static void a_range_that_keeps_changing_stops_making_plans(void **state) {
  (void)state;
  rig rig = rig_open(usual_options(MODE_ASYNC), SMALL_KERNELS);
  tw_arg array = new_array(rig, 500);
  for (int n = 1; n <= 400; n++) {
    launch(rig, "fill", ARGS(array, tw_arg_i32(1)));
    launch(rig, "head", ARGS(array, tw_arg_i32(n), tw_arg_i32(2)));
    assert_ok(tw_flush(rig.context));
  }
  assert_in_range(stats_of(rig).plan_misses, 1, 100);
  expect_values(array.as.field, "2*400 1*100");
  rig_close(rig);
}

static void a_window_that_is_seen_once_is_not_fused_if_its_tasks_have_code(void **state) {
  (void)state;
  rig rig = rig_open(usual_options(MODE_ASYNC), SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y"), z = arg_named(rig, "z"), one = tw_arg_i32(1);
  launch(rig, "add", ARGS(y, x, one));
  tw_stats before = stats_of(rig);
  launch(rig, "add", ARGS(z, y, one));
  launch(rig, "add", ARGS(x, z, one));
  assert_int_equal(code_made(stats_of(rig)), code_made(before));
  run_rounds(rig, 100);
  assert_true(stats_of(rig).tasks_fused > 0);
  rig_close(rig);
}

static void a_second_context_loads_from_the_disk_cache(void **state) {
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  fake_compiler_refuse(&compiler, "no_such_word");
  tw_options options = usual_options(mode_of(state));
  options.compiler = compiler.path;
  for (uint64_t is_second = 0; is_second < 2; is_second++) {
    rig rig = rig_open(options, SMALL_KERNELS);
    launch(rig, "fill", ARGS(arg_named(rig, "x"), tw_arg_i32(4)));
    tw_stats stats = stats_of(rig);
    assert_int_equal(stats.compiles, !is_second);
    assert_int_equal(stats.cache_loads, is_second);
    expect_values(field_named(rig, "x"), "4*8");
    rig_close(rig);
  }
  fake_compiler_close(&compiler);
}

static void only_large_tasks_are_shared_with_workers(void **state) {
  ONLY_ON_THE_CPU();
  tw_options options = usual_options(mode_of(state));
  options.threads = 2;
  rig rig = rig_open(options, SMALL_KERNELS);
  run_rounds(rig, 20);
  assert_int_equal(stats_of(rig).tasks_shared, 0);
  launch(rig, "fill", ARGS(new_array(rig, 1 << 20), tw_arg_i32(1)));
  assert_int_equal(stats_of(rig).tasks_shared, 1);
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(launches_tasks_and_passes_are_counted),
      IN_COMPILED_MODES(a_steady_loop_compiles_and_plans_nothing),
      cmocka_unit_test(a_loop_that_never_flushes_settles_too),
      IN_COMPILED_MODES(other_extents_and_ranges_compile_nothing),
      cmocka_unit_test(a_range_that_keeps_changing_stops_making_plans),
      cmocka_unit_test(a_window_that_is_seen_once_is_not_fused_if_its_tasks_have_code),
      IN_COMPILED_MODES(a_second_context_loads_from_the_disk_cache),
      IN_COMPILED_MODES(only_large_tasks_are_shared_with_workers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
