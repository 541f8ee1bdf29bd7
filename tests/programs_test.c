/* A program as one node of the graph: its order with other work, its faults, and cancelling it. */
#include "tests/support/fake_compiler.h"
#include "tests/support/rig.h"

#include <pthread.h>
#include <semaphore.h>

static const char source[] = "field x: i32[8]; field y: i32[8]; field wide: i32[300000]; field other: i32[300000]\n"
                             "layout { pointer(i: 4) { dense(i: 2) { place s: i32 } } }\n"
                             "kernel add(x: i32[], n: i32) { parallel i in x { x[i] += n } }\n"
                             "kernel total(x: i32[]) -> i32 { var t = 0; parallel i in x { t += x[i] }; return t }\n"
                             "kernel wake(i: i32) { s[i] = 1 }\n"
                             "kernel noise(x: i32[]) { parallel i in x { x[i] = random(i32) } }\n"
                             "host meet(reads x: i32[] within(0..1), n: i32)\n"
                             "host alone(n: i32)\n"
                             "program count(x: i32[], n: i32) -> i32 { for k in 0..n { add(x, 1) }; return total(x) }\n"
                             "program endless(x: i32[]) { add(x, 1); meet(x, 0); while total(x) != -1 { add(x, 1) } }\n"
                             "program empty() { meet(x, 0); while true {} }\n"
                             "program gated(n: i32) { meet(s, 0); add(s, 1); wake(n); add(s, 1) }\n"
                             "program failing() { for k in 0..5 { add(x, 1); meet(x, k) } }\n"
                             "program last() { alone(0) }\n"
                             "program faulty(n: i32) -> i32 { add(x, 7 // n); return x[n + 8] }\n"
                             "program noisy(n: i32) { for k in 0..n { noise(x) } }\n";

typedef struct gate {
  sem_t reached, opened;
} gate;

static const char *meet(void *user, const tw_view *views) {
  gate *self = user;
  if (!self) return *(const int32_t *)views[1].data == 2 ? "at two" : NULL;
  sem_post(&self->reached);
  sem_wait(&self->opened);
  return NULL;
}

static rig open_with_gate(tw_options options, gate *gate, unsigned openings) {
  rig rig = rig_open(options, source);
  if (gate) sem_init(&gate->reached, 0, 0);
  if (gate) sem_init(&gate->opened, 0, openings);
  assert_ok(tw_module_bind(rig.module, "meet", meet, gate));
  return rig;
}

static bool is_ready(tw_future *future) {
  bool ready;
  assert_ok(tw_future_poll(future, &ready));
  return ready;
}

static void it_is_in_order_with_what_conflicts(void **state) {
  rig rig = open_with_gate(options_of(mode_of(state)), NULL, 0);
  tw_arg x = arg_named(rig, "x");
  launch(rig, "add", ARGS(x, tw_arg_i32(2)));
  tw_future *first = launch_for_future(rig, "count", ARGS(x, tw_arg_i32(600)));
  assert_ok(tw_field_set(x.as.field, (int64_t[]){0}, &(int32_t){0}, sizeof(int32_t)));
  launch(rig, "add", ARGS(x, tw_arg_i32(1)));
  tw_future *second = launch_for_future(rig, "count", ARGS(x, tw_arg_i32(1)));
  tw_module_destroy(rig.module);
  expect_values(x.as.field, "2 604*7");
  assert_int_equal(take_i32(second), 2 + 7 * 604);
  assert_int_equal(take_i32(first), 8 * 602);
  rig_close(rig);
}

/* The host's loop is planned before the program has made its cell. */
static void later_work_does_not_count_on_lists_that_it_may_change(void **state) {
  (void)state;
  gate gate;
  rig rig = open_with_gate(options_of(MODE_ASYNC), &gate, 0);
  tw_arg s = arg_named(rig, "s");
  launch(rig, "wake", ARGS(tw_arg_i32(0)));
  launch(rig, "add", ARGS(s, tw_arg_i32(10)));
  launch(rig, "gated", ARGS(tw_arg_i32(2)));
  launch(rig, "add", ARGS(s, tw_arg_i32(100)));
  launch(rig, "wake", ARGS(tw_arg_i32(6)));
  launch(rig, "add", ARGS(s, tw_arg_i32(1000)));
  assert_ok(tw_flush(rig.context));
  sem_post(&gate.opened);
  expect_values(s.as.field, "1113 1112 1102 1101 0 0 1001 1000");
  rig_close(rig);
}

static void endless_ones_hold_up_nothing_else_and_can_be_cancelled(void **state) {
  (void)state;
  gate gate;
  rig rig = open_with_gate(options_of(MODE_ASYNC), &gate, 3);
  const char *busy = tests_device() ? "y" : "wide";
  tw_future *spinning = launch_for_future(rig, "empty", NULL, 0);
  tw_future *working = launch_for_future(rig, "endless", ARGS(arg_named(rig, busy)));
  sem_wait(&gate.reached);
  sem_wait(&gate.reached);
  tw_arg other = arg_named(rig, "other");
  for (int k = 1; k <= (tests_device() ? 1 : 20); k++) {
    launch(rig, "add", ARGS(other, tw_arg_i32(1)));
    assert_int_equal(take_i32(launch_for_future(rig, "total", ARGS(other))), 300000 * k);
  }
  assert_false(is_ready(spinning) || is_ready(working));
  tw_future_cancel(spinning);
  assert_error(tw_future_get(spinning, NULL, 0), TW_ERROR_CANCELLED, "cancelled");
  assert_false(is_ready(working));
  tw_future *behind = launch_for_future(rig, "count", ARGS(arg_named(rig, busy), tw_arg_i32(0)));
  tw_cancel(rig.context);
  assert_status(tw_future_get(working, NULL, 0), TW_ERROR_CANCELLED);
  assert_status(tw_future_get(behind, &(int32_t){0}, sizeof(int32_t)), TW_ERROR_CANCELLED);
  assert_int_equal(take_i32(launch_for_future(rig, "count", ARGS(arg_named(rig, "x"), tw_arg_i32(1)))), 8);
  rig_close(rig);
}

typedef struct canceller {
  gate gate;
  tw_context *context;
} canceller;

static void *cancel_when_reached(void *data) {
  canceller *self = data;
  sem_wait(&self->gate.reached);
  tw_cancel(self->context);
  return NULL;
}

static void another_thread_can_cancel_what_the_host_waits_for(void **state) {
  canceller self;
  rig rig = open_with_gate(options_of(mode_of(state)), &self.gate, 1);
  self.context = rig.context;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, cancel_when_reached, &self), 0);
  tw_future *future = launch_for_future(rig, "endless", ARGS(arg_named(rig, "x")));
  assert_status(tw_future_get(future, NULL, 0), TW_ERROR_CANCELLED);
  pthread_join(thread, NULL);
  rig_close(rig);
}

static void a_failed_host_task_stops_it(void **state) {
  rig rig = open_with_gate(options_of(mode_of(state)), NULL, 0);
  tw_future *future = launch_for_future(rig, "failing", NULL, 0);
  assert_error(tw_future_get(future, NULL, 0), TW_ERROR_HOST_TASK, "host task meet failed: at two");
  assert_error(tw_future_get(future, NULL, 0), TW_ERROR_HOST_TASK, "the program stopped");
  expect_values(field_named(rig, "x"), "3*8");
  rig_close(rig);
}

static void other_faults_do_not(void **state) {
  rig rig = open_with_gate(options_of(mode_of(state)), NULL, 0);
  int32_t result = -1;
  tw_future *future = launch_for_future(rig, "faulty", ARGS(tw_arg_i32(1)));
  assert_error(tw_future_get(future, &result, sizeof result), TW_ERROR_RANGE, "test.tw:15:56: in kernel faulty: x[9]");
  assert_int_equal(result, 0);
  launch(rig, "faulty", ARGS(tw_arg_i32(0)));
  assert_error(tw_sync(rig.context), TW_ERROR_DIVISION, "test.tw:15:42: in kernel faulty");
  expect_values(field_named(rig, "x"), "7*8");
  rig_close(rig);
}

static void a_launch_that_does_not_compile_stops_it(void **state) {
  ONLY_ON_THE_CPU();
  fake_compiler compiler;
  fake_compiler_open(&compiler);
  fake_compiler_refuse(&compiler, "987654321");
  tw_options options = options_of(mode_of(state));
  options.compiler = compiler.path;
  options.cache = compiler.folder;
  rig rig =
      rig_open(options, "field x: i32\n kernel end() { x = 987654321 }\n program main() { while x == 0 { end() } }");
  tw_future *future = launch_for_future(rig, "main", NULL, 0);
  assert_error(tw_future_get(future, NULL, 0), TW_ERROR_COMPILE, "kernel end did not run");
  rig_close(rig);
  fake_compiler_close(&compiler);
}

static const char *see_gate(void *user, const tw_view *views) {
  (void)views;
  return sem_trywait(&((gate *)user)->opened) ? NULL : "too early";
}

static const char *pass_gate(void *user, const tw_view *views) {
  (void)views;
  return sem_wait(&((gate *)user)->opened) ? "interrupted" : NULL;
}

static void a_task_with_no_regions_puts_it_after_all_earlier_work(void **state) {
  (void)state;
  gate gate;
  rig rig = open_with_gate(options_of(MODE_ASYNC), &gate, 0);
  assert_error(tw_launch_async(kernel_named(rig, "last"), NULL, 0, NULL), TW_ERROR_ARGUMENT,
               "last calls the host task alone, which tw_module_bind has given no function");
  assert_error(tw_module_bind(rig.module, "absent", meet, NULL), TW_ERROR_ARGUMENT, "it has meet, alone");
  assert_ok(tw_module_bind(rig.module, "alone", see_gate, &gate));
  assert_ok(tw_host_task(rig.context, "first", pass_gate, &gate, &(tw_region){field_named(rig, "y"), TW_READ}, 1));
  tw_future *future = launch_for_future(rig, "last", NULL, 0);
  assert_int_equal(take_i32(launch_for_future(rig, "count", ARGS(arg_named(rig, "x"), tw_arg_i32(1)))), 8);
  assert_false(is_ready(future));
  sem_post(&gate.opened);
  rig_close(rig);
}

static void wrapped_memory_comes_back(void **state) {
  rig rig = open_with_gate(options_of(mode_of(state)), NULL, 0);
  int32_t cells[] = {1, 2, 3};
  tw_field *field;
  assert_ok(tw_field_wrap(rig.context, "own", &(tw_field_info){sizeof(tw_field_info), TW_I32, .axes = 1, .shape = {3}},
                          cells, &field));
  launch(rig, "count", ARGS(tw_arg_field(field), tw_arg_i32(4)));
  assert_ok(tw_field_wait(field));
  assert_memory_equal(cells, ((int32_t[]){5, 6, 7}), sizeof cells);
  rig_close(rig);
}

static void random_numbers_do_not_depend_on_the_mode_or_on_its_length(void **state) {
  int32_t cells[2][2][8];
  for (int side = 0; side < 2; side++) {
    rig rig = open_with_gate(options_of(side ? mode_of(state) : MODE_REFERENCE), NULL, 0);
    launch(rig, "noisy", ARGS(tw_arg_i32(3)));
    launch(rig, "count", ARGS(arg_named(rig, "y"), tw_arg_i32(1 + 50 * side)));
    launch(rig, "noise", ARGS(arg_named(rig, "y")));
    for (int k = 0; k < 2; k++)
      assert_ok(tw_field_read(field_named(rig, k ? "y" : "x"), cells[side][k], sizeof cells[0][0]));
    rig_close(rig);
  }
  assert_memory_equal(cells[0], cells[1], sizeof cells[0]);
  assert_memory_not_equal(cells[0][0], cells[0][1], sizeof cells[0][0]);
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_EVERY_MODE(it_is_in_order_with_what_conflicts),
                                     cmocka_unit_test(later_work_does_not_count_on_lists_that_it_may_change),
                                     cmocka_unit_test(endless_ones_hold_up_nothing_else_and_can_be_cancelled),
                                     IN_EVERY_MODE(another_thread_can_cancel_what_the_host_waits_for),
                                     IN_EVERY_MODE(a_failed_host_task_stops_it),
                                     IN_EVERY_MODE(other_faults_do_not),
                                     IN_COMPILED_MODES(a_launch_that_does_not_compile_stops_it),
                                     cmocka_unit_test(a_task_with_no_regions_puts_it_after_all_earlier_work),
                                     IN_EVERY_MODE(wrapped_memory_comes_back),
                                     IN_COMPILED_MODES(random_numbers_do_not_depend_on_the_mode_or_on_its_length)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
