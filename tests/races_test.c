/* The option check_races. */
#include "tests/support/rig.h"

static const char fields[] =
    "field x: i32[64]\nfield y: i32[64]\nfield g: i32[8, 8]\nfield v: i32x2[64]\nfield s: i32\n"
    "layout { pointer(i: 8) { dense(i: 8) { place p: i32 } } }\n"
    "layout { dynamic(i: 64) { place list: i32 } }\n";

static rig open_checked(mode mode, const char *kernels) {
  char source[2048];
  snprintf(source, sizeof source, "%s\n%s", kernels, fields);
  tw_options options = options_of(mode);
  options.check_races = true;
  return rig_open(options, source);
}

static rig run_body(mode mode, const char *body) {
  char kernel[1024];
  snprintf(kernel, sizeof kernel, "kernel k() {\n%s\n}", body);
  rig rig = open_checked(mode, kernel);
  launch(rig, "k", NULL, 0);
  return rig;
}

static void a_race_is_named_with_both_lines_and_the_cell(void **state) {
  static const char *const cases[][2] = {
      {"parallel i in 1..64 {\nlet a = x[i - 1]\nx[i] = a + 1\n}",
       "test.tw:3:9: in kernel k: a race on x[1]: iteration 2 reads it here, and another writes it at test.tw:4:1"},
      {"parallel i in 0..63 {\nx[i] = x[i + 1]\n}",
       "x[1]: iteration 1 writes it here, and another reads it at test.tw:3"},
      {"parallel i in x { y[i // 2] = i }", "y[0]: iteration 1 writes it here, and another writes it"},
      {"parallel i, j in g { g[i, j] = g[j, i] }", "g[0, 1]: iteration (1, 0) reads it here"},
      {"parallel i in v { v[i].y = v[63 - i].y }", "a race on v[31][1]: iteration 32"},
      {"var sum = 0\nparallel i in x { sum = sum + i }\ns = sum", "a race on sum: iteration 1 reads it"},
      {"parallel i in x {\ns += 1\ny[i] = s\n}", "a race on s: iteration 1 updates it here, and another reads it"},
      {"parallel i in x { p[i] = 1 }\nparallel i in p { p[i] = p[i ^ 8] + 1 }", "a race on p[0]: iteration 8"},
      {"parallel i in x { if i == 0 or i == 63 { s = i } }", "a race on s: iteration 63 writes it"},
      {"parallel i in x block(16) {\nshared t: i32[16]\nt[thread_index(0)] = i\ny[i] = t[15 - thread_index(0)]\n}",
       "a race on t[8]: iteration 8 writes it here, and another reads it at test.tw:5"},
      {"parallel i in x block(16) {\nx[i] = i\nbarrier\ny[i] = x[i ^ 16]\n}",
       "a race on x[16]: iteration 16 writes it"},
  };
  for (int k = 0; k < COUNT_OF(cases); k++) {
    rig rig = run_body(mode_of(state), cases[k][0]);
    assert_error(tw_sync(rig.context), TW_ERROR_RACE, cases[k][1]);
    rig_close(rig);
  }
}

static void what_is_no_race_runs_as_ever(void **state) {
  static const char *const cases[][2] = {
      {"parallel i in x { y[63 - i * 5 % 64] = 2 }", "2*64"},
      {"parallel i in x { y[i // 32] = 7 }", "7 7 0*62"},
      {"parallel i in x { y[i % 2] += 1 }", "32 32 0*62"},
      {"parallel i in 1..63 { if i % 2 == 0 { y[i] = y[i - 1] + y[i + 1] + i // 62 } }", "0*62 1 0"},
      {"parallel i, j in g { y[8 * i + j] = y[8 * i + j] + 3 }", "3*64"},
      {"parallel i in x { y[atomic_add(s, 1)] = i - i + 4 }", "4*64"},
      {"parallel i in x { append(list, i) }\ny[0] = length(list)", "64 0*63"},
      {"parallel i in x { y[i] = i }\nparallel i in x { x[i] = y[63 - i] }\nparallel i in x { y[i] += x[i] }", "63*64"},
      {"parallel i in x block(16) {\nshared t: i32[16]\nlet me = thread_index(0)\nt[me] = 1\n"
       "for step in 0..4 { barrier; let other = t[me ^ 1 << step]; barrier; t[me] = t[me] + other }\ny[i] = t[me]\n}",
       "16*64"},
      {"parallel i in x block(16) { x[i] = 5; barrier; y[i] = x[i ^ 1] }", "5*64"},
  };
  for (int k = 0; k < COUNT_OF(cases); k++) {
    rig rig = run_body(mode_of(state), cases[k][0]);
    expect_values(field_named(rig, "y"), cases[k][1]);
    rig_close(rig);
  }
}

static void a_dropped_write_races_with_nothing(void **state) {
  rig rig = run_body(mode_of(state), "parallel i in x { y[x[i] + 64] = i }");
  assert_status(tw_sync(rig.context), TW_ERROR_RANGE);
  rig_close(rig);
}

static void a_race_may_depend_on_the_arguments(void **state) {
  rig rig = open_checked(mode_of(state), "kernel shift(to: i32[], from: i32[], by: i32) {\n"
                                         "  parallel i in 0..32 { to[i] = from[i + by] + 1 }\n}\n"
                                         "program twice(by: i32) { shift(x, x, by); shift(x, x, by) }");
  launch(rig, "shift", ARGS(arg_named(rig, "y"), arg_named(rig, "x"), tw_arg_i32(1)));
  launch(rig, "twice", ARGS(tw_arg_i32(32)));
  expect_values(field_named(rig, "x"), "1*32 0*32");
  launch(rig, "twice", ARGS(tw_arg_i32(31)));
  assert_error(tw_sync(rig.context), TW_ERROR_RACE, "a race on to[31]: iteration 31 writes it");
  rig_close(rig);
}

static void a_loop_that_is_proved_clean_still_fuses(void **state) {
  (void)state;
  rig rig = run_body(MODE_ASYNC, "parallel i in x { x[i] += 1 }\nparallel i in x { y[i] = x[i]; s += i }");
  assert_int_equal(stats_of(rig).tasks_run, 1);
  rig_close(rig);
}

static void a_race_is_found_past_all_that_is_remembered(void **state) {
  (void)state;
  if (SANITIZED) skip();
  rig rig = open_checked(MODE_ASYNC, "field big: i32[2000000]\n"
                                     "kernel k() { parallel i in big { big[min(i, 1999998)] = i } }");
  launch(rig, "k", NULL, 0);
  assert_error(tw_sync(rig.context), TW_ERROR_RACE, "big[1999998]: iteration 1999999");
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_COMPILED_MODES(a_race_is_named_with_both_lines_and_the_cell),
      IN_COMPILED_MODES(what_is_no_race_runs_as_ever),
      IN_COMPILED_MODES(a_dropped_write_races_with_nothing),
      IN_COMPILED_MODES(a_race_may_depend_on_the_arguments),
      cmocka_unit_test(a_loop_that_is_proved_clean_still_fuses),
      cmocka_unit_test(a_race_is_found_past_all_that_is_remembered),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
