/* The host sees what running every launch in order would give, whatever is cached, queued or destroyed meanwhile. */
#include "tests/support/fake_compiler.h"
#include "tests/support/rig.h"
#include "tests/support/small_kernels.h"

enum { LARGE = 200000 };

static tw_field *new_field(rig rig, int64_t cells, bool is_array) {
  tw_field_info info = {sizeof info, TW_I32, .axes = 1, .array = is_array, .shape = {cells}};
  tw_field *field;
  assert_ok(tw_field_create_from(rig.context, "made", &info, &field));
  return field;
}

static void a_plan_is_not_used_for_another_range(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x");
  for (int round = 0; round < 20; round++) {
    launch(rig, "fill", ARGS(x, tw_arg_i32(round)));
    launch(rig, "head", ARGS(x, tw_arg_i32(8), tw_arg_i32(-1)));
    assert_ok(tw_flush(rig.context));
  }
  expect_values(x.as.field, "-1*8");
  /* Often enough, and with ranges enough, that the scalar is widened too. */
  for (int round = 0; round < 40; round++) {
    int n = (4 + round) % 9;
    char expected[32];
    snprintf(expected, sizeof expected, "-1*%d %d*%d", n, 100 + round, 8 - n);
    launch(rig, "fill", ARGS(x, tw_arg_i32(100 + round)));
    launch(rig, "head", ARGS(x, tw_arg_i32(n), tw_arg_i32(-1)));
    expect_values(x.as.field, expected);
  }
  rig_close(rig);
}

static void a_plan_is_not_used_for_other_extents(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg shorter = tw_arg_field(new_field(rig, 4, true)), longer = tw_arg_field(new_field(rig, 6, true));
  for (int round = 0; round < 4; round++) {
    tw_arg array = round < 3 ? shorter : longer;
    launch(rig, "fill", ARGS(array, tw_arg_i32(1)));
    launch(rig, "head", ARGS(array, tw_arg_i32(4), tw_arg_i32(2)));
    expect_values(array.as.field, round < 3 ? "2*4" : "2*4 1*2");
  }
  rig_close(rig);
}

static void a_plan_is_not_used_for_other_sharing_of_fields(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y");
  for (int round = 0; round < 4; round++) {
    launch(rig, "fill", ARGS(x, tw_arg_i32(1)));
    launch(rig, "fill", ARGS(round < 3 ? x : y, tw_arg_i32(2)));
    expect_values(x.as.field, round < 3 ? "2*8" : "1*8");
  }
  rig_close(rig);
}

static void a_store_is_not_lost_to_a_launch_that_does_not_compile(void **state) {
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  fake_compiler_refuse(&compiler, "doomed");
  tw_options options = options_of(mode_of(state));
  options.compiler = compiler.path;
  rig rig = rig_open(options, SMALL_KERNELS "kernel doomed(x: i32[]) { parallel i in x { x[i] = 2 } }");
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y");
  launch(rig, "fill", ARGS(x, tw_arg_i32(1)));
  launch(rig, "doomed", ARGS(x));
  launch(rig, "add", ARGS(y, x, tw_arg_i32(10)));
  assert_error(tw_sync(rig.context), TW_ERROR_COMPILE, "doomed");
  expect_values(x.as.field, "1*8");
  expect_values(y.as.field, "11*8");
  rig_close(rig);
  fake_compiler_close(&compiler);
}

static void the_hosts_buffers_are_done_with_on_return(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg x = tw_arg_field(new_field(rig, LARGE, false)), y = tw_arg_field(new_field(rig, LARGE, false));
  int32_t *buffer = test_malloc(LARGE * sizeof *buffer);
  for (int round = 1; round <= 3; round++) {
    for (int k = 0; k < LARGE; k++) buffer[k] = k * round;
    assert_ok(tw_field_write(x.as.field, buffer, LARGE * sizeof *buffer));
    memset(buffer, 0xff, LARGE * sizeof *buffer);
    launch(rig, "add", ARGS(y, x, tw_arg_i32(1)));
    if (round == 2) assert_ok(tw_flush(rig.context));
    /* The launch must read x before this write reaches it. */
    assert_ok(tw_field_write(x.as.field, buffer, LARGE * sizeof *buffer));
    assert_ok(tw_field_read(y.as.field, buffer, LARGE * sizeof *buffer));
    for (int k = 0; k < LARGE; k++) assert_int_equal(buffer[k], k * round + 1);
  }
  test_free(buffer);
  rig_close(rig);
}

static void cells_are_set_and_got_in_order_with_launches(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y"), z = arg_named(rig, "z");
  int32_t value = 7;
  launch(rig, "fill", ARGS(x, tw_arg_i32(1)));
  launch(rig, "add", ARGS(y, x, tw_arg_i32(0)));
  assert_ok(tw_field_set(x.as.field, (int64_t[]){2}, &value, sizeof value));
  value = 9;
  assert_ok(tw_field_set(x.as.field, (int64_t[]){5}, &value, sizeof value));
  launch(rig, "add", ARGS(z, x, tw_arg_i32(0)));
  launch(rig, "head", ARGS(x, tw_arg_i32(4), tw_arg_i32(3)));
  assert_ok(tw_field_get(x.as.field, (int64_t[]){2}, &value, sizeof value));
  assert_int_equal(value, 3);
  expect_values(x.as.field, "3*4 1 9 1 1");
  expect_values(y.as.field, "1*8");
  expect_values(z.as.field, "1 1 7 1 1 9 1 1");
  rig_close(rig);
}

static void a_queued_write_is_not_fused_or_trimmed(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), "field v: i32x2[2]; field ticks: i32\n"
                                                 "kernel tick() { ticks += 1 }\n"
                                                 "kernel corner() { v[0].y += 1 }\n"
                                                 "kernel firsts() { parallel i in v { v[i].x = 5 } }");
  launch(rig, "corner", NULL, 0);
  assert_ok(tw_field_set(field_named(rig, "v"), (int64_t[]){1}, (int32_t[]){7, 8}, 2 * sizeof(int32_t)));
  launch(rig, "tick", NULL, 0);
  launch(rig, "firsts", NULL, 0);
  expect_values(field_named(rig, "v"), "5 1 5 8");
  expect_values(field_named(rig, "ticks"), "1");
  rig_close(rig);
}

static void the_last_fault_is_reported_at_the_end(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  launch(rig, "head", ARGS(arg_named(rig, "x"), tw_arg_i32(9), tw_arg_i32(1)));
  assert_error(tw_context_destroy(rig.context), TW_ERROR_RANGE, "head");
}

static void a_launch_has_printed_when_it_returns(void **state) {
  printed output = {0};
  tw_options options = options_of(mode_of(state));
  options.print = keep_printed;
  options.print_user = &output;
  rig rig = rig_open(options, SMALL_KERNELS "kernel show(x: i32[]) { print(\"x[3] = \", x[3]) }\n"
                                            "kernel greet() { write(\"v = \"); print([1, -2], \" \", 0.5) }");
  launch(rig, "fill", ARGS(arg_named(rig, "x"), tw_arg_i32(4)));
  launch(rig, "show", ARGS(arg_named(rig, "x")));
  assert_string_equal(output.text, "x[3] = 4\n");
  launch(rig, "greet", NULL, 0);
  assert_contains(output.text, "x[3] = 4\nv = [1, -2] 0.5");
  rig_close(rig);
}

static void a_copy_from_a_destroyed_field_is_whole(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg copy = tw_arg_field(new_field(rig, LARGE, false));
  for (int flushes = 0; flushes < 2; flushes++) {
    tw_arg source = tw_arg_field(new_field(rig, LARGE, false));
    launch(rig, "fill", ARGS(source, tw_arg_i32(5 + flushes)));
    assert_ok(tw_sync(rig.context));
    launch(rig, "add", ARGS(copy, source, tw_arg_i32(0)));
    if (flushes) assert_ok(tw_flush(rig.context));
    tw_field_destroy(source.as.field);
    /* This one would get the same memory, were it free. */
    launch(rig, "fill", ARGS(tw_arg_field(new_field(rig, LARGE, false)), tw_arg_i32(-1)));
    expect_values(copy.as.field, flushes ? "6*200000" : "5*200000");
  }
  rig_close(rig);
}

static void modules_and_futures_may_go_while_their_work_is_queued(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y");
  tw_future_destroy(launch_for_future(rig, "fill", ARGS(x, tw_arg_i32(2))));
  tw_future_destroy(launch_for_future(rig, "total", ARGS(x)));
  launch(rig, "add", ARGS(y, x, tw_arg_i32(1)));
  tw_future *sum = launch_for_future(rig, "total", ARGS(y));
  tw_field_destroy(x.as.field);
  tw_module_destroy(rig.module);
  assert_int_equal(take_i32(sum), 24);

  /* Nothing that was cached for the old kernels may serve the new ones. */
  assert_ok(tw_module_load(rig.context, "next.tw", "kernel fill(x: i32[], v: i32) { parallel i in x { x[i] += v } }",
                           &rig.module));
  launch(rig, "fill", ARGS(y, tw_arg_i32(2)));
  expect_values(y.as.field, "5*8");
  launch_for_future(rig, "fill", ARGS(y, tw_arg_i32(2)));
  rig_close(rig);
}

static void the_host_waits_only_for_what_it_touches(void **state) {
  (void)state;
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  fake_compiler_hold(&compiler);
  tw_options options = options_of(MODE_ASYNC);
  options.compiler = compiler.path;
  rig rig = rig_open(options, SMALL_KERNELS);
  tw_arg x = arg_named(rig, "x"), y = arg_named(rig, "y");
  tw_future *future = launch_for_future(rig, "add", ARGS(y, x, tw_arg_i32(1)));
  assert_ok(tw_flush(rig.context));
  expect_values(x.as.field, "0*8");
  assert_ok(tw_field_write(field_named(rig, "z"), (int32_t[8]){0}, 8 * sizeof(int32_t)));
  assert_ok(tw_field_set(x.as.field, (int64_t[]){0}, &(int32_t){5}, sizeof(int32_t)));
  bool ready;
  assert_ok(tw_future_poll(future, &ready));
  assert_false(ready);

  fake_compiler_release(&compiler);
  expect_values(y.as.field, "1*8");
  expect_values(x.as.field, "5 0*7");
  rig_close(rig);
  fake_compiler_close(&compiler);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_EVERY_MODE(a_plan_is_not_used_for_another_range),
      IN_EVERY_MODE(a_plan_is_not_used_for_other_extents),
      IN_EVERY_MODE(a_plan_is_not_used_for_other_sharing_of_fields),
      IN_COMPILED_MODES(a_store_is_not_lost_to_a_launch_that_does_not_compile),
      IN_EVERY_MODE(the_hosts_buffers_are_done_with_on_return),
      IN_EVERY_MODE(cells_are_set_and_got_in_order_with_launches),
      IN_EVERY_MODE(a_queued_write_is_not_fused_or_trimmed),
      IN_EVERY_MODE(the_last_fault_is_reported_at_the_end),
      IN_EVERY_MODE(a_launch_has_printed_when_it_returns),
      IN_EVERY_MODE(a_copy_from_a_destroyed_field_is_whole),
      IN_EVERY_MODE(modules_and_futures_may_go_while_their_work_is_queued),
      cmocka_unit_test(the_host_waits_only_for_what_it_touches),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
