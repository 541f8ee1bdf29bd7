/* What kernels print by format specs. */
#include "tests/support/rig.h"

static void expect_printed(mode mode, const char *source, const char *expected) {
  printed said = {0};
  tw_options options = options_of(mode);
  options.print = keep_printed;
  options.print_user = &said;
  rig rig = rig_open(options, source);
  launch(rig, "show", NULL, 0);
  rig_close(rig);
  assert_string_equal(said.text, expected);
}

static void integers_follow_their_type(void **state) {
  expect_printed(mode_of(state),
                 "kernel show() {\n"
                 "  print(format(42, \"5d\"), format(42, \"-05i\"), format(-42, \"05d\"), format(7, \" 06.3d\"))\n"
                 "  print(format(-1, \"u\"), format(~u64(0), \"+d\"), format(i64(1) << 63, \"#d\"))\n"
                 "  print(format(i8(-1), \"x\"), format(255, \"#6X\"), format(8, \"#4o\"), format(i64(-2), \"17x\"))\n"
                 "  print(format([true, false], \"02d\"), true, format(true, \"x\"), format(0, \"++00d\"))\n"
                 "}",
                 "   4242   -0042   007\n"
                 "-1+18446744073709551615-9223372036854775808\n"
                 "ff  0XFF 010 fffffffffffffffe\n"
                 "[01, 00]true1+0\n");
}

static void floats_print_as_in_c_but_for_nan(void **state) {
  expect_printed(mode_of(state),
                 "kernel show() {\n"
                 "  print(format([1, -0.5], \"+.2f\"), \" 100% \", format(2, \"f\"), format(f64(1234.5), \"10.2E\"))\n"
                 "  print(format(0.5, \"#g\"), format(-1.5, \"07.2f\"), format(2.75, \"2.f\"), format(-inf, \"F\"))\n"
                 "  write(format(-nan, \"+05f\"), format(bitcast(f32, 0xffc00000), \"-4G\"), 1.5)\n"
                 "}",
                 "[+1.00, -0.50] 100% 2.000000  1.23E+03\n"
                 "0.500000-001.50 3-INF\n"
                 "  nannan 1.5");
}

static void the_widest_spec_is_printed_whole(void **state) {
  char expected[2048];
  snprintf(expected, sizeof expected, "%999.999d%999.999f", -1, 0.5);
  expect_printed(mode_of(state), "kernel show() { write(format(-1, \"999.999d\"), format(0.5, \"999.999f\")) }",
                 expected);
}

static void a_func_hides_format(void **state) {
  expect_printed(mode_of(state), "func format(n: i32) -> i32 { return n + 1 }\nkernel show() { print(format(1)) }",
                 "2\n");
}

static void asserts_take_specs(void **state) {
  rig rig = rig_open(options_of(mode_of(state)), "kernel check() { assert false, \"at \", format(0.25, \".1e\") }");
  launch(rig, "check", NULL, 0);
  assert_int_equal(tw_sync(rig.context), TW_ERROR_ASSERT);
  assert_contains(tw_last_error(), "assertion failed: at 2.5e-01");
  rig_close(rig);
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_EVERY_MODE(integers_follow_their_type),
                                     IN_EVERY_MODE(floats_print_as_in_c_but_for_nan),
                                     IN_EVERY_MODE(the_widest_spec_is_printed_whole),
                                     IN_EVERY_MODE(a_func_hides_format), IN_EVERY_MODE(asserts_take_specs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
