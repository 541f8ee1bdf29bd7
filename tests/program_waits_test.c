/* The waits and queues of small programs: as they are listed, and as they are counted when the programs run. */
#include "tests/support/rig.h"

/* No two of the kernels fuse: their ranges differ, or they read a neighbour's cell. */
static const char declarations[] =
    "field a: i32[8]; field b: i32[6]; field c: i32[4]\n"
    "kernel w(x: i32[]) { parallel i in x { x[i] = i + 1 } }\n"
    "kernel rw(x: i32[]) { parallel i in 0..3 { x[i] += x[i + 3] + extent(x, 0) } }\n"
    "kernel rw_short(x: i32[]) { parallel i in 0..2 { x[i] += x[i + 3] } }\n"
    "kernel from(x: i32[], y: i32[]) { parallel i in y { y[i] = x[i % 3] + 1 } }\n"
    "kernel both(x: i32[], y: i32[]) { parallel i in c { c[i] = x[i + 1] + y[i + 1] } }\n"
    "host r(reads x: i32[]); host set(writes x: i32[]); host idle()\n"
    "program main(f: i32, n: i32) {\n";

typedef struct trial {
  rig rig;
  char listing[2048]; /* with its spaces squeezed */
  int32_t seen;       /* the first cells that `r` got, as digits */
} trial;

static const char *read_first(void *seen, const tw_view *views) {
  *(int32_t *)seen = 10 * *(int32_t *)seen + *(const int32_t *)views[0].data;
  return NULL;
}

static const char *set_all(void *unused, const tw_view *views) {
  (void)unused;
  memset(views[0].data, 0, views[0].bytes);
  return NULL;
}

static const char *do_nothing(void *unused, const tw_view *views) {
  (void)unused;
  (void)views;
  return NULL;
}

/* The body starts on line 9. */
static void open_trial(trial *self, const char *body) {
  char source[2048], *explained;
  snprintf(source, sizeof source, "%s%s}", declarations, body);
  self->rig = rig_open(options_of(MODE_ASYNC), source);
  assert_ok(tw_module_bind(self->rig.module, "r", read_first, &self->seen));
  assert_ok(tw_module_bind(self->rig.module, "set", set_all, NULL));
  assert_ok(tw_module_bind(self->rig.module, "idle", do_nothing, NULL));
  assert_ok(tw_module_explain(self->rig.module, NULL, TW_FORMAT_TEXT, &explained));
  char *next = self->listing;
  for (const char *at = explained; strncmp(at, "\n\n", 2) != 0; at++)
    if (strncmp(at, "  ", 2) != 0) *next++ = *at;
  *next = 0;
  tw_text_free(explained);
}

static void expect_listed(const trial *self, const char *words, int expected) {
  int count = 0;
  for (const char *at = self->listing; (at = strstr(at, words)); at++) count++;
  if (count != expected) FAIL("\"%s\" should be there %d times:\n%s", words, expected, self->listing);
}

/* A device's host tasks have copies, and wait for those. */
static void expect_run(trial *self, int32_t f, int32_t n, int waits, int32_t seen) {
  uint64_t before = stats_of(self->rig).host_waits;
  self->seen = 0;
  launch(self->rig, "main", ARGS(tw_arg_i32(f), tw_arg_i32(n)));
  uint64_t counted = stats_of(self->rig).host_waits - before - 1;
  if (!tests_device() || !seen) assert_int_equal(counted, waits);
  assert_int_equal(self->seen, seen);
}

static void expect_waits(const trial *self, int count, const char *one) {
  if (tests_device()) return;
  expect_listed(self, "wait for", count);
  assert_contains(self->listing, one);
}

#define TRIAL(name, body)                                                                                              \
  static void name##_checks(trial *self);                                                                              \
  static void name(void **state) {                                                                                     \
    (void)state;                                                                                                       \
    trial self;                                                                                                        \
    open_trial(&self, body);                                                                                           \
    name##_checks(&self);                                                                                              \
    rig_close(self.rig);                                                                                               \
  }                                                                                                                    \
  static void name##_checks(trial *self)

TRIAL(two_chains_take_two_queues_and_no_event, "w(a); w(b); rw_short(b); rw(a)") {
  expect_listed(self, "(a): queue 0", 2);
  expect_listed(self, "(b): queue 1", 2);
  expect_listed(self, "event", 0);
  expect_listed(self, "wait", 0);
  expect_run(self, 0, 0, 0, 0);
  assert_int_equal(tests_cuda() ? stats_of(self->rig).device_syncs : 0, 0);
}

TRIAL(a_wait_in_a_branch_does_not_serve_the_other_path, "w(a)\n if f { r(a) }\n r(a)") {
  expect_waits(self, 2, "11 wait for a: RAW after w on line 9");
  expect_run(self, 0, 0, 1, 1);
  expect_run(self, 1, 0, 1, 11);
}

TRIAL(a_loop_of_one_kernel_has_one_queue, "for k in 0..n { rw(a) }") {
  expect_listed(self, "queue 0\n", 1);
  expect_listed(self, "wait", 0);
  expect_run(self, 0, 1000, 0, 0);
  expect_values(field_named(self->rig, "a"), "8000*3 0*5");
}

TRIAL(so_has_a_loop_of_two_that_feed_each_other, "for k in 0..n { from(a, b); from(b, a) }") {
  expect_listed(self, "queue 0\n", 2);
  expect_listed(self, "wait", 0);
  expect_run(self, 0, 300, 0, 0);
  expect_values(field_named(self->rig, "a"), "600*8");
}

TRIAL(a_queue_follows_a_dependence_round_the_loop, "for k in 0..n {\n rw(a)\n rw_short(b)\n from(b, c) }") {
  expect_listed(self, "rw(a): queue 0\n", 1);
  expect_listed(self, "queue 1\n", 2);
}

TRIAL(only_the_hosts_write_waits_for_a_reader, "from(a, b)\n r(a)\n set(a)") {
  expect_waits(self, 1, "11 wait for a: WAR after from on line 9");
  expect_run(self, 0, 0, 1, 0);
  expect_values(field_named(self->rig, "b"), "1*6");
}

TRIAL(the_future_waits_on_the_return_path, "w(a)\n if f { return }\n r(a)") {
  expect_waits(self, 1, "11 wait for a");
  tw_future *future = launch_for_future(self->rig, "main", ARGS(tw_arg_i32(1), tw_arg_i32(0)));
  assert_ok(tw_future_get(future, NULL, 0));
  tw_tensor tensor;
  int64_t shape[TW_MAX_AXES + 1], strides[TW_MAX_AXES + 1];
  if (tests_device()) return;
  assert_ok(tw_field_export(field_named(self->rig, "a"), &tensor, shape, strides));
  assert_int_equal(((const int32_t *)tensor.data)[7], 8);
}

TRIAL(the_break_path_is_covered, "for k in 0..n {\n w(a)\n if f { break }\n r(a) }\n r(a)") {
  expect_waits(self, 2, "13 wait for a: RAW after w on line 10");
  expect_run(self, 1, 2, 1, 1);
  expect_run(self, 0, 2, 2, 111);
}

TRIAL(and_so_is_the_continue_path, "for k in 0..n {\n w(a)\n if f { continue }\n r(a) }\n r(a)") {
  expect_waits(self, 2, "13 wait for a: RAW after w on line 10");
  expect_run(self, 1, 2, 1, 1);
}

TRIAL(a_loop_may_have_no_trips, "w(a)\n for k in 0..n { w(b); r(b) }\n r(a)") {
  expect_waits(self, 2, "11 wait for a: RAW after w on line 9");
  expect_run(self, 0, 0, 1, 1);
}

TRIAL(a_join_takes_one_event, "w(a)\n w(b)\n both(a, b)") {
  expect_listed(self, "queue 0", 2);
  expect_listed(self, "queue 1", 1);
  expect_listed(self, "after an event of line 10", 1);
  expect_listed(self, "wait", 0);
  expect_run(self, 0, 0, 0, 0);
  assert_int_equal(tests_cuda() ? stats_of(self->rig).device_syncs : 1, 1);
  expect_values(field_named(self->rig, "c"), "4 6 8 10");
}

TRIAL(a_task_with_no_regions_waits_for_everything_once, "w(a); w(b)\n idle()\n idle(); r(a)") {
  expect_waits(self, 1, "10 wait for everything");
  expect_run(self, 0, 0, 1, 1);
}

static void conjugate_gradients_wait_only_for_their_test(void **state) {
  char source[4096] = "";
  FILE *file = fopen("docs/examples/cg.tw", "r");
  assert_non_null(file);
  assert_true(fread(source, 1, sizeof source - 1, file) > 0);
  fclose(file);
  rig rig = rig_open(options_of(mode_of(state)), source);
  int32_t iterations = take_i32(launch_for_future(rig, "main", ARGS(tw_arg_f64(0.05))));
  assert_in_range(iterations, 3, 40);
  /* The future and the statistics are waited for too. */
  tw_stats first = stats_of(rig);
  assert_int_equal(first.host_waits, iterations + (mode_of(state) == MODE_SYNC && !tests_device() ? 1 : 2));
  launch(rig, "fixed", ARGS(tw_arg_i32(iterations)));
  assert_int_equal(stats_of(rig).host_waits, first.host_waits + 1);
  assert_true(first.plan_misses <= 2);
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(two_chains_take_two_queues_and_no_event),
                                     cmocka_unit_test(a_wait_in_a_branch_does_not_serve_the_other_path),
                                     cmocka_unit_test(a_loop_of_one_kernel_has_one_queue),
                                     cmocka_unit_test(so_has_a_loop_of_two_that_feed_each_other),
                                     cmocka_unit_test(a_queue_follows_a_dependence_round_the_loop),
                                     cmocka_unit_test(only_the_hosts_write_waits_for_a_reader),
                                     cmocka_unit_test(the_future_waits_on_the_return_path),
                                     cmocka_unit_test(the_break_path_is_covered),
                                     cmocka_unit_test(and_so_is_the_continue_path),
                                     cmocka_unit_test(a_loop_may_have_no_trips),
                                     cmocka_unit_test(a_join_takes_one_event),
                                     cmocka_unit_test(a_task_with_no_regions_waits_for_everything_once),
                                     IN_COMPILED_MODES(conjugate_gradients_wait_only_for_their_test)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
