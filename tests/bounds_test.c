/* What a program could make grow without bound: compiles, windows, memory, the stack, and a task on one thread. */
#include "sfg/base/hash.h"
#include "tests/support/rig.h"

#include <fenv.h>

static const char source[] = "field x: i32[64]\n"
                             "field f: f32[1000000]\n"
                             "kernel a() { parallel i in x { x[i] += 1 } }\n"
                             "kernel b() { parallel i in x { x[i] *= 3 } }\n"
                             "kernel c() { parallel i in x { x[i] ^= 5 } }\n"
                             "kernel d() { parallel i in x { x[i] -= i } }\n"
                             "kernel e() { parallel i in x { x[i] |= 2 } }\n"
                             "func red() { parallel i in 1..63 { if i % 2 == 0 { x[i] += x[i - 1] } } }\n"
                             "func four() { red(); red(); red(); red() }\n"
                             "kernel smooth() { four(); four(); four(); four() }\n"
                             "kernel repeat(n: i32) { parallel i in x { for k in 0..n { x[i] = x[i] * 3 + k } } }\n"
                             "kernel halve() { parallel i in x { while x[i] > 1 { x[i] = x[i] // 2 } } }\n"
                             "kernel touch(y: u8[]) { y[0] = 1 }\n"
                             "kernel third(top: f32) -> i32 {\n"
                             "  parallel i in f { f[i] = (top + f32(i // 2000000)) / 3 }\n"
                             "  var low = 0\n"
                             "  parallel i in f { if f[i] < 0.33333334 { low += 1 } }\n"
                             "  return low\n"
                             "}\n";

static rig open_default(void) { return rig_open((tw_options){sizeof(tw_options), .threads = 2}, source); }

static void run_word(rig rig, uint64_t word) {
  for (int k = 0; k < 3; k++, word /= 5) launch(rig, (char[]){(char)('a' + word % 5), 0}, NULL, 0);
  assert_ok(tw_sync(rig.context));
}

static void windows_that_repeat_by_chance_are_not_fused(void **state) {
  (void)state;
  rig rig = open_default();
  for (uint64_t k = 0; k < 600; k++) run_word(rig, hash_step(hash_step(7, k), 1));
  tw_stats before = stats_of(rig);
  assert_in_range(before.compiles + before.cache_loads, 5, 8);
  /* One that keeps a beat is, however many others wait. */
  for (int k = 0; k < 5; k++) run_word(rig, 7);
  assert_true(stats_of(rig).tasks_fused > before.tasks_fused);
  rig_close(rig);
}

static void many_tasks_fill_a_window(void **state) {
  (void)state;
  rig rig = rig_open((tw_options){sizeof(tw_options), .window = 16}, source);
  for (int k = 0; k < 16; k++) launch(rig, "smooth", NULL, 0);
  tw_stats stats = stats_of(rig);
  assert_int_equal(stats.plan_misses, 1);
  assert_int_equal(stats.plan_hits, 1);
  rig_close(rig);
}

static void inner_loops_count_towards_sharing(void **state) {
  (void)state;
  rig rig = open_default();
  launch(rig, "repeat", ARGS(tw_arg_i32(2)));
  assert_int_equal(stats_of(rig).tasks_shared, 0);
  launch(rig, "repeat", ARGS(tw_arg_i32(100000)));
  assert_int_equal(stats_of(rig).tasks_shared, 1);
  launch(rig, "halve", NULL, 0);
  assert_int_equal(stats_of(rig).tasks_shared, 2);
  rig_close(rig);
}

static void destroyed_fields_do_not_pile_up(void **state) {
  (void)state;
  rig rig = open_default();
  for (int k = 0; k < 20; k++) {
    tw_field *y;
    assert_ok(tw_field_create(rig.context, "y", TW_U8, 1, (int64_t[]){20 << 20}, &y));
    launch(rig, "touch", ARGS(tw_arg_field(y)));
    tw_field_destroy(y);
  }
  /* After every fourth, and at the end. */
  assert_int_equal(stats_of(rig).host_waits, 5);
  rig_close(rig);
}

static void local_arrays_must_fit_the_stack(void **state) {
  (void)state;
  char text[8192] = "kernel big(n: i32) {\n";
  for (int k = 0; k < 33; k++) snprintf(text + strlen(text), 100, "var a%d: f64x1024; a%d[n] = 1\n", k, k);
  snprintf(text + strlen(text), 100, "}");
  rig rig = open_default();
  tw_module *module;
  assert_error(tw_module_load(rig.context, "big.tw", text, &module), TW_ERROR_SOURCE, "take more than 256 KiB");
  assert_contains(tw_last_error(), "big.tw:34:");
  rig_close(rig);
}

static void the_callers_rounding_mode_changes_no_result(void **state) {
  fesetround(FE_DOWNWARD);
  tw_options options = options_of(mode_of(state));
  options.threads = 2;
  tw_context *context;
  assert_ok(tw_context_create(&options, &context));
  fesetround(FE_TONEAREST);
  rig rig = {context};
  assert_ok(tw_module_load(context, "test.tw", source, &rig.module));
  fesetround(FE_DOWNWARD);
  int32_t low = take_i32(launch_for_future(rig, "third", ARGS(tw_arg_f32(1))));
  volatile float one = 1, third = one / 3;
  fesetround(FE_TONEAREST);
  assert_int_equal(low, 0);
  assert_true(third < 0.33333334F);
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(windows_that_repeat_by_chance_are_not_fused),
      cmocka_unit_test(many_tasks_fill_a_window),
      cmocka_unit_test(inner_loops_count_towards_sharing),
      cmocka_unit_test(destroyed_fields_do_not_pile_up),
      cmocka_unit_test(local_arrays_must_fit_the_stack),
      IN_EVERY_MODE(the_callers_rounding_mode_changes_no_result),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
