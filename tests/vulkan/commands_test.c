/* What the Vulkan back end records and submits, and that the checks of it are alive. */
#include "tests/support/rig.h"
#include "tests/support/spy.h"

static const char source[] =
    "kernel shift(to: i32[], from: i32[], by: i32) {\n"
    "  parallel i in to { to[i] = from[(i + 1) % extent(from, 0)] + by }\n"
    "}\n"
    "kernel fill(x: i32[], with: i32) { parallel i in x { x[i] = with } }\n"
    "kernel head(x: i32[], n: i32) { parallel i in 0..n { x[i] += 1 } }\n"
    "layout { pointer(i: 8) { dense(i: 4) { place u: i32; place v: i32 } } }\n"
    "kernel wake(at: i32) { u[at] = 1 }\n"
    "kernel smear(to: i32[], from: i32[]) { parallel i in from { to[i] = from[i ^ 1] + 1 } }\n";

static tw_arg new_field(rig rig, int64_t length) {
  tw_field *field;
  assert_ok(tw_field_create(rig.context, NULL, TW_I32, 1, &length, &field));
  return tw_arg_field(field);
}

static void eight_chains_of_ten_take_nine_barriers(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), source);
  const findings *seen = spy_on(rig.context);
  tw_arg fields[8][2];
  for (int chain = 0; chain < 8; chain++) {
    fields[chain][0] = new_field(rig, 8 + chain);
    fields[chain][1] = new_field(rig, 8 + chain);
    for (int k = 0; k < 10; k++)
      launch(rig, "shift", ARGS(fields[chain][!(k % 2)], fields[chain][k % 2], tw_arg_i32(chain)));
  }
  tw_stats stats = stats_of(rig);
  bool is_async = mode_of(state) == MODE_ASYNC;
  assert_int_equal(stats.tasks_run, 80);
  assert_int_equal(seen->submits, is_async ? 1 : 80);
  assert_int_equal(seen->barriers, is_async ? 9 : 0);
  assert_int_equal(stats.device_syncs, seen->barriers);
  assert_int_equal(stats.host_waits, 1);
  expect_values(fields[7][0].as.field, "70*15");
  rig_close(rig);
}

static void a_write_after_a_read_waits_only_for_execution(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_ASYNC), source);
  const findings *seen = spy_on(rig.context);
  tw_arg x = new_field(rig, 8), y = new_field(rig, 8);
  launch(rig, "shift", ARGS(y, x, tw_arg_i32(1)));
  launch(rig, "fill", ARGS(x, tw_arg_i32(5)));
  assert_ok(tw_sync(rig.context));
  assert_int_equal(seen->barriers, 1);
  assert_int_equal(seen->memory_barriers, 0);
  expect_values(x.as.field, "5*8");
  expect_values(y.as.field, "1*8");
  rig_close(rig);
}

static void a_repeated_plan_replays_with_new_scalars_and_fields(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_ASYNC), source);
  const findings *seen = spy_on(rig.context);
  tw_arg fields[] = {new_field(rig, 300), new_field(rig, 300)};
  int recordings = 0;
  for (int round = 0; round < 300; round++) {
    launch(rig, "head", ARGS(fields[round % 2], tw_arg_i32(round < 20 ? 0 - round : round % 3 * 150)));
    assert_ok(tw_sync(rig.context));
    if (round == 20) recordings = seen->recordings;
  }
  assert_int_equal(seen->recordings, recordings);
  expect_values(fields[0].as.field, "94*150 47*150");
  rig_close(rig);
}

static void uploads_and_read_backs_share_the_plans_submit(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_ASYNC), source);
  const findings *seen = spy_on(rig.context);
  tw_arg x = new_field(rig, 4), y = new_field(rig, 4), z = new_field(rig, 4);
  assert_ok(tw_field_write(x.as.field, (int32_t[]){1, 2, 3, 4}, 16));
  launch(rig, "fill", ARGS(z, tw_arg_i32(7)));
  launch(rig, "shift", ARGS(y, x, tw_arg_i32(10)));
  expect_values(y.as.field, "12 13 14 11");
  assert_int_equal(seen->submits, 1);
  assert_int_equal(seen->copies, 2);
  assert_int_equal(seen->barriers, 2);
  tw_stats stats = stats_of(rig);
  assert_int_equal(stats.bytes_to_device, 16);
  assert_int_equal(stats.bytes_to_host, 16);
  assert_int_equal(stats.launches, 2);
  rig_close(rig);
}

/* Once the list is valid, all the loops' sizes are worked out in one level at the start. */
static void sparse_loops_read_no_count_back(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_ASYNC), source);
  findings *seen = spy_on(rig.context);
  tw_arg u = arg_named(rig, "u"), v = arg_named(rig, "v");
  launch(rig, "wake", ARGS(tw_arg_i32(9)));
  for (int round = 0; round < 2; round++) {
    *seen = (findings){0};
    for (int k = 0; k < 4; k++) launch(rig, "smear", ARGS(k % 2 ? u : v, k % 2 ? v : u));
    assert_int_equal(stats_of(rig).bytes_to_host, 0);
    assert_int_equal(seen->submits, 1);
  }
  assert_int_equal(seen->indirect_dispatches, 4);
  assert_int_equal(seen->barriers, 4);
  expect_values(u.as.field, "0*8 8 9 8 8 0*20");
  rig_close(rig);
}

static void the_spy_sees_a_barrier_go_or_weaken(void **state) {
  (void)state;
  for (int weakens = 0; weakens < 2; weakens++) {
    rig rig = rig_open(options_of(MODE_ASYNC), source);
    *spy_on(rig.context) = (findings){.drops = weakens ? 0 : 2, .weakens = weakens ? 2 : 0};
    tw_arg x = new_field(rig, 8), y = new_field(rig, 8);
    for (int k = 0; k < 4; k++) launch(rig, "shift", ARGS(k % 2 ? x : y, k % 2 ? y : x, tw_arg_i32(1)));
    assert_error(tw_sync(rig.context), TW_ERROR_INTERNAL, "edge 1 -> 2");
    rig_close(rig);
  }
}

static void the_layer_sees_a_barrier_go_from_between_transfers(void **state) {
  (void)state;
  rig rig = rig_open(options_of(MODE_ASYNC), source);
  tw_options options = {.size = sizeof options};
  assert_ok(tw_context_options(rig.context, &options));
  *spy_on(rig.context) = (findings){.drops = 1, .only_counts = true};
  tw_field *x = new_field(rig, 4).as.field;
  int32_t data[4] = {0};
  assert_ok(tw_field_write(x, data, sizeof data));
  if (options.validate) assert_error(tw_field_read(x, data, sizeof data), TW_ERROR_INTERNAL, "SYNC-HAZARD-READ");
  rig_close(rig);
  if (!options.validate) skip();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(eight_chains_of_ten_take_nine_barriers),
      cmocka_unit_test(a_write_after_a_read_waits_only_for_execution),
      cmocka_unit_test(a_repeated_plan_replays_with_new_scalars_and_fields),
      cmocka_unit_test(uploads_and_read_backs_share_the_plans_submit),
      cmocka_unit_test(sparse_loops_read_no_count_back),
      cmocka_unit_test(the_spy_sees_a_barrier_go_or_weaken),
      cmocka_unit_test(the_layer_sees_a_barrier_go_from_between_transfers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
